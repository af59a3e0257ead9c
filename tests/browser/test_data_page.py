import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.harness import box_of, choose, press, settle, study_on, upload

HOSTILE = "![x](http://example.invalid/x.png) <b>"


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    columns = {name: random.normal(size=60).round(3) for name in ("alpha", "beta", HOSTILE)}
    return pd.DataFrame(columns | {"side": ["north", "south"] * 30, "class": ["ill", "well", HOSTILE] * 20})


def start(page, server, path):
    page.goto(server.url)
    upload(page, path)


def finding(page, words):
    expect(page.locator(".fs-finding")).to_contain_text(words)
    settle(page)


def test_an_upload_is_read_corrected_reopened_and_deleted(page, server, frame, tmp_path):
    frame.loc[:1, "class"] = "rare"
    frame.to_csv(tmp_path / "mine.csv", sep=";", decimal=",")
    start(page, server, tmp_path / "mine.csv")
    expect(page.get_by_text("too small to split: 'rare'")).to_be_visible()
    finding(page, "58 rows, 4 features (1 categorical) and 3 classes")
    expect(page.get_by_text("Set aside: row names.")).to_be_visible()

    choose(page, "Group", "side")
    expect(page.get_by_role("alert")).to_contain_text("too few to split")
    choose(page, "Group", "(no group)")
    finding(page, "58 rows")
    choose(page, "Label", "side")
    finding(page, "60 rows, 4 features (1 categorical) and 2 classes")
    folder = study_on(page, server).folder

    press(page, "Other data")
    entry = page.locator(f".st-key-study-{folder.name}")
    press(entry, "Rename")
    page.get_by_role("textbox", name="Name", exact=True).fill(HOSTILE)
    page.keyboard.press("Enter")
    expect(entry).to_contain_text(HOSTILE)
    page.keyboard.press("Escape")
    press(entry, "Open")
    finding(page, "2 classes")
    press(page, "Other data")
    press(entry, "Delete")
    press(page, "Delete this study")
    expect(entry).to_have_count(0)
    assert not folder.exists()


def test_roles_are_edited_in_a_table_of_50000_genes_in_rows(page, server, tmp_path):
    random, samples = np.random.default_rng(0), [f"S{i:02}" for i in range(12)]
    genes = pd.DataFrame(random.random((50_000, 12)).round(2), columns=samples).rename(index="g{}".format)
    genes.to_csv(tmp_path / "genes.csv", index_label="gene")
    pd.DataFrame({"id": samples, "state": ["a", "b"] * 6})[::-1].to_csv(tmp_path / "labels.csv", index=False)
    page.goto(server.url)
    page.get_by_role("textbox", name="on this computer").fill(f'"{tmp_path / "genes.csv"}"')
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("No label was found")
    expect(page.get_by_label("Features are in rows", exact=True)).to_be_checked()
    press(page, "Label or test file")
    upload(page, tmp_path / "labels.csv", ".st-key-second-labels")
    finding(page, "12 rows, 50,000 features")

    page.get_by_role("tab", name="Columns").click()
    page.get_by_label("Search columns").fill("g4999")
    page.keyboard.press("Enter")
    press(page, "Change all 11")
    press(page, "Set aside")
    finding(page, "49,989 features")
    page.keyboard.press("Escape")

    settle(page)
    grid = box_of(page.get_by_test_id("stDataFrame"))
    page.mouse.click(grid["x"] + grid["width"] - 60, grid["y"] + 50, delay=50)  # row 1's "Always keep"
    finding(page, "49,990 features")
    assert study_on(page, server).dataset.always_keep == ["g4999"]
    page.mouse.dblclick(grid["x"] + 180, grid["y"] + 80, delay=50)  # the second row's role
    page.get_by_role("option", name="number").click()
    finding(page, "49,991 features")


def test_sheets_test_files_and_merged_classes(page, server, frame, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        frame.to_excel(book, sheet_name="All", index=False)
        frame[:45].to_excel(book, sheet_name="Some", index=False)
        pd.DataFrame().to_excel(book, sheet_name="Blank")
    frame[45:].to_csv(tmp_path / "test.csv", index=False)
    start(page, server, tmp_path / "book.xlsx")
    finding(page, "60 rows")
    choose(page, "Sheet", "Blank")
    expect(page.get_by_role("alert")).to_contain_text("is empty")
    choose(page, "Sheet", "Some")
    finding(page, "45 rows")
    press(page, "Label or test file")
    upload(page, tmp_path / "test.csv", ".st-key-second-test")
    finding(page, "60 rows")
    page.get_by_role("tab", name="Split").click()
    expect(page.get_by_text("45 training, 15 test")).to_be_visible()

    press(page, "Drop or merge")
    page.get_by_role("combobox", name="Merge these classes").click()
    for name in ("ill", "well"):
        page.get_by_role("option", name=name, exact=True).click()
    page.keyboard.press("Tab")
    press(page, re.compile("^Merge$"))
    finding(page, "2 classes")
    assert study_on(page, server).dataset.class_names == [HOSTILE, "ill + well"]


def test_bad_sources_are_explained(page, server, tmp_path):
    (tmp_path / "empty.csv").write_text("\n")
    start(page, server, tmp_path / "empty.csv")
    expect(page.get_by_role("alert")).to_contain_text("The file is empty")
    press(page, "Other data")
    path = page.get_by_role("textbox", name="on this computer")
    path.fill(str(tmp_path / "nowhere"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("There is no file or folder")
    settle(page)
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos/a.png").write_text("x")
    path.fill(str(tmp_path / "photos"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Extract from images")).to_be_visible()
