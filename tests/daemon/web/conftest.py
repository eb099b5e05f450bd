from contextlib import ExitStack

import pytest

from tests.support.browser import DESKTOP, chromium, served


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def visit(browser):
    """Opens the page. Any script error, policy violation or request to elsewhere fails the test."""
    faults = []
    with ExitStack() as stack:

        def opened(snapshot, query="", **device):
            server = stack.enter_context(ExitStack())  # first, so that it outlasts a page that is still loading
            context = stack.enter_context(browser.new_context(**DESKTOP | {"timezone_id": "Asia/Tokyo"} | device))
            context.set_default_timeout(60_000)
            page = context.new_page()
            page.snapshot, page.server = snapshot, server
            address = page.server.enter_context(served(lambda: page.snapshot))
            is_foreseen = ("ERR_CONNECTION", "status of 404", "status of 429", "status of 503")
            page.on("pageerror", lambda error: faults.append(error.stack))
            page.on("console", lambda line: any(map(line.text.count, is_foreseen)) or faults.append(line.text))
            page.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
            page.clock.install()
            page.goto(address + query)
            page.wait_for_selector(".pane > svg")
            return page

        yield opened
    assert faults == []


@pytest.fixture
def no_allowance(monkeypatch):
    """A test looks up places quicker than any visitor."""
    monkeypatch.setattr("smogcast_daemon.web.allowance.BURST_SECONDS", 600)
