"""Kills a real server at 50 random moments of "Run everything", and checks what is left."""

import asyncio
import random
import tempfile
from pathlib import Path

import psutil

from benchmarks.measuring import family, row, table
from benchmarks.visitor import Visitor
from fsdash import Study
from fsdash.study.library import Library
from fsdash.study.storage.store import read_tree
from tests.browser.harness import serving

KILLS = 50


async def main(home: Path) -> None:
    moments, orphans, lost, stored = random.Random(0), 0, 0, set()
    study = Study.create("sample:digits", Library(home / "studies").new_folder())
    study.load()
    for kill in range(KILLS):
        study.configure(method="contribution", seed=kill)
        with serving(home) as server:
            async with Visitor(server.url, f"study={study.id}") as visitor:
                await visitor.run("")
                await visitor.run(press="Run everything")
                await asyncio.sleep(moments.uniform(1, 6))
                processes = family(server.process.pid)
                stored |= set((study.folder / "results").glob("*.npz"))
                server.process.kill()
                orphans += len(psutil.wait_procs(processes, timeout=5)[1])
        now = set((study.folder / "results").glob("*.npz"))
        lost += len(stored - now)
        for path in now:
            read_tree(path)  # raises if one is damaged
    table("Kills", "Results finished", "Lost", "Orphan processes")
    row(KILLS, len(now), lost, orphans)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(Path(folder)))
