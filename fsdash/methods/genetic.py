"""Liu's genetic search for a subset (table 2), by default within a size budget."""

import numpy as np

from fsdash.methods.fitness import Fitness
from fsdash.methods.ranking import Ranking, TrainingData
from fsdash.methods.reduction import sampled
from fsdash.methods.settings import GeneticSettings
from fsdash.parallel.tasks import run_tasks
from fsdash.progress import Progress

_MOST_ROWS = 2_500  # Liu's 2,000 to fit and 500 to score; the kernel grows with the square
_FLIP_CHANCE = 0.05  # of each bit in a mutated individual; the paper does not give it


def rank(data: TrainingData, settings: GeneticSettings, progress: Progress) -> Ranking:
    data, note = sampled(data, _MOST_ROWS)
    fitness = Fitness.on(data, None if settings.as_printed else data.class_weight)
    search = Search(fitness, settings, data.seed)
    search.run(progress)
    best = search.best()
    # An effect lies between -1 and 1, so the best subset's members come first.
    scores = best + (search.effects() + 1) / 3
    return Ranking(scores, subset_size=int(best.sum()), note=note, history=search.history)


class Search:
    """An individual is one flag a feature."""

    def __init__(self, fitness: Fitness, settings: GeneticSettings, seed: int) -> None:
        self.fitness, self.settings = fitness, settings
        self.n_features = int(fitness.source[-1]) + 1
        self.budget = self.n_features if settings.as_printed else min(settings.budget, self.n_features)
        self.random = np.random.default_rng(seed)
        self.known: dict[bytes, float] = {}  # the fitness of every individual so far, by its packed bits
        self.history: dict[str, list[float]] = {"generation": [], "best": [], "mean": []}

    def run(self, progress: Progress) -> None:
        generations = self.settings.generations
        starts = self.random.random((self.settings.population, self.n_features))
        population = [self._repaired(start < min(0.5, self.budget / self.n_features)) for start in starts]
        for generation in range(generations + 1):
            done = np.array([generation, generation + 1]) / (generations + 1)
            values = self.measure(population, progress.part(*done))
            point = (generation, max(self.known.values()), float(values.mean()))
            for curve, value in zip(self.history.values(), point, strict=True):
                curve.append(value)
            progress.update(done[1], f"Generation {generation} of {generations}", search=self.history)
            population = self._children(population, values)

    def best(self) -> np.ndarray:
        """The fittest individual so far; of equals, the smallest."""
        top = max(self.known.values())
        return min((self.unpacked(key) for key, value in self.known.items() if value == top), key=np.sum)

    def effects(self) -> np.ndarray:
        """The mean fitness of the individuals with each feature, less that of those without it."""
        mean = np.mean(list(self.known.values()))
        count, excess = np.zeros((2, self.n_features))
        for key, value in self.known.items():
            flags = self.unpacked(key)
            count += flags
            excess += flags * (value - mean)
        return excess / np.maximum(count, 1) + excess / np.maximum(len(self.known) - count, 1)

    def measure(self, population: list[np.ndarray], progress: Progress) -> np.ndarray:
        keys = [np.packbits(individual).tobytes() for individual in population]
        new = [key for key in dict.fromkeys(keys) if key not in self.known]
        self.known.update(dict.fromkeys(new, 0.0))  # in this order, whichever finishes first
        tasks = run_tasks(Fitness.of, self.fitness, [self.unpacked(key) for key in new], progress.quiet())
        for done, (index, value) in enumerate(tasks, 1):
            self.known[new[index]] = value
            progress.update(done / len(new))
        return np.array([self.known[key] for key in keys])

    def unpacked(self, key: bytes) -> np.ndarray:
        return np.unpackbits(np.frombuffer(key, dtype=np.uint8), count=self.n_features).astype(bool)

    def _children(self, population: list[np.ndarray], values: np.ndarray) -> list[np.ndarray]:
        random, settings = self.random, self.settings
        tournaments = random.integers(len(population), size=(len(population), 2))
        children = [population[max(pair, key=values.__getitem__)].copy() for pair in tournaments]
        for first, second in zip(children[::2], children[1::2], strict=False):
            if random.random() < settings.crossover:
                span = slice(*np.sort(random.choice(self.n_features + 1, 2, replace=False)))
                first[span], second[span] = second[span].copy(), first[span].copy()
        for child in children:
            if random.random() < settings.mutation:
                self._mutate(child)
        children = [self._repaired(child) for child in children]
        return children if settings.as_printed else [self.best(), *children[1:]]

    def _mutate(self, individual: np.ndarray) -> None:
        chance = np.full(self.n_features, _FLIP_CHANCE)
        if not self.settings.as_printed:
            # About as many come in as go out, and at least one: equal chances would swamp a small subset.
            size = int(individual.sum())
            flips = max(1, _FLIP_CHANCE * size)
            chance = np.where(individual, flips / size if size else 0, flips / max(1, self.n_features - size))
        individual ^= self.random.random(self.n_features) < chance

    def _repaired(self, individual: np.ndarray) -> np.ndarray:
        """With at least one feature, and no more than the budget."""
        members = np.flatnonzero(individual)
        if not len(members):
            individual[self.random.integers(self.n_features)] = True
        individual[self.random.permutation(members)[self.budget :]] = False
        return individual
