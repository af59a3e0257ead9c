"""A study's final model on another file's rows. NumPy alone runs it, so the server needs no torch."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

import numpy as np
from scipy.special import logit

from fsdash.data.dataset import Dataset
from fsdash.data.preparation import PRESENT
from fsdash.data.stratify import sample_rows
from fsdash.errors import InputError
from fsdash.evaluation.predictor import Predictor
from fsdash.ingest.joins.label_file import id_columns, read_labels
from fsdash.ingest.new_rows import NewRows, read_new_rows
from fsdash.ingest.options import CHECK, LoadOptions
from fsdash.progress import Progress
from fsdash.study import steps
from fsdash.study.results import chosen_threshold
from fsdash.study.source import file_hash
from fsdash.study.study import Study
from fsdash.study.unit_check import is_in_other_units
from fsdash.targets.scoring import Interval
from fsdash.wording import counted, listing

_MOST_COMPARED_ROWS = 5_000


@dataclass(frozen=True, eq=False)
class Score:
    rows: int
    measures: dict[str, Interval | None]
    details: Any  # the target's


@dataclass(frozen=True, eq=False)
class Prediction:
    row_ids: list[str]
    class_names: list[str]
    columns: dict[str, np.ndarray]  # the target's predictions by name
    labels: dict[str, Any]  # the file's own, by column; empty where it has none
    score: Score | None  # None without labels that the model knows
    notes: list[str]

    @property
    def probabilities(self) -> np.ndarray:
        """Rows x classes."""
        return np.column_stack([self.columns[f"p({name})"] for name in self.class_names])


def predict(
    study: Study,
    file: str | Path,
    progress: Progress | None = None,
    *,
    at: float | None = None,
    **options: Any,
) -> Prediction:
    """The file is read as the study's own was, apart from `options`, which are those of `load_dataset`.

    Survival is predicted `at` that time, or else at the training rows' median.
    """
    progress = progress or Progress()
    predictor, dataset = study.run(steps.PREDICTOR, progress.part(0, 0.1)), study.dataset
    if at is not None and "times" not in predictor.reference:
        raise InputError(
            "A time to predict at applies only where the label is a survival time. Leave it out."
        )
    rows = _read(study, _names(predictor, dataset), file, options, progress.part(0.1, 0.9))
    if not len(rows.X):
        raise InputError("The file has no rows to predict. Choose one that holds a table.")
    progress.update(0.9, "Predicting")
    outputs = predictor.outputs(rows.X)
    notes = [*rows.notes, *_cautions(study, predictor, rows)]
    if _is_own_file(study, Path(file)):
        notes.append(f"{CHECK}this is the file that the model learnt from, so any score is optimistic.")
    columns = dataset.target.predictions(outputs, reference_of(study), at)
    labels, score = _labels_and_score(rows, _as_decided(outputs, study), dataset)
    return Prediction(rows.row_ids, dataset.class_names, columns, labels, score, notes)


def reference_of(study: Study) -> dict[str, Any]:
    """What the target needs beside the model's outputs, with any threshold that the user chose."""
    return study.run(steps.PREDICTOR).reference | chosen_threshold(study)


def _as_decided(outputs: np.ndarray, study: Study) -> np.ndarray:
    """Moved so that the larger output is the class that a threshold gives. Their order over rows stays."""
    if "threshold" not in (reference := reference_of(study)):
        return outputs
    is_positive = np.array(study.dataset.class_names) == reference["positive"]
    return (
        outputs
        + reference.get("class_offset", 0)
        - is_positive * logit(np.clip(reference["threshold"], 1e-12, 1 - 1e-12))
    )


def write_model(study: Study, file: IO[bytes]) -> None:
    """Named arrays that NumPy alone can run. See docs/export.md."""
    predictor, dataset = study.run(steps.PREDICTOR), study.dataset
    names, preparation = _names(predictor, dataset), predictor.preparation
    columns = [names[place] for place in preparation.source]
    levels = zip(columns, preparation.level.tolist(), strict=True)
    arrays: dict[str, Any] = {
        "features": np.array(names, dtype=str),
        "classes": np.array(dataset.class_names, dtype=str),
        "target": np.array(dataset.kind),
        "column": np.array(columns, dtype=str),
        "level": np.array(
            [_level_name(dataset.categories.get(name), level) for name, level in levels], dtype=str
        ),
        "log": preparation.log | np.isin(columns, dataset.logged),
        # Any value is infinitely far above this mean, so the input is its limit, or 0 where the value is missing.
        "mean": np.where(preparation.level == PRESENT, -np.inf, preparation.mean),
        "scale": preparation.scale,
        "limit": preparation.limit,
    }
    if codes := [(name, code) for name in names for code in dataset.missing_codes.get(name, ())]:
        arrays |= dict(
            zip(("missing_column", "missing_code"), map(np.array, zip(*codes, strict=True)), strict=True)
        )
    np.savez(
        file,
        allow_pickle=False,
        **arrays,
        **reference_of(study),
        **predictor.model.adjusted(preparation.shift),
    )


def _level_name(levels: list[str] | None, level: int) -> str:
    return levels[max(level, 0)] if levels else ""


def _names(predictor: Predictor, dataset: Dataset) -> list[str]:
    return [dataset.feature_names[feature] for feature in predictor.features]


def _read(
    study: Study, names: list[str], file: str | Path, given: dict[str, Any], progress: Progress
) -> NewRows:
    dataset, own = study.dataset, study.source.options
    options = LoadOptions.from_dict(own | {"labels": None, "test": None} | given)
    renamed = options.label not in (None, own.get("label"), dataset.label)
    like = replace(dataset, label=str(options.label)) if renamed else dataset
    rows = read_new_rows(file, options, like, names, progress)
    if renamed and not _is_labelled(rows):
        raise InputError(f"The file has no labels in a column named {options.label!r}. Check the name.")
    if not _is_labelled(rows) and own.get("labels") and not options.labels:
        # One label file often covers both cohorts. Ids that the study's own rows have too prove nothing.
        ids, options = set(rows.row_ids), replace(options, labels=own["labels"])
        with suppress(InputError):
            listed = id_columns(read_labels(options, progress)).values()
            fresh = dataset.row_ids is not None and ids.isdisjoint(dataset.row_ids.tolist())
            if fresh and any(ids <= set(cells) for cells in listed):
                rows = read_new_rows(file, options, like, names, progress.quiet())
                rows.notes.insert(
                    0, f"The study's label file, {Path(own['labels']).name}, lists these rows too."
                )
    return rows


def _is_labelled(rows: NewRows) -> bool:
    return rows.labels is not None or rows.y is not None


def _is_own_file(study: Study, path: Path) -> bool:
    found = file_hash(path)
    return found == study.run(steps.LOAD).file_hash if found else str(path) == study.source.path


def _cautions(study: Study, predictor: Predictor, rows: NewRows) -> list[str]:
    dataset, missing, notes = study.dataset, np.isnan(rows.X), []
    if missing.any():
        fill = "1st percentiles" if study.settings.preparation.imputation == "lowest" else "means"
        notes.append(f"Filled {counted(int(missing.sum()), 'missing value')} with the training rows' {fill}.")
    if missing.size and (blank := int(missing.all(axis=1).sum())):
        notes.append(f"{CHECK}there is no value at all in {counted(blank, 'row')}, predicted by guess.")
    train = sample_rows(dataset.strata, study.split.train, _MOST_COMPARED_ROWS, 0)
    known, new = (
        dataset.cells(train, predictor.features).T,
        rows.X[:_MOST_COMPARED_ROWS].T,
    )
    columns = zip(_names(predictor, dataset), new, known, strict=True)
    if apart := [
        name
        for name, *both in columns
        if name not in dataset.categories and is_in_other_units(both[0], both[1], dataset.strata[train])
    ]:
        notes.append(f"{CHECK}far from the training values, perhaps in other units: {listing(apart)}.")
    labels = [label for label in rows.labels or [] if label is not None]
    if strange := sorted(set(labels) - set(dataset.class_names)):
        count = counted(int(np.isin(labels, strange).sum()), "row")
        notes.append(f"{CHECK}the model has no class {listing(strange)}. The score leaves out {count}.")
    return notes


def _labels_and_score(
    rows: NewRows, outputs: np.ndarray, dataset: Dataset
) -> tuple[dict[str, Any], Score | None]:
    target = dataset.target
    if rows.y is not None:
        y, labels = rows.y, dict(zip(("label", "event"), target.label_columns(rows.y), strict=False))
        known = ~np.isnan(y.reshape(len(y), -1)).any(axis=1)
    elif rows.labels:
        place: dict[str | None, int] = {name: index for index, name in enumerate(dataset.class_names)}
        y, labels = (
            np.array([place.get(label, -1) for label in rows.labels]),
            {"label": np.array(rows.labels, dtype=object)},
        )
        known = y >= 0
    else:
        return {}, None
    if not known.any():
        return labels, None
    y, outputs = y[known], outputs[known]
    scorer = target.scorer(y, None, np.arange(len(y)))
    measures = {name: scorer.interval(name, scorer.score(name, outputs)) for name in scorer.measures}
    return labels, Score(
        len(y), measures, target.details_type.of(y, target.link(outputs), np.zeros(len(y), int), None)
    )
