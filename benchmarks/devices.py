"""A study from its loaded data to the comparison, on this machine's CPU and on its GPU.

Takes a device (default: cuda), then sets: har, or sizes such as 200x20000. Imports and starting the GPU are left out.
"""

import os
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import data_file, row, seconds, table
from benchmarks.studies import accuracy, compared
from fsdash import Study
from fsdash.parallel.threads import BRIEF_SPIN

SETS = ("har", "200x20000", "500000x426", "75516x2048")


def main(device: str = "cuda", *sets: str) -> None:
    table(
        "Data",
        "Method",
        "CPU, s",
        "GPU, s",
        "Ratio",
        "k on each",
        "Test accuracy of all features",
        "Of the top k",
    )
    with tempfile.TemporaryDirectory() as folder:
        for name in ("cpu", device):
            compared("sample:digits", Path(folder), device=name)
        for name in sets or SETS:
            study = Study.create(data_file(Path(folder), name), Path(folder, name))
            study.load()
            for seed, method in enumerate(("contribution", "pruning")):
                # A seed each, or the second method would find its baselines stored.
                sides = [study.variant(device=each, method=method, seed=seed) for each in ("cpu", device)]
                on_cpu, on_gpu = seconds(*(side.compare for side in sides))
                ks = ", ".join(str(side.choose().k) for side in sides)
                scores = (
                    ", ".join(f"{accuracy(side, arm):.1%}" for side in sides) for arm in ("all", "selected")
                )
                row(name, method, on_cpu, on_gpu, f"{on_cpu / on_gpu:.1f}x", ks, *scores)


if __name__ == "__main__":
    os.environ.update(BRIEF_SPIN | os.environ)  # as the commands and the workers do
    main(*sys.argv[1:])
