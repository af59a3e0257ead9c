"""Long names, pins, damaged files, and a study that changes under a running job."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from fsdash import Study
from fsdash.study import steps
from fsdash.study.library import Library
from fsdash.study.storage.record import LOCK_FILE
from tests.browser.harness import box_of, drag_cutoff, placed_handle, press, settle, show, visit

LONG = "How strongly do you agree with the following statement about your place of work, part"


@pytest.fixture
def study(server, tmp_path):
    """The last two of six features each separate the classes."""
    y = np.arange(900) % 3
    X = np.random.default_rng(0).normal(size=(900, 6)) + np.outer(y, [0, 0, 0, 0, 20, 20])
    frame = pd.DataFrame(X).add_prefix(f"{LONG} ")
    frame.assign(site=np.arange(900) % 2, label=[f"{LONG} {code}" for code in y]).to_csv(tmp_path / "a.csv")
    folder = Library(server.home / "studies").new_folder()
    study = Study.create(tmp_path / "a.csv", folder, drop=["site"])
    study.configure(method="contribution", embedding="pca").load()
    return study


def test_long_names_stay_apart_and_axes_end_at_full_marks(page, server, study):
    study.compare()
    show(page, server, study, "train")
    accuracy = page.locator(".js-plotly-plot").last
    expect(accuracy).to_contain_text("100%")
    assert accuracy.evaluate("plot => plot._fullLayout.yaxis.range[1]") <= 1.02
    visit(page, "Compare")
    page.get_by_role("tab", name="Confusion").click()
    expect(page.locator(".xtick text:visible")).to_have_count(6)
    visit(page, "Embed")
    ink = page.get_by_role("heading", name="Embed").evaluate("title => getComputedStyle(title).color")
    expect(page.get_by_role("button", name="Top k", exact=True)).to_have_css("color", ink)
    expect(page.locator(".fs-legend span")).to_contain_text([f"work, part {n}" for n in range(3)])


def test_the_knee_allows_for_a_pin_and_a_ban_unpins(page, server, study):
    study.configure(pinned=[f"{LONG} 0"], k=3).select()
    show(page, server, study, "cutoff")
    expect(page.get_by_role("button", name="Knee").first).to_contain_text("Knee: 3")
    table = page.get_by_test_id("stDataFrame").first
    expect(table).to_contain_text("part 0")
    table.locator(".dvn-scroller").click(position={"x": 150, "y": 50})
    page.get_by_role("button", name="Ban", exact=True).first.click()
    expect(page.get_by_text(f"Banned: {LONG} 0")).to_be_visible()
    assert not Study.open(study.folder).settings.pinned


def test_a_feature_is_opened_pinned_and_unpinned_beside_the_chart_and_a_cutoff_saved(page, server, study):
    best, *_, last = study.configure(method="anova", model="linear", k=2).variant(k=6).select()
    show(page, server, study, "cutoff")
    placed_handle(page)
    expect(page.locator(".fs-in .fs-name")).to_have_count(2)
    point = box_of(page.locator(".fs-scores .point").first)
    page.mouse.move(point["x"] + 2, point["y"] + 2)
    expect(page.locator(".fs-tip")).to_contain_text(f"1. {best}")
    page.mouse.click(point["x"] + 2, point["y"] + 2)
    expect(page.get_by_role("dialog")).to_contain_text(best)
    page.keyboard.press("Escape")
    settle(page)
    press(page, "Save")
    expect(page.get_by_role("button", name="Save (1)")).to_be_visible()
    press(page, f"Pin {last}")
    expect(page.locator(".fs-in .fs-name")).to_have_text([last, best])
    settle(page)
    page.get_by_role("tab", name="Saved cutoffs").click()
    expect(page.get_by_text("1 in common with the present cutoff")).to_be_visible()
    press(page, f"Lift the pin on {last}")
    expect(page.get_by_text("2 in common with the present cutoff")).to_be_visible()
    assert Study.open(study.folder).settings.k == 2


def test_on_noise_the_decoys_run_unasked_and_keep_nothing_and_blocks_are_cut_whole(page, server, study):
    halves = {f"{LONG} {n}": "ab"[n // 2] for n in range(4)}
    study.configure(
        method="anova", model="linear", rule="fdr", banned=[f"{LONG} 4", f"{LONG} 5"], blocks=halves
    )
    show(page, server, study, "cutoff")
    expect(page.locator(".fs-readout")).to_contain_text("No feature is kept")
    expect(page.get_by_text("Noise floor", exact=True)).to_be_visible()
    visit(page, "Embed")
    expect(page.get_by_text("no feature is kept")).to_have_count(3)
    settle(page)
    visit(page, "Cutoff")
    placed_handle(page)
    page.get_by_label("Features to keep").fill("3")
    expect(page.locator(".fs-readout")).to_contain_text("about 3 of these 3 could be chance")
    press(page, "Options")
    page.get_by_text("Whole blocks", exact=True).click()
    expect(page.get_by_text("In 1 of 2 blocks")).to_be_visible()
    page.keyboard.press("Escape")
    settle(page)
    page.locator(".fs-handle").press("ArrowRight")
    expect(page.locator(".fs-handle")).to_have_attribute("data-saved", "4")


def test_a_truncated_result_is_told_of_at_once(page, server, study):
    study.compare()
    for step, name in ((steps.COMPARISON, "compare"), (steps.BASELINE, "train")):
        file = study.store.result_path(study.name_of(step))
        file.write_bytes(file.read_bytes()[:200])
        show(page, server, study, name)
        expect(page.get_by_role("alert")).to_contain_text("A stored result was damaged")


def test_a_job_says_when_the_study_has_moved_on(page, server, study):
    study.configure(baseline={"epochs": 100_000, "early_stopping": False})
    show(page, server, study, "train")
    page.get_by_test_id("stMain").get_by_role("button", name="Train").click()
    expect(page.get_by_role("button", name="Stop training")).to_be_visible()
    expect(page.get_by_text("earlier settings")).to_have_count(0)
    study.change_options(label="site", drop=[])
    page.reload()
    expect(page.get_by_text("earlier settings")).to_be_visible()
    press(page, "Stop")
    settle(page)


def test_a_cutoff_that_cannot_be_saved_is_told_of_and_undone(page, server, study):
    study.configure(k=2).select()
    show(page, server, study, "cutoff")
    (study.folder / LOCK_FILE).unlink(missing_ok=True)
    (study.folder / LOCK_FILE).mkdir()
    typed = page.get_by_label("Features to keep")
    drag_cutoff(page, 300, release=False)
    expect(typed).not_to_have_value("2")
    page.mouse.up()
    expect(page.get_by_role("alert")).to_contain_text("Cannot write")
    expect(typed).to_have_value("2")


def test_a_long_runs_curves_start_empty_and_keep_growing(page, server, study):
    study.configure(baseline={"epochs": 40_000, "early_stopping": False})
    show(page, server, study, "train")
    accuracy = page.locator(".js-plotly-plot").nth(1)
    assert accuracy.evaluate("plot => plot._fullLayout.yaxis.range") == [0, 1]
    page.get_by_test_id("stMain").get_by_role("button", name="Train").click()
    page.wait_for_function("document.querySelector('.js-plotly-plot')?.data?.[0].x.length >= 5")
    press(page, "Stop training")
    expect(page.get_by_text("Press Train")).to_be_visible()
