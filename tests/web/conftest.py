"""A real browser on the built front-end, which is at another origin than the server's."""

import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.web.site import serve_site

PATIENCE_MS = 30_000
# Even headless, these start processes for each context, which doubles the cost of a test.
LEAN = "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess"


@pytest.fixture(scope="module")
def browser():
    # Not for the session: Playwright holds the thread's event loop, which async tests need.
    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if not chromium:
        pytest.skip("the web tests need Chromium on the PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[LEAN])


@pytest.fixture(scope="session")
def shared_site(shared_server):
    with serve_site(shared_server) as site:
        yield site


@pytest.fixture
def site(browser, shared_site):
    """The front-end of the shared server."""
    return shared_site


@pytest.fixture
def own_site(browser, server_process):
    """The front-end of a server that this test alone uses."""
    with serve_site(server_process) as site:
        yield site


@pytest.fixture
def new_page(browser):
    """Opens a page with storage of its own. An uncaught exception in it fails the test."""
    crashes = []
    with ExitStack() as contexts:

        def new_page(player=None, **options):
            options = {"locale": "en-GB", "reduced_motion": "reduce"} | options
            storage = player.browser_storage() if player else None
            context = contexts.enter_context(browser.new_context(storage_state=storage, **options))
            page = context.new_page()
            page.on("pageerror", lambda error: crashes.append(error))
            return page

        yield new_page
    assert crashes == []
