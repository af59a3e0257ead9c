"""Three t-SNE panels beside scikit-learn's TSNE, at fsdash's number of iterations and at its own."""

from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn.manifold import TSNE, trustworthiness

from benchmarks.measuring import ratio_row, ratio_table, timed
from benchmarks.studies import experiment_on
from fsdash.data.stratify import sample_rows
from fsdash.evaluation.embedding import MOST_ROWS, project
from fsdash.progress import Progress

ITERATIONS = {400: "also 400 iterations", 1000: "its default 1,000 iterations"}


def ratios(name: str = "har") -> None:
    experiment = experiment_on(name)
    fit, split = experiment.main, experiment.split
    rows = sample_rows(fit.dataset.y, np.union1d(split.validation, split.test), MOST_ROWS, 0)
    order = fit.order(Progress())
    panels = [fit.inputs(rows, part) for part in (order[:30], order[30:60], order[-30:])]

    def measure(draw: Callable[[np.ndarray], np.ndarray]) -> tuple[float, float]:
        taken, pictures = timed(lambda: [draw(X) for X in panels])
        return taken, np.mean([trustworthiness(*pair) for pair in zip(panels, pictures, strict=True)])

    ours = partial(project, algorithm="tsne", seed=0, progress=Progress())
    ours(panels[0][:50])  # imports
    after, own = measure(ours)
    for iterations, words in ITERATIONS.items():
        before, theirs = measure(TSNE(max_iter=iterations, n_jobs=-1, random_state=0).fit_transform)
        work = f"Three t-SNE panels of {len(rows):,} rows of {name}, 400 iterations"
        ratio_row(work, f"scikit-learn's TSNE, {words}", before, after, theirs, own)


if __name__ == "__main__":
    ratio_table()
    for name in ("har", "vehicles"):
        ratios(name)
