"""The main job against a server under Wine, which .ci/windows sets up."""

import os

import pandas as pd
import pytest
from playwright.sync_api import expect

from fsdash import Study
from fsdash.study import steps
from tests.browser.harness import choose, drag_cutoff, press, serving, settle, study_on, upload, visit
from tests.generated import planted

PYTHON = os.environ.get("FSDASH_WINDOWS_PYTHON")
# Under Wine, Python starts only if its output is a pipe.
WINE = ("bash", "-c", 'exec wine "$@" </dev/null > >(cat) 2>&1', "wine")
pytestmark = pytest.mark.skipif(not PYTHON, reason="run by .ci/windows")


def test_a_study_is_stopped_finished_read_another_way_and_deleted(page, tmp_path):
    data = planted(3000, columns=6, useful=2)
    frame = pd.DataFrame(data.X, columns=[*"abcde", "TNF-α"]).assign(
        site=["north", "south"] * 1500, label=data.y
    )
    frame.to_csv(tmp_path / "données.csv", index=False)
    with serving(tmp_path / "home", command=(*WINE, PYTHON, "-m", "fsdash")) as server:
        page.goto(server.url)
        upload(page, tmp_path / "données.csv")
        expect(page.locator(".fs-finding")).to_contain_text("3,000 rows")
        study = study_on(page, server)

        study.configure(baseline={"epochs": 100_000, "early_stopping": False})
        press(page, "Train the baseline")
        expect(page.get_by_text("on the CPU")).to_be_visible()
        press(page, "Stop training")
        settle(page)
        assert not any(name.startswith(steps.BASELINE.id) for name in study.store.names())

        study.configure(baseline={"epochs": 5})
        page.reload()
        page.get_by_test_id("stMain").get_by_role("button", name="Train").click()
        press(page, "Choose a cutoff")
        expect(page.locator(".fs-readout")).to_contain_text("all features")
        settle(page)
        drag_cutoff(page, 150)
        settle(page)
        press(page, "Retrain and compare")
        expect(page.get_by_text("features reach").first).to_be_visible()

        # Going back to the first label gives a matrix that the workers still have open.
        visit(page, "Data")
        for label, first_class in (("site", "north"), ("label", "0")):
            choose(page, "Label", label)
            settle(page)
            expect(page.locator(".fs-error")).to_have_count(0, timeout=1000)
            assert Study.open(study.folder).result(steps.LOAD) is not None
            expect(page.get_by_test_id("stMain")).to_contain_text(first_class)

        press(page, "Other data")
        press(entry := page.locator(f".st-key-study-{study.id}"), "Delete")
        press(page, "Delete this study")
        settle(page)
        expect(page.locator(".fs-error")).to_have_count(0, timeout=1000)
        expect(entry).to_have_count(0)
        assert not study.folder.exists()
        page.goto("about:blank")
