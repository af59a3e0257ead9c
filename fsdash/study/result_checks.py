"""Checks that an imported data set and its results have the types, shapes and indices that they claim."""

import math
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

from fsdash.data.chunks import spans
from fsdash.data.dataset import TEST, Dataset
from fsdash.data.preparation import NUMERIC, Preparation
from fsdash.evaluation.comparison import ARMS, Comparison
from fsdash.evaluation.control import ShuffledControl
from fsdash.evaluation.embedding import Embedding
from fsdash.evaluation.measures import MEASURES
from fsdash.evaluation.nested_cv import NestedChoice
from fsdash.evaluation.pipeline import Model
from fsdash.evaluation.stability import Stability
from fsdash.evaluation.sweep import Curve, Reference
from fsdash.methods.ranking import Ranking
from fsdash.network.settings import NetworkSettings
from fsdash.papers.recipes import RecipeResult
from fsdash.study.steps import Predictor
from fsdash.study.storage.file_checks import require
from fsdash.study.storage.store import read_tree

Kind = TypeVar("Kind")
_MOST_PIXELS = 4_000_000
_MOST_CLASSES = 5_000  # a confusion matrix has their square
_LARGEST_NUMBER = 2**63  # NumPy takes a larger whole number for an object; NaN fails the test too
_hints = cache(get_type_hints)


def checked_fields(kind: type[Kind], fields: dict[str, Any]) -> Kind:
    """A dataclass from stored fields, each of which must be of its annotated type."""
    hints = _hints(kind)  # type: ignore[arg-type]
    for name, value in fields.items():
        require(name in hints and _conforms(value, hints[name]), f"{kind.__name__} has a wrong {name[:40]!r}")
    return kind(**fields)


def _conforms(value: Any, hint: Any) -> bool:
    origin, parts = get_origin(hint), get_args(hint)
    if origin is UnionType:
        return any(_conforms(value, part) for part in parts)
    if origin is dict:
        return isinstance(value, dict) and all(_conforms(item, parts[1]) for item in value.values())
    if origin is list:
        return isinstance(value, list) and all(_conforms(item, parts[0]) for item in value)
    if origin is tuple:
        return isinstance(value, list) and len(value) == len(parts) and all(map(_conforms, value, parts))
    if hint is float:
        return isinstance(value, int | float) and abs(value) < _LARGEST_NUMBER
    if hint is str and isinstance(value, str):
        value.encode()  # JSON can hold half of a character, which no page or file can
    return hint is Any or isinstance(value, origin or hint)


def _numbers(values: Any, *shape: int) -> bool:
    array = np.asarray(values)
    return array.shape == shape and array.dtype.kind in "iuf" and bool(np.isfinite(array).all())


def _indices(values: Any, end: int, start: int = 0) -> bool:
    array = np.asarray(values)
    return array.ndim == 1 and (
        not array.size or (array.dtype.kind == "i" and start <= array.min() and array.max() < end)
    )


def check_dataset(matrix: Path, rest: Path) -> None:
    fields = read_tree(rest)
    require(len(fields["class_names"]) <= _MOST_CLASSES, "it has too many classes")
    require(_indices(fields["y"], len(fields["class_names"])), "a label is not a class")
    require("X" not in fields, "the data is there twice")
    dataset = checked_fields(Dataset, fields | {"X": np.load(matrix, mmap_mode="r", allow_pickle=False)})
    names, count = set(dataset.feature_names), dataset.n_features
    require(len(set(dataset.class_names)) == dataset.n_classes, "two classes have one name")
    require({*dataset.categories, *dataset.always_keep, *dataset.logged} <= names, "a feature is unknown")
    require(dataset.row_ids is None or dataset.row_ids.dtype.kind == "U", "the ids are not text")
    require(dataset.parts is None or _indices(dataset.parts, TEST + 1), "a row is in an unknown part")
    require(dataset.times is None or dataset.times.dtype.kind == "f", "the times are not numbers")
    require(dataset.blocks is None or len(dataset.blocks) == count, "the blocks do not match the features")
    if (shape := dataset.image_shape) is not None:
        require(
            len(shape) == 2 and min(shape) > 0 and math.prod(shape) <= _MOST_PIXELS, "the image is too large"
        )
        pixels = np.arange(count) if dataset.pixels is None else dataset.pixels
        require(
            pixels.shape == (count,) and _indices(pixels, math.prod(shape)), "a pixel is outside the image"
        )
    _check_cells(dataset)


def _check_cells(dataset: Dataset) -> None:
    levels = [len(dataset.categories[name]) for name in dataset.feature_names if name in dataset.categories]
    for span in spans(*dataset.X.shape):
        block = dataset.X[span]
        require(not np.isinf(block).any(), "a cell is infinite")
        codes = block[:, dataset.categorical]
        known = (codes >= 0) & (codes < levels) & (codes % 1 == 0)
        require((known | np.isnan(codes)).all(), "a cell is not one of its column's categories")


def check_result(result: Any, dataset: Dataset) -> None:
    kind = type(result)
    require(_AGREES[kind](result, dataset), f"a result of the kind {kind.__name__} does not fit the data")


def _network(layers: list[tuple[np.ndarray, np.ndarray]], activation: str, inputs: int, classes: int) -> bool:
    sizes = [inputs, *(len(bias) for _, bias in layers)]
    chained = all(
        _numbers(weight, units, width) and _numbers(bias, units) and weight.dtype == bias.dtype == np.float32
        for (weight, bias), width, units in zip(layers, sizes, sizes[1:], strict=False)
    )
    known = activation in NetworkSettings.controls()["activation"].choices
    return len(layers) > 1 and min(sizes) > 0 and chained and known and sizes[-1] == classes


def _history(history: dict[str, list[float]] | None, *names: str) -> bool:
    return not history or (set(names) <= set(history) and len({len(each) for each in history.values()}) == 1)


def _ks(ks: list[int], dataset: Dataset, *series: list[float]) -> bool:
    return _indices(ks, dataset.n_features + 1, 1) and all(len(each) == len(ks) for each in series)


def _model(model: Model, dataset: Dataset) -> bool:
    most = dataset.n_features + sum(map(len, dataset.categories.values()))
    inputs = model.layers[0][0].shape[1]
    curves = (f"{part}_{what}" for part in ("train", "validation") for what in ("loss", "accuracy"))
    return (
        inputs <= most
        and _network(model.layers, model.activation, inputs, dataset.n_classes)
        and model.epochs > 0
        and _history(model.history, "epoch", *curves)
    )


def _ranking(ranking: Ranking, dataset: Dataset) -> bool:
    count, usable = dataset.n_features, ranking.usable
    return (
        _numbers(ranking.scores, count)
        and (ranking.by_class is None or _numbers(ranking.by_class, count, dataset.n_classes))
        and (usable is None or (usable.shape == (count,) and usable.dtype == bool and bool(usable.any())))
        and (ranking.subset_size is None or 0 < ranking.subset_size <= count)
        and _history(ranking.history, "generation", "best", "mean")
    )


def _curve(curve: Curve, dataset: Dataset) -> bool:
    return (
        curve.measure in MEASURES
        and _ks(curve.ks, dataset, curve.scores, curve.errors, curve.margins)
        and min(curve.errors) >= 0
        and (curve.subset is None or len(curve.subset) == 3)
    )


def _reference(reference: Reference, dataset: Dataset) -> bool:
    pair = reference.confused_pair
    return _ks(reference.ks, dataset, reference.random_scores) and _indices(pair, dataset.n_classes)


def _comparison(comparison: Comparison, dataset: Dataset) -> bool:
    arms = comparison.arms
    return (
        comparison.measure in MEASURES
        and set(arms) - {"nested"} == set(ARMS)
        and _ks([comparison.k, *(comparison.nested_ks or [])], dataset)
        and _indices(comparison.selected, dataset.n_features)
        and len(comparison.pca_lead) == 3
        and all(set(arm) == set(arms["all"]) and _arm(arm, dataset.n_classes) for arm in arms.values())
    )


def _arm(arm: dict[str, Any], classes: int) -> bool:
    def interval(values: Any, name: str) -> bool:
        return _numbers(values, 3) or (name == "auc" and values == [None] * 3)

    def lines(curves: dict[str, Any]) -> bool:
        pairs = (curves["roc"], curves["precision_recall"])
        areas = [curves["average_precision"], curves["prevalence"]]
        return all(_numbers(pair, 2, pair.shape[1]) for pair in pairs) and _conforms(areas, list[float])

    matrices = [arm["confusion"], *([arm["clip_confusion"]] if "clip_accuracy" in arm else [])]
    return (
        all(_conforms(arm[part], dict[str, list[float | None]]) for part in ("measures", "difference"))
        and all(interval(arm[part][name], name) for part in ("measures", "difference") for name in MEASURES)
        and _conforms([arm["weights"], arm["inputs"]], list[int])
        and _conforms([arm["seconds_an_epoch"], arm.get("clip_accuracy", 0)], list[float])
        and ("clip_confusion" in arm) == ("clip_accuracy" in arm)
        and all(isinstance(each, np.ndarray) and _numbers(each, classes, classes) for each in matrices)
        and ("curves" not in arm or (len(arm["curves"]) == classes == 2 and all(map(lines, arm["curves"]))))
    )


def _predictor(predictor: Predictor, dataset: Dataset) -> bool:
    preparation, features = Preparation(**predictor.preparation), predictor.features
    inputs = len(preparation.source)
    if not (_indices(features, dataset.n_features) and _indices(preparation.source, len(features))):
        return False
    levels = [len(dataset.categories.get(dataset.feature_names[features[i]], ())) for i in preparation.source]
    return (
        len(set(features)) == len(features)
        and all(_numbers(values, inputs) for values in predictor.preparation.values())
        and _indices(preparation.level, max(levels), NUMERIC)
        and bool((preparation.level < levels).all() and (preparation.scale > 0).all())
        and _network(predictor.layers, predictor.activation, inputs, dataset.n_classes)
    )


def _stability(stability: Stability, dataset: Dataset) -> bool:
    fits = len(stability.places)
    return (
        fits > 0
        and _numbers(stability.places, fits, dataset.n_features)
        and (_ks(stability.ks, dataset, stability.index))
    )


def _embedding(embedding: Embedding, dataset: Dataset) -> bool:
    rows = embedding.rows
    whole = rows.dtype.kind == "i" and _indices(rows, dataset.n_rows)
    return whole and len(rows) <= dataset.n_rows and _numbers(embedding.points, len(rows), 2)


def _recipe(recipe: RecipeResult, dataset: Dataset) -> bool:
    classes = dataset.n_classes
    return (
        all(
            len(set(map(len, rows))) == 1 and len(set(rows[0])) == len(rows[0])
            for rows in recipe.tables.values()
        )
        and all(_numbers(matrix, classes, classes) for matrix in recipe.confusions.values())
        and all(_embedding(checked_fields(Embedding, fields), dataset) for fields in recipe.embeddings)
        and _history(recipe.search, "generation", "best", "mean")
    )


_AGREES: dict[type, Callable[[Any, Dataset], bool]] = {
    Model: _model,
    Ranking: _ranking,
    Curve: _curve,
    Reference: _reference,
    NestedChoice: lambda choice, dataset: bool(choice.ks) and _ks(choice.ks, dataset),
    Comparison: _comparison,
    Predictor: _predictor,
    Stability: _stability,
    ShuffledControl: lambda control, dataset: bool(control.shuffled) and _ks([control.k], dataset),
    Embedding: _embedding,
    RecipeResult: _recipe,
}
