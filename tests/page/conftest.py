from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.page import workshop
from tests.page.ledgers import record
from tests.support.chromium import QUIET, chromium
from tests.support.processes import PATIENCE_SECONDS


@pytest.fixture(scope="session")
def recorded(tmp_path_factory):
    return record(tmp_path_factory.mktemp("recorded"))


@pytest.fixture(scope="session")
def worked(tmp_path_factory):
    return workshop.record(tmp_path_factory.mktemp("worked"))


@pytest.fixture(scope="module")
def playwright():
    """For one module only: Playwright keeps an event loop running, which async tests would trip over."""
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="module")
def browser(playwright):
    return playwright.chromium.launch(executable_path=chromium(), args=list(QUIET))


@pytest.fixture
def visit(browser):
    """Opens a page, which must have no script error and fetch nothing from anywhere else."""

    @contextmanager
    def opened(url, **options):
        page = browser.new_page(**options)
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        faults, asked = [], []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.on("request", lambda request: asked.append(request.url))
        try:
            page.goto(url)
            expect(page.locator("#freshness")).not_to_be_empty()
            yield page
        finally:
            page.close()
        assert not faults
        assert all(other.startswith(url.partition("#")[0]) for other in asked), asked

    return opened
