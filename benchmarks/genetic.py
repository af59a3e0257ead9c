"""Liu's genetic search on 2,500 rows of vehicles, against fitting a plain `SVC` for each individual."""

import argparse
import time

import numpy as np
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from benchmarks.measuring import public_file, row, seconds, table, timed
from fsdash import load_dataset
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
    dataset = load_dataset(public_file("benchmarks/vehicles.npz"))
    rows = sample_rows(dataset.y, np.arange(dataset.n_rows), 2_500, 0)
    X, y = scale(dataset.X[rows].astype(np.float64)).astype(np.float32), dataset.y[rows]
    data = TrainingData(X, y, dataset.target, None, 0, "cpu", source=np.arange(X.shape[1]))
    fitness = Fitness.on(data, None)
    settings = GeneticSettings(as_printed=True)

    # As a task of its own the search stays in this process, so both sides get one core and one clock.
    fast, search = timed(lambda: run_on_one_core(searched, fitness, settings, Progress()), time.process_time)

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
