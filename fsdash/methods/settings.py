"""Each method's settings. They stand apart from the methods so that forms need not import torch."""

from dataclasses import dataclass

from fsdash.settings import Settings, setting


@dataclass(frozen=True)
class ContributionSettings(Settings):
    bias_mode: str = setting(
        "shared",
        "Bias",
        "Shared divides each unit's bias among the features. Full, as printed, gives all of it to each.",
        choices=("shared", "full"),
    )


@dataclass(frozen=True)
class GeneticSettings(Settings):
    budget: int = setting(30, "Size budget", "The most features that a subset may hold.", low=1, high=100_000)
    population: int = setting(20, "Population", "Subsets in each generation.", low=2, high=1_000)
    generations: int = setting(
        10, "Generations", "Rounds of breeding after the first draw.", low=1, high=1_000
    )
    crossover: float = setting(
        0.9,
        "Crossover",
        "The chance that two parents swap a stretch of features.",
        low=0,
        high=1,
        advanced=True,
    )
    mutation: float = setting(
        0.2, "Mutation", "The chance that a child has some features flipped.", low=0, high=1, advanced=True
    )
    as_printed: bool = setting(
        False,
        "As printed",
        "Liu's search: it starts from coin flips and has no budget, so it keeps about half of the features.",
        advanced=True,
    )


@dataclass(frozen=True)
class MrmrSettings(Settings):
    picks: int = setting(
        200, "Picks", "Features picked one by one. The rest are ordered in one go.", low=1, high=100_000
    )


@dataclass(frozen=True)
class ForestSettings(Settings):
    trees: int = setting(300, "Trees", "More trees give a steadier order.", low=1, high=10_000)


@dataclass(frozen=True)
class RfeSettings(Settings):
    step: float = setting(
        0.1, "Step", "The share of the remaining features dropped after each fit.", low=0.01, high=0.9
    )
