"""The genetic search, generation by generation."""

from dataclasses import dataclass

import numpy as np

from fsdash.charts.theme import GREEN, PALETTE, Figure, faded, figure, line, titled
from fsdash.lessons.drawing import BARE, PERCENT, TRUTH, dots
from fsdash.lessons.lesson import Choice, Computation, Frame, Lesson, Prediction, Scene
from fsdash.methods.ranking import TrainingData
from fsdash.methods.settings import GeneticSettings
from fsdash.progress import Progress
from fsdash.targets.classes import Classes

MUTATIONS = ("0", "0.2", "0.8")
_ROWS, _FEATURES, _USEFUL = 250, 30, 5
_SEARCH = {"budget": 7, "population": 20, "generations": 20}


@dataclass(frozen=True, eq=False)
class Searches:
    """One search for each mutation chance, from the same first generation."""

    useful: np.ndarray  # one flag a feature
    populations: np.ndarray  # searches x generations x individuals (fittest first) x features
    fitness: np.ndarray  # searches x generations x individuals

    def tried(self, search: int, generation: int) -> int:
        """Distinct subsets so far: each cost one round of fitting."""
        return len(np.unique(self.populations[search, : generation + 1].reshape(-1, _FEATURES), axis=0))


def compute(seed: int, progress: Progress) -> Searches:
    random = np.random.default_rng(seed)
    y, useful = np.arange(_ROWS) % 2, random.permutation(_FEATURES) < _USEFUL
    X = random.normal(size=(_ROWS, _FEATURES)) + 0.6 * np.outer(2 * y - 1, useful)
    X = ((X - X.mean(axis=0)) / X.std(axis=0)).astype(np.float32)
    data, runs = TrainingData(X, y, Classes("AB"), seed=seed, source=np.arange(_FEATURES)), []
    for index, chance in enumerate(MUTATIONS):
        part = progress.part(index / len(MUTATIONS), (index + 1) / len(MUTATIONS))
        runs.append(_search(data, GeneticSettings.from_dict(_SEARCH | {"mutation": float(chance)}), part))
    return Searches(useful, *map(np.array, zip(*runs, strict=True)))


def _search(
    data: TrainingData, settings: GeneticSettings, progress: Progress
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    from fsdash.methods.fitness import Fitness
    from fsdash.methods.genetic import Search

    populations, fitness = [], []

    class Watched(Search):
        def measure(self, population: list[np.ndarray], progress: Progress) -> np.ndarray:
            values = super().measure(population, progress)
            order = np.argsort(-values, kind="stable")
            populations.append(np.array(population)[order])
            fitness.append(values[order])
            return values

    Watched(Fitness.on(data, None), settings, data.seed).run(progress)
    return populations, fitness


def scene(searches: Searches, mutation: str) -> Scene:
    index, useful, frames = MUTATIONS.index(mutation), searches.useful, []
    for generation, population in enumerate(searches.populations[index]):
        panels = [
            ("The population: each row is one subset of the features", _population(population, useful)),
            ("Fitness: an SVM's accuracy with a subset", _fitness(searches.fitness[index], generation)),
        ]
        best, extinct = population[0], useful & ~population.any(axis=0)
        readout = (
            f"The fittest subset holds {np.sum(best & useful)} of the {_USEFUL} useful features and "
            f"{np.sum(best & ~useful)} of the noise  ·  useful but extinct: {extinct.sum()}  ·  "
            f"subsets tried: {searches.tried(index, generation)}"
        )
        frames.append(Frame(generation, panels, readout))
    return Scene("generation", "Generation", frames, frames[-1].value, (1.7, 1), plays=True)


def _population(population: np.ndarray, useful: np.ndarray) -> Figure:
    colours = [faded(TRUTH["noise"], 0.1), TRUTH["noise"], faded(TRUTH["useful"], 0.25), TRUTH["useful"]]
    cells = {"type": "heatmap", "z": (population + 2 * useful).tolist(), "zmin": 0, "zmax": 3, "xgap": 2}
    cells |= {"ygap": 2, "showscale": False, "hoverinfo": "skip"}
    cells["colorscale"] = [[index / 3, colour] for index, colour in enumerate(colours)]
    # A heat map has no legend of its own.
    keys = [
        dots([np.nan], [np.nan], name, {"color": colours[code], "symbol": "square", "size": 12})
        for code, name in ((3, "Useful, kept"), (2, "Useful, left out"), (1, "Noise, kept"))
    ]
    x = titled("Features", range=[-0.5, len(useful) - 0.5], **BARE)
    y = titled("Fittest at the top", range=[len(population) - 0.5, -0.5], **BARE)
    return figure([cells, *keys], x=x, y=y)


def _fitness(fitness: np.ndarray, generation: int) -> Figure:
    so_far = fitness[: generation + 1]
    traces = [
        line(range(len(so_far)), values, name, colour, markers=True, hoverinfo="y")
        for name, values, colour in (("Best", so_far[:, 0], GREEN), ("Mean", so_far.mean(axis=1), PALETTE[6]))
    ]
    x = titled("Generation", range=[-0.8, len(fitness)])
    return figure(traces, x=x, y=PERCENT | {"range": [0.5, 1]})


LESSON = Lesson(
    "Genetic search",
    "Can a good subset be bred?",
    "Watch the blue columns fill. With no mutation, can a useful feature come back once it has died out? "
    "What does more mutation cost?",
    Prediction(
        "Without mutation, a feature that has died out",
        ("can come back", "is gone for good"),
        "is gone for good",
    ),
    "Fitter subsets have more children, so useful features spread, and some noise rides along. Only mutation "
    "brings a lost feature back, and each new subset costs a model.",
    (Choice("mutation", "Mutation", GeneticSettings.controls()["mutation"].help, MUTATIONS, "0.2"),),
    scene,
    Computation(Searches, compute),
)
