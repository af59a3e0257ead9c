import re
from urllib.parse import parse_qsl, urlencode, urljoin, urlsplit

import psutil
import pytest
from playwright.sync_api import expect

from fsdash.lessons.table import LESSONS
from tests.browser.harness import box_of, new_page, press, serving, settle


def open_lesson(page, server, **query):
    page.goto(urljoin(server.url, f"/learn?{urlencode(query)}"))
    expect(page.locator(".fs-panels[data-value]")).to_be_visible()


def expect_frame(page, value):
    expect(page.locator(".fs-panels")).to_have_attribute("data-value", str(value))


def choose(page, option):
    page.get_by_role("radio", name=option, exact=True).click()


def shared_links(page):
    settle(page)
    press(page, "Share")
    links = page.get_by_test_id("stPopoverBody").locator("code")
    expect(links.last).to_contain_text("sample=")
    return links.all_inner_texts()


def test_every_lesson_opens_without_a_study_and_fits_the_window(page, server):
    page.emulate_media(reduced_motion="reduce")
    open_lesson(page, server)
    for lesson in LESSONS.values():
        choose(page, lesson.name)
        expect(page.get_by_role("heading", name=lesson.headline)).to_be_visible()
        settle(page)
        expect(page.locator(".fs-panels[data-value] .trace").first).to_be_attached()
        notes, right = page.locator(".st-key-lesson-notes"), lesson.prediction.right
        expect(notes).not_to_contain_text(lesson.takeaway)
        guess = lesson.prediction.endings[-1]
        notes.get_by_role("button", name=guess).click()
        expect(notes).to_contain_text(f"{'Right' if guess == right else right}. {lesson.takeaway}")
        assert (box := box_of(notes))["y"] + box["height"] <= 720
    page.reload()
    expect(notes).to_contain_text(lesson.takeaway)
    assert not any("libtorch" in part.path for part in psutil.Process(server.process.pid).memory_maps())


def test_on_a_phone_the_panels_are_stacked(page, server):
    page.set_viewport_size({"width": 390, "height": 800})
    open_lesson(page, server, lesson="Contribution")
    boxes = [box_of(panel) for panel in page.locator(".fs-panels figure").all()]
    assert len(boxes) > 1 and all(300 < box["width"] <= 390 - box["x"] for box in boxes)


def test_back_returns_to_the_last_lesson_and_setting(page, server):
    open_lesson(page, server, lesson="Contribution")
    page.get_by_role("slider").press("End")
    expect(page).to_have_url(re.compile("w=2"))
    choose(page, "Why select")
    expect_frame(page, 5)
    settle(page)
    page.go_back()
    expect(page.get_by_role("radio", name="Contribution")).to_be_checked()
    expect_frame(page, 2)
    page.go_forward()
    expect_frame(page, 5)


def test_the_picture_follows_a_drag_before_it_is_released(page, server):
    open_lesson(page, server, lesson="Contribution")
    settle(page)
    before = page.locator(".fs-readout").inner_text()
    box = box_of(page.get_by_role("slider"))
    page.mouse.move(box["x"] + 0.87 * box["width"], box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=5)
    expect_frame(page, 0)
    expect(page.locator(".fs-readout")).not_to_have_text(before)
    assert "w=" not in page.url
    page.mouse.up()
    expect(page).to_have_url(re.compile(r"&w=0$"))
    choose(page, "Bias")
    expect_frame(page, 0.6)
    expect(page).to_have_url(re.compile(r"=Contribution&move=Bias$"))


def test_training_plays_pauses_and_scrubs_by_keyboard(page, server):
    open_lesson(page, server, lesson="Training")
    press(page, "Play")
    press(page, "Pause")
    page.get_by_role("slider").press("Home")
    page.get_by_role("slider").press("ArrowRight")
    expect_frame(page, 1)
    choose(page, "0.1")
    expect(page.locator("figcaption").last).to_contain_text("Penalty 0.1")
    expect_frame(page, 1)
    press(page, "Play")
    expect(page).to_have_url(re.compile("epoch=40"))
    expect(page.get_by_role("button", name="Play")).to_be_visible()


def test_a_link_restores_the_lesson_with_its_settings(page, server):
    open_lesson(page, server, lesson="Leakage")
    choose(page, "100")
    choose(page, "2")
    expect(page).to_have_url(re.compile("seed=2"))
    settle(page)
    expect_frame(page, 3)
    page.get_by_role("slider").press("ArrowLeft")
    expect(page).to_have_url(re.compile("k=2$"))
    expect_frame(page, 2)
    shown, link = page.locator(".fs-readout").inner_text(), shared_links(page)[0]
    assert dict(parse_qsl(urlsplit(link).query)) == {
        "lesson": "Leakage",
        "features": "100",
        "seed": "2",
        "k": "2",
    }
    for address in (page.url, link):
        page.goto(address)
        expect(page.locator(".fs-readout")).to_have_text(shown)


@pytest.mark.parametrize(
    ("query", "value"),
    [
        ({"lesson": "Alchemy", "kept": "nan", "rows": ""}, 5),
        ({"lesson": "PCA", "seed": "99", "angle": "45.5"}, 90),
    ],
)
def test_bad_values_in_a_link_fall_back_quietly(page, server, query, value):
    open_lesson(page, server, **query)
    expect_frame(page, value)
    settle(page)
    expect(page.get_by_role("radio", checked=True)).to_have_count(page.get_by_role("radiogroup").count())
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_classrooms_links_let_a_student_in(page, browser, tmp_path):
    with serving(tmp_path, "--classroom") as classroom:
        page.goto(classroom.url.replace("/?", "/learn?lesson=Contribution&bias=Full&"))
        lesson, digits, *_ = shared_links(page)
        student = new_page(browser)
        student.goto(lesson)
        expect(student.locator("figcaption").nth(1)).to_contain_text("w·x + b,")
        student.context.clear_cookies()
        student.goto(digits)
        expect(student).to_have_url(re.compile("study="))
        student.context.close()
