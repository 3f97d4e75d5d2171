"""What an operator asks of the page, in a real browser. Most tests run on the file and on the live page alike."""

import asyncio
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing

import pytest
from playwright.sync_api import expect

from effectcheck.config.settings import Settings
from effectcheck.core.verdict import Status
from effectcheck.ledger import open_ledger
from effectcheck.page.overview import MAX_LOOKS
from tests.ledger.records import declaration, entry, intent, standing
from tests.page import workshop
from tests.page.browsing import follow_the_main_path, names, opened
from tests.page.ledgers import report, ui, ui_process
from tests.support.postgres import Postgres
from tests.support.stdio import effectcheck


@pytest.fixture(scope="module", params=["file", "live"])
def url(request, worked):
    if request.param == "file":
        yield report(worked).as_uri()
    else:
        with ui(worked) as address:
            yield address


def store_in(ledger, work):
    """On a thread, away from Playwright's event loop."""

    async def write():
        async with aclosing(open_ledger(Settings(ledger=str(ledger)))) as store:
            await work(store)

    with ThreadPoolExecutor() as thread:
        thread.submit(asyncio.run, write()).result()


def add_calls(ledger, count, **fields):
    store_in(ledger, lambda store: asyncio.gather(*(store.finish(entry(**fields)) for _ in range(count))))


def test_a_search_leads_to_what_happened_to_a_file(visit, url):
    with visit(url) as page:
        follow_the_main_path(page)


def test_the_same_on_a_postgresql_ledger(visit, tmp_path):
    with Postgres() as postgres, ui(workshop.record(tmp_path, postgres.url())) as url, visit(url) as page:
        follow_the_main_path(page)


def test_a_search_finds_a_table_an_argument_and_a_summary(visit, url):
    with visit(url) as page:
        for words, tools in [
            ("orders", ["refund"]),
            ("printer", ["update_ticket"]),
            ("crlf long", ["edit_file"]),
            ("transport", []),  # a word of the records' own
        ]:
            page.get_by_role("searchbox").fill(words)
            expect(page.locator(".call .name > span > bdi")).to_have_text(tools)


def test_damage_with_no_repair_is_not_called_repaired(visit, url, worked):
    with visit(f"{url}#subject={worked.parent}/work/long.ini") as page:
        expect(page.locator(".story")).to_have_text(
            "1 call touched it, and 1 left something wrong. No repair was seen for 1."
        )
        page.locator("#calls-title").get_by_role("link", name="work", exact=True).click()
        expect(page.locator(".story")).to_contain_text(
            "9 calls touched it, and 4 left something wrong. A later look saw 1"
        )


def test_long_paths_keep_the_part_that_differs_and_an_odd_name_is_shown(visit, url):
    with visit(f"{url}#status=VERIFIED&tool=write_file", viewport={"width": 360, "height": 800}) as page:
        odd = "…/work/odd\\u202e\\n" + "name " * 20 + "<b>.txt"
        expect(names(page)).to_have_text(["…/src/app.ini", odd, "…/west/…/notes.txt", "…/east/…/notes.txt"])
        assert page.locator(".name > *").evaluate_all("(all) => all.every((e) => e.scrollWidth <= e.clientWidth)")
        opened(page, "<b>.txt").locator(".links a").click()
        expect(page.locator(".story")).to_have_text("1 call touched it, and none was seen to go wrong.")


def test_a_failed_write_shows_its_text_and_the_place_that_differs(visit, url):
    with visit(url) as page:
        expect(opened(page, "Отчёт").locator(".diff code:visible")).to_have_text(["привет, друг↵", "привет, мир↵"])

        lines = opened(page, "long.txt").locator(".diff:visible")
        expect(lines.locator(":is(.left, .right) code")).to_have_text(["строка 1500, новая↵", "строка 1500↵"])
        expect(lines.locator(".skipped").first).to_have_text(
            "the first 16,701 characters are the same, into line 1,485"
        )

        lines = opened(page, "long.ini").locator(".diff:visible")
        expect(lines.locator(":is(.left, .right) code")).to_have_text([r"open=yes\r↵", "open=no↵"])


def test_back_returns_to_the_earlier_filter(visit, url):
    with visit(url) as page:
        page.get_by_label("Status", exact=True).select_option("FAILED")
        page.get_by_label("Tool", exact=True).select_option("edit_file")
        for typed, count in (("i", 2), ("long", 1)):
            page.get_by_role("searchbox").fill(typed)
            page.wait_for_url(f"**search={typed}&*")
            expect(page.locator(".call")).to_have_count(count)

        for count in (2, 4, 12):
            page.go_back()
            expect(page.locator(".call")).to_have_count(count)
        expect(page.get_by_role("searchbox")).to_have_value("")
        page.go_forward()
        expect(page.get_by_label("Status", exact=True)).to_have_value("FAILED")


def test_a_run_whose_name_was_used_again_has_its_own_calls_and_footprint(visit, url):
    with visit(url) as page:
        for index, count in ((1, 8), (0, 4)):
            page.locator(".run > summary").nth(index).click()
            page.locator(".run").nth(index).get_by_role("button", name="Show its calls").click()
            expect(page.locator(".call")).to_have_count(count)
        leaves = [
            "id=1changed",
            "id=2removed",
            "app.inichanged",
            "a.tmpremoved",
            "b.tmpremoved",
            "get_ticket/id=7changed",
        ]
        expect(page.locator("#footprint .leaf")).to_have_text(leaves)
        page.get_by_role("button", name="Clear").click()
        page.get_by_label("Run", exact=True).select_option("shop")
        expect(page.locator(".call")).to_have_count(12)


def test_changes_are_a_tree_of_files_or_a_table_of_rows(visit, url):
    with visit(url) as page:
        expect(opened(page, "tidy").locator(".tree .tree .tree .leaf")).to_have_text(["a.tmpremoved", "b.tmpremoved"])
        table = opened(page, "refund").locator(".rows")
        expect(table.locator("thead th")).to_have_text(["orders", "status", "id", "customer"])
        expect(table.locator("td code")).to_have_text(['"paid"', '"refunded"', '"paid"', "2", '"<i>Bo</i>"'])
        table.get_by_role("link", name="id=1").click()
        expect(page.locator(".happened")).to_contain_text('status: "paid" → "refunded"')


def test_suspect_calls_stand_beside_false_successes_and_a_guess_is_marked(visit, url):
    with visit(url) as page:
        expect(page.locator("#review .link")).to_have_text(["Review all 4", "Review all 3"])
        page.get_by_role("button", name="Review all 4").click()
        expect(page.locator(".call .tag")).to_have_text(["repaired"])
        expect(page.locator(".call")).to_have_count(4)
        page.get_by_role("button", name="Review all 3").click()
        expect(page.locator(".call .tag")).to_have_text(["inferred", "inferred", "inferred", "second-hand"])

        page.locator(".case", has_text="update_ticket").click()
        expect(page.locator(".call[open] .diff code:visible")).to_have_text(['"high"', '"low"'])
        expect(page.locator(".call[open] .FAILED")).to_have_count(0)


def test_a_tool_with_no_rule_shows_what_inference_found_and_the_rule_to_copy(visit, url, worked):
    with visit(url, permissions=["clipboard-read", "clipboard-write"]) as page:
        tool = page.locator(".uncovered", has_text="update_ticket")
        expect(tool.locator("small")).to_have_text("1 suspect")
        tool.click()
        expect(page.locator("#lesson")).to_contain_text("Its effect shows in get_ticket.")
        page.get_by_role("button", name="Copy").click()
        expect(page.get_by_role("button", name="Copied")).to_be_visible()
        copied = page.evaluate("navigator.clipboard.readText()")

        page.locator(".uncovered", has_text="refund").click()
        expect(page.locator("#lesson")).to_contain_text("Its effect shows in a watched source.")
        expect(page.get_by_role("button", name="Copy")).to_have_count(0)

    learned = effectcheck("learn", "--ledger", worked).stdout
    assert "args.priority" in copied and copied.partition("version: 1")[2] in learned


def test_a_server_that_hangs_is_out_of_date(visit, worked):
    with ui_process(worked) as (url, server), visit(url, viewport={"width": 1280, "height": 500}) as page:
        expect(page.locator("#freshness")).to_have_text("Live")
        page.locator(".call").last.scroll_into_view_if_needed()
        server.send_signal(signal.SIGSTOP)
        try:
            page.evaluate("() => { const { now } = Date, from = now(); Date.now = () => from + 20 * (now() - from) }")
            expect(page.locator("#freshness")).to_have_text("Out of date")
            expect(page.get_by_role("alert")).to_be_in_viewport()
        finally:
            server.send_signal(signal.SIGCONT)
        expect(page.locator("#freshness")).to_have_text("Live")


def test_the_list_stays_put_while_it_is_read(visit, tmp_path):
    add_calls(ledger := tmp_path / "ledger.db", 60)
    with ui(ledger) as url, visit(url, viewport={"width": 420, "height": 700}) as page:
        row = page.locator(f"[data-id='{page.locator('.call').nth(30).get_attribute('data-id')}']")
        row.scroll_into_view_if_needed()
        place = row.bounding_box()["y"]

        add_calls(ledger, 5, reason="mismatch")  # all that is above the list grows
        news = page.get_by_role("button", name="Show 5 new calls")
        expect(news).to_be_in_viewport()
        expect(page.locator(".case")).to_have_count(3)
        assert row.bounding_box()["y"] == pytest.approx(place, abs=1)

        news.click()
        expect(page.locator(".call")).to_have_count(65)
        expect(page.locator(".call").first).to_be_in_viewport()


def test_a_long_history_is_whole_or_says_that_it_is_cut(visit, tmp_path):
    async def look_often(store):
        await store.finish(entry(intent()))
        for name, looks in (("often", 60), ("endlessly", MAX_LOOKS + 1)):
            await store.declare("shop", declaration(name))
            statuses = [Status.VERIFIED if number % 2 else Status.FAILED for number in range(looks)]
            await asyncio.gather(*(store.mark("shop", standing(status, name=name)) for status in statuses))

    store_in(tmp_path / "ledger.db", look_often)
    with visit(report(tmp_path / "ledger.db").as_uri()) as page:
        page.locator(".run > summary").click()
        often, endlessly = page.locator(".obligation").all()
        often.get_by_text("48 earlier changes").click()
        expect(often.locator(".changes li:visible")).to_have_count(60)
        expect(often).not_to_contain_text("left out")
        expect(endlessly).to_contain_text("the latest 1,000 looks. Earlier ones are left out.")
