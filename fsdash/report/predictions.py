"""Predictions as a table, as a sentence, and as the file that `fsdash apply` writes."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa

from fsdash.errors import InputError
from fsdash.progress import Progress
from fsdash.report.console import printable, scores_summary
from fsdash.report.destination import refuse_inputs, save
from fsdash.report.spreadsheets import FORMATS
from fsdash.study.archive import import_study
from fsdash.study.prediction import Prediction, predict
from fsdash.study.study import Study
from fsdash.targets.table import MEASURES
from fsdash.wording import counted

_MOST_COUNTED_CLASSES = 10


def prediction_table(prediction: Prediction) -> pa.Table:
    chances, classes = prediction.probabilities, prediction.class_names
    columns = {
        "id": pa.array(prediction.row_ids),
        "predicted": pa.array(classes).take(chances.argmax(axis=1)),
        **({"label": pa.array(prediction.labels, pa.string())} if prediction.labels else {}),
    }
    return pa.table(columns | {f"p({name})": chances[:, index] for index, name in enumerate(classes)})


def predicted_counts(prediction: Prediction) -> dict[str, int]:
    counts = Counter(prediction.probabilities.argmax(axis=1).tolist())
    return {prediction.class_names[index]: count for index, count in counts.most_common()}


def outcome(prediction: Prediction) -> str:
    counts = [f"{count:,} as “{name}”" for name, count in predicted_counts(prediction).items()]
    listed = ", ".join(counts[:_MOST_COUNTED_CLASSES] + ["…"] * (len(counts) > _MOST_COUNTED_CLASSES))
    predicted = f"Predicted {counted(len(prediction.row_ids), 'row')}: {listed}."
    if (score := prediction.score) is None:
        return f"{predicted} The file has no labels that the model knows, so there is no score."
    measures = ", ".join(
        "{} {} ({} to {})".format(MEASURES[name].name, *map(MEASURES[name].text, interval))
        for name, interval in score.measures.items()
        if interval
    )
    return f"{predicted} On {counted(score.rows, 'labelled row')}, with 95% intervals: {measures}."


def apply_to_file(
    study_dir: Path, file: str, options: dict[str, Any], out: Path, progress: Progress
) -> tuple[dict[str, Any], str]:
    """`study_dir` may be a study file too. Returns a summary as JSON and as text."""
    if out.suffix.lower() not in FORMATS:
        raise InputError(f"--out must end in one of {', '.join(FORMATS)}, which {out.name!r} does not.")
    with _opened(study_dir) as study:
        refuse_inputs([out], study, file, options.get("labels"))
        prediction = predict(study, file, progress, **options)
    table, score = prediction_table(prediction), prediction.score
    save(out, lambda target: FORMATS[out.suffix.lower()][1](table, target))
    summary = {
        "rows": table.num_rows,
        "out": str(out),
        "predicted": predicted_counts(prediction),
        "score": score
        and {
            "rows": score.rows,
            **scores_summary(score.measures),
            "classes": prediction.class_names,
            "confusion": score.confusion.tolist(),
        },
        "notes": prediction.notes,
    }
    return summary, printable("\n".join([outcome(prediction), *prediction.notes, f"Wrote {out}."]))


@contextmanager
def _opened(path: Path) -> Iterator[Study]:
    if not path.is_file():
        yield Study.open(path)
        return
    with TemporaryDirectory(prefix="fsdash-", ignore_cleanup_errors=True) as aside:
        yield import_study(path, Path(aside) / "study")
