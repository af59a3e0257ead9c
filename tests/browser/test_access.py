"""Who is served, alone and in a classroom."""

import shutil
import sys
from http.client import HTTPConnection
from urllib.parse import urljoin, urlsplit

import psutil
import pytest
from playwright.sync_api import expect

from fsdash import Study
from fsdash.extract.extract import missing_extra
from fsdash.ui.hosting import DISK_MEGABYTES, JOBS_EACH, UPLOAD_MEGABYTES
from fsdash.ui.launch import classroom_key
from tests.browser.harness import new_page, press, serving, settle, upload
from tests.browser.proxy import https_proxy

UPGRADE = {
    "Upgrade": "websocket",
    "Connection": "Upgrade",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


def status(server, path="/", method="GET", **headers):
    connection = HTTPConnection(urlsplit(server.url).netloc, timeout=30)
    connection.request(method, path, headers=headers)
    answer = connection.getresponse().status
    connection.close()
    return answer


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    """A job may keep others waiting for a second here, not for minutes."""
    hurried = "import fsdash.ui.hosting as caps; caps.JOB_SECONDS = 1; import fsdash.__main__"
    with serving(
        tmp_path_factory.mktemp("room"), "--classroom", command=(sys.executable, "-c", hurried)
    ) as running:
        yield running


def test_only_loopback_is_listened_on_and_only_its_names_are_served(server):
    sockets = psutil.Process(server.process.pid).net_connections()
    assert {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
    assert (status(server), status(server, Host="localhost:1"), status(server, Host="evil.example")) == (
        200,
        200,
        400,
    )
    assert status(server, "/_stcore/stream", **UPGRADE) == 101
    assert status(server, "/_stcore/stream", Origin="http://evil.example", **UPGRADE) == 403


def test_a_classroom_serves_nothing_without_its_key(room):
    cookie = {"Cookie": "fsdash_key=guess; fsdash_person=me"}
    for path in (
        "/",
        "/?key=guess",
        "/?key=%C3%A9",
        "/train",
        "/media/a.csv",
        "/fsdash/plotly.min.js",
        "/_stcore/health",
    ):
        assert status(room, path) == status(room, path, **cookie) == 403
    assert status(room, "/_stcore/upload_file/a/b", "PUT") == 403
    assert status(room, "/_stcore/stream", **UPGRADE) == 403
    assert status(room, f"/?{urlsplit(room.url).query}") == 303


def test_a_classrooms_key_lasts_until_its_file_is_deleted(room, monkeypatch):
    monkeypatch.setenv("FSDASH_HOME", str(room.home))
    assert room.url.endswith(f"key={classroom_key()}")
    (room.home / "classroom" / "key").unlink()
    assert classroom_key() == classroom_key() not in room.url


def test_people_in_a_classroom_see_only_their_own_studies(room, browser, page):
    page.goto(room.url)
    expect(page.get_by_role("button", name="Handwritten digits")).to_be_visible()
    expect(page.get_by_text("on this computer")).to_have_count(0)
    assert "key=" not in page.url
    press(page, "Handwritten digits")
    expect(page.locator(".st-key-study-summary")).to_contain_text("1,797 rows")
    settle(page)

    other = new_page(browser)
    other.goto(f"{room.url}&{urlsplit(page.url).query}")
    expect(other.get_by_role("alert")).to_contain_text("This study does not exist")
    expect(other.get_by_text("Recent studies")).to_have_count(0)
    other.goto(f"{room.url}&sample=digits")
    expect(other.locator(".st-key-study-summary")).to_contain_text("1,797 rows")
    copy = other.url
    assert copy != page.url
    other.goto(f"{room.url}&sample=digits")
    expect(other).to_have_url(copy)
    other.context.close()


@pytest.mark.skipif(not shutil.which("openssl"), reason="makes its certificate with openssl")
def test_a_classroom_works_behind_an_https_proxy_and_caps_the_disk(room, browser, tmp_path):
    page, link = new_page(browser, ignore_https_errors=True), urlsplit(room.url)
    with https_proxy(link.port, tmp_path) as port:
        page.goto(f"https://127.0.0.1:{port}/?{link.query}&sample=diabetes")
        expect(page.locator(".st-key-study-summary")).to_contain_text("442 rows")
        assert page.url.startswith(f"https://127.0.0.1:{port}/?study=")
        (folder,) = room.home.glob(f"classroom/*/{page.url[-16:]}")
        with (folder / "large").open("wb") as file:
            file.truncate((DISK_MEGABYTES + 1) * 10**6)
        press(page, "Find the features")
        expect(page.get_by_role("alert")).to_contain_text(f"used up their {DISK_MEGABYTES} MB")
        (folder / "large").unlink()
        page.context.close()


def test_a_classroom_caps_a_persons_jobs_and_stops_one_that_keeps_others_waiting(room, browser, page):
    def sample_on(page):
        page.goto(f"{room.url}&sample=diabetes")
        expect(page.locator(".st-key-study-summary")).to_contain_text("442 rows")
        (folder,) = room.home.glob(f"classroom/*/{page.url[-16:]}")
        return Study.open(folder)

    study, stops = sample_on(page), page.get_by_test_id("stSidebar").get_by_role("button", name="Stop")
    for seed in range(JOBS_EACH + 1):
        study.configure(seed=seed, baseline={"epochs": 100_000, "early_stopping": False})
        page.goto(urljoin(room.url, f"/train?study={study.id}"))
        page.get_by_test_id("stMain").get_by_role("button", name="Train").click()
        expect(stops).to_have_count(min(seed + 1, JOBS_EACH))
    expect(page.get_by_role("alert")).to_contain_text(f"You have {JOBS_EACH} jobs waiting")
    for left in range(JOBS_EACH - 1, 0, -1):
        stops.last.click()
        expect(stops).to_have_count(left)

    other = new_page(browser)
    sample_on(other).configure(baseline={"epochs": 2})
    press(other, "Train the baseline")
    expect(stops).to_have_count(0)
    expect(other.get_by_text("Trained on the")).to_be_visible()
    other.context.close()


def test_a_classroom_refuses_a_large_upload(room, page, tmp_path):
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate((UPLOAD_MEGABYTES + 5) * 10**6)
    page.goto(room.url)
    upload(page, tmp_path / "large.csv")
    expect(page.get_by_test_id("stFileUploader").get_by_role("alert")).to_contain_text(f"{UPLOAD_MEGABYTES}")
    assert not list(room.home.rglob("large.csv"))


def test_a_classroom_states_its_upload_limit_and_offers_no_path_or_model(room, page):
    if missing := missing_extra("images"):
        pytest.skip(missing)
    page.goto(room.url)
    expect(page.get_by_text("Upload a file (up to 50 MB)")).to_be_visible()
    page.get_by_role("tab", name="Your images or clips").click()
    press(page, "Extract features")
    expect(page.get_by_role("alert")).to_have_text("Upload a zip of the images or clips first.")
    press(page, "Label file and settings")
    expect(page.get_by_label("Batch size").first).to_be_visible()
    expect(page.locator('input[type="text"]:not([placeholder="Auto"])')).to_have_count(0)
