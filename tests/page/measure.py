"""Times the page on a ledger of 100,000 calls, beside one of 1,000: python -m tests.page.measure"""

import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.page.ledgers import multiplied, record, report, ui
from tests.support.chromium import QUIET, chromium

SEARCHES = {
    "the file of the oldest call": "note-0.md",
    "a word that no call has": "errata",
    "one that is not ASCII": "отчёт",
    "one that is a key in every record": "summary",
}
"""Each goes through the whole ledger. A search that finds 100 calls stops there."""
TIMED_SEARCH = """(words) => new Promise((resolve) => {
  const [box, started] = [document.getElementById("search"), performance.now()];
  const drawn = () => requestAnimationFrame(() => resolve((performance.now() - started) / 1000));
  new MutationObserver(drawn).observe(document.getElementById("extent"), { childList: true });
  box.value = words;
  box.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
})"""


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


def search(page, words):
    """From Enter until the answer is on the screen. The last search is cleared first, and that is not timed."""
    box, times = page.get_by_role("searchbox"), []
    for _ in range(5):
        box.fill("")
        box.press("Enter")
        page.locator("#extent", has_text="The latest 100").wait_for()
        times.append(page.evaluate(TIMED_SEARCH, words))
    return f"{statistics.median(times):.2f} s"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        source = record(Path(scratch))
        ledgers = {calls: multiplied(source, Path(scratch, f"{calls}.db"), calls) for calls in (1000, 100_000)}
        with sync_playwright() as playwright:
            tab = playwright.chromium.launch(executable_path=chromium(), args=list(QUIET)).new_page()
            for calls, ledger in ledgers.items():
                file = report(ledger)
                print(f"{calls:,} calls: write {median_seconds(report, ledger)}, {file.stat().st_size / 1e6:.1f} MB")
                print(f"  open the file {median_seconds(show, tab, file.as_uri())}")
                with ui(ledger) as live:
                    print(f"  open the live page {median_seconds(show, tab, live)}")
                    for what, words in SEARCHES.items():
                        print(f"  search for {what} {search(tab, words)}")
