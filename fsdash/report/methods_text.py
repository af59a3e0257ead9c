"""The methods paragraphs and their citations, written from the results that the study really holds."""

from dataclasses import replace

from fsdash.data.split import grouping
from fsdash.evaluation.comparison import Comparison
from fsdash.evaluation.embedding import ALGORITHMS
from fsdash.evaluation.pipeline import MOST_SWEEP_ROWS
from fsdash.methods.table import METHODS
from fsdash.models.table import MODELS
from fsdash.network.settings import NetworkSettings
from fsdash.papers.recipes import RECIPES
from fsdash.report.explanations import has_decoys
from fsdash.report.figures import finished_recipes
from fsdash.selection.decoys import SHUFFLES
from fsdash.settings import Settings
from fsdash.study import steps
from fsdash.study.results import chosen_threshold
from fsdash.study.study import Study
from fsdash.targets.scoring import RESAMPLES
from fsdash.wording import counted

_SOURCES = {
    "adam": "Kingma and Ba (2015). Adam: a method for stochastic optimization. ICLR.",
    "nested": "Varma and Simon (2006). Bias in error estimation when using cross-validation for model "
    "selection. BMC Bioinformatics 7.",
    "calibration": "Guo, Pleiss, Sun and Weinberger (2017). On calibration of modern neural networks. ICML.",
    "stability": "Nogueira, Sechidis and Brown (2018). On the stability of feature selection algorithms. "
    "JMLR 18.",
    "control": "Ojala and Garriga (2010). Permutation tests for studying classifier performance. JMLR 11.",
    "tsne": "van der Maaten and Hinton (2008). Visualizing data using t-SNE. JMLR 9.",
    "umap": "McInnes, Healy and Melville (2018). UMAP: uniform manifold approximation and projection for "
    "dimension reduction. arXiv:1802.03426.",
}
_UNITS = {"relu": "ReLU", "sigmoid": "sigmoid", "tanh": "tanh"}


class MethodsText:
    """Needs the comparison."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self.citations: list[str] = []  # in the order of their numbers in the text
        comparison = study.compare()
        parts = (
            [self._data(), self._scheme()],
            [*self._baseline(), self._ranking(), self._cutoff(comparison)],
            [self._test(comparison), *self._model(), *self._checks()],
        )
        self.paragraphs = [" ".join(sentences) for sentences in parts]

    def _cite(self, source: str) -> str:
        if source not in self.citations:
            self.citations.append(source)
        return f"[{self.citations.index(source) + 1}]"

    def _data(self) -> str:
        dataset, extraction = self._study.dataset, self._study.source.extraction
        categorical = f" ({len(dataset.categories):,} categorical)" if dataset.categories else ""
        extracted = f", extracted from {extraction['kind']}" if extraction else ""
        text = (
            f"The data had {counted(dataset.n_rows, 'row')} and "
            f"{counted(dataset.n_features, 'feature')}{categorical}{extracted}. "
            f"The label was {dataset.target.description(dataset.y)}."
        )
        if dataset.logged:
            text += f" Of the features, {len(dataset.logged):,} were taken as sign(x) log(1 + |x|)."
        encoded = "categories were one-hot encoded (each column still counting as one feature), "
        settings = self._study.settings.preparation
        fill = "1st percentile" if settings.imputation == "lowest" else "mean"
        if settings.most_missing < 1:
            text += (
                f" Features missing in over {settings.most_missing:.0%} of the training rows were left out."
            )
        robust = (
            "skewed columns were taken as log(1 + x), outliers were clipped, missing values that followed the label "
            "got an indicator, "
        ) * (settings.scaling == "robust")
        if dataset.is_sparse:
            robust = (
                robust and "columns with a value over 10 were taken as log(1 + x), outliers were clipped, "
            )
            fill = "value 0" if settings.imputation == "lowest" else fill
        return text + (
            f" With statistics from training rows only, {encoded * bool(dataset.categories)}{robust}inputs were "
            f"standardised and any missing values were filled with the {fill}."
        )

    def _scheme(self) -> str:
        dataset, split = self._study.dataset, self._study.split
        if not split.folds:
            sizes = f"{len(split.train):,} rows trained, {len(split.validation):,} validated"
            return f"{split.reason} {sizes} and {len(split.test):,} were kept for the test."
        rest = "" if split.nested else f" A further {len(split.test):,} rows were kept for the test."
        return (
            f"Scores came from stratified {split.title} on {len(split.train):,} rows; preparation, "
            f"training and ranking were redone inside each fold.{rest} {grouping(dataset)}"
        ).strip()

    def _network(self, settings: NetworkSettings, width: int) -> str:
        study = self._study
        balanced = settings.balances(study.dataset.target, study.dataset.y[study.split.train])
        penalty = settings.penalty_for(len(study.split.train))
        details = [
            f"Adam {self._cite(_SOURCES['adam'])} at a learning rate of {settings.learning_rate:g}",
            study.dataset.target.loss_name,
            f"{settings.schedule} schedule",
            *[f"dropout {settings.dropout:g}"] * bool(settings.dropout),
            *[f"a group penalty of {penalty:g} on each input's weights"] * bool(penalty),
            *["balanced class weights"] * balanced,
            *["layer-wise pretraining"] * (settings.pretraining and settings.layers > 1),
            *["early stopping on validation loss"] * settings.early_stopping,
        ]
        shape = f"{counted(settings.layers, 'hidden layer')} of {width:,} {_UNITS[settings.activation]} units"
        return f"{shape} ({', '.join(details)})"

    def _baseline(self) -> list[str]:
        if not self._study.method.reads_baseline or (model := self._study.result(steps.BASELINE)) is None:
            return []
        network = self._network(
            replace(self._study.settings.baseline, penalty=model.penalty), len(model.layers[0][1])
        )
        features = "the screened" if self._study.dataset.is_sparse else "all"
        return [
            f"The baseline network, on {features} features, had {network}. It trained for "
            f"{counted(model.epochs, 'epoch')}, and epoch {model.best_epoch:,} was kept."
        ]

    def _ranking(self) -> str:
        study, config = self._study, self._study.config
        method, chosen = study.method, _listed(study.settings.methods[study.method.id])
        text = f"Features were ranked by {method.description} {self._cite(method.citation)}"
        text += f" ({chosen})." if chosen else "."
        if config.pinned:
            text += f" The user pinned {counted(len(config.pinned), 'feature')}, kept at every k."
        if config.banned:
            text += f" The user banned {counted(len(config.banned), 'feature')}."
        return f"{text} {study.rank().note}".strip()

    def _cutoff(self, comparison: Comparison) -> str:
        study, split = self._study, self._study.split
        rule, text = study.config.rule, f"The number kept, k = {comparison.k:,}, was "
        if study.choose().rule is None:
            text += "fixed in the settings."
        else:
            text += rule.worded(study.settings)[1]
            text += f" {self._cite(rule.citation)}." if rule.citation else "."
            if rule.needs_curve and study.dataset.split_groups is not None:
                text += " Variation between groups that all values of k share was left out of that error."
        if study.has(steps.CURVE) and len(split.validation_folds[0].train) > MOST_SWEEP_ROWS:
            text += f" The validation curve's models trained on a sample of {MOST_SWEEP_ROWS:,} rows."
        if split.nested:
            text += (
                " For the score of the whole procedure, k was chosen again inside each fold without its test "
                f"rows {self._cite(_SOURCES['nested'])}. The listed features come from a ranking on all rows."
            )
        return text

    def _test(self, comparison: Comparison) -> str:
        study, settings = self._study, self._study.settings.small
        width = settings.sized(len(study.split.train), comparison.k)[0]
        model = MODELS[study.settings.model].description
        model += f" with {self._network(settings, width)}" if study.config.model_settings is settings else ""
        resampled = f"{comparison.groups:,} groups" if comparison.groups else "rows"
        tested = counted(max(1, len(study.record.tested)), "selection")
        return (
            f"The model was {model}. It was trained on all features, on the top k, on as "
            "many principal components, on k at random and on the bottom k. These were "
            f"scored on {comparison.rows:,} test rows, with 95% intervals from {RESAMPLES:,} paired "
            f"resamples of the {resampled}. In all, the study scored {tested} on those rows."
        )

    def _model(self) -> list[str]:
        study, sentences = self._study, []
        if study.dataset.class_names and study.has(steps.HELD_OUT):
            sentences.append(
                f"Probabilities were calibrated by temperature scaling {self._cite(_SOURCES['calibration'])} on "
                f"{'out-of-fold predictions' if study.split.folds else 'the validation rows'}."
            )
        if chosen := chosen_threshold(study):
            sentences.append(
                f"A row was called {chosen['positive']} from a probability of {chosen['threshold']:.3g}."
            )
        if has_decoys(study) and study.has(steps.DECOYS):
            sentences.append(
                f"False discoveries were estimated from {SHUFFLES} rankings beside row-shuffled copies of the features."
            )
        return sentences

    def _checks(self) -> list[str]:
        study, sentences = self._study, []
        if stability := study.result(steps.STABILITY):
            sentences.append(
                f"Stability was measured over {len(stability.places)} rankings, each on a fold's training "
                f"rows with its own seed {self._cite(_SOURCES['stability'])}."
            )
        if control := study.result(steps.CONTROL):
            sentences.append(
                f"As a control, ranking, retraining and the choice of k were repeated on "
                f"{len(control.shuffled)} shuffles of the labels (p = {control.p_value:.2f}) "
                f"{self._cite(_SOURCES['control'])}."
            )
        if any(map(study.has, steps.EMBEDDINGS.values())):
            algorithm = study.settings.embedding
            cited = f" {self._cite(_SOURCES[algorithm])}" if algorithm in _SOURCES else ""
            sentences.append(f"Rows were pictured with {ALGORITHMS[algorithm]}{cited}.")
        for name, (printed, result) in finished_recipes(study).items():
            used = [printed.method, *[METHODS["genetic"]] * bool(result.search)]
            cited = "".join(self._cite(method.citation) for method in used)
            sentences.append(f"The experiment “{RECIPES[name].title}” was run as printed {cited}.")
        return [*sentences, f"The seed was {study.settings.seed}."]


def _listed(settings: Settings) -> str:
    words = {None: "auto", True: "yes", False: "no"}
    values = ((control.label, getattr(settings, name)) for name, control in settings.controls().items())
    return ", ".join(
        f"{label.lower()}: {words[value] if value is None or isinstance(value, bool) else value}"
        for label, value in values
    )
