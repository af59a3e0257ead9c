"""A real server and a real Chromium, for tests, benchmarks and the README's pictures."""

import inspect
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
from functools import wraps
from pathlib import Path

from playwright.sync_api import Error, Locator, LocatorAssertions, expect, sync_playwright

from fsdash.study.study import Study

ROOT = Path(__file__).parents[2]
PATIENCE_MS = 120_000
# Streamlit shows no state between asking for a run (a message that starts with this byte) and the first answer.
_NOTE_REQUESTS = """
const send = WebSocket.prototype.send, answered = () => (window.unanswered = false);
WebSocket.prototype.send = function (message) {
  if (new Uint8Array(message)[0] === 0x5a) window.unanswered = true;
  this.addEventListener("message", answered);
  send.call(this, message);
};
"""


def _outwaiting_copies(method):
    """Until a run ends, Streamlit keeps a replaced element beside its successor. Playwright would fail at once
    on the two matches; with this, only a second match that lasts is a failure.
    """

    @wraps(method)
    def call(*arguments, **options):
        deadline = time.monotonic() + PATIENCE_MS / 1000
        while True:
            try:
                return method(*arguments, **options)
            except (Error, AssertionError) as error:
                if "strict mode violation" not in str(error) or time.monotonic() > deadline:
                    raise
                time.sleep(0.05)

    return call


for kind in (Locator, LocatorAssertions):
    for name, method in inspect.getmembers(kind, inspect.isfunction):
        if not name.startswith("_"):
            setattr(kind, name, _outwaiting_copies(method))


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
        # Without a GPU, Chromium would otherwise emulate one to put each frame together.
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-gpu-compositing"])
        yield browser
        browser.close()


def new_page(browser, width=1280, height=720, dark=False, **options):
    context = browser.new_context(
        viewport={"width": width, "height": height}, color_scheme="dark" if dark else "light", **options
    )
    context.set_default_timeout(PATIENCE_MS)
    context.add_init_script(_NOTE_REQUESTS)
    return context.new_page()


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def visit(page, title):
    page.get_by_test_id("stSidebarNav").get_by_role("link", name=title).click()
    expect(page.get_by_role("heading", name=title, exact=True)).to_be_visible()


def settle(page):
    """Wait until no job runs and the page has finished drawing."""
    for _ in range(2):
        page.wait_for_function("!window.unanswered")
        page.wait_for_timeout(400)
        expect(page.locator('[class*="st-key-job-"]')).to_have_count(0)
        expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")


def show(page, server, study, name):
    page.goto(f"{server.url}{name}?study={study.id}")
    expect(page.get_by_role("heading", name=name.title(), exact=True)).to_be_visible()
    settle(page)


def box_of(locator):
    """`bounding_box` alone gives None for an element that is hidden or being replaced."""
    while True:
        expect(locator).to_be_visible()
        if box := locator.bounding_box():
            return box


def upload(page, file, within=":root"):
    """A run that is under way may be about to replace the widget, and the file would go with it."""
    field = page.locator(f'{within} input[type="file"]').first
    field.wait_for(state="attached")
    settle(page)
    field.set_input_files(file)


def slow_down(page, times=6):
    """The browser then runs behind the server, as on a slow machine."""
    page.context.new_cdp_session(page).send("Emulation.setCPUThrottlingRate", {"rate": times})


def study_on(page, server):
    expect(page).to_have_url(re.compile("study="))
    return Study.open(server.home / "studies" / page.url.split("study=")[1][:16])


def choose(page, label, option):
    field = page.get_by_role("combobox", name=label)
    field.wait_for()
    settle(page)
    field.click()
    page.get_by_role("option", name=option, exact=True).click()


def placed_handle(page):
    """The Cutoff page's controls are on the page a moment before their script has run."""
    expect(handle := page.locator(".fs-handle")).to_have_attribute("style", re.compile("left: [1-9]"))
    return handle


def drag_cutoff(page, pixels, release=True):
    box = box_of(placed_handle(page))
    x, y = box["x"] + box["width"] / 2, box["y"] + 60
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + pixels, y, steps=8)
    if release:
        page.mouse.up()
