import io
import zipfile

import pandas as pd
import pytest
from playwright.sync_api import expect

from fsdash.study import steps
from fsdash.study.archive import write_archive
from fsdash.study.library import Library
from fsdash.study.storage.store import folder_size
from fsdash.ui.hosting import DISK_MEGABYTES
from tests.browser.harness import press, serving, settle, show, study_on, upload, visit
from tests.report import awkward


@pytest.fixture(scope="module")
def study(server, tmp_path_factory):
    file = tmp_path_factory.mktemp("source") / "![n](a) <u>data.csv"
    return awkward.finished_study(file, Library(server.home / "studies").new_folder())


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()
    settle(page)


def downloaded(page, name, place=0):
    button = page.get_by_test_id("stDownloadButton").get_by_role("button", name=name).nth(place)
    expect(button).to_be_enabled()
    settle(page)
    with page.expect_download() as download:
        button.click()
    return download.value.path().read_bytes()


def send(page, name, content):
    upload(page, {"name": name, "mimeType": "", "buffer": content})


def test_downloads(page, server, study):
    show(page, server, study, "export")
    assert study.finding() in downloaded(page, "Download the report").decode()
    assert list(pd.read_parquet(io.BytesIO(downloaded(page, "Parquet"))))[1:8] == study.select()
    assert (
        pd.read_excel(io.BytesIO(downloaded(page, "Excel", 1)), engine="calamine")["Feature"][:7].tolist()
        == study.select()
    )
    with page.expect_download() as by_key:
        page.keyboard.press("n")
    assert by_key.value.suggested_filename.endswith("report.html")
    open_tab(page, "Figures")
    assert downloaded(page, "PNG").startswith(b"\x89PNG")
    assert "figures/figure-roc.svg" in zipfile.ZipFile(io.BytesIO(downloaded(page, "All"))).namelist()
    open_tab(page, "Repeat")
    assert repr(awkward.CODE) in downloaded(page, "replay.py").decode()


def test_predicting_names_a_missing_column_then_scores(page, server, study):
    show(page, server, study, "export")
    open_tab(page, "Predict")
    new = awkward.table(40, seed=1)
    send(page, "lacking.csv", new.drop(columns=awkward.TAG).to_csv(index=False).encode())
    expect(page.get_by_role("alert")).to_contain_text(awkward.TAG)
    send(page, "new.csv", new.to_csv(index=False).encode())
    expect(page.get_by_text("On 40 labelled rows")).to_contain_text(awkward.CLASSES[1])
    assert pd.read_csv(io.BytesIO(downloaded(page, "CSV")))["id"].tolist() == new["id"].tolist()


def test_import_with_no_study_open_then_finish_and_trim(page, server, study):
    page.goto(f"{server.url}export")
    send(page, "wrong.fsdash", b"a,b\n1,2\n")
    expect(page.get_by_role("alert")).to_contain_text("not a study file")
    write_archive(study.variant(k=8), file := io.BytesIO())
    send(page, "sent.fsdash", file.getvalue())
    expect(page.get_by_role("button", name="NPZ")).to_be_enabled()
    imported = study_on(page, server)
    assert imported.id != study.id and not imported.has(steps.COMPARISON), "test rows wait to be asked for"
    press(page, "Test the selection")
    assert b"Top 8" in downloaded(page, "Download the report")
    settle(page)
    before = imported.store.size()
    open_tab(page, "Study file")
    press(page, "Trim")
    expect(page.get_by_text("Freed")).to_be_visible()
    assert imported.store.size() < before and imported.has(steps.COMPARISON)


def test_an_import_counts_against_a_pupils_room(page, study, tmp_path):
    write_archive(study, file := io.BytesIO())
    with serving(tmp_path, "--classroom") as room:
        page.goto(room.url)
        visit(page, "Export")
        send(page, "sent.fsdash", file.getvalue())
        expect(page.get_by_role("button", name="Download the report")).to_be_visible()
        [record] = tmp_path.glob("classroom/*/*/study.json")
        with record.with_name("filler").open("wb") as filler:
            filler.truncate(DISK_MEGABYTES * 10**6 - folder_size(record.parent) - 1000)
        open_tab(page, "Study file")
        send(page, "again.fsdash", file.getvalue())
        expect(page.get_by_role("alert")).to_contain_text("used up")
        assert list(tmp_path.glob("classroom/*/*/study.json")) == [record]
        page.goto("about:blank")


def test_names_stay_text_on_every_page(page, server, study):
    dialogs, seen = [], ""
    page.on("dialog", lambda dialog: (dialogs.append(dialog.message), dialog.dismiss()))
    page.goto(f"{server.url}?study={study.id}")
    links = page.get_by_test_id("stSidebarNav").get_by_role("link")
    expect(links.filter(has_text="Export")).to_be_visible()
    for title in [text.split()[-1] for text in links.all_inner_texts()]:
        visit(page, title)
        settle(page)
        for tab in [None, *page.get_by_role("tab").all_inner_texts()[1:]]:
            if tab:
                open_tab(page, tab)
            if title == "Cutoff" and not tab:
                page.get_by_test_id("stDataFrame").first.click(position={"x": 120, "y": 55})
                expect(page.get_by_text("Most correlated features")).to_be_attached()
            made = "img[src$=a], img[src$=b], img[src=x], a[href*='.invalid'], script:text('alert(1)'), u, i:text('y')"
            assert page.get_by_test_id("stApp").locator(made).count() == 0, (title, tab)
            seen += (text := page.get_by_test_id("stApp").text_content())
            assert "Unexpected error" not in text, (title, tab)
    assert not dialogs
    assert [name for name in (*awkward.USEFUL, *awkward.CLASSES, awkward.LABEL) if name not in seen] == []
