from urllib.parse import urlsplit

import pytest

from tests.browser.harness import chromium, new_page, serving


@pytest.fixture(scope="session")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("home")) as running:
        yield running


@pytest.fixture
def page(browser):
    """Fails its test if the page asks for anything beyond this machine, or shows an unexpected error."""
    page, requested, errors = new_page(browser), [], []
    page.on("request", lambda request: requested.append(request.url))
    page.on("websocket", lambda socket: requested.append(socket.url))
    page.on("pageerror", lambda error: errors.append(error.message))
    page.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))
    yield page
    shown = page.content()
    page.context.close()
    assert {urlsplit(url).hostname or "127.0.0.1" for url in requested} <= {"127.0.0.1"}
    assert not errors
    assert "Unexpected error" not in shown
