"""A study with a numeric or a survival label, beside one of the same size with classes."""

import tempfile
from functools import partial
from pathlib import Path

from benchmarks.measuring import ratio_row, ratio_table, seconds
from benchmarks.studies import compared
from tests.generated import planted_for

SIZES = ((10_000, 300), (300, 200))  # held out, and cross-validated
KINDS = {"classes": "two classes", "number": "a numeric label", "survival": "a survival label"}


def ratios(sizes: tuple[tuple[int, int], ...] = SIZES) -> None:
    with tempfile.TemporaryDirectory() as folder:
        study = partial(compared, folder=Path(folder))
        for kind in KINDS:  # imports
            study(planted_for(kind), split={"scheme": "holdout"})
        for rows, columns in sizes:
            tables = [planted_for(kind, rows, columns, useful=5) for kind in KINDS]
            classes, *others = seconds(*(partial(study, table) for table in tables))
            for label, taken in zip(list(KINDS.values())[1:], others, strict=True):
                ratio_row(
                    f"A study of {rows:,} × {columns:,} with {label}",
                    "fsdash with two classes",
                    classes,
                    taken,
                )


if __name__ == "__main__":
    ratio_table()
    ratios()
