"""Thirty people at once take the digits sample through to Compare; then one page is rerun 2,000 times."""

import asyncio
import tempfile
import time

import numpy as np

from benchmarks.measuring import family, megabytes, memory_samples, row, table
from benchmarks.visitor import Visitor
from tests.browser.harness import Server, serving

PEOPLE, RERUNS = 30, 2_000
STEPS = {"Train the baseline": "train", "Choose a cutoff": "cutoff", "Retrain and compare": "compare"}
THINKING_SECONDS = (1, 4)  # before each click
DISCONNECTED_SECONDS = 65  # Streamlit keeps a closed tab's session for a minute


async def student(server: Server, seed: int, sample: str = "digits") -> list[float]:
    random = np.random.default_rng(seed)
    await asyncio.sleep(random.uniform(0, THINKING_SECONDS[1]))
    async with Visitor(server.url, f"sample={sample}") as visitor:
        await visitor.run("")
        await visitor.until()
        for button, page in STEPS.items():
            await visitor.until(button)
            await asyncio.sleep(random.uniform(*THINKING_SECONDS))
            await visitor.run(press=button)
            await visitor.run(page)  # in a browser, a script follows the button to its page
        await visitor.until("features reach")
        return visitor.waits


async def main(server: Server) -> None:
    pid = server.process.pid
    await student(server, PEOPLE, "planted")  # loads the code, but none of the class's results
    before, began = megabytes(family(pid)), time.perf_counter()
    with memory_samples(pid) as samples:
        waits = np.concatenate(await asyncio.gather(*(student(server, seed) for seed in range(PEOPLE))))
    taken = time.perf_counter() - began
    await asyncio.sleep(DISCONNECTED_SECONDS)
    table("People", "All done, s", "Page wait: median, 95th centile, worst, s", "MB before, peak, after")
    centiles = ", ".join(f"{value:.2f}" for value in np.percentile(waits, [50, 95, 100]))
    row(PEOPLE, taken, centiles, f"{before:.0f}, {max(samples):.0f}, {megabytes(family(pid)):.0f}")

    async with Visitor(server.url, "sample=digits") as visitor:
        await visitor.run("")
        await visitor.until()
        await visitor.run(press="Train the baseline")
        await visitor.until()
        levels = []
        for rerun in range(RERUNS + 1):
            await visitor.run("cutoff")
            if rerun % (RERUNS // 4) == 0:
                levels.append(f"{megabytes(family(pid)[:1]):.0f}")
    table("Reruns of Cutoff", "Server's MB at each quarter")
    row(RERUNS, ", ".join(levels))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, serving(home, "--classroom") as running:
        asyncio.run(main(running))
