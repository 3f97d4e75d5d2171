"""`effectcheck test`: cases with no servers, and rules that cannot fail."""

import re
from pathlib import Path

import pytest

from effectcheck.cli.main import main
from tests.support.puppet import staged, text

DOCS = Path(__file__).parents[2] / "docs"
CONFIG, CASES = (
    re.search(r"```yaml\n(.*?)```", (DOCS / page).read_text(), re.S)[1] for page in ("config.md", "own-tool.md")
)


@pytest.fixture
def run(tmp_path, capsys):
    def run(config=CONFIG, cases=CASES, *options):
        if config:
            (tmp_path / "effectcheck.yaml").write_text(config)
        if cases:
            (tmp_path / "effectcheck.cases.yaml").write_text(cases)
        code = main(["test", "-c", str(tmp_path / "effectcheck.yaml"), *options])
        return code, "".join(capsys.readouterr())

    return run


def test_the_cases_in_the_docs_pass(run):
    assert run() == (0, "ok   a note is saved\nok   a note is cut short\n2 of 2 passed\n")


def test_a_case_that_gets_another_verdict_says_why(run):
    code, output = run(cases=CASES.replace("{text: hello}", "{text: help}"))
    assert code == 1
    assert "wanted VERIFIED, got FAILED mismatch" in output and 'expected "hello", observed "help"' in output
    assert "No case shows these rules holding: save-note" in output


@pytest.mark.parametrize(
    ("expect", "before"),
    [("after.note.exists", "{text: old}"), ("'!after.note.exists || after.note.text == args.body'", "null")],
)
def test_a_rule_that_holds_without_the_effect_is_reported(run, expect, before):
    code, output = run(CONFIG.replace("after.note.text == args.body", expect), CASES.replace("null", before))
    assert code == 1
    assert "the rule save-note cannot fail" in output


@pytest.mark.parametrize(
    ("expect", "missed"),
    [
        ("after.note.text.contains(args.body)", ["added to"]),
        ("size(after.note.text) == size(args.body)", ["altered"]),
        ("after.note.exists", ["altered", "added to"]),
    ],
)
def test_what_a_rule_would_miss_gets_a_note_and_fails_nothing(run, expect, missed):
    code, output = run(
        CONFIG.replace("after.note.text == args.body", expect), CASES.split("  - name: a note is cut")[0]
    )
    assert code == 0
    assert re.findall("note: the rule save-note also holds with note.text (.*)", output) == missed


def test_a_list_is_tried_with_an_item_doubled_and_in_another_order(run):
    config = CONFIG.replace("after.note.text == args.body", '"args.steps.all(step, step in after.note.json)"')
    cases = CASES.split("  - name: a note is cut")[0].replace("body: hello", "steps: [1, 5]")
    output = run(config, cases.replace("text: hello", "json: [1, 5]"))[1]
    assert re.findall("also holds with (.*)", output) == ["note.json added to", "note.json reordered"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("after: {note: {text: hello}}", "after: {nota: null}", ":6: cases[0].after.nota: no matching rule observes"),
        ("{text: hello}", "{txt: hello}", "did you mean text?"),
        ("want: VERIFIED", "want: OK", ":7: cases[0].want"),
        ("tool: save_note, ", "", "does not name one call"),
    ],
)
def test_a_mistake_in_a_case_names_its_line(run, old, new, message):
    code, output = run(cases=CASES.replace(old, new, 1))
    assert code == 2
    assert message in output


def test_an_http_case_is_read_as_the_proxy_would_read_it(run):
    config = """
version: 1
sources: {api: {kind: http, url: "http://127.0.0.1:9"}}
rules:
  - name: copy
    match: {http: "POST /notes/{id}/copy"}
    observe: {note: {from: api, path: "/notes/{{ path_parameters(result.headers.location, '/notes/{id}').id }}"}}
    expect: [after.note.json.title == args.title]
"""
    cases = """
version: 1
cases:
  - name: a copy
    call: {http: "POST /notes/1/copy?title=a%20b"}
    result: {headers: {Location: /notes/2}}
    after: {note: {json: {title: a b}}}
    want: VERIFIED
"""
    assert run(config, cases) == (0, "ok   a copy\n1 of 1 passed\n")


def test_calls_from_the_ledger_become_cases(run, tmp_path):
    awkward = "  on: {{ 1 }} ${HOME}\r\n# no\n\n"
    with staged(tmp_path) as (proxy, server):
        ids = []
        for written in (awkward, "other"):
            sent = proxy.start_call("save", name="f", text=awkward)
            request = server.receive()
            (tmp_path / "f").write_bytes(written.encode())
            server.answer(request, text("Saved."))
            ids.append(proxy.reply_to(sent).verdict["id"])

    outputs = [run(None, None, "--ledger", str(proxy.ledger), "--add", call) for call in ids]

    assert [code for code, _ in outputs] == [0, 0]
    assert outputs[1][1].endswith("2 of 2 passed\n")
    assert re.findall(r"want: (\w+)", (tmp_path / "effectcheck.cases.yaml").read_text()) == ["VERIFIED", "FAILED"]
    assert run(None, None, "--ledger", str(proxy.ledger), "--add", "nothing")[0] == 2
