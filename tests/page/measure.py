"""Times the page on a ledger of 100,000 calls, beside one of 1,000: python -m tests.page.measure"""

import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.page.ledgers import multiplied, record, report, ui
from tests.support.chromium import QUIET, chromium


def median_seconds(work, *arguments):
    times = []
    for _ in range(5):
        started = time.perf_counter()
        work(*arguments)
        times.append(time.perf_counter() - started)
    return f"{statistics.median(times):.2f} s"


def show(page, url):
    page.goto("about:blank")
    page.goto(url)
    page.locator(".call").first.wait_for()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        source = record(Path(scratch))
        ledgers = {calls: multiplied(source, Path(scratch, f"{calls}.db"), calls) for calls in (1000, 100_000)}
        with sync_playwright() as playwright:
            tab = playwright.chromium.launch(executable_path=chromium(), args=list(QUIET)).new_page()
            for calls, ledger in ledgers.items():
                file = report(ledger)
                with ui(ledger) as live:
                    print(
                        f"{calls:,} calls: write {median_seconds(report, ledger)}, {file.stat().st_size / 1e6:.1f} MB;",
                        f"open the file {median_seconds(show, tab, file.as_uri())};",
                        f"open the live page {median_seconds(show, tab, live)}",
                    )
