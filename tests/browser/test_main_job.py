from contextlib import ExitStack

import psutil
from playwright.sync_api import expect

from fsdash.study import steps
from tests.browser.harness import box_of, drag_cutoff, press, serving, settle, study_on, visit

CHARTS = ".js-plotly-plot"


def open_sample(page, server, sample="planted"):
    page.goto(f"{server.url}?sample={sample}")
    page.get_by_role("button", name="Train the baseline").wait_for()
    settle(page)
    return study_on(page, server)


def saved_k(page, k):
    expect(page.locator(".fs-handle")).to_have_attribute("data-saved", str(k))


def test_from_a_sample_through_a_drag_to_compare_and_embed(page, server):
    page.goto(server.url)
    press(page, "Handwritten digits")
    page.get_by_role("button", name="Train the baseline").wait_for()
    study_on(page, server).configure(baseline={"epochs": 2500, "early_stopping": False})
    press(page, "Train the baseline")
    expect(page.locator(f"{CHARTS} .scatterlayer path.js-line").first).to_be_attached()
    with ExitStack() as paused:  # or a slow reload would outlast the training
        for worker in psutil.Process(server.process.pid).children():
            worker.suspend()
            paused.callback(worker.resume)
        page.reload()
        expect(page.get_by_role("button", name="Stop training")).to_be_visible()
    press(page, "Choose a cutoff")
    expect(page.locator(".fs-readout")).to_contain_text("all features")
    settle(page)
    assert study_on(page, server).train().epochs == 2500

    typed, readout = page.get_by_label("Features to keep"), page.locator(".fs-readout")
    typed.fill("40")
    typed.press("Enter")
    saved_k(page, 40)
    before = readout.inner_text()
    drag_cutoff(page, -180, release=False)
    k = int(typed.input_value())
    assert 15 < k < 25
    assert readout.inner_text() != before
    names = study_on(page, server).variant(k=k + 1).select()
    expect(page.locator(".fs-in .fs-name")).to_have_text(names[-5:-1])
    expect(page.locator(".fs-out .fs-name").first).to_have_text(names[-1])
    expect(page.get_by_text(f"Held-out rows in the top {k}")).to_be_visible()
    assert study_on(page, server).selection.k == 40
    page.mouse.up()
    saved_k(page, k)
    expect(page.get_by_test_id("stDataFrame").locator("table")).to_have_attribute("aria-rowcount", str(k + 1))
    page.keyboard.press("ArrowRight")
    saved_k(page, k + 1)
    page.get_by_label("Log axis").check()
    expect(page.get_by_text("Features kept (k), log scale")).to_be_visible()
    expect(page.get_by_text("Kept pixels")).to_be_attached()
    assert not study_on(page, server).record.tested

    press(page, "Retrain and compare")
    expect(page.locator(".fs-notice").first).to_contain_text(f"The top {k + 1} of 60 features reach 9")
    settle(page)
    page.get_by_role("tab", name="Confusion").click()
    expect(page.locator(f"{CHARTS} .heatmaplayer image")).to_have_count(2)
    page.keyboard.press("n")
    expect(page.get_by_role("heading", name="Results")).to_be_visible()
    settle(page)
    page.get_by_text(f"Contribution (c+) · k = {k + 1} (set by you) · model: small network").click()
    expect(page.get_by_text("ranked by their net positive contribution")).to_be_visible()
    visit(page, "Embed")
    expect(page.get_by_text("· separation")).to_have_count(3)
    expect(page.locator(".fs-legend span")).to_have_count(10)
    settle(page)
    expect(page.locator(f"{CHARTS} .nsewdrag")).to_have_count(3)
    box = box_of(page.locator(CHARTS).first)
    page.mouse.move(box["x"] + 9, box["y"] + 40)
    page.mouse.down()
    for x, y in ((box["width"] / 2, 40), (box["width"] / 2, 200), (9, 200)):
        page.mouse.move(box["x"] + x, box["y"] + y, steps=3)
    page.mouse.up()
    expect(page.get_by_test_id("stDataFrame")).to_contain_text("What sets them apart")
    page.wait_for_function(
        f"[...document.querySelectorAll('{CHARTS}')].every(plot => plot.data?.[0].selectedpoints)"
    )
    press(page, "Most confused pair")
    expect(page.locator(".fs-legend span")).to_have_count(2)
    loaded = {region.path for region in psutil.Process(server.process.pid).memory_maps()}
    assert not [path for path in loaded if "libtorch" in path or "llvmlite" in path]


def test_the_main_button_says_what_it_is_doing_and_ends_on_a_tested_result(page, server):
    study = open_sample(page, server, "diabetes").configure(
        small={"epochs": 100_000, "early_stopping": False}
    )
    page.keyboard.press("n")
    main = page.get_by_test_id("stMain")
    expect(main).to_contain_text("finding how many features to keep")
    expect(main).to_contain_text("Score each k")
    press(page, "Stop")
    expect(main).to_contain_text("You stopped")
    study.configure(model="linear")
    visit(page, "Data")
    press(page, "Find the features")
    expect(main.get_by_role("status")).to_contain_text("on unseen rows")


def test_a_page_says_which_step_it_lacks(page, server):
    page.goto(server.url + "compare")
    page.get_by_role("link", name="Go to Data").click()
    open_sample(page, server)
    visit(page, "Cutoff")
    page.get_by_role("link", name="Go to Train").click()
    expect(page.get_by_text("Press Train")).to_be_visible()


def test_stop_and_divergence_leave_no_ranking(page, server):
    study = open_sample(page, server).configure(baseline={"epochs": 100_000})
    press(page, "Train the baseline")
    expect(page.get_by_text("on the CPU").or_(page.get_by_text("on the GPU"))).to_be_visible()
    press(page, "Stop training")
    expect(page.get_by_text("You stopped “Train the baseline”")).to_be_visible()
    study.configure(baseline={"epochs": 5, "learning_rate": 500})
    page.reload()
    page.get_by_test_id("stMain").get_by_role("button", name="Train").click()
    expect(page.get_by_role("alert")).to_contain_text("The network diverged")
    assert not study.has(steps.BASELINE)


def test_methods_arrive_on_one_chart_and_one_is_carried_over(page, server):
    open_sample(page, server)
    visit(page, "Methods")
    press(page, "Run the ticked methods")
    expect(page.get_by_text("95% interval")).to_have_count(4)
    settle(page)
    expect(page.get_by_text("Features in common")).to_be_visible()
    page.locator(".st-key-use-anova button").first.click()
    expect(page.locator(".fs-curve .legend")).to_contain_text("ANOVA")
    assert study_on(page, server).method.id == "anova"


def test_a_killed_server_leaves_no_orphan_and_keeps_what_was_finished(page, tmp_path):
    with serving(tmp_path) as server:
        study = open_sample(page, server)
        press(page, "Run everything")
        expect(page.get_by_role("heading", name="Results")).to_be_visible()
        visit(page, "Train")
        expect(page.get_by_text("Trained on the")).to_be_visible()
        workers = psutil.Process(server.process.pid).children(recursive=True)
        page.goto("about:blank")
        server.process.kill()
        _, alive = psutil.wait_procs(workers, timeout=30)
        assert workers
        assert not alive
    with serving(tmp_path) as server:
        page.goto(f"{server.url}train?study={study.id}")
        expect(page.get_by_text("Trained on the")).to_be_visible()
        press(page, "Choose a cutoff")
        expect(page.locator(".fs-readout")).to_contain_text("all features")
        page.goto("about:blank")
    assert server.process.returncode == 0
