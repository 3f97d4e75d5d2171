"""Follows the main path on each page: python -m tests.page.in_firefox FIREFOX URL..."""

import sys

from playwright.sync_api import expect, sync_playwright

from tests.page.browsing import follow_the_main_path

OFFLINE = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "toolkit.telemetry.enabled": False,
    "app.update.enabled": False,
}

if __name__ == "__main__":
    (program, *urls), faults = sys.argv[1:], []
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        browser = playwright.firefox.launch(channel="moz-firefox", executable_path=program, firefox_user_prefs=OFFLINE)
        for url in urls:
            page = browser.new_page()
            page.on("pageerror", lambda error: faults.append(error))
            page.goto(url)
            follow_the_main_path(page)
            assert not faults
