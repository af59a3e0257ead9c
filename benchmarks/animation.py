"""Films a real drag on the Cutoff page, for the README, and takes the opening page's pictures."""

import io
import tempfile

from PIL import Image
from playwright.sync_api import Page

from tests.browser.harness import ROOT, chromium, new_page, press, serving, settle

SIZE = (1024, 576)
STOPS = (2, 12, 30)  # the values of k that the line travels to
FRAMES_A_LEG = 12


def film(page: Page) -> list[Image.Image]:
    frames = []
    box = page.locator(".fs-handle").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + 60
    page.mouse.move(x, y)
    page.mouse.down()
    for k in STOPS:
        target = page.evaluate(
            "k => { const {axis, plots} = document.querySelector('.fs-cutoff').cutoff;"
            "return plots.getBoundingClientRect().left + axis._offset + axis.d2p(k); }",
            k,
        )
        for frame in range(1, FRAMES_A_LEG + 1):
            along = frame / FRAMES_A_LEG
            page.mouse.move(x + (target - x) * along**2 * (3 - 2 * along), y)
            frames.append(Image.open(io.BytesIO(page.screenshot())).convert("RGB").resize(SIZE))
        x = target
    page.mouse.up()
    return frames


def take_example(page: Page, theme: str) -> None:
    for drawn in (".fs-scatter p span", ".fs-curve path.js-line"):
        page.locator(drawn).first.wait_for()
    settle(page)
    picture = Image.open(io.BytesIO(page.locator(".fs-linked").screenshot())).convert("RGB")
    picture.save(ROOT / "assets" / f"example-{theme}.png", optimize=True)


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as home,
        serving(home, "sample:digits") as server,
        chromium() as browser,
    ):
        page = new_page(browser)
        page.goto(server.url)
        for button in ("Train the baseline", "Choose a cutoff"):
            press(page, button)
            settle(page)
        dark = new_page(browser, dark=True)
        dark.goto(page.url)
        take_example(dark, "dark")
        take_example(page, "light")
        frames = film(page)
    palette = frames[-1].quantize(255, Image.Quantize.FASTOCTREE)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations = [900 if (index + 1) % FRAMES_A_LEG == 0 else 80 for index in range(len(frames))]
    first.save(ROOT / "docs" / "cutoff.gif", save_all=True, append_images=rest, duration=durations, loop=0)


if __name__ == "__main__":
    main()
