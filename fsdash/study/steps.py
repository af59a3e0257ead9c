"""The steps of a study: what each needs first, and how it is computed."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np

from fsdash.errors import InputError
from fsdash.evaluation.comparison import Comparison, compare
from fsdash.evaluation.control import ShuffledControl, shuffled_control
from fsdash.evaluation.embedding import VIEWS, Embedding, embed
from fsdash.evaluation.nested_cv import NestedChoice, nested_choice
from fsdash.evaluation.pipeline import FoldPipeline, Model
from fsdash.evaluation.stability import Stability, stability
from fsdash.evaluation.sweep import Curve, Reference, reference, sweep
from fsdash.ingest.options import LoadOptions
from fsdash.methods.ranking import Ranking
from fsdash.papers.recipes import RECIPES, RecipeResult
from fsdash.progress import Progress
from fsdash.study.source import Loaded, file_hash

if TYPE_CHECKING:
    from fsdash.study.study import Study

Result = TypeVar("Result")
STEPS: dict[str, "Step[Any]"] = {}


@dataclass(frozen=True)
class Step(Generic[Result]):
    id: str
    title: str
    kind: type[Result]
    key: Callable[["Study"], str]
    compute: Callable[["Study", Progress], Result]
    needs: Callable[["Study"], list["Step[Any]"]] = lambda _: []

    def __post_init__(self) -> None:
        STEPS[self.id] = self


@dataclass(frozen=True, eq=False)
class Predictor:
    """The small network on the selection, with all that is needed to prepare new rows for it."""

    features: list[int]  # best first
    preparation: dict[str, np.ndarray]  # of a Preparation whose `source` counts along `features`
    layers: list[tuple[np.ndarray, np.ndarray]]
    activation: str


def _load(study: "Study", progress: Progress) -> Loaded:
    from fsdash.ingest.load import read_source

    source = study.source
    if source.path is None:
        raise InputError("This study's source file is not on this machine. Start a new study from the file.")
    if source.extraction:
        _extract(study, source.extraction, Path(source.path), progress.part(0, 0.95))
    path = str(study.extracted_file) if source.extraction else source.path
    rest = progress.part(0.95 if source.extraction else 0, 1)
    reading = read_source(path, LoadOptions.from_dict(source.options), rest.part(0, 0.9))
    rest.update(0.9, "Saving the data")
    key = study.store.write_dataset(reading.dataset) if reading.dataset else None
    return Loaded(key, reading.problem, reading.summary, file_hash(Path(source.path)))


def _extract(study: "Study", extraction: dict[str, Any], path: Path, progress: Progress) -> None:
    from fsdash.extract.extract import SETTINGS, extract
    from fsdash.extract.settings import DEFAULT_MODEL
    from fsdash.network.device import resolve_device

    out, kind = study.extracted_file, extraction["kind"]
    if not out.exists():
        settings = SETTINGS[kind].from_dict(extraction.get("settings", {}))
        labels = Path(extraction["labels"]) if extraction.get("labels") else None
        device, model = resolve_device(study.settings.device), extraction.get("model") or DEFAULT_MODEL
        extract(kind, path, out, settings, progress, labels, device, model)


def _on_main(
    work: Callable[[FoldPipeline, Progress], Result], message: str
) -> Callable[["Study", Progress], Result]:
    return lambda study, progress: study.experiment().all([(study.split.main, work)], progress, message)[0]


def for_selection(study: "Study") -> list[Step[Any]]:
    return [RANKING] if study.settings.k else [RANKING, CURVE]


def _compare(study: "Study", progress: Progress) -> Comparison:
    nested = study.run(NESTED).ks if study.split.nested else None
    return compare(study.experiment(), study.k, progress, nested, bool(nested) and study.settings.k is None)


def _predictor(study: "Study", progress: Progress) -> Predictor:
    fit, features = study.experiment().main, study.order[: study.k]
    model, preparation = fit.retrain(features, progress), fit.preparation.only(features)
    place = {feature: index for index, feature in enumerate(features)}
    arrays = vars(preparation) | {"source": np.array([place[feature] for feature in preparation.source])}
    return Predictor(features.tolist(), arrays, model.layers, model.activation)


def _embedding(view: str) -> Step[Embedding]:
    def compute(study: "Study", progress: Progress) -> Embedding:
        names, wanted = study.dataset.class_names, study.settings.embedded_classes
        classes = [index for index, name in enumerate(names) if name in wanted]
        return embed(study.experiment(), study.settings.embedding, view, study.k, classes, progress)

    title = f"Embed: {VIEWS[view]}"
    return Step(
        f"embedding_{view}", title, Embedding, lambda s: s.keys.embedding(view), compute, for_selection
    )


def _recipe(study: "Study", progress: Progress) -> RecipeResult:
    if study.settings.recipe is None:
        raise InputError(f"Choose a recipe first: {' or '.join(RECIPES)}.")
    printed = study.as_printed()
    printed.run(BASELINE, progress.part(0, 0.35))
    comparison = printed.run(COMPARISON, progress.part(0.35, 0.5))
    return RECIPES[study.settings.recipe].run(printed.experiment(), comparison, progress.part(0.5, 1))


LOAD = Step("load", "Load the data", Loaded, lambda s: s.source.key, _load)
BASELINE = Step(
    "baseline",
    "Train the baseline",
    Model,
    lambda s: s.keys.baseline(),
    _on_main(FoldPipeline.baseline, "Training"),
)
RANKING = Step(
    "ranking",
    "Rank the features",
    Ranking,
    lambda s: s.keys.ranking(),
    _on_main(FoldPipeline.ranking, "Ranking"),
    lambda s: [BASELINE] if s.method.reads_baseline else [],
)
CURVE = Step(
    "curve",
    "Score each k",
    Curve,
    lambda s: s.keys.curve,
    lambda s, p: sweep(s.experiment(), p),
    lambda _: [RANKING],
)
REFERENCE = Step(
    "reference",
    "Score random columns",
    Reference,
    lambda s: s.keys.reference,
    lambda s, p: reference(s.experiment(), p),
    lambda _: [BASELINE],
)
NESTED = Step(
    "nested",
    "Choose k inside each fold",
    NestedChoice,
    lambda s: s.keys.curve,
    lambda s, p: nested_choice(s.experiment(), p),
    lambda _: [RANKING],
)
COMPARISON = Step(
    "comparison",
    "Retrain and compare",
    Comparison,
    lambda s: s.keys.comparison,
    _compare,
    lambda s: [BASELINE, *for_selection(s), *([NESTED] if s.split.nested else [])],
)
PREDICTOR = Step(
    "model", "Train the final model", Predictor, lambda s: s.keys.selection, _predictor, for_selection
)
STABILITY = Step(
    "stability",
    "Measure stability",
    Stability,
    lambda s: s.keys.order,
    lambda s, p: stability(s.experiment(), p),
    lambda _: [RANKING],
)
CONTROL = Step(
    "control",
    "Shuffle the labels",
    ShuffledControl,
    lambda s: s.keys.selection,
    lambda s, p: shuffled_control(s.experiment(), s.k, p),
    for_selection,
)
EMBEDDINGS = {view: _embedding(view) for view in VIEWS}
RECIPE = Step("recipe", "Run the paper's experiment", RecipeResult, lambda s: s.keys.recipe, _recipe)
