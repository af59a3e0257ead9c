"""The one list of ranking methods. Forms, command-line choices, the report and the contract tests read it."""

from dataclasses import dataclass
from importlib import import_module

from fsdash.errors import InputError
from fsdash.methods.ranking import Ranking, TrainingData
from fsdash.methods.settings import ContributionSettings
from fsdash.progress import Progress
from fsdash.settings import Settings


@dataclass(frozen=True)
class Method:
    id: str  # also its module's name in this package
    title: str
    description: str  # completes "Features were ranked by ..."
    citation: str
    score_name: str
    settings: type[Settings] = Settings
    reads_baseline: bool = False
    # Whether scores are amounts that add up, so that a knee and a share of the total mean something.
    additive: bool = False

    def rank(self, data: TrainingData, settings: Settings, progress: Progress) -> Ranking:
        progress.check()
        return import_module(f"fsdash.methods.{self.id}").rank(data, settings, progress)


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
            "the order in which a network, retrained after each cut, could do without them",
            "fsdash's own method; see docs/methods.md.",
            "Survival",
        ),
    )
}


def method_named(method_id: str) -> Method:
    if method_id not in METHODS:
        raise InputError(f"There is no method {method_id!r}. Choose one of: {', '.join(METHODS)}.")
    return METHODS[method_id]
