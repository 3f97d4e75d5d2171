"""The main path in Firefox, as conda-forge builds it. Playwright drives it over WebDriver BiDi."""

import pytest

from tests.page.browsing import follow_the_main_path
from tests.page.ledgers import report, ui
from tests.support import install

pytestmark = pytest.mark.slow

VERSION = "157.0"
OFFLINE = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "toolkit.telemetry.enabled": False,
    "app.update.enabled": False,
}


@pytest.fixture(scope="module")
def browser(playwright):
    program = install.conda(f"firefox={VERSION}", provides="firefox") / "bin/firefox"
    return playwright.firefox.launch(channel="moz-firefox", executable_path=program, firefox_user_prefs=OFFLINE)


def test_the_file(visit, worked):
    with visit(report(worked).as_uri()) as page:
        follow_the_main_path(page)


def test_the_live_page(visit, worked):
    with ui(worked) as url, visit(url) as page:
        follow_the_main_path(page)
