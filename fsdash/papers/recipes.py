"""The two papers' experiments, as printed, on the user's data."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fsdash.data.dataset import Dataset
from fsdash.data.stratify import sample_rows
from fsdash.evaluation.comparison import Comparison, Outcome, details_of, tested, tested_baseline
from fsdash.evaluation.embedding import Embedding, embed
from fsdash.evaluation.folds import Experiment
from fsdash.evaluation.pipeline import FoldPipeline
from fsdash.methods.ranking import is_search_history
from fsdash.methods.table import METHODS
from fsdash.network.settings import NetworkSettings
from fsdash.progress import Progress
from fsdash.selection.table import RULES
from fsdash.targets.class_details import ClassDetails, accuracy_of
from fsdash.validation import are_numbers

_DEPTHS = (1, 2, 3)
_ROY_K, _ROY_WIDER_K, _LIU_K = 30, 100, 100
_MOST_SVM_TEST_ROWS = 5_000


@dataclass(frozen=True, eq=False)
class RecipeResult:
    tables: dict[str, list[list[str]]]  # title -> rows, the first of which is the header
    confusions: dict[str, np.ndarray] = field(default_factory=dict)  # title -> matrix
    embeddings: list[Embedding] = field(default_factory=list)
    search: dict[str, list[float]] | None = None

    def fits(self, dataset: Dataset) -> bool:
        return (
            all(
                len(set(map(len, rows))) == 1 and len(set(rows[0])) == len(rows[0])
                for rows in self.tables.values()
            )
            and all(
                are_numbers(each, dataset.n_classes, dataset.n_classes) for each in self.confusions.values()
            )
            and all(embedding.fits(dataset) for embedding in self.embeddings)
            and is_search_history(self.search)
        )


@dataclass(frozen=True)
class Recipe:
    title: str
    description: str
    settings: dict[str, Any]  # the study settings that differ from the defaults
    run: Callable[[Experiment, Comparison, Progress], RecipeResult]


def recipe_problem(dataset: Dataset) -> str | None:
    if not dataset.class_names:
        return "The papers' experiments are for a label of classes, so they do not apply to this one."
    if dataset.is_sparse:
        return "The papers' experiments need a dense matrix, and this one is too large for that."
    return None


def _roy(experiment: Experiment, comparison: Comparison, progress: Progress) -> RecipeResult:
    main, config, k, quiet = experiment.main, experiment.config, comparison.k, progress.quiet()
    selection = main.evidence(quiet).cut(k)
    full, top = [], []
    for index, depth in enumerate(_DEPTHS):
        progress.update(0.25 * index, f"Networks of {depth} hidden layer(s)")
        assert isinstance(config.model_settings, NetworkSettings)
        baseline, small = replace(config.baseline, layers=depth), replace(config.model_settings, layers=depth)
        known = main.known_baseline if baseline == config.baseline else None
        deep = FoldPipeline(
            main.dataset, main.fold, replace(config, baseline=baseline, model_settings=small), known
        )
        full.append(tested_baseline(deep, quiet))
        top.append(tested(deep, deep.inputs_of(selection.features), quiet))

    def details(outcome: Outcome) -> ClassDetails:
        return details_of(main.dataset, [main.fold], outcome.outputs)

    def accuracies(each: ClassDetails) -> dict[str, str]:
        return {unit: f"{accuracy_of(matrix):.1%}" for unit, matrix in each.confusions.items()}

    def by_depth(name: str, outcomes: list[Outcome]) -> list[list[str]]:
        return [
            [f"{name}, by {unit}", *(accuracies(details(each))[unit] for each in outcomes)] for unit in units
        ]

    def costs(name: str, outcomes: list[Outcome]) -> list[list[str]]:
        return [
            [f"{name}, seconds an epoch", *(f"{each.seconds_an_epoch:.3g}" for each in outcomes)],
            [f"{name}, weights", *(f"{each.weights:,}" for each in outcomes)],
        ]

    wider, deepest = selection.evidence.cut(_ROY_WIDER_K), details(top[-1])
    rivals = {
        _top_title(k, _ROY_K, main): deepest,
        comparison.title("pca"): comparison.details("pca"),
        _top_title(wider.k, _ROY_WIDER_K, main): details(tested(main, main.inputs_of(wider.features), quiet)),
        f"Last {k}": comparison.details("bottom"),
    }
    pair, units = deepest.confused_pair, list(deepest.confusions)
    views = [
        embed(experiment, "tsne", view, selection, pair, progress.part(0.8, 0.8))
        for view in ("top", "next", "last")
    ]
    layers = [f"{depth} hidden layer{'s' * (depth > 1)}" for depth in _DEPTHS]
    header, everything = ["Features", *layers], f"All {len(main.candidates)}"
    tables = {
        "Table I. Test accuracy of the baseline": [header, *by_depth(everything, full)],
        f"Table II. Test accuracy with the top {k}": [header, *by_depth(f"Top {k}", top)],
        "Table III. Cost": [header, *costs(f"Top {k}", top), *costs(everything, full)],
        "Table IV. Selection against PCA, 3 hidden layers": [
            ["Features", *(f"Accuracy by {unit}" for unit in units)],
            *([name, *accuracies(each).values()] for name, each in rivals.items()),
        ],
    }
    confusions = {
        f"{title}, by {units[-1]}": details(each).confusions[units[-1]]
        for title, each in zip(layers, top, strict=True)
    }
    return RecipeResult(tables, confusions, views)


def _top_title(k: int, printed: int, pipeline: FoldPipeline) -> str:
    """Says so where the table is too narrow for the paper's k."""
    return f"Top {printed}" + (f" (all {k} that there are)" if k == len(pipeline.candidates) else "")


def _liu(experiment: Experiment, comparison: Comparison, progress: Progress) -> RecipeResult:
    from sklearn.svm import SVC

    main, dataset, top = experiment.main, experiment.dataset, np.array(comparison.selected)
    progress.update(0, "Retraining on the top features")
    baseline, inputs, epochs = main.baseline(progress.quiet()), main.inputs_of(top), _LIU_NETWORK["epochs"]
    retrained = main.train(inputs, progress.quiet())
    tables = {
        "Table 3. The baseline": _liu_table(
            experiment, lambda rows: baseline.outputs(main.inputs(rows)), baseline.seconds
        ),
        f"Table 4. The {_top_title(len(top), _LIU_K, main).lower()} by magnitude": _liu_table(
            experiment, lambda rows: retrained.outputs(inputs(rows)), retrained.seconds_an_epoch * epochs
        ),
    }
    settings = METHODS["genetic"].settings.from_dict({"as_printed": True})
    printed = replace(experiment.config, method="genetic", method_settings=settings)
    search, began = FoldPipeline(dataset, main.fold, printed), time.perf_counter()
    ranking = search.ranking(progress.part(0.1, 0.9))
    seconds, subset = time.perf_counter() - began, RULES["subset"].select(search.evidence(progress)).features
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


def _liu_table(
    experiment: Experiment, predict: Callable[[np.ndarray], np.ndarray], seconds: float
) -> list[list[str]]:
    split, dataset, table = experiment.split, experiment.dataset, [["", "Mean loss", "Accuracy"]]
    for name, rows in (("Train", split.train), ("Validation", split.validation), ("Test", split.test)):
        outputs, y = predict(rows), dataset.y[rows]
        loss, accuracy = dataset.target.losses(y, outputs).mean(), np.mean(outputs.argmax(axis=1) == y)
        table.append([f"{name} ({len(y):,} rows)", f"{loss:.3f}", f"{accuracy:.1%}"])
    return [*table, ["Seconds", f"{seconds:.1f}", ""]]


_PLAIN = {"penalty": 0.0, "class_weights": "none"}
_ROY_NETWORK = _PLAIN | {
    "layers": 3,
    "dropout": 0.4,
    "learning_rate": 0.001,
    "schedule": "plateau",
    "pretraining": True,
    "early_stopping": True,
}
_LIU_NETWORK: dict[str, Any] = _PLAIN | {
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
            "preparation": {"scaling": "plain"},
            "baseline": _ROY_NETWORK | {"width": 1000},
            "small": _ROY_NETWORK | {"width": 100},
            "method": "contribution",
            "methods": {"contribution": {"bias_mode": "full"}},
            "k": _ROY_K,
        },
        _roy,
    ),
    "liu": Recipe(
        "Liu: magnitude and genetic search",
        "One layer of 1,500 sigmoids, trained for 50 epochs on 2,000 rows and tested on 500. The top 100 features "
        "by magnitude are retrained, then a genetic search picks a subset for an SVM.",
        {
            "split": {"scheme": "holdout", "train_rows": 2000, "test_rows": 500},
            "preparation": {"scaling": "plain"},
            "baseline": _LIU_NETWORK,
            "small": _LIU_NETWORK,
            "method": "magnitude",
            "k": _LIU_K,
        },
        _liu,
    ),
}
