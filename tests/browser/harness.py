"""A real server and a real Chromium, for tests, benchmarks and the README's pictures."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from fsdash.study.study import Study

ROOT = Path(__file__).parents[2]
PATIENCE_MS = 120_000


@dataclass
class Server:
    url: str
    process: subprocess.Popen
    home: Path
    log: Path


@contextmanager
def serving(home, *arguments, command=(sys.executable, "-m", "fsdash"), cwd=ROOT):
    # The system's choice, as tests that run side by side would race for the usual port.
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    with tempfile.TemporaryDirectory() as folder, (log := Path(folder) / "log").open("w") as output:
        process = subprocess.Popen(
            [*command, "serve", "--no-browser", "--port", port, *arguments],
            cwd=cwd,
            env={**os.environ, "FSDASH_HOME": str(home)},
            stdout=output,
            stderr=output,
        )
        try:
            while not (link := re.search(r"is at (\S+)", log.read_text())):
                assert process.poll() is None, log.read_text()
                time.sleep(0.05)
            yield Server(link[1], process, Path(home), log)
        finally:
            process.send_signal(signal.SIGINT)
            try:
                process.wait(15)
            finally:
                process.kill()


@contextmanager
def chromium():
    """The one in FSDASH_CHROMIUM or on the path, else Playwright's own."""
    found = (shutil.which(name) for name in ("chromium", "chromium-browser", "google-chrome"))
    path = os.environ.get("FSDASH_CHROMIUM") or next(filter(None, found), None)
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        yield browser
        browser.close()


def new_page(browser, width=1280, height=720, dark=False, **options):
    context = browser.new_context(
        viewport={"width": width, "height": height}, color_scheme="dark" if dark else "light", **options
    )
    context.set_default_timeout(PATIENCE_MS)
    return context.new_page()


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def visit(page, title):
    page.get_by_test_id("stSidebarNav").get_by_role("link", name=title).click()
    expect(page.get_by_role("heading", name=title, exact=True)).to_be_visible()


def settle(page):
    """Wait until no job runs and the page has finished drawing."""
    for _ in range(2):
        page.wait_for_timeout(400)
        expect(page.locator('[class*="st-key-job-"]')).to_have_count(0)
        expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")


def slow_down(page, times=6):
    """The browser then runs behind the server, as on a slow machine."""
    page.context.new_cdp_session(page).send("Emulation.setCPUThrottlingRate", {"rate": times})


def study_on(page, server):
    return Study.open(server.home / "studies" / page.url.split("study=")[1][:16])


def choose(page, label, option):
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option, exact=True).click()


def drag_cutoff(page, pixels, release=True):
    box = page.locator(".fs-handle").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + 60
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + pixels, y, steps=8)
    if release:
        page.mouse.up()
