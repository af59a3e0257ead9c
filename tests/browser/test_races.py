"""Races that a slow moment exposes, each forced by a server that is slow at just that place."""

import sys

from playwright.sync_api import expect

from fsdash import Study
from fsdash.study.library import Library
from tests.browser.harness import serving, visit

# The data is read between the sidebar's summary and its panel of jobs.
ENDS_MIDWAY = """
import time
from fsdash.ui import jobs, shell

def summary(study, draw=shell._summary):
    running = jobs.active(study)
    draw(study)
    while any(job.active for job in running):
        time.sleep(0.05)

shell._summary = summary
import fsdash.__main__
"""
OPENS_SLOWLY = """
import time
from fsdash import Study

def slowly(folder, at_once=Study.open, pauses=[6]):
    time.sleep(pauses.pop() if pauses else 0)
    return at_once(folder)

Study.open = slowly
import fsdash.__main__
"""


def test_a_step_that_ends_while_the_page_is_drawn_has_it_drawn_again(page, tmp_path):
    with serving(tmp_path, command=(sys.executable, "-c", ENDS_MIDWAY)) as server:
        page.goto(f"{server.url}?sample=diabetes")
        expect(page.locator(".st-key-study-summary")).to_contain_text("442 rows")
        page.goto("about:blank")


def test_a_click_on_a_page_while_the_study_opens_keeps_the_study(page, tmp_path):
    study = Study.create("sample:diabetes", Library(tmp_path / "studies").new_folder())
    study.load()
    with serving(tmp_path, command=(sys.executable, "-c", OPENS_SLOWLY)) as server:
        page.goto(f"{server.url}?study={study.id}")
        visit(page, "Train")
        expect(page.locator(".st-key-study-summary")).to_contain_text("442 rows")
        page.goto("about:blank")
