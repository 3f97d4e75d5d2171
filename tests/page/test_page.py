"""The page in a real browser. Most tests run on the file and on the live page alike."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.page.browsing import LEAST_CONTRAST, open_everything, opened
from tests.page.ledgers import MARKUP, multiplied, report, ui
from tests.telemetry.rig import notes


@pytest.fixture(scope="module")
def file(recorded):
    return report(recorded).as_uri()


@pytest.fixture(scope="module", params=["file", "live"])
def url(request, recorded, file):
    if request.param == "file":
        yield file
    else:
        with ui(recorded) as address:
            yield address


def test_the_overview_is_honest_and_keeps_a_repaired_failure(visit, url):
    with visit(url) as page:
        expect(page.locator("#headline h1")).to_have_text("4 calls reported success, and were wrong.")
        expect(page.locator(".total")).to_have_text(["3VERIFIED", "5FAILED", "1CONFLICT", "3UNKNOWN"])
        expect(page.locator(".score b")).to_have_text("1 of 4")
        expect(page.locator("#score")).to_contain_text(
            "1 passed after a repair. 1 failed. 1 not known. 1 more had not begun."
        )
        expect(page.locator(".uncovered").first).to_have_text("send_mail2 calls2 with nowhere to look")
        bars = page.locator("#chart [role=img]").evaluate_all("(bars) => bars.map((bar) => bar.ariaLabel)")
        assert sum(int(part.split()[0]) for bar in bars for part in bar.split(": ")[1].split(", ")) == 12

        run = page.locator(".run", has=page.locator(".tag", has_text="repaired"))
        run.locator("summary").click()
        expect(run.locator(".met")).to_contain_text("1 of 1")
        expect(run.locator(".changes .badge")).to_have_text(["FAILED", "VERIFIED"])
        expect(run.locator(".diff code")).to_have_text(['"ship"', '"wait"'])
        run.get_by_role("button", name="at a call").first.click()
        expect(page.locator(".call[open] summary.row")).to_contain_text("obligation_unmet")


def test_a_call_shows_its_layers_claim_receipt_and_diff(visit, url):
    with visit(url) as page:
        call = opened(page, "loud")
        layers = ["transport OK", "operation OK", "content FAILED", "goal UNKNOWN"]
        expect(call.locator(".layers > span")).to_have_text(layers)
        expect(call.locator(".accounts pre")).to_have_text(["Successfully saved loud", "Saved loud"])
        expect(call.locator(".diff:not(.moments) .left")).to_have_text("\N{MINUS SIGN} expectedquiet↵")
        expect(call.locator(".diff:not(.moments) .right")).to_have_text("+ observedQUIET↵")

        expect(opened(page, "save_slowly").locator(".revisions .badge")).to_have_text(["UNKNOWN", "VERIFIED"])
        expect(opened(page, "save_twice").locator(".witness .badge")).to_have_text(["violated", "holds"])


def test_markup_stays_text_and_values_stay_exact(visit, url):
    with visit(url) as page:
        open_everything(page)
        call = page.locator(".call", has=page.locator(".name > span > bdi", has_text="planted"))
        expect(call.locator(".name > span > bdi")).to_have_text(MARKUP)
        expect(call.locator(".accounts pre").first).to_have_text(MARKUP)
        expect(page.locator("#calls")).to_contain_text(str(2**63 + 1))
        assert "hunter2" not in page.content()

        page.locator(".uncovered", has_text="planted").click()
        expect(page.locator(".call")).to_have_count(1)
        page.reload()  # now the name comes from the address
        expect(page.locator("#filter-tool")).to_have_value(MARKUP)
        assert (page.locator("#planted, img").count(), page.title()) == (0, "effectcheck evidence")


def test_filters_combine_and_live_in_the_address(visit, url):
    with visit(f"{url}#status=FAILED") as page:
        expect(page.locator(".call")).to_have_count(5)
        page.get_by_label("Run", exact=True).select_option("mixed")
        expect(page.locator(".call")).to_have_count(3)
        page.get_by_label("Reason", exact=True).select_option("tool_error")
        expect(page.locator(".call")).to_have_count(1)
        assert page.url.endswith("#status=FAILED&reason=tool_error&run=mixed")
        page.get_by_label("Tool", exact=True).select_option("send_mail")
        expect(page.locator("#extent")).to_have_text("No call matches.")
        page.get_by_role("button", name="Clear").click()
        expect(page.locator(".call")).to_have_count(12)


def test_the_keyboard_is_enough(visit, file):
    with visit(file) as page:
        for key in ("Tab", "Enter", "ArrowDown", "Enter"):
            page.keyboard.press(key)
        expect(page.locator(".call").nth(1).locator(".diff").first).to_be_visible()

        page.keyboard.press("/")
        expect(page.get_by_role("searchbox")).to_be_focused()
        page.keyboard.press("Tab")
        page.keyboard.press("c")
        expect(page.locator(".call .verdict .badge")).to_have_text(["CONFLICT"])

        page.locator(".total").first.focus()
        page.keyboard.press("Space")
        expect(page.locator(".call")).to_have_count(3)
        expect(page.locator(".total[aria-pressed=true]")).to_be_focused()


@pytest.mark.parametrize(("scheme", "width"), [("light", 360), ("dark", 1280)])
def test_it_is_legible_in_both_themes_and_fits_its_window(visit, recorded, worked, scheme, width):
    for address in (report(recorded).as_uri(), f"{report(worked).as_uri()}#subject={worked.parent}"):
        check_legible(visit, address, scheme, width)


def check_legible(visit, address, scheme, width):
    with visit(address, color_scheme=scheme, viewport={"width": width, "height": 800}) as page:
        open_everything(page)
        ratio, element = page.evaluate(LEAST_CONTRAST)
        assert ratio >= 4.5, element
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.locator(".badge:not(:has(use)), .badge:text-is('')").count() == 0  # a shape and a word

        def is_dark():
            return page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] < 128")

        assert is_dark() == (scheme == "dark")
        page.locator("#theme").click()
        assert is_dark() != (scheme == "dark")


def test_an_empty_ledger_says_what_to_do_and_the_live_page_follows_it(visit, tmp_path):
    with ExitStack() as server, visit(server.enter_context(ui(tmp_path / "ledger.db"))) as page:
        expect(page.locator("#empty")).to_be_visible()
        expect(page.locator("#empty")).to_contain_text("effectcheck proxy -- COMMAND")
        assert not list(tmp_path.iterdir())

        with notes(tmp_path) as proxy:
            proxy.call("send_mail")
            expect(page.locator("#headline h1")).to_have_text("No call has been verified.")
            opened(page, "send_mail")
            proxy.call("save_note", title="lost", body="x", fault="lose")
        expect(page.locator("#headline h1")).to_have_text("1 call reported success, and was wrong.")
        expect(page.locator(".call[open]")).to_have_count(1)  # the reader is not interrupted
        page.get_by_role("button", name="Show 1 new call").click()
        expect(page.locator(".call")).to_have_count(2)

        server.close()
        expect(page.get_by_role("alert")).to_contain_text("out of date")
        expect(page.locator("#freshness")).to_have_text("Out of date")


def test_a_long_ledger_is_paged_and_a_file_states_its_cap(visit, recorded, tmp_path):
    with ThreadPoolExecutor() as thread:  # away from Playwright's event loop
        ledger = thread.submit(multiplied, recorded, tmp_path / "long.db", 1250).result()

    with visit(report(ledger).as_uri()) as page:
        expect(page.locator(".call")).to_have_count(100)
        expect(page.locator("#caveat")).to_contain_text("lists 1,001 of 1,250 calls, and a search finds only these")
        page.locator(".total", has_text="FAILED").click()
        expect(opened(page, "mismatch").locator(".diff").first).to_be_visible()  # the oldest call of all

    with ui(ledger) as url, visit(url) as page:
        page.get_by_role("button", name="Show older calls").click()
        expect(page.locator(".call")).to_have_count(200)
        ids = page.locator(".call").evaluate_all("(calls) => calls.map((call) => call.dataset.id)")
        assert ids == [f"01K{number:023}" for number in range(1249, 1049, -1)]
        page.get_by_role("searchbox").fill("note-17.md")  # far beyond what is listed
        expect(page.locator(".call [data-subject]")).to_have_text(["…/notes/note-17.md"])
