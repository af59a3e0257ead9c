"""Predictions as a table, as a sentence, and as JSON."""

from collections import Counter
from typing import Any

import pyarrow as pa

from fsdash.report.console import scores_summary
from fsdash.study.prediction import Prediction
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


def prediction_summary(prediction: Prediction) -> dict[str, Any]:
    score = prediction.score
    return {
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
