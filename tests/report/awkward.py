"""A small generated table whose names would do harm if anything ran or rendered them."""

import numpy as np
import pandas as pd

from fsdash.study import plans, steps
from fsdash.study.study import Study

FORMULA, TAG, PICTURE, CODE = (
    "=cmd()",
    "<script>alert(1)</script>",
    "![x](http://x.invalid/a)",
    '"; import os',
)
MATHS, CATEGORY = r"$\nosuch{$", "@site"
USEFUL = [FORMULA, TAG, PICTURE, CODE, MATHS, CATEGORY]
LABEL, GROUP, SET_ASIDE = "<b>kind</b>", "+subject", "<img src=x onerror=alert(2)>"
CLASSES = ["=1+1", "<i>![y](http://y.invalid/b)"]
LEVELS = ["-1", "=HYPERLINK(1)", "north"]
OPTIONS = {"label": LABEL, "group": GROUP, "drop": [SET_ASIDE]}
QUICK = {
    "device": "cpu",
    "method": "contribution",
    "split": {"folds": 3, "repeats": 1},
    "baseline": {"width": 8, "epochs": 12, "learning_rate": 0.03},
    "small": {"width": 8, "epochs": 12, "learning_rate": 0.03},
    "embedding": "pca",
}


def table(rows=90, seed=0):
    random = np.random.default_rng(seed)
    y = np.arange(rows) % 2
    columns = {"id": [f"s{seed}x{row}" for row in range(rows)]}
    columns |= {name: (random.normal(size=rows) + 2 * y - 1).round(2) for name in USEFUL[:5]}
    columns[FORMULA][::9] = np.nan
    columns[CATEGORY] = [
        None if row % 11 == 0 else LEVELS[y[row] + random.integers(2)] for row in range(rows)
    ]
    columns |= {name: random.normal(size=rows).round(2) for name in ("tide", "wind", "rain", "snow")}
    columns[SET_ASIDE] = [f"private {row}" for row in range(rows)]
    columns[GROUP] = [f"-g{row // 3}" for row in range(rows)]
    return pd.DataFrame(columns | {LABEL: np.array(CLASSES)[y]})


def finished_study(file, folder):
    """Every step but the papers', with all the awkward columns kept."""
    table().to_csv(file, index=False)
    study = Study.create(file, folder, **OPTIONS).configure(**QUICK, k=7, pinned=USEFUL, banned=["snow"])
    study.load()
    for task in plans.for_export(study) + plans.tasks(
        steps.PANEL, steps.DECOYS, steps.SCATTER, steps.CONTROL, *steps.EMBEDDINGS.values()
    ):
        study.run(steps.STEPS[task.step])
    study.variant(method="pruning").sweep()
    return Study.open(folder)
