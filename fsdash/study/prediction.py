"""A study's final model on another file's rows. NumPy alone runs it, so the server needs no torch."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from fsdash.data.dataset import Dataset
from fsdash.data.preparation import PRESENT
from fsdash.errors import InputError
from fsdash.evaluation.predictor import Predictor
from fsdash.ingest.joins.label_file import id_columns, read_labels
from fsdash.ingest.new_rows import NewRows, read_new_rows
from fsdash.ingest.options import CHECK, LoadOptions
from fsdash.progress import Progress
from fsdash.study import steps
from fsdash.study.source import file_hash
from fsdash.study.study import Study
from fsdash.targets.class_details import confusion_matrix
from fsdash.targets.scoring import Interval
from fsdash.wording import counted, listing

_BLOCK_ROWS = 8192
# A new column whose mean is this many training deviations away was measured in another way.
_SHIFTED_DEVIATIONS = 3
_LEAST_ROWS_FOR_A_MEAN = 10


@dataclass(frozen=True, eq=False)
class Score:
    rows: int
    measures: dict[str, Interval | None]
    confusion: np.ndarray


@dataclass(frozen=True, eq=False)
class Prediction:
    row_ids: list[str]
    class_names: list[str]
    probabilities: np.ndarray  # rows x classes
    labels: list[str | None] | None  # the file's own
    score: Score | None  # None without labels that the model knows
    notes: list[str]


def predict(study: Study, file: str | Path, progress: Progress | None = None, **options: Any) -> Prediction:
    """The file is read as the study's own was, apart from `options`, which are those of `load_dataset`."""
    progress = progress or Progress()
    predictor, dataset = study.run(steps.PREDICTOR, progress.part(0, 0.1)), study.dataset
    rows = _read(study, _names(predictor, dataset), file, options, progress.part(0.1, 0.9))
    if not len(rows.X):
        raise InputError("The file has no rows to predict. Choose one that holds a table.")
    progress.update(0.9, "Predicting")
    outputs = predictor.outputs(rows.X)
    notes = [*rows.notes, *_cautions(predictor, dataset, rows)]
    if _is_own_file(study, Path(file)):
        notes.append(f"{CHECK}this is the file that the model learnt from, so any score is optimistic.")
    score = _score(rows.labels, outputs, dataset) if rows.labels else None
    return Prediction(
        rows.row_ids, dataset.class_names, dataset.target.link(outputs), rows.labels, score, notes
    )


def write_model(study: Study, file: IO[bytes]) -> None:
    """Named arrays that NumPy alone can run. See docs/export.md."""
    predictor, dataset = study.run(steps.PREDICTOR), study.dataset
    names, preparation = _names(predictor, dataset), predictor.preparation
    columns = [names[place] for place in preparation.source]
    levels = zip(columns, preparation.level.tolist(), strict=True)
    arrays: dict[str, Any] = {
        "features": np.array(names),
        "classes": np.array(dataset.class_names),
        "column": np.array(columns),
        "level": np.array([_level_name(dataset.categories.get(name), level) for name, level in levels]),
        "log": preparation.log | np.isin(columns, dataset.logged),
        # Any value is infinitely far above this mean, so the input is its limit, or 0 where the value is missing.
        "mean": np.where(preparation.level == PRESENT, -np.inf, preparation.mean),
        "scale": preparation.scale,
        "limit": preparation.limit,
    }
    np.savez(file, allow_pickle=False, **arrays, **predictor.model.shifted(preparation.shift))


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
    if renamed and rows.labels is None:
        raise InputError(f"The file has no labels in a column named {options.label!r}. Check the name.")
    if rows.labels is None and own.get("labels") and not options.labels:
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


def _is_own_file(study: Study, path: Path) -> bool:
    found = file_hash(path)
    return found == study.run(steps.LOAD).file_hash if found else str(path) == study.source.path


def _cautions(predictor: Predictor, dataset: Dataset, rows: NewRows) -> list[str]:
    names, preparation, notes = _names(predictor, dataset), predictor.preparation, []
    gaps = np.isnan(rows.X)
    if gaps.any():
        notes.append(f"Filled {counted(int(gaps.sum()), 'missing value')} with the training rows' means.")
    if blank := int(gaps.all(axis=1).sum()):
        notes.append(f"{CHECK}there is no value at all in {counted(blank, 'row')}, predicted by guess.")
    if len(rows.X) >= _LEAST_ROWS_FOR_A_MEAN:
        shifts = np.abs(preparation.transform(rows.X[:_BLOCK_ROWS]).mean(axis=0))
        if shifted := [names[place] for place in np.unique(preparation.source[shifts > _SHIFTED_DEVIATIONS])]:
            notes.append(f"{CHECK}far from the training values, perhaps in other units: {listing(shifted)}.")
    labels = [label for label in rows.labels or [] if label is not None]
    if strange := sorted(set(labels) - set(dataset.class_names)):
        count = counted(int(np.isin(labels, strange).sum()), "row")
        notes.append(f"{CHECK}the model has no class {listing(strange)}. The score leaves out {count}.")
    return notes


def _score(labels: list[str | None], outputs: np.ndarray, dataset: Dataset) -> Score | None:
    place: dict[str | None, int] = {name: index for index, name in enumerate(dataset.class_names)}
    y = np.array([place.get(label, -1) for label in labels])
    y, outputs = y[y >= 0], outputs[y >= 0]
    if not len(y):
        return None
    scorer = dataset.target.scorer(y, None, np.arange(len(y)))
    measures = {name: scorer.interval(name, scorer.score(name, outputs)) for name in scorer.measures}
    return Score(len(y), measures, confusion_matrix(y, outputs.argmax(axis=1), dataset.n_classes))
