"""Commands, pages, methods and exports from the smallest table to the papers' full sizes.

Takes sizes such as 150x4, or har.
"""

import asyncio
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks.measuring import data_file, memory_samples, row, seconds, table
from benchmarks.visitor import Visitor
from fsdash import FeatureSelector, Study
from fsdash.methods.table import METHODS
from fsdash.progress import Progress
from fsdash.report.bundle import write_exports
from fsdash.study import plans
from fsdash.study.library import Library
from tests.browser.harness import serving

SIZES = ("150x4", "har", "200x6000", "200x60000", "50000x426", "500000x426", "75516x2048")
PAGES = ("", "train", "cutoff", "compare", "embed", "methods", "papers", "export", "learn")


def command(*words: object) -> tuple[float, float]:
    """Seconds, and peak megabytes over all its processes."""
    began = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "fsdash", *map(str, words)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    with memory_samples(process.pid) as samples:
        process.wait()
        taken = time.perf_counter() - began
    if process.returncode:
        raise SystemExit(f"fsdash {words} failed")
    return taken, max(samples)


async def pages(home: Path, study: Study) -> dict[str, object]:
    figures: dict[str, object] = {}
    with serving(home) as server:
        async with Visitor(server.url, f"study={study.id}") as visitor:
            await visitor.run("")
            await asyncio.sleep(4)  # the workers start
            largest = 0
            for page in PAGES:
                visitor.received = 0
                opened = await visitor.run(page)
                largest = max(largest, visitor.received)
                await visitor.until()
                again = sorted([await visitor.run() for _ in range(3)])[1]
                figures[f"{page.title() or 'Data'} page: open, rerun, ms"] = (
                    f"{1000 * opened:.0f}, {1000 * again:.0f}"
                )
    return figures | {"Most sent to the browser for a page, kB": largest // 1000}


def measure(size: str, home: Path) -> dict[str, object]:
    path = data_file(home, size)
    folder = Library(home / "studies").new_folder()
    figures: dict[str, object] = {"`fsdash inspect`, s": command("inspect", path)[0]}
    figures["`fsdash run --out`, s"], peak = command("run", path, "--out", folder)
    figures["`fsdash apply`, s"] = command("apply", folder, path, "--out", home / "predicted.csv")[0]
    study = Study.open(folder)
    figures["Matrix, and the run's peak, MB"] = f"{study.dataset.X.nbytes / 1e6:.0f}, {peak:.0f}"
    (figures["All exports, s"],) = seconds(lambda: write_exports(study, folder, Progress()))
    (figures["Selector, s"],) = seconds(lambda: FeatureSelector(k=2).fit(study.dataset.X, study.dataset.y))
    for method in METHODS:
        figures[f"`{method}`, s"] = study.variant(method=method).rank().seconds
    (figures["Three t-SNE panels, s"],) = seconds(partial(list, map(study.embed, plans.DEFAULT_VIEWS)))
    return figures | asyncio.run(pages(home, study))


def main(sizes: list[str]) -> None:
    table("Command", "Seconds")
    row("`fsdash --help`", min(command("--help")[0] for _ in range(3)))
    columns = []
    for size in sizes:
        with tempfile.TemporaryDirectory() as home:
            columns.append(measure(size, Path(home)))
    table("", *sizes)
    for name in columns[0]:
        row(name, *(column[name] for column in columns))


if __name__ == "__main__":
    main(sys.argv[1:] or list(SIZES))
