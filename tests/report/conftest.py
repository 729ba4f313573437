import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens HTML, and fails the test on any error in the console or request to the network."""
    page, faults = browser.new_page(viewport={"width": 1440, "height": 1100}), []
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("console", lambda line: line.type == "error" and faults.append(line.text))
    path = tmp_path / "page.html"
    is_local = lambda url: url == path.as_uri() or url.startswith(("data:", "blob:"))  # noqa: E731
    page.on("request", lambda request: is_local(request.url) or faults.append(request.url))

    def open_page(html):
        path.write_text(html, encoding="utf-8")
        page.goto(path.as_uri())
        frame = page.frames[-1]
        frame.wait_for_selector("body[data-ready]", timeout=120_000)
        return frame

    yield open_page
    page.close()
    assert not faults
