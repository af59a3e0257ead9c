"""Waits as a person sees them, in Chromium."""

import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, Page

from benchmarks.measuring import generated_file, public_file, row, seconds, table
from fsdash import Study
from fsdash.study import plans, steps
from fsdash.study.library import Library
from tests.browser.harness import Server, chromium, drag_cutoff, new_page, press, serving, settle

# From the pointer's release until Python's answer, with the saved k, is on the page.
TIME_THE_ANSWER = """() => { window.answered = new Promise((resolve) => {
    addEventListener("pointerup", () => { window.released = performance.now(); }, { once: true, capture: true });
    const handle = document.querySelector(".fs-handle"), before = handle.dataset.saved;
    new MutationObserver(() => handle.dataset.saved !== before && resolve(performance.now() - window.released))
        .observe(handle, { attributeFilter: ["data-saved"] });
}); }"""

# Moves the line once in each frame, as a drag does, and counts the frames that the browser manages.
COUNT_THE_FRAMES = """async () => {
    const { cutoff } = document.querySelector(".fs-cutoff"), began = performance.now(), frames = 300;
    for (let frame = 0; frame < frames; frame++) {
        cutoff.move(cutoff.data.count ** (frame / frames));
        await new Promise(requestAnimationFrame);
    }
    return (1000 * frames) / (performance.now() - began);
}"""


def first_visit(browser: Browser, server: Server, launched: float) -> Page:
    page, listening = new_page(browser), time.perf_counter()
    page.goto(server.url)
    page.get_by_role("button", name="Handwritten digits").wait_for()
    painted = time.perf_counter()
    row("From the command until the server listens", listening - launched)
    row("From opening the link until the first page is usable", painted - listening)
    for button in ("Handwritten digits", "Train the baseline", "Choose a cutoff"):
        press(page, button)
    page.locator(".fs-scores path.js-line").wait_for()
    row("Digits: from the click to the c+ curve, with workers still starting", time.perf_counter() - painted)
    settle(page)
    return page


def drag(page: Page, server: Server) -> None:
    study = Study.create(
        generated_file(server.home, 200, 20_000), Library(server.home / "studies").new_folder()
    )
    study.configure(method="contribution", split={"scheme": "holdout"}).load()
    for task in plans.for_cutoff(study):
        task.run(study, None)
    page.goto(f"{server.url}cutoff?study={study.id}")
    page.locator(".fs-scores path.js-line").wait_for()
    page.locator(".fs-scatter p span").first.wait_for()
    waits = []
    for turn in range(10):
        settle(page)
        page.evaluate(TIME_THE_ANSWER)
        drag_cutoff(page, 120 * (-1) ** turn)
        waits.append(page.evaluate("window.answered") / 1000)
    row("A released drag answered, 20,000 features (median)", float(np.median(waits)))
    settle(page)
    row("A frame while the line moves, 20,000 features", 1 / page.evaluate(COUNT_THE_FRAMES))


def live_curves(page: Page, server: Server, title: str, baseline: dict[str, int]) -> None:
    alone, watched = [], []
    for _ in range(3):
        page.goto("about:blank")
        studies = [
            Study.create(public_file("benchmarks/har.npz"), Library(server.home / "studies").new_folder())
            for _ in range(2)
        ]
        for study in studies:
            study.configure(method="contribution", baseline=baseline | {"early_stopping": False}).load()
        alone += seconds(studies[0].train)
        page.goto(f"{server.url}train?study={studies[1].id}")
        settle(page)
        page.get_by_test_id("stMain").get_by_role("button", name="Train").click()
        began, result = time.perf_counter(), studies[1].store.result_path(studies[1].name_of(steps.BASELINE))
        while not result.exists():
            time.sleep(0.02)
        watched.append(time.perf_counter() - began)
        settle(page)
    row(title, min(alone), min(watched), f"{min(watched) / min(alone) - 1:+.0%}")


def main() -> None:
    table("Wait", "Seconds")
    with tempfile.TemporaryDirectory() as home, chromium() as browser:
        launched = time.perf_counter()
        with serving(Path(home)) as server:
            page = first_visit(browser, server, launched)
            drag(page, server)
            table("Training on har", "From a script, s", "From the page, with live curves, s", "Change")
            live_curves(page, server, "The default network", {"epochs": 300})
            live_curves(page, server, "3 x 1000", {"layers": 3, "width": 1000, "epochs": 30})


if __name__ == "__main__":
    main()
