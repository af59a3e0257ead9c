"""What the Data page shows, as plain JSON. It is complete also when there is no data set yet."""

from typing import Any

import numpy as np

from fsdash.ingest.columns.events import event_levels
from fsdash.ingest.interpretation import Interpretation
from fsdash.ingest.table.table import Table

_PREVIEW_ROWS, _PREVIEW_FIRST, _PREVIEW_LAST = 12, 30, 10
_MOST_CHOICES = 300
_MOST_CLASSES = 2000


def summarise(reading: Interpretation, label_file: Table | None) -> dict[str, Any]:
    table, columns, labels, label = reading.table, reading.columns, reading.labels, reading.label
    profile = columns.profile
    count = len(table.names)
    words = np.diff(table.words.codes[columns.rows].indptr)
    missing = len(columns.rows) - np.where(profile.text, words, profile.numbers)
    used, by_name = reading.grouping.used, reading.grouping.by_name
    return {
        "format": table.format,
        "sheets": table.sheets,
        "sheet": table.sheet,
        "transposed": bool(table.transposed),
        "can_flip": table.can_flip,
        "free_form": table.free_form,
        "rows": len(reading.rows),
        "features": len(reading.features),
        "gap_share": float(
            missing[reading.features].sum() / max(1, len(reading.features) * len(columns.rows))
        ),
        "encoding": table.encoding,
        "label": None if label.column is None else table.names[label.column],
        "label_file_columns": [] if label_file is None else label_file.names[:_MOST_CHOICES],
        "target": label.kind,
        "event": None if label.event is None else table.names[label.event],
        "event_levels": [] if label.event is None else event_levels(table, label.event)[1][:_MOST_CHOICES],
        "event_values": [] if labels is None else labels.event_values,
        "group": used and table.names[used.column],
        "groups": None if reading.groups is None else len(np.unique(reading.groups)),
        "classes": _class_counts(reading),
        "found_classes": {} if labels is None else dict(list(labels.found.items())[:_MOST_CLASSES]),
        "small_classes": label.small,
        "prefix": by_name and {"groups": int(by_name.codes.max()) + 1, "used": by_name is used},
        "skewed": len(reading.skewed),
        "choices": _choices(reading),
        "preview": _preview(reading),
        # One list a field: at 50,000 columns that is far smaller and quicker than one object a column.
        "columns": {
            "name": table.names,
            "role": columns.roles,
            "reason": [columns.reasons.get(column, "") for column in range(count)],
            "flag": [columns.flags.get(column, "") for column in range(count)],
            "gaps": missing.tolist(),
        },
        "notes": reading.notes,
    }


def _class_counts(reading: Interpretation) -> dict[str, int]:
    if (labels := reading.labels) is None or not labels.class_names:
        return {}
    counts = np.bincount(labels.y[reading.rows], minlength=len(labels.class_names))
    return dict(zip(labels.class_names, counts.tolist(), strict=True))


def _choices(reading: Interpretation) -> list[str]:
    """The likeliest label and group columns, few enough for a select box."""
    table, columns = reading.table, reading.columns
    if len(table.names) <= _MOST_CHOICES:
        return table.names
    edges = [*range(20), *range(len(table.names) - 60, len(table.names))]
    likely = [
        *columns.holder.values(),
        *columns.having("id").tolist()[:5],
        *range(table.width, len(table.names)),
    ]
    likely += [column for column in edges if columns.roles[column] != "id"]
    likely += np.flatnonzero(columns.profile.text).tolist()
    return [table.names[column] for column in sorted(list(dict.fromkeys(likely))[:_MOST_CHOICES])]


def _preview(reading: Interpretation) -> dict[str, list[str]]:
    """Column name -> its first cells. The id and the label lead, since a wide table would hide them."""
    table = reading.table
    leading = [
        reading.id_column,
        reading.label.column,
        reading.label.event,
        reading.columns.holder.get("group"),
    ]
    everything = range(len(table.names))
    shown = [
        *(c for c in leading if c is not None),
        *everything[:_PREVIEW_FIRST],
        *everything[-_PREVIEW_LAST:],
    ]
    rows = slice(_PREVIEW_ROWS)
    return {
        table.names[column]: [cell[:80] for cell in table.cells(column, rows)]
        for column in dict.fromkeys(shown)
    }
