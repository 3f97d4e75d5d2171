"""The Playwright and Chrome DevTools packs, on the real servers and Chromium, with no config."""

from pathlib import Path

import pytest
import yaml

from tests.packs.browser_rig import BROWSERS, site

slow = pytest.mark.slow

CASES = yaml.safe_load(Path(__file__).with_name("browser_cases.yaml").read_text())
ALWAYS = ("text past maxlength", "a fill that appends", "a form that the browser finds invalid")
OWN_RULE = """
version: 1
sources: {tab: {kind: tab}}
rules:
  - name: check
    match: {tool: [click, browser_click]}
    observe: {tab: {from: tab, page: 1}}
    expect: ['after.tab.text.contains("No error") && after.tab.url == before.tab.url']
"""


@pytest.fixture(scope="module")
def pages():
    with site() as server:
        yield server


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("browser")
    (scratch / "photo.txt").write_text("x")
    with BROWSERS[request.param](scratch) as proxy:
        proxy.name, proxy.scratch = request.param, scratch
        yield proxy


def show(browser, pages, page):
    pages.page = page
    browser.do("answer", False)  # in case that an earlier test left a dialog open
    assert browser.do("open", pages.url).verdict is None
    browser.look()


@pytest.mark.parametrize("name", [name if name in ALWAYS else pytest.param(name, marks=slow) for name in CASES])
def test_case_gets_its_verdict(browser, pages, name):
    case = CASES[name]
    if case.get("only", browser.name) != browser.name:
        pytest.skip("the other server's case")
    show(browser, pages, case["page"])
    wrong = []
    for action, *given, expected in case["steps"]:
        expected = expected[list(BROWSERS).index(browser.name)] if isinstance(expected, list) else expected
        if expected is None:
            continue
        status, _, words = expected.partition(" ")
        if action == "upload":
            given[1] = str(browser.scratch / given[1])
        tool, arguments = browser.call_for(action, *given)
        if status == "VERIFIED" and (lost := browser.lost(tool, **arguments)).reason != "mismatch":
            wrong.append((action, given, "lost", lost.status, lost.verdict["summary"]))
        reply = browser.call(tool, **arguments)
        if reply.status != status or words not in reply.verdict["summary"]:
            wrong.append((action, given, expected, reply.status, reply.texts))
        if "dialog" not in " ".join(reply.texts):
            browser.look()
    assert not wrong, "\n".join(map(str, wrong))


@slow
def test_a_call_with_no_rule_does_not_renew_the_agents_references_or_move_its_tab(browser, pages):
    show(browser, pages, "<input aria-label=Name>")
    assert browser.do("run", "() => document.querySelector('input').value = 'Ada'").reason == "no_rule"
    assert browser.do("fill", "Name", "Grace").status == "VERIFIED"


@slow
@pytest.mark.parametrize("large", ["<i></i>" * 100_001, f"<p hidden id=p>{'x ' * 500_001}"], ids=["elements", "text"])
def test_a_page_that_is_too_large_is_unknown(browser, pages, large):
    # It grows after the snapshot, which would take long.
    show(browser, pages, f"<input aria-label=Name><div id=more hidden>{large}</div>")
    browser.do("run", "() => document.querySelectorAll('[hidden]').forEach(each => each.hidden = false)")
    reply = browser.do("fill", "Name", "Ada")
    assert reply.status == "UNKNOWN" and "too large" in reply.verdict["summary"]


@slow
def test_a_form_with_too_many_fields_is_unknown(browser, pages):
    show(browser, pages, "<input aria-label=Name>")
    tool, arguments = browser.call_for("form", *[("Name", "textbox", "Ada")] * 101)
    assert "over 100 fields" in browser.lost(tool, **arguments).verdict["summary"]


@slow
def test_news_that_a_look_is_given_reaches_the_agent(browser, pages):
    if browser.name != "playwright":
        pytest.skip("the other server keeps its console until it is asked")
    # Only a look reads the page's storage, so only a look can be the first to hear of this.
    spy = "<script>Object.defineProperty(window, 'sessionStorage', {get: () => console.error('Seen')})</script>"
    show(browser, pages, f"{spy}<input aria-label=Name>")
    tool, arguments = browser.call_for("fill", "Name", "Ada")
    told = "\n".join(browser.lost(tool, **arguments).texts)
    assert "the server reported:" in told and "New console entries" in told


@slow
@pytest.mark.parametrize("name", BROWSERS)
def test_a_rule_of_the_config_reads_the_tab_in_the_packs_place(pages, tmp_path, name):
    (config := tmp_path / "effectcheck.yaml").write_text(OWN_RULE)
    with BROWSERS[name](tmp_path, "-c", config) as browser:
        show(browser, pages, "<button>Dead</button><button onclick=\"this.after('No error')\">Check</button>")
        assert browser.do("click", "Dead").status == "FAILED"
        assert browser.do("click", "Check").status == "VERIFIED"
