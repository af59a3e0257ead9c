"""The steps of a study: what each depends on, and how it is computed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from fsdash.data.split import MAIN, Fold
from fsdash.errors import InputError
from fsdash.evaluation.batches import BatchCheck, check_batches
from fsdash.evaluation.comparison import Comparison, compare
from fsdash.evaluation.control import ShuffledControl, shuffled_control
from fsdash.evaluation.decoys import rank_with_decoys
from fsdash.evaluation.embedding import VIEWS, Embedding, embed
from fsdash.evaluation.folds import Experiment, Known
from fsdash.evaluation.held_out import HeldOut, held_out
from fsdash.evaluation.nested_cv import NestedChoice, nested_choice
from fsdash.evaluation.panel import Panel, describe_panel
from fsdash.evaluation.pipeline import FoldPipeline
from fsdash.evaluation.predictor import Predictor, train_predictor
from fsdash.evaluation.scatter import Scatter, scatter
from fsdash.evaluation.significance import with_significance
from fsdash.evaluation.stability import Stability, stability
from fsdash.evaluation.sweep import Reference, reference, sweep
from fsdash.methods.ranking import Ranking
from fsdash.methods.table import METHODS
from fsdash.network import baseline
from fsdash.papers.recipes import RECIPES, RecipeResult, recipe_problem
from fsdash.progress import Progress
from fsdash.selection.curve import Curve
from fsdash.selection.decoys import Decoys
from fsdash.selection.selection import Evidence, Selection
from fsdash.study.snapshot import LOAD, Result, Snapshot, Step


def evidence(study: Snapshot) -> Evidence | None:
    """None until the features are ranked."""
    ranking = study.result(RANKING)
    return (
        None if ranking is None else study.config.evidence(ranking, study.result(CURVE), study.result(DECOYS))
    )


def selection(study: Snapshot) -> Selection | None:
    """None until all that it rests on is stored, so that no k is ever shown as chosen before it is."""
    if (known := evidence(study)) is None:
        return None
    if study.settings.k:
        return known.cut(study.settings.k)
    rule = study.config.rule
    return rule.select(known) if rule.is_ready(known) else None


def for_selection(study: Snapshot) -> list[Step[Any]]:
    rule, automatic = study.config.rule, not study.settings.k
    return [
        RANKING,
        *[CURVE] * (automatic and rule.needs_curve),
        *[DECOYS] * (automatic and rule.needs_decoys),
    ]


def experiment(study: Snapshot) -> Experiment:
    return Experiment(study.dataset, study.split, study.config, _StoredFolds(study))


def shown(study: Snapshot) -> list[tuple[Snapshot, Step[Any]]]:
    """Each step of each variant that a page can show under the present settings, run or not."""
    variants = [study.variant(method=method) for method in METHODS]
    variants += [study.variant(recipe=recipe).as_printed() for recipe in RECIPES]
    return [(variant, step) for variant in variants for step in STEPS.values()]


@dataclass(frozen=True)
class _StoredFolds:
    """Each fold's baseline and ranking, stored like the main fold's."""

    study: Snapshot

    def recall(self, fold: Fold) -> Known:
        # An earlier release's baseline may have had other inputs. Its ranking is about features, and still holds.
        study, name = self.study, None if fold.name == MAIN else fold.name
        return (
            study.store.read(study.current_name(BASELINE, name), BASELINE.kind),
            study.store.read(study.name_of(RANKING, name), RANKING.kind),
        )

    def remember(self, fold: Fold, known: Known) -> None:
        fitted: list[Step[Any]] = [BASELINE, RANKING]
        for step, result in zip(fitted, known, strict=True):
            if result is not None:
                name = self.study.current_name(step, None if fold.name == MAIN else fold.name)
                self.study.store.write(name, result)


class _OnSelection(Step[Result]):
    """Keyed on k itself and not on how it was reached, so typing the k that a rule chose keeps the result."""

    def needs(self, study: Snapshot) -> list[Step[Any]]:
        return list(dict.fromkeys([*for_selection(study), *self.parents(study)]))

    def inputs(self, study: Snapshot) -> Any:
        known = selection(study)
        return super().inputs(study), known and known.k


def chosen(study: Snapshot) -> Selection:
    """For callers that have run `for_selection`."""
    known = selection(study)
    assert known is not None
    return known


def _on_main(
    work: Callable[[FoldPipeline, Progress], Result], message: str, study: Snapshot, progress: Progress
) -> Result:
    return experiment(study).all([(study.split.main, work)], progress, message)[0]


def _curve(study: Snapshot, progress: Progress) -> Curve:
    on_folds = experiment(study)
    return with_significance(sweep(on_folds, progress), on_folds.main, progress)


def _compare(study: Snapshot, progress: Progress) -> Comparison:
    nested = study.run(NESTED).ks if study.split.nested else None
    return compare(experiment(study), chosen(study), progress, nested)


def _embedding(view: str) -> Step[Embedding]:
    def compute(study: Snapshot, progress: Progress) -> Embedding:
        names, wanted = study.dataset.class_names, study.settings.embedded_classes
        classes = [index for index, name in enumerate(names) if name in wanted]
        return embed(experiment(study), study.settings.embedding, view, selection(study), classes, progress)

    about = f"embedding_{view}", f"Embed: {VIEWS[view]}", Embedding, compute
    reads = "embedding", "embedded_classes"
    if view == "all":
        return Step(*about, reads, version=2)
    return _OnSelection(*about, (*reads, "pinned"), _ranked, version=2)


def _recipe(study: Snapshot, progress: Progress) -> RecipeResult:
    if study.settings.recipe is None:
        raise InputError(f"Choose a recipe first: {' or '.join(RECIPES)}.")
    if problem := recipe_problem(study.dataset):
        raise InputError(problem)
    printed = study.as_printed()
    printed.run(BASELINE, progress.part(0, 0.35))
    comparison = printed.run(COMPARISON, progress.part(0.35, 0.5))
    return RECIPES[study.settings.recipe].run(experiment(printed), comparison, progress.part(0.5, 1))


class _Recipe(Step[RecipeResult]):
    def inputs(self, study: Snapshot) -> Any:
        return super().inputs(study.as_printed())


def _ranked(_: Snapshot) -> list[Step[Any]]:
    return [RANKING]


def _of_experiment(
    compute: Callable[[Experiment, Progress], Result],
) -> Callable[[Snapshot, Progress], Result]:
    return lambda study, progress: compute(experiment(study), progress)


_RETRAINED = ("pinned", "model")
BASELINE = Step(
    "baseline",
    "Train the baseline",
    baseline.Baseline,
    partial(_on_main, FoldPipeline.baseline, "Training"),
    ("baseline",),
    version=baseline.VERSION,
)
RANKING = Step(
    "ranking",
    "Rank the features",
    Ranking,
    partial(_on_main, FoldPipeline.ranking, "Ranking"),
    ("method", "by_block"),
    lambda s: [BASELINE] if s.method.reads_baseline else [],
)
CURVE = Step("curve", "Score each k", Curve, _curve, _RETRAINED, _ranked)
REFERENCE = Step("reference", "Score random columns", Reference, _of_experiment(reference), _RETRAINED)
DECOYS = Step(
    "decoys", "Rank beside decoys", Decoys, lambda s, p: rank_with_decoys(experiment(s).main, p), (), _ranked
)
NESTED = Step(
    "nested",
    "Choose k inside each fold",
    NestedChoice,
    _of_experiment(nested_choice),
    (*_RETRAINED, "rule"),
    _ranked,
)
COMPARISON = _OnSelection(
    "comparison",
    "Retrain and compare",
    Comparison,
    _compare,
    _RETRAINED,
    lambda s: [RANKING, NESTED] if s.split.nested else [RANKING],
)
HELD_OUT = _OnSelection(
    "held_out",
    "Predict held-out rows",
    HeldOut,
    lambda s, p: held_out(experiment(s), chosen(s).k, p),
    _RETRAINED,
    _ranked,
)
PANEL = _OnSelection(
    "panel",
    "Describe the kept features",
    Panel,
    lambda s, p: describe_panel(experiment(s), chosen(s), p),
    _RETRAINED,
    _ranked,
)
BATCHES = _OnSelection(
    "batches",
    "Leave out each batch",
    BatchCheck,
    lambda s, p: check_batches(experiment(s), chosen(s).k, s.run(HELD_OUT), p),
    _RETRAINED,
    lambda _: [RANKING, HELD_OUT],
)
PREDICTOR = _OnSelection(
    "model",
    "Train the final model",
    Predictor,
    lambda s, p: train_predictor(experiment(s).main, chosen(s), s.result(HELD_OUT), p),
    _RETRAINED,
    lambda s: [RANKING, HELD_OUT] if s.dataset.class_names else [RANKING],
)
STABILITY = Step("stability", "Measure stability", Stability, _of_experiment(stability), ("pinned",), _ranked)
SCATTER = Step("scatter", "Place held-out rows", Scatter, _of_experiment(scatter), ("pinned",), _ranked)
CONTROL = Step(
    "control",
    "Shuffle the labels",
    ShuffledControl,
    _of_experiment(shuffled_control),
    (*_RETRAINED, "rule"),
    _ranked,
)
EMBEDDINGS = {view: _embedding(view) for view in VIEWS}
RECIPE = _Recipe("recipe", "Run the paper's experiment", RecipeResult, _recipe, ("recipe",))
_FITS: tuple[Step[Any], ...] = (
    BASELINE,
    RANKING,
    CURVE,
    REFERENCE,
    DECOYS,
    NESTED,
    COMPARISON,
    HELD_OUT,
    PANEL,
    BATCHES,
    PREDICTOR,
    STABILITY,
    SCATTER,
    CONTROL,
    RECIPE,
)
STEPS: dict[str, Step[Any]] = {step.id: step for step in (LOAD, *_FITS, *EMBEDDINGS.values())}
