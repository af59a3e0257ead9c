"""The two papers' experiments, as printed, on the user's data."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fsdash.data.stratify import sample_rows
from fsdash.evaluation.comparison import Comparison, describe_predictions
from fsdash.evaluation.embedding import embed
from fsdash.evaluation.folds import Experiment
from fsdash.evaluation.measures import most_confused_pair
from fsdash.evaluation.pipeline import FoldPipeline, Model
from fsdash.methods.table import METHODS
from fsdash.progress import Progress

_DEPTHS = (1, 2, 3)
_ROY_WIDER_K = 100
_MOST_SVM_TEST_ROWS = 5_000


@dataclass(frozen=True, eq=False)
class RecipeResult:
    tables: dict[str, list[list[str]]]  # title -> rows, the first of which is the header
    confusions: dict[str, np.ndarray] = field(default_factory=dict)  # title -> matrix
    embeddings: list[dict[str, Any]] = field(default_factory=list)  # the fields of an Embedding
    search: dict[str, list[float]] | None = None


@dataclass(frozen=True)
class Recipe:
    title: str
    description: str
    settings: dict[str, Any]  # the study settings that differ from the defaults
    run: Callable[[Experiment, Comparison, Progress], RecipeResult]


def _roy(experiment: Experiment, comparison: Comparison, progress: Progress) -> RecipeResult:
    main, config, k = experiment.main, experiment.config, comparison.k
    order = main.order(progress.quiet())
    full, top = [], []
    for index, depth in enumerate(_DEPTHS):
        progress.update(0.25 * index, f"Networks of {depth} hidden layer(s)")
        baseline, small = replace(config.baseline, layers=depth), replace(config.small, layers=depth)
        known = main.known_baseline if baseline == config.baseline else None
        fit = FoldPipeline(main.dataset, main.fold, replace(config, baseline=baseline, small=small), known)
        full.append(_tested(fit, fit.baseline(progress.quiet()), None))
        top.append(_tested(fit, fit.retrain(order[:k], progress.quiet()), order[:k]))
    wider = order[:_ROY_WIDER_K]
    rivals = {
        f"Top {k}": top[-1],
        comparison.title("pca"): comparison.arms["pca"],
        f"Top {len(wider)}": _tested(main, main.retrain(wider, progress.quiet()), wider),
        f"Last {k}": comparison.arms["bottom"],
    }
    pair = most_confused_pair(top[-1]["confusion"])
    views = [
        embed(experiment, "tsne", view, k, pair, progress.part(0.8, 0.8)) for view in ("top", "next", "last")
    ]
    by_clip = "clip_accuracy" in top[0]
    units = {"confusion": "by row", **({"clip_confusion": "by clip"} if by_clip else {})}
    layers, everything = (
        [f"{depth} hidden layer{'s' * (depth > 1)}" for depth in _DEPTHS],
        f"All {len(order)}",
    )

    def accuracies(name: str, arms: list[dict[str, Any]]) -> list[list[str]]:
        return [[f"{name}, {unit}", *(_accuracy(arm[key]) for arm in arms)] for key, unit in units.items()]

    def costs(name: str, arms: list[dict[str, Any]]) -> list[list[str]]:
        return [
            [f"{name}, seconds an epoch", *(f"{arm['seconds_an_epoch']:.3g}" for arm in arms)],
            [f"{name}, weights", *(f"{arm['weights']:,}" for arm in arms)],
        ]

    tables = {
        "Table I. Test accuracy of the baseline": [["Features", *layers], *accuracies(everything, full)],
        f"Table II. Test accuracy with the top {k}": [["Features", *layers], *accuracies(f"Top {k}", top)],
        "Table III. Cost": [["Features", *layers], *costs(f"Top {k}", top), *costs(everything, full)],
        "Table IV. Selection against PCA, 3 hidden layers": [
            ["Features", *(f"Accuracy {unit}" for unit in units.values())],
            *([name, *(_accuracy(arm[key]) for key in units)] for name, arm in rivals.items()),
        ],
    }
    key, unit = list(units.items())[-1]
    confusions = {f"{title}, {unit}": arm[key] for title, arm in zip(layers, top, strict=True)}
    return RecipeResult(tables, confusions, [vars(view) for view in views])


def _tested(fit: FoldPipeline, model: Model, features: np.ndarray | None) -> dict[str, Any]:
    probabilities = model.probabilities(fit.inputs(fit.fold.eval_rows, features), fit.device)
    costs = {"weights": model.weights, "seconds_an_epoch": model.seconds_an_epoch}
    return describe_predictions(fit.dataset, [fit.fold], probabilities) | costs


def _accuracy(confusion: np.ndarray) -> str:
    return f"{np.trace(confusion) / confusion.sum():.1%}"


def _liu(experiment: Experiment, comparison: Comparison, progress: Progress) -> RecipeResult:
    from sklearn.svm import SVC

    main, dataset, top = experiment.main, experiment.dataset, np.array(comparison.selected)
    progress.update(0, "Retraining on the top features")
    tables = {
        "Table 3. The baseline": _liu_table(experiment, main.baseline(progress.quiet()), None),
        f"Table 4. The top {len(top)} by magnitude": _liu_table(
            experiment, main.retrain(top, progress.quiet()), top
        ),
    }
    settings = METHODS["genetic"].settings.from_dict({"as_printed": True})
    printed = replace(experiment.config, method="genetic", method_settings=settings)
    search, began = FoldPipeline(dataset, main.fold, printed), time.perf_counter()
    ranking = search.ranking(progress.part(0.1, 0.9))
    seconds, subset = time.perf_counter() - began, ranking.order[: ranking.subset_size]
    test = sample_rows(dataset.y, main.fold.eval_rows, _MOST_SVM_TEST_ROWS, main.seed)

    def svm_accuracy(features: np.ndarray | None) -> str:
        svm = SVC().fit(main.inputs(main.fold.train, features), main.y)
        return f"{svm.score(main.inputs(test, features), dataset.y[test]):.1%}"

    progress.update(0.9, "Testing the best individual")
    tables["Table 5. The genetic search's best individual"] = [
        ["", "Best individual", "All features"],
        ["Features", f"{len(subset):,}", f"{len(main.candidates):,}"],
        ["SVM test accuracy", svm_accuracy(subset), svm_accuracy(None)],
        ["Seconds", f"{seconds:.1f}", ""],
    ]
    return RecipeResult(tables, search=ranking.history)


def _liu_table(experiment: Experiment, model: Model, features: np.ndarray | None) -> list[list[str]]:
    split, fit, table = experiment.split, experiment.main, [["", "Mean loss", "Accuracy"]]
    for name, rows in (("Train", split.train), ("Validation", split.validation), ("Test", split.test)):
        probabilities, y = model.probabilities(fit.inputs(rows, features), fit.device), fit.dataset.y[rows]
        loss = -np.log(np.maximum(probabilities[np.arange(len(y)), y], 1e-30)).mean()
        table.append(
            [f"{name} ({len(y):,} rows)", f"{loss:.3f}", f"{np.mean(probabilities.argmax(axis=1) == y):.1%}"]
        )
    return [*table, ["Seconds", f"{model.seconds:.1f}", ""]]


_PLAIN = {"penalty": 0.0, "class_weights": "none"}
_ROY_NETWORK = _PLAIN | {
    "layers": 3,
    "dropout": 0.4,
    "learning_rate": 0.001,
    "schedule": "plateau",
    "pretraining": True,
    "early_stopping": True,
}
_LIU_NETWORK = _PLAIN | {
    "width": 1500,
    "activation": "sigmoid",
    "dropout": 0.0,
    "learning_rate": 0.01,
    "batch": 16,
    "epochs": 50,
    "schedule": "constant",
    "early_stopping": False,
}
RECIPES = {
    "roy": Recipe(
        "Roy et al.: activation potential",
        "Networks of 1, 2 and 3 layers of 1,000 ReLUs, pretrained layer by layer. The top 30 features by c+ are "
        "retrained with layers of 100, and held against PCA, the top 100 and the last 30.",
        {
            "split": {"scheme": "holdout"},
            "baseline": _ROY_NETWORK | {"width": 1000},
            "small": _ROY_NETWORK | {"width": 100},
            "method": "contribution",
            "methods": {"contribution": {"bias_mode": "full"}},
            "k": 30,
        },
        _roy,
    ),
    "liu": Recipe(
        "Liu: magnitude and genetic search",
        "One layer of 1,500 sigmoids, trained for 50 epochs on 2,000 rows and tested on 500. The top 100 features "
        "by magnitude are retrained, then a genetic search picks a subset for an SVM.",
        {
            "split": {"scheme": "holdout", "train_rows": 2000, "test_rows": 500},
            "baseline": _LIU_NETWORK,
            "small": _LIU_NETWORK,
            "method": "magnitude",
            "k": 100,
        },
        _liu,
    ),
}
