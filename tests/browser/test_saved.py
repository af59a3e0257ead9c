"""What a page shows is what the study holds, also after a reload, and in a browser that runs behind."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from fsdash import Study
from fsdash.report import replay
from fsdash.study import plans, steps, upkeep
from fsdash.study.library import Library
from tests.browser.harness import (
    ROOT,
    box_of,
    choose,
    drag_cutoff,
    placed_handle,
    press,
    settle,
    show,
    slow_down,
    study_on,
    upload,
    visit,
)

QUICK = {"split": {"scheme": "holdout"}, "baseline": {"epochs": 20}, "small": {"epochs": 10}}


@pytest.fixture
def slowed(page):
    slow_down(page, 3)


def patients(rows=120):
    random, stage = np.random.default_rng(0), np.arange(rows) // 4 % 3
    measured = random.normal(size=(rows, 12)) + np.outer(stage, [3, 2] + [0] * 10)
    return pd.DataFrame(
        {"Sex": random.choice(["F", "M"], rows), "Sample ID": [f"S{7 * i}" for i in range(rows)]}
    ).join(
        pd.DataFrame(measured.round(3)).add_prefix("m").assign(Stage=np.array(["well", "mild", "ill"])[stage])
    )


@pytest.fixture
def study(server, tmp_path):
    patients(300).to_csv(tmp_path / "a.csv", index=False)
    study = Study.create(tmp_path / "a.csv", Library(server.home / "studies").new_folder(), label="Stage")
    study.configure(method="contribution", **QUICK).load()
    return study


def shows(page, **values):
    for label, value in values.items():
        expect(page.get_by_role("combobox", name=label.replace("_", " "))).to_have_value(value)
    settle(page)


@pytest.mark.usefixtures("slowed")
def test_a_label_file_gives_the_label_and_keeps_its_name(page, server, tmp_path, monkeypatch):
    monkeypatch.setenv("FSDASH_HOME", str(server.home))
    table, name = patients(), "Müller & Söhne, #1.csv"
    table.drop(columns="Stage").to_csv(tmp_path / name, index=False)
    table[["Sample ID", "Stage"]][::-1].to_csv(tmp_path / "labels.csv", index=False)
    page.goto(server.url)
    upload(page, tmp_path / name)
    shows(page, Label="Sex")
    press(page, "Label or test file")
    upload(page, tmp_path / "labels.csv", ".st-key-second-labels")
    shows(page, Label="Stage")
    page.reload()
    shows(page, Label="Stage")
    study = study_on(page, server)
    assert (study.dataset.label, study.source.options["label"]) == ("Stage", None)
    assert f"DATA = './{name}'" in replay.script(study)

    page.get_by_role("combobox", name="Group").click()
    expect(page.get_by_role("option", name="Sex")).to_be_visible()
    expect(page.get_by_role("option", name="Stage")).to_have_count(0)
    page.keyboard.press("Escape")
    choose(page, "Match the two files by", "Position")
    shows(page, Match_the_two="Position")
    assert study_on(page, server).source.options["join"] == "position"


@pytest.mark.usefixtures("slowed")
def test_another_sheet_gets_its_own_label_and_group_and_the_first_click_trains(page, server, tmp_path):
    clean = patients().drop(columns=["Sex", "Sample ID"]).rename(columns={"Stage": "Diagnosis"})
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        patients(200).rename(columns={"Stage": "Class"}).to_excel(book, sheet_name="Raw", index=False)
        clean.assign(**{"Patient ID": np.char.add("P", (np.arange(120) // 4).astype(str))}).to_excel(
            book, sheet_name="Clean", index=False
        )
    page.goto(server.url)
    upload(page, tmp_path / "book.xlsx")
    shows(page, Label="Class")
    study_on(page, server).configure(**QUICK)
    choose(page, "Sheet", "Clean")
    press(page, "Train the baseline")
    expect(page.get_by_text("Trained on the")).to_be_visible()
    page.go_back()
    page.reload()
    shows(page, Label="Diagnosis", Group="Patient ID", Sheet="Clean")
    expect(page.locator(".fs-finding")).to_contain_text("30 groups by Patient ID")
    study = study_on(page, server)
    assert (study.dataset.label, study.dataset.group) == ("Diagnosis", "Patient ID")
    assert study.has(steps.BASELINE)


@pytest.mark.usefixtures("slowed")
def test_a_refused_value_leaves_the_screen_and_a_typed_one_is_trained_with(page, server, study):
    show(page, server, study, "train")
    layers, width = page.get_by_label("Hidden layers", exact=True), page.get_by_label("Width", exact=True)
    layers.fill("9")
    layers.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not 9")
    expect(layers).to_have_value("1")
    settle(page)
    page.get_by_label("Epochs", exact=True).fill("")
    width.fill("7")
    page.get_by_test_id("stMain").get_by_role("button", name="Train").click()
    expect(page.get_by_text("Trained on the")).to_be_visible()
    page.reload()
    expect(width).to_have_value("7")
    saved = Study.open(study.folder)
    assert (saved.settings.baseline.layers, saved.settings.baseline.width) == (1, 7)
    assert saved.settings.baseline.epochs is None and saved.has(steps.BASELINE)
    settle(page)


@pytest.mark.usefixtures("slowed")
def test_a_typed_k_is_kept_however_the_page_is_left(page, server, study):
    for task in plans.for_cutoff(study):
        task.run(study, None)
    suggested, typed = study.selection.k, page.get_by_label("Features to keep")

    def both_have(k, saved):
        expect(page.locator(".fs-handle")).to_have_attribute("aria-valuenow", str(k))
        settle(page)
        expect(typed).to_have_value(str(k))
        assert Study.open(study.folder).settings.k == saved

    show(page, server, study, "train")
    visit(page, "Cutoff")
    placed_handle(page)
    typed.fill("9")
    page.go_back()
    expect(page.get_by_role("heading", name="Train")).to_be_visible()
    page.go_forward()
    both_have(9, 9)
    typed.fill("11")
    visit(page, "Train")
    visit(page, "Cutoff")
    both_have(11, 11)
    for _ in range(2):  # the second time, the suggestion is ticked already
        typed.fill("10")
        press(page, "Within 1 SE")
        both_have(suggested, None)
    typed.fill("999")
    both_have(13, 13)
    typed.fill("8")
    press(page, "Retrain and compare")
    expect(page.get_by_text("The top 8 of 13")).to_be_visible()
    assert len(Study.open(study.folder).record.tested) == 1


@pytest.mark.usefixtures("slowed")
def test_with_the_curve_stopped_k_is_unchosen_until_it_is_set(page, server, study):
    study.configure(small={"epochs": 100_000, "early_stopping": False}).rank()
    page.goto(f"{server.url}cutoff?study={study.id}")
    press(page, "Stop")
    expect(page.get_by_text("You stopped")).to_be_visible()
    typed = page.get_by_label("Features to keep")
    expect(page.locator(".fs-readout")).to_contain_text("No k is chosen")
    expect(typed).to_have_value("")
    drag_cutoff(page, 300)
    expect(page.get_by_role("tab", name="Kept features")).to_be_visible()
    assert Study.open(study.folder).selection.k == int(typed.input_value())
    typed.fill("2")
    expect(page.locator(".fs-handle")).to_have_attribute("data-saved", "2")


@pytest.mark.usefixtures("slowed")
def test_a_method_is_used_while_others_still_run(page, server, study):
    study.configure(baseline={"epochs": 100_000, "early_stopping": False}).variant(method="anova").sweep()
    show(page, server, study, "methods")
    press(page, "Run the ticked methods")
    expect(page.get_by_role("button", name="Stop")).to_be_visible()
    page.locator(".st-key-use-anova button").first.click()
    expect(page.locator(".fs-curve .legend")).to_contain_text("ANOVA")
    page.wait_for_timeout(1500)  # for any poll that the Methods page had still sent
    expect(page.get_by_label("Features to keep")).to_have_value(str(Study.open(study.folder).selection.k))
    while (stop := page.get_by_role("button", name="Stop")).count():
        stop.evaluate_all("buttons => buttons.at(-1)?.click()")
        page.wait_for_timeout(700)


@pytest.mark.usefixtures("slowed")
def test_the_kind_of_label_and_the_event_are_chosen(page, server, tmp_path):
    random = np.random.default_rng(0)
    table = patients().drop(columns="Stage").assign(months=random.exponential(9, 120).round(2))
    table.assign(status=random.choice(["dead", "alive"], 120), ward="Löwe").to_csv(
        tmp_path / "a.csv", index=False, encoding="cp1252"
    )
    page.goto(server.url)
    upload(page, tmp_path / "a.csv")
    choose(page, "Label", "months")
    shows(page, Kind="Survival", Event_column="status")
    expect(page.locator(".js-plotly-plot .legend")).to_contain_text("Censored")
    expect(page.get_by_role("combobox", name="Encoding")).to_have_value(re.compile("^Guessed: "))
    assert study_on(page, server).dataset.event == "status"
    choose(page, "Kind", "Number")
    expect(page.locator(".fs-finding")).to_contain_text("a number from")
    page.reload()
    shows(page, Label="months", Kind="Number")
    assert study_on(page, server).dataset.kind == "number"


def test_back_leaves_a_sample_and_a_failed_upload_leaves_no_study(page, server, tmp_path):
    page.goto(server.url)
    press(page, "Breast cancer")
    expect(page.locator(".fs-finding")).to_be_visible()
    visit(page, "Train")
    page.go_back()
    expect(page.locator(".fs-finding")).to_be_visible()
    page.go_back()
    expect(page.get_by_text("Or try a sample")).to_be_visible()
    (tmp_path / "empty.csv").write_text("\n")
    for leave in (page.go_back, lambda: press(page, "Other data")):
        upload(page, tmp_path / "empty.csv")
        expect(page.get_by_role("alert")).to_contain_text("The file is empty")
        folder = study_on(page, server).folder
        leave()
        expect(page.get_by_text("Recent studies")).to_be_visible()
        assert not folder.exists()

    page.get_by_test_id("stSidebarHeader").hover()
    page.get_by_test_id("stSidebarCollapseButton").locator("button").click()
    opener = box_of(page.get_by_test_id("stExpandSidebarButton"))
    assert box_of(page.get_by_role("heading", name="Which of"))["y"] >= opener["y"] + opener["height"]


def test_a_study_downloads_under_its_whole_name_and_names_its_label_when_imported(
    page, server, study, tmp_path
):
    study.rename("Pilot v1.2")
    show(page, server, study, "export")
    with page.expect_download() as started:
        press(page, "Study file")
    assert started.value.suggested_filename == "Pilot_v1.2-study.fsdash"
    started.value.save_as(tmp_path / "sent.fsdash")
    page.goto(server.url)
    upload(page, tmp_path / "sent.fsdash")
    expect(page.get_by_text("The label is “Stage”")).to_be_visible()


def test_an_earlier_releases_study_says_so_until_it_is_recomputed(page, server):
    folder = Library(server.home / "studies").new_folder()
    shutil.unpack_archive(ROOT / "tests/study/stored/format-1-folds-folder.zip", folder)
    page.goto(f"{server.url}?study={folder.name}")
    notice = page.get_by_text("come from an earlier method")
    for title in ("Train", "Cutoff", "Compare", "Embed", "Methods", "Papers", "Export", "Data"):
        visit(page, title)
        expect(notice).to_be_visible()
    press(page, "Recompute")
    expect(notice).to_have_count(0)
    settle(page)
    study = Study.open(folder)
    assert study.has(steps.COMPARISON) and not upkeep.earlier_steps(study)
