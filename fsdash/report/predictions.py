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
    main, *others = prediction.columns.items()
    columns = [("id", prediction.row_ids), main, *prediction.labels.items(), *others]
    return pa.table({name: pa.array(values, from_pandas=True) for name, values in columns})


def predicted_counts(prediction: Prediction) -> dict[str, int]:
    """Empty for labels other than classes."""
    return dict(Counter(prediction.columns["predicted"] if prediction.class_names else ()).most_common())


def outcome(prediction: Prediction) -> str:
    counts = [f"{count:,} as “{name}”" for name, count in predicted_counts(prediction).items()]
    listed = ", ".join(counts[:_MOST_COUNTED_CLASSES] + ["…"] * (len(counts) > _MOST_COUNTED_CLASSES))
    predicted = f"Predicted {counted(len(prediction.row_ids), 'row')}{': ' * bool(listed)}{listed}."
    if (score := prediction.score) is None:
        return f"{predicted} The file has no labels that the model knows, so there is no score."
    measures = ", ".join(
        "{} {} ({} to {})".format(MEASURES[name].name, *map(MEASURES[name].text, interval))
        for name, interval in score.measures.items()
        if interval
    )
    if not measures:
        return f"{predicted} Their labels vary too little for a score."
    return f"{predicted} On {counted(score.rows, 'labelled row')}, with 95% intervals: {measures}."


def prediction_summary(prediction: Prediction) -> dict[str, Any]:
    score, classes = prediction.score, prediction.class_names
    return {
        "predicted": predicted_counts(prediction),
        "score": score
        and {
            "rows": score.rows,
            **scores_summary(score.measures),
            **(
                {"classes": classes, "confusion": score.details.confusion.astype(int).tolist()}
                if classes
                else {}
            ),
        },
        "notes": prediction.notes,
    }
