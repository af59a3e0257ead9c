"""What the commands print, as JSON and as text."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from fsdash.data.dataset import Dataset
from fsdash.evaluation.finding import has_signal
from fsdash.ingest.columns.copies import COPIES
from fsdash.report.tables import (
    batch_table,
    comparison_caption,
    comparison_table,
    earlier_warning,
    repeated_testing_warning,
    selection_text,
    with_header,
)
from fsdash.study import steps
from fsdash.study.results import kept_features
from fsdash.study.study import Study
from fsdash.targets.scoring import Interval
from fsdash.wording import counted

_MOST_LISTED = 30


def printable(text: str) -> str:
    """A name from a file must not be able to send the terminal commands."""
    return "".join(
        letter if letter.isprintable() or letter == "\n" else repr(letter)[1:-1] for letter in text
    )


def dataset_summary(dataset: Dataset) -> dict[str, Any]:
    classes = (
        zip(dataset.class_names, dataset.class_counts.tolist(), strict=True) if dataset.n_classes else ()
    )
    return {
        "rows": dataset.n_rows,
        "features": dataset.n_features,
        "feature_names": dataset.feature_names,
        "categorical": list(dataset.categories),
        "label": dataset.label,
        "target": dataset.kind,
        "event": dataset.event,
        "group": None if dataset.group == COPIES else dataset.group,
        "groups": group_count(dataset),
        "clip": dataset.clip,
        "batch": dataset.batch,
        "classes": dict(classes),
        "excluded": dataset.excluded,
        "notes": dataset.notes,
    }


def group_count(dataset: Dataset) -> int | None:
    """Of the sets of rows that the split keeps whole."""
    return None if dataset.split_groups is None else int(dataset.split_groups.max()) + 1


def grouping_text(dataset: Dataset) -> str | None:
    count = group_count(dataset)
    return f"Group: {dataset.group or dataset.clip} ({counted(count, 'group')})" if count else None


def label_text(dataset: Dataset) -> str:
    """What kind of label it is, with its size or range."""
    if dataset.kind == "number":
        return f"a number from {dataset.y.min():,.6g} to {dataset.y.max():,.6g}"
    if dataset.kind == "survival":
        return f"a survival time with {counted(int(dataset.y[:, 1].sum()), 'event')}"
    return f"{dataset.n_classes:,} classes"


def dataset_text(dataset: Dataset) -> str:
    summary = dataset_summary(dataset)
    classes = [f"{name} ({count:,})" for name, count in summary["classes"].items()]
    lines = [
        f"{dataset.n_rows:,} rows, {dataset.n_features:,} features ({len(dataset.categories):,} categorical)",
        f"Features: {_listed(dataset.feature_names)}",
        f"Label: {dataset.label} ({label_text(dataset)})",
        *[f"Event: {dataset.event}"] * bool(dataset.event),
        *[f"Classes: {_listed(classes)}"] * bool(classes),
        *filter(None, [grouping_text(dataset), dataset.clip and f"Clip: {dataset.clip}"]),
    ]
    by_reason: dict[str, list[str]] = {}
    for column, reason in dataset.excluded.items():
        by_reason.setdefault(reason, []).append(column)
    if excluded := [f"{_listed(columns)}: {reason}" for reason, columns in by_reason.items()]:
        lines.append("Set aside:\n  " + _listed(excluded, "\n  "))
    return printable("\n".join([*lines, *dataset.notes]))


def reading_text(study: Study) -> str:
    return dataset_text(study.dataset) + printable(f"\n{study.split.description}")


def earlier_notice(study: Study) -> str | None:
    warning = earlier_warning(study)
    return warning and f"{warning} Add --recompute to compute them again."


def scores_summary(measures: dict[str, Interval | None]) -> dict[str, Any]:
    values = {name: _listed_ends(each) for name, each in measures.items()}
    return {name: each[0] for name, each in values.items()} | {
        "intervals": {n: v[1:] for n, v in values.items()}
    }


def _listed_ends(interval: Interval | None) -> list[float | None]:
    return list(interval or [None] * 3)


def run_summary(study: Study) -> dict[str, Any]:
    comparison, control, recipe = study.compare(), study.result(steps.CONTROL), study.result(steps.RECIPE)
    check = study.result(steps.BATCHES)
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
        "panel": [each._asdict() for each in kept_features(study)],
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
        "excluded": study.dataset.excluded,
        "notes": study.dataset.notes,
        **({"control": vars(control) | {"p_value": control.p_value}} if control else {}),
        **(
            {"batches": asdict(check) | {"overall": check.overall, "finding": check.finding}} if check else {}
        ),
        **({"recipe": recipe.tables} if recipe else {}),
    }


def run_text(study: Study) -> str:
    comparison, control, recipe = study.compare(), study.result(steps.CONTROL), study.result(steps.RECIPE)
    check = study.result(steps.BATCHES)
    parts = [
        study.finding(),
        f"{selection_text(study)}\nKept: {_listed(study.select())}",
        _aligned(with_header(comparison_table(comparison, study.settings.model))),
        comparison_caption(study, comparison),
        study.rank().note,
        *([check.finding, _aligned(with_header(batch_table(check)))] if check else []),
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
