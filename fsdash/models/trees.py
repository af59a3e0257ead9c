"""scikit-learn's gradient-boosted trees, stored as arrays of nodes."""

from dataclasses import replace
from typing import Any

import numpy as np

from fsdash.data.chunks import spans
from fsdash.data.matrix import cells, is_sparse
from fsdash.data.screen import SHORTLIST, strongest_columns
from fsdash.data.training_rows import TrainingRows
from fsdash.models.table import Arrays
from fsdash.parallel.threads import one_thread
from fsdash.progress import Progress
from fsdash.settings import Settings
from fsdash.targets.survival import expected_events
from fsdash.validation import are_indices, are_numbers

_ABSENT_CLASS = -30.0  # the logit of a class without training rows
_ROUNDING = 1e-5  # a value on a split goes left, in whatever precision it was prepared
_LONG_ROWS = 2_000  # from here on there are more trees, and larger ones


def fit(rows: TrainingRows, settings: Settings, progress: Progress) -> tuple[Arrays, int, None]:
    import sklearn.ensemble  # noqa: F401  # before the threads are limited, which finds only loaded libraries

    progress.check()
    read = np.arange(max(1, rows.X.shape[1]))
    if is_sparse(rows.X):  # the library takes only dense inputs
        read = strongest_columns([rows.X], rows.target.residuals(rows.y))[:SHORTLIST]
        rows = replace(rows, X=cells(rows.X, columns=read))
    with one_thread():  # its threads wait for each other, and stall whenever the browser takes a core
        booster, places, bias, scale = _boosted(rows)
    # The library has no public way to its trees. The contract tests show whether this one still works.
    trees = [tree.nodes for round_ in booster._predictors for tree in round_]
    sizes = [len(tree) for tree in trees]
    nodes, roots = np.concatenate(trees), np.cumsum([0, *sizes[:-1]])
    own, leaf = np.arange(len(nodes)), nodes["is_leaf"] == 1
    bias[places] += scale * booster._baseline_prediction[0]
    arrays = {
        "root": roots,
        "output": np.resize(places, len(roots)),
        "input": np.where(leaf, 0, read[nodes["feature_idx"]]).astype(np.int64),
        "split": nodes["num_threshold"] + _ROUNDING,
        # A leaf leads to itself.
        **{side: np.where(leaf, own, nodes[side] + np.repeat(roots, sizes)) for side in ("left", "right")},
        "value": scale * nodes["value"] * leaf,
        "bias": bias,
    }
    return arrays, int(leaf.sum()), None


def _boosted(rows: TrainingRows) -> tuple[Any, np.ndarray, np.ndarray, float]:
    """The fitted booster, the outputs that it adds to, their start, and the scale of what it adds."""
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    X, y, target, long = (
        rows.X if rows.X.shape[1] else np.zeros((len(rows.X), 1)),
        rows.y,
        rows.target,
        len(rows.y) >= _LONG_ROWS,
    )
    shared = {
        "max_iter": 100 if long else 40,
        "learning_rate": 0.12,
        "max_leaf_nodes": 24 if long else 6,
        "min_samples_leaf": int(np.clip(len(y) // 20, 2, 20)),
        "max_bins": 255 if long else 63,
        "l2_regularization": 1.0,
        "early_stopping": False,
        "random_state": rows.seed % 2**32,
    }
    if target.id == "classes":
        booster = HistGradientBoostingClassifier(class_weight=rows.class_weight, **shared).fit(X, y)
        bias = np.where(np.isin(np.arange(target.n_outputs), y), 0, _ABSENT_CLASS)
        return booster, booster.classes_[-booster.n_trees_per_iteration_ :], bias, 1.0
    centre, scale = target.scaling(y)
    if target.id == "number":
        booster = HistGradientBoostingRegressor(**shared).fit(X, target.encoded(y)[:, 0])
    else:
        # Proportional hazards as a Poisson rate: events for each that the pooled hazard leads one to expect.
        exposure = np.maximum(expected_events(y, np.zeros(len(y))), 1e-6)
        booster = HistGradientBoostingRegressor(loss="poisson", **shared).fit(X, y[:, 1] / exposure, exposure)
    return booster, np.zeros(1, dtype=np.int64), np.array([centre]), scale


def outputs(arrays: Arrays, X: np.ndarray) -> np.ndarray:
    read, places = np.unique(arrays["input"], return_inverse=True)
    X, arrays = cells(X, columns=read) if X.shape[1] else np.zeros((len(X), 1)), {**arrays, "input": places}
    adds_to = np.eye(len(arrays["bias"]))[arrays["output"]]
    blocks = [arrays["value"][_leaves(arrays, X[rows])] @ adds_to for rows in spans(len(X), len(adds_to))]
    return (np.vstack(blocks) + arrays["bias"]).astype(np.float32)


def _leaves(arrays: Arrays, X: np.ndarray) -> np.ndarray:
    node = np.tile(arrays["root"], (len(X), 1))
    while True:
        goes_left = np.take_along_axis(X, arrays["input"][node], axis=1) <= arrays["split"][node]
        if np.array_equal(node, node := np.where(goes_left, arrays["left"][node], arrays["right"][node])):
            return node


def adjusted(arrays: Arrays, shift: np.ndarray, factor: float) -> Arrays:
    scaled = {name: factor * arrays[name] for name in ("value", "bias")}
    return {**arrays, **scaled, "split": arrays["split"] + np.append(shift, 0)[arrays["input"]]}


def is_valid(arrays: Arrays, inputs: int, outputs: int) -> bool:
    count = len(arrays["value"])
    ends = {"root": count, "output": outputs, "input": max(inputs, 1), "left": count, "right": count}
    return (
        len(arrays) == len(ends) + 3
        and all(are_indices(arrays[name], end) for name, end in ends.items())
        and all(are_numbers(arrays[name], count) for name in ("value", "split", "input", "left", "right"))
        and are_numbers(arrays["bias"], outputs)
        and len(arrays["root"]) == len(arrays["output"]) > 0
        # No way leads back, so every walk ends.
        and all((arrays[side] >= np.arange(count)).all() for side in ("left", "right"))
    )
