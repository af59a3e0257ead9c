"""The one list of ranking methods. Forms, command-line choices, the report and the contract tests read it."""

from dataclasses import dataclass
from importlib import import_module

from fsdash.errors import InputError
from fsdash.methods.ranking import Ranking, TrainingData
from fsdash.methods.settings import (
    ContributionSettings,
    ForestSettings,
    GeneticSettings,
    MrmrSettings,
    RfeSettings,
)
from fsdash.progress import Progress
from fsdash.settings import Settings
from fsdash.targets.table import TARGETS


@dataclass(frozen=True)
class Method:
    id: str  # also its module's name in this package
    title: str
    description: str  # completes "Features were ranked by ..."
    citation: str
    score_name: str
    settings: type[Settings] = Settings
    reads_baseline: bool = False
    reads_values: bool = True
    # Whether scores are amounts that add up, so that a knee and a share of the total mean something.
    additive: bool = False
    picks_subset: bool = False
    targets: tuple[str, ...] = tuple(TARGETS)  # the kinds of label that it works on
    version: int = 1  # raised whenever its scores change, so that stored ones are known to be earlier

    def check_target(self, kind: str) -> None:
        if kind not in self.targets:
            others = ", ".join(method.id for method in METHODS.values() if kind in method.targets)
            raise InputError(
                f"{self.title} does not apply to this kind of label ({kind}). Choose one of: {others}."
            )

    def rank(self, data: TrainingData, settings: Settings, progress: Progress) -> Ranking:
        progress.check()
        self.check_target(data.target.id)
        return import_module(f"fsdash.methods.{self.id}").rank(data, settings, progress)


_SCIKIT_LEARN = "Pedregosa et al. (2011). Scikit-learn: machine learning in Python. JMLR 12."

METHODS = {
    method.id: method
    for method in (
        Method(
            "contribution",
            "Contribution (c+)",
            "their net positive contribution (c+) to the baseline network's first hidden layer",
            "Roy, Murty and Mohan (2015). Feature selection using deep neural networks. IJCNN.",
            "c+",
            ContributionSettings,
            reads_baseline=True,
            additive=True,
        ),
        Method(
            "pruning",
            "Progressive pruning",
            "progressive pruning, in which a linear model and a network drop their weakest features in turn, "
            "and held-out training rows weigh the two orders",
            "fsdash's own method; see docs/methods.md.",
            "Gain",
            additive=True,
            version=2,
        ),
        Method(
            "magnitude",
            "Weight magnitude",
            "their share of the baseline network's absolute weights on the way to each output",
            "Gedeon (1997). Data mining of inputs: analysing magnitude and functional measures. IJNS 8(2).",
            "Share",
            reads_baseline=True,
            additive=True,
        ),
        Method(
            "genetic",
            "Genetic search",
            "a genetic search for the subset on which an RBF support vector machine scores best",
            "Liu. Research on two feature selection techniques. Australian National University.",
            "Membership",
            GeneticSettings,
            picks_subset=True,
            targets=("classes",),
        ),
        Method(
            "anova",
            "ANOVA F",
            "the F statistic of each on its own",
            _SCIKIT_LEARN,
            "F",
            version=2,
        ),
        Method(
            "mutual_info",
            "Mutual information",
            "their mutual information with the label, estimated from nearest neighbours",
            _SCIKIT_LEARN,
            "Nats",
            version=2,
        ),
        Method(
            "mrmr",
            "mRMR",
            "minimum redundancy and maximum relevance (F over the mean correlation with earlier picks)",
            "Ding and Peng (2005). Minimum redundancy feature selection from microarray gene expression "
            "data. JBCB 3(2).",
            "Priority",
            MrmrSettings,
            version=2,
        ),
        Method(
            "forest",
            "Random forest",
            "their mean decrease in impurity in a random forest",
            _SCIKIT_LEARN,
            "Importance",
            ForestSettings,
            additive=True,
            version=2,
        ),
        Method(
            "rfe",
            "Linear RFE",
            "recursive feature elimination with a linear model",
            "Guyon et al. (2002). Gene selection for cancer classification using support vector machines.",
            "Priority",
            RfeSettings,
            version=2,
        ),
        Method(
            "random",
            "Random order",
            "chance alone",
            "A control; it needs no citation.",
            "Draw",
            reads_values=False,
        ),
    )
}


def method_named(method_id: str) -> Method:
    if method_id not in METHODS:
        raise InputError(f"There is no method {method_id!r}. Choose one of: {', '.join(METHODS)}.")
    return METHODS[method_id]
