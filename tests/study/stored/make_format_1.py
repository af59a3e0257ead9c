"""Writes the format 1 studies, and what they showed. Run it in a checkout of commit 4f58198:

PYTHONPATH=. python PATH/make_format_1.py
"""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from fsdash.methods.table import METHODS
from fsdash.study import plans, steps
from fsdash.study.archive import write_archive
from fsdash.study.prediction import predict
from fsdash.study.study import Study

HERE = Path(__file__).parent
NETWORK = {"width": 6, "epochs": 12, "learning_rate": 0.03}
QUICK = {"device": "cpu", "baseline": NETWORK, "small": NETWORK, "embedding": "pca"}
QUICK["methods"] = {"forest": {"trees": 20}, "genetic": {"budget": 3, "population": 6, "generations": 2}}
# Rows, rows a subject, and settings. Format 1 held out the three validation subjects of the second.
STUDIES = {
    "folds": (60, 1, {"split": {"folds": 3, "repeats": 1}, "method": "contribution"}),
    "held-out": (1200, 40, {"pinned": ["x5"], "banned": ["x4"], "method": "genetic"}),
}


def table(rows, each, seed):
    random, y = np.random.default_rng(seed), np.arange(rows) % 2
    X = random.normal(size=(rows, 7)) + np.outer(y, [2, 1.5, 1, 0, 0, 0, 0])
    frame = pd.DataFrame(X.round(1), columns=[f"x{index}" for index in range(7)])
    frame["site"] = np.array(["north", "south", "west"])[y + random.integers(2, size=rows)]
    subjects = {"subject": [f"s{row // each}" for row in range(rows)]} if each > 1 else {}
    return frame.assign(**subjects, label=np.array(["no", "yes"])[y])


def shown(study):
    for task in plans.for_export(study):
        study.run(steps.STEPS[task.step])
    return {
        "order": study.rank().order.tolist(),
        "selected": study.select(),
        "curve": study.sweep().scores,
        "test": {arm: results["measures"] for arm, results in study.compare().arms.items()},
        "probabilities": predict(study, HERE / "new-rows.csv").probabilities[:, 1].tolist(),
    }


if __name__ == "__main__":
    table(6, 1, 1).to_csv(HERE / "new-rows.csv", index=False)
    expected = {}
    for name, (rows, each, settings) in STUDIES.items():
        with TemporaryDirectory() as aside:
            table(rows, each, 0).to_csv(source := Path(aside, "table.csv"), index=False)
            study = Study.create(source, Path(aside, "study")).configure(**QUICK).configure(**settings)
            study.load()
            expected[name] = {method: shown(study.variant(method=method)) for method in METHODS}
            study.embed()
            with (HERE / f"format-1-{name}.fsdash").open("wb") as file:
                write_archive(study, file)
            record = study.folder / "study.json"
            record.write_text(record.read_text().replace(json.dumps(str(source)), '"table.csv"'))
            shutil.make_archive(str(HERE / f"format-1-{name}-folder"), "zip", study.folder)
    (HERE / "format-1.json").write_text(json.dumps(expected) + "\n")
