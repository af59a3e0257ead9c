"""Liu's genetic search on 2,500 rows of vehicles, against fitting a plain `SVC` for each individual."""

import argparse
import time

import numpy as np
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from benchmarks.measuring import public_file, row, seconds, table
from fsdash.data.stratify import sample_rows
from fsdash.methods.fitness import Fitness
from fsdash.methods.genetic import Search
from fsdash.methods.ranking import TrainingData
from fsdash.methods.settings import GeneticSettings
from fsdash.parallel.threads import run_on_one_core
from fsdash.progress import Progress


def searched(fitness: Fitness, settings: GeneticSettings, progress: Progress) -> Search:
    search = Search(fitness, settings, 0)
    search.run(progress)
    return search


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plain", type=int, default=12, help="individuals to fit with the plain SVC")
    plain = parser.parse_args().plain
    arrays = np.load(public_file("benchmarks/vehicles.npz"))
    y = np.unique(arrays["y"], return_inverse=True)[1]
    rows = sample_rows(y, np.arange(len(y)), 2_500, 0)
    X, y = scale(arrays["X"][rows].astype(np.float64)).astype(np.float32), y[rows]
    fitness = Fitness.on(TrainingData(X, y, y.max() + 1, np.arange(X.shape[1]), None, 0, "cpu"), None)
    settings = GeneticSettings(as_printed=True)

    # As a task of its own the search stays in this process, so both sides get one core and one clock.
    began = time.process_time()
    search = run_on_one_core(searched, fitness, settings, Progress())
    fast = time.process_time() - began

    ((fitted, held),) = fitness.folds
    keys, equal = list(search.known), 0
    began = time.process_time()
    for place in np.linspace(0, len(keys) - 1, plain, dtype=int):
        columns = X[:, search.unpacked(keys[place])]
        value = SVC().fit(columns[fitted], y[fitted]).score(columns[held], y[held])
        equal += value == search.known[keys[place]]
    individuals = settings.population * (settings.generations + 1)
    slow = (time.process_time() - began) / plain * individuals

    (wall,) = seconds(lambda: searched(fitness, settings, Progress()))

    table("Search", f"Plain SVC, CPU s (from {plain} fits)", "fsdash, s", "Ratio")
    row("One core, CPU time", slow, fast, slow / fast)
    row("As it runs by default, wall clock", slow, wall, slow / wall)
    print(
        f"\n{len(keys)} of {individuals} individuals are distinct. Fitness is equal for {equal} of {plain}."
    )


if __name__ == "__main__":
    main()
