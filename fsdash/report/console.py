"""What the commands print, as JSON and as text."""

from collections.abc import Sequence
from typing import Any

from fsdash.data.dataset import Dataset
from fsdash.evaluation.finding import has_signal
from fsdash.ingest.columns.copies import COPIES
from fsdash.report.tables import (
    comparison_caption,
    comparison_table,
    earlier_warning,
    repeated_testing_warning,
    selection_text,
    with_header,
)
from fsdash.study import steps
from fsdash.study.study import Study
from fsdash.targets.scoring import Interval

_MOST_LISTED = 30


def printable(text: str) -> str:
    """A name from a file must not be able to send the terminal commands."""
    return "".join(
        letter if letter.isprintable() or letter == "\n" else repr(letter)[1:-1] for letter in text
    )


def dataset_summary(dataset: Dataset) -> dict[str, Any]:
    return {
        "rows": dataset.n_rows,
        "features": dataset.n_features,
        "feature_names": dataset.feature_names,
        "categorical": list(dataset.categories),
        "label": dataset.label,
        "group": None if dataset.group == COPIES else dataset.group,
        "clip": dataset.clip,
        "classes": dict(zip(dataset.class_names, dataset.class_counts.tolist(), strict=True)),
        "excluded": dataset.excluded,
        "notes": dataset.notes,
    }


def dataset_text(summary: dict[str, Any]) -> str:
    classes = [f"{name} ({count:,})" for name, count in summary["classes"].items()]
    lines = [
        f"{summary['rows']:,} rows, {summary['features']:,} features ({len(summary['categorical']):,} categorical)",
        f"Features: {_listed(summary['feature_names'])}",
        f"Label: {summary['label']}",
        f"Classes: {_listed(classes)}",
        *(f"{role.title()}: {summary[role]}" for role in ("group", "clip") if summary[role]),
    ]
    if excluded := [f"{column}: {reason}" for column, reason in summary["excluded"].items()]:
        lines.append("Set aside:\n  " + _listed(excluded, "\n  "))
    return printable("\n".join([*lines, *summary["notes"]]))


def scores_summary(measures: dict[str, Interval | None]) -> dict[str, Any]:
    values = {name: _listed_ends(each) for name, each in measures.items()}
    return {name: each[0] for name, each in values.items()} | {
        "intervals": {n: v[1:] for n, v in values.items()}
    }


def _listed_ends(interval: Interval | None) -> list[float | None]:
    return list(interval or [None] * 3)


def run_summary(study: Study) -> dict[str, Any]:
    comparison, control, recipe = study.compare(), study.result(steps.CONTROL), study.result(steps.RECIPE)
    test = {
        arm: {
            **scores_summary(result.measures),
            "difference_from_all": {name: _listed_ends(each) for name, each in result.difference.items()},
            "ks": result.ks,
            "weights": result.weights,
            "seconds_an_epoch": result.seconds_an_epoch,
            **({} if (by_clip := result.clip_accuracy) is None else {"clip_accuracy": by_clip}),
        }
        for arm, result in comparison.arms.items()
    }
    return {
        "method": study.method.id,
        "k": comparison.k,
        "selected": study.select(),
        "test": test,
        "measure": comparison.measure,
        "finding": study.finding(),
        "signal": has_signal(comparison, control),
        "scheme": study.split.title,
        "seed": study.settings.seed,
        "device": comparison.device,
        "target": study.dataset.kind,
        "model": study.settings.model,
        "rule": study.choose().rule,
        "earlier": bool(earlier_warning(study)),
        **({"control": vars(control) | {"p_value": control.p_value}} if control else {}),
        **({"recipe": recipe.tables} if recipe else {}),
    }


def run_text(study: Study) -> str:
    comparison, control, recipe = study.compare(), study.result(steps.CONTROL), study.result(steps.RECIPE)
    parts = [
        study.finding(),
        f"{selection_text(study)}\nKept: {_listed(study.select())}",
        _aligned(with_header(comparison_table(comparison))),
        comparison_caption(study, comparison),
        study.rank().note,
        control.verdict if control else None,
        repeated_testing_warning(study),
        *(f"{title}\n{_aligned(rows)}" for title, rows in (recipe.tables if recipe else {}).items()),
    ]
    return printable("\n\n".join(filter(None, parts)))


def _listed(items: Sequence[str], separator: str = ", ") -> str:
    more = [f"and {len(items) - _MOST_LISTED:,} more (see --json)"] if len(items) > _MOST_LISTED else []
    return separator.join([*items[:_MOST_LISTED], *more])


def _aligned(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
