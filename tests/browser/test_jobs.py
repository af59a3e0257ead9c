"""A page follows its jobs, whenever they end."""

import sys

from playwright.sync_api import expect

from tests.browser.harness import serving

# The data is read between the sidebar's summary and its panel of jobs.
BADLY_TIMED = """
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


def test_a_step_that_ends_while_the_page_is_drawn_has_it_drawn_again(page, tmp_path):
    with serving(tmp_path, command=(sys.executable, "-c", BADLY_TIMED)) as server:
        page.goto(f"{server.url}?sample=diabetes")
        expect(page.locator(".st-key-study-summary")).to_contain_text("442 rows")
        page.goto("about:blank")
