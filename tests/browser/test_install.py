"""Each way of installing serves the dashboard."""

import socket
import subprocess
import sys
import time

import pytest
from playwright.sync_api import expect

from fsdash.ui.launch import answers
from tests.browser.harness import ROOT, serving


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_runs_from_any_folder(origin, page, tmp_path, monkeypatch):
    pip, offline = [sys.executable, "-m", "pip", "-q"], ["--no-deps", "--no-build-isolation", "--no-index"]
    if origin == "wheel":
        subprocess.run([*pip, "wheel", *offline, "-w", tmp_path, ROOT], check=True)
    elif not (ROOT / ".git").exists():
        pytest.skip("not a git checkout")
    package = next(tmp_path.glob("*.whl"), f"git+{ROOT.as_uri()}")
    subprocess.run([*pip, "install", *offline, "--target", tmp_path / "site", package], check=True)
    assert (tmp_path / "site/fsdash/dashboard/.streamlit/config.toml").exists()
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    command = (sys.executable, tmp_path / "site/bin/fsdash")
    with serving(tmp_path / "home", "sample:breast_cancer", command=command, cwd=tmp_path) as server:
        page.goto(server.url)
        expect(page.locator(".st-key-study-summary")).to_contain_text("569 rows × 30 features")
        page.goto("about:blank")


def test_streamlit_run_works_in_a_checkout(page):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "streamlit", "run", "app.py", f"--server.port={port}"]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None and not answers("127.0.0.1", port):
                time.sleep(0.1)
            page.goto(f"http://127.0.0.1:{port}/cutoff")
            expect(page.get_by_role("link", name="Go to Data")).to_be_visible()
            page.goto("about:blank")
        finally:
            process.kill()
