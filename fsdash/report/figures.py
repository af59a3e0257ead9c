"""Which of the pages' charts a study has the results for, with a title and a caption for each."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from fsdash.charts.comparison import confusion_chart, control_chart, interval_chart, two_class_chart
from fsdash.charts.cutoff import curve_chart, score_chart, stability_chart
from fsdash.charts.embedding import embedding_chart
from fsdash.charts.features import block_chart, by_class_chart, cluster_chart, overlap_chart, pixel_chart
from fsdash.charts.predictions import pictures
from fsdash.charts.probabilities import false_discovery_chart, reliability_chart, roc_chart
from fsdash.charts.theme import Figure
from fsdash.charts.training import search_chart, training_chart
from fsdash.data.dataset import Dataset
from fsdash.evaluation.embedding import ALGORITHMS, Embedding
from fsdash.evaluation.profile import block_shares, pixel_map
from fsdash.methods.table import METHODS
from fsdash.papers.recipes import RECIPES, RecipeResult
from fsdash.report import explanations, panel
from fsdash.report.tables import compared_methods, overlap
from fsdash.study import results, steps
from fsdash.study.study import Study
from fsdash.targets.table import MEASURES

# In inches. The report sets two of the narrow ones side by side.
WIDE, STRIP, SQUARE, LARGE = (7.2, 3.2), (7.2, 1.5), (3.7, 3.5), (7.2, 5.2)
_MOST_NARROW_CLASSES, _MOST_NARROW_LETTERS = 10, 80  # class names take room from the plot
_MOST_HEAT_MAP_ROWS = 30
TEST, CUTOFF, TRUST, ROWS, TRAINING = (
    "Test scores",
    "The cutoff",
    "Can it be trusted?",
    "The rows",
    "Training",
)
FEATURES, FALSE_DISCOVERIES, PROBABILITIES = "Kept features", "False discoveries", "Probabilities"
_PICTURED = ("selected", "all")


@dataclass(frozen=True)
class Exhibit:
    section: str  # of the report
    name: str  # of its file
    title: str
    build: Callable[[], Figure]
    inches: tuple[float, float] = WIDE
    caption: str = ""


def exhibits(study: Study) -> list[Exhibit]:
    """Needs the selection. No chart is built until it is asked for."""
    groups = (
        _test,
        _cutoff,
        _features,
        _false_discoveries,
        _probabilities,
        _trust,
        _rows,
        _training,
        _papers,
    )
    return [exhibit for group in groups for exhibit in group(study)]


def finished_recipes(study: Study) -> dict[str, tuple[Study, RecipeResult]]:
    """By the recipe's id: the variant with the paper's settings, and its result."""
    variants = {name: study.variant(recipe=name).as_printed() for name in RECIPES}
    return {name: (each, result) for name, each in variants.items() if (result := each.result(steps.RECIPE))}


def _test(study: Study) -> Iterator[Exhibit]:
    if (comparison := study.result(steps.COMPARISON)) is None:
        return
    dataset, measure = study.dataset, comparison.measure
    build = partial(interval_chart, comparison, measure)
    yield Exhibit(
        TEST, "comparison", f"Test {MEASURES[measure].name} of each choice of inputs", build, (7.2, 2.6)
    )
    for pair in zip(*(pictures(comparison.details(arm), dataset) for arm in _PICTURED), strict=True):
        for arm, each in zip(_PICTURED, pair, strict=True):
            title = f"{each.title}: {comparison.title(arm)}"
            yield Exhibit(TEST, f"{each.name}-{arm}", title, each.build, _by_classes(dataset), each.caption)
    if dataset.class_names and comparison.details("all").curves:
        positive = study.settings.positive_class(dataset)
        for kind, title, area in (
            ("roc", "ROC curve", "AUC"),
            ("precision_recall", "Precision and recall", "Average precision"),
        ):
            caption = f"{area} in brackets. The positive class is {dataset.class_names[positive]}."
            build = partial(two_class_chart, comparison, positive, kind)
            yield Exhibit(TEST, kind.replace("_", "-"), title, build, (3.7, 4.2), caption)


def _cutoff(study: Study) -> Iterator[Exhibit]:
    method, selection, methods = study.method, study.choose(), compared_methods(study)
    scores, k = selection.evidence.scores, selection.k
    if method.id in methods:
        curves = {name: study.variant(method=name).sweep() for name in methods}
        build = partial(
            curve_chart,
            curves,
            study.result(steps.REFERENCE),
            MEASURES[curves[method.id].measure],
            len(scores),
            k,
            method.id,
        )
        caption = f"The band is one standard error, and the upright line is k = {k:,}."
        yield Exhibit(CUTOFF, "validation", "Validation score against k", build, (7.2, 3.6), caption)
    build = partial(score_chart, scores, method.id, k)
    yield Exhibit(CUTOFF, "scores", f"{method.title}: each feature's score, sorted", build, (7.2, 2.4))
    if len(methods) > 2 and k:
        titles = [METHODS[name].title for name in methods]
        title, inches = f"Features in common, of the top {k:,}", (7.2, 2 + 0.3 * len(methods))
        yield Exhibit(
            CUTOFF, "overlap", title, lambda: overlap_chart(titles, overlap(study, methods, k)), inches
        )


def _features(study: Study) -> Iterator[Exhibit]:
    dataset, kept, by_class = study.dataset, study.choose().features, study.rank().by_class
    if not len(kept):
        return
    if study.has(steps.PANEL) and (count := len(panel.cluster_members(study))) > 1:
        title, inches = "Which features are interchangeable", (7.2, 2.2 + 0.13 * count)
        caption = panel.cluster_caption(study)
        yield Exhibit(
            FEATURES,
            "clusters",
            title,
            lambda: cluster_chart(dataset, *panel.clusters(study), kept),
            inches,
            caption,
        )
    if (places := pixel_map(dataset, kept)) is not None:
        build = partial(pixel_chart, places)
        yield Exhibit(FEATURES, "pixels", "Where the kept pixels are", build, SQUARE, "The best are darkest.")
    if dataset.blocks:
        shares = block_shares(dataset, kept)
        inches = (7.2, 1.2 + 0.28 * min(len(shares), 20))
        yield Exhibit(FEATURES, "blocks", "Each block's share", partial(block_chart, shares), inches)
    if by_class is not None and dataset.n_classes > 1:
        shown = kept[:_MOST_HEAT_MAP_ROWS]
        build, inches = partial(by_class_chart, dataset, by_class, shown), (7.2, 1.5 + 0.15 * len(shown))
        caption = "Darker is a larger share of that class's output."
        yield Exhibit(FEATURES, "by-class", f"The top {len(shown)} by class", build, inches, caption)


def _false_discoveries(study: Study) -> Iterator[Exhibit]:
    if explanations.has_decoys(study) and (decoys := study.result(steps.DECOYS)):
        build = partial(false_discovery_chart, decoys, explanations.ranked_count(study))
        title, caption = "False discoveries against k", explanations.false_discovery_text(study, decoys)
        yield Exhibit(FALSE_DISCOVERIES, "false-discoveries", title, build, (7.2, 2.6), caption)


def _probabilities(study: Study) -> Iterator[Exhibit]:
    if (known := results.probabilities(study)) is None:
        return
    build = partial(reliability_chart, known.reliability, known.positive_title)
    yield Exhibit(
        PROBABILITIES, "reliability", "Reliability", build, SQUARE, explanations.reliability_caption(study)
    )
    if roc := known.roc:
        point = roc.at(results.threshold_of(study, known))
        caption = (
            f"The point is the threshold, {point.threshold:.3g}. {explanations.threshold_caption(study)}"
        )
        yield Exhibit(
            PROBABILITIES,
            "threshold",
            "ROC curve and threshold",
            partial(roc_chart, roc, point),
            SQUARE,
            caption,
        )


def _trust(study: Study) -> Iterator[Exhibit]:
    if control := study.result(steps.CONTROL):
        build = partial(control_chart, control)
        yield Exhibit(TRUST, "control", "Real against shuffled labels", build, STRIP, control.verdict)
    if (stability := study.result(steps.STABILITY)) and stability.ks:
        build = partial(stability_chart, stability, len(study.choose().evidence.order), study.choose().k)
        caption = (
            f"Over {len(stability.places)} rankings on other rows and seeds. 1 means the same features every "
            "time, and 0 is chance. Near-copies take turns, which lowers the index without harming the score."
        )
        yield Exhibit(TRUST, "stability", "Stability against k", build, (7.2, 2.4), caption)


def _rows(study: Study) -> Iterator[Exhibit]:
    for view, step in steps.EMBEDDINGS.items():
        if embedding := study.result(step):
            algorithm = ALGORITHMS[study.settings.embedding]
            yield from _embedding(ROWS, f"embedding-{view}", algorithm, embedding, study.dataset)


def _embedding(
    section: str, name: str, algorithm: str, view: Embedding, dataset: Dataset
) -> Iterator[Exhibit]:
    if view.separation is not None:
        rows = "held-out rows" if view.held_out else "rows, on which the features were chosen"
        caption = f"Separation {view.separation:.0%}, on {len(view.rows):,} {rows}."
        build = partial(embedding_chart, dataset, view)
        yield Exhibit(section, name, f"{algorithm}: {view.title}", build, _by_classes(dataset), caption)


def _training(study: Study) -> Iterator[Exhibit]:
    if (baseline := study.result(steps.BASELINE)) and baseline.history.get("epoch"):
        for quantity in ("loss", study.dataset.target.training_measure):
            build = partial(training_chart, baseline.history, quantity, baseline.best_epoch)
            caption = "The upright line is the epoch that was kept."
            yield Exhibit(TRAINING, quantity, f"The baseline's {quantity}", build, (3.7, 2.7), caption)
    if history := study.rank().history:
        yield Exhibit(TRAINING, "search", "The genetic search", partial(search_chart, history))


def _papers(study: Study) -> Iterator[Exhibit]:
    dataset = study.dataset
    for name, (printed, result) in finished_recipes(study).items():
        section = RECIPES[name].title
        if selection := printed.selection:
            build = partial(score_chart, selection.evidence.scores, printed.method.id, selection.k)
            yield Exhibit(section, f"{name}-scores", f"{printed.method.title}, sorted", build, (7.2, 2.4))
        for number, (title, matrix) in enumerate(result.confusions.items(), 1):
            build, inches = partial(confusion_chart, matrix, dataset.class_names), _by_classes(dataset)
            yield Exhibit(section, f"{name}-confusion-{number}", f"Confusion: {title}", build, inches)
        for number, view in enumerate(result.embeddings, 1):
            yield from _embedding(section, f"{name}-embedding-{number}", "t-SNE", view, dataset)
        if result.search:
            yield Exhibit(
                section, f"{name}-search", "The genetic search", partial(search_chart, result.search)
            )


def _by_classes(dataset: Dataset) -> tuple[float, float]:
    letters = dataset.n_classes * max(map(len, dataset.class_names), default=0)
    return SQUARE if dataset.n_classes <= _MOST_NARROW_CLASSES and letters <= _MOST_NARROW_LETTERS else LARGE
