import pytest
from playwright.sync_api import expect

from fsdash import Study
from fsdash.study import steps
from fsdash.study.library import Library
from tests.browser.harness import box_of, choose, press, settle
from tests.generated import planted_for


def opened(page, server, kind, **settings):
    study = Study.create(planted_for(kind, columns=6), Library(server.home / "studies").new_folder())
    study.configure(method="anova", k=3, **settings).rank()
    page.goto(f"{server.url}results?study={study.id}")
    expect(page.get_by_role("status")).to_contain_text("3 of the 6 features are kept")
    settle(page)
    return study


def test_a_dragged_threshold_is_saved_without_test_rows(page, server):
    study = opened(page, server, "classes", model="linear")
    page.get_by_role("tab", name="Threshold").click()
    handle, sensitivity = page.locator(".fs-handle"), page.locator(".fs-figures b").first
    expect(handle).to_have_text("◂ 0.5 ▸")
    settle(page)
    before, box = sensitivity.inner_text(), box_of(handle)
    page.mouse.move(box["x"] + 12, box["y"] + 80)
    page.mouse.down()
    page.mouse.move(box["x"] + 160, box["y"] + 80, steps=5)
    expect(sensitivity).not_to_have_text(before)
    assert Study.open(study.folder).settings.threshold is None
    page.mouse.up()
    dragged, shown = handle.get_attribute("aria-valuenow"), sensitivity.inner_text()
    expect(handle).to_have_attribute("data-saved", dragged)
    page.reload()
    page.get_by_role("tab", name="Threshold").click()
    expect(handle).to_have_attribute("aria-valuenow", dragged)
    expect(sensitivity).to_have_text(shown)
    choose(page, "Positive class", "class 1")
    expect(page.locator(".fs-figures b").nth(1)).to_have_text(shown)
    study = Study.open(study.folder)
    assert (study.settings.positive, study.settings.threshold) == (
        "class 1",
        pytest.approx(1 - float(dragged)),
    )
    assert not study.has(steps.COMPARISON)


def test_from_the_table_to_a_closer_look_a_formula_and_the_test(page, server):
    opened(page, server, "survival", model="trees")
    page.locator(".dvn-scroller").click(position={"x": 50, "y": 50})
    expect(page.get_by_role("dialog").locator(".js-plotly-plot")).to_have_count(2)
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    page.get_by_role("tab", name="Formula").click()
    press(page, "Use the linear model")
    expect(page.get_by_test_id("stCode")).to_contain_text("log relative risk")
    press(page, "Test the selection")
    expect(page.get_by_role("status")).to_contain_text("concordance")
