"""Three t-SNE panels beside scikit-learn's TSNE on each."""

import numpy as np
from sklearn.manifold import TSNE, trustworthiness

from benchmarks.measuring import public_file, row, seconds, table
from fsdash import load_dataset
from fsdash.data.split import SplitSettings, make_split
from fsdash.data.stratify import sample_rows
from fsdash.evaluation.embedding import MOST_ROWS, project
from fsdash.evaluation.pipeline import FitConfig, FoldPipeline
from fsdash.progress import Progress


def compare(name: str) -> None:
    dataset = load_dataset(public_file(f"benchmarks/{name}.npz"))
    split = make_split(dataset, SplitSettings(), 0)
    fit = FoldPipeline(dataset, split.main, FitConfig("contribution"))
    order, rows = (
        fit.order(Progress()),
        sample_rows(dataset.y, np.union1d(split.validation, split.test), MOST_ROWS, 0),
    )
    panels, theirs, own = [fit.inputs(rows, part) for part in (order[:30], order[30:60], order[-30:])], [], []
    project(panels[0][:50], "tsne", 0, Progress())
    before, after = seconds(
        lambda: theirs.extend(TSNE(n_jobs=-1, random_state=0).fit_transform(X) for X in panels),
        lambda: own.extend(project(X, "tsne", 0, Progress()) for X in panels),
    )
    trust = (
        np.mean([trustworthiness(*pair) for pair in zip(panels, side, strict=True)]) for side in (theirs, own)
    )
    row(
        f"{name}, {len(rows):,} rows",
        before,
        after,
        f"{before / after:.1f}x",
        ", ".join(f"{t:.3f}" for t in trust),
    )


if __name__ == "__main__":
    table("Three t-SNE panels", "scikit-learn, s", "fsdash, s", "Ratio", "Trustworthiness of each")
    for name in ("har", "vehicles"):
        compare(name)
