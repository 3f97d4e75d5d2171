import json
from pathlib import Path

from effectcheck.config.settings import Settings
from effectcheck.ledger import open_ledger
from tests.ledger import commands, specimen
from tests.ledger.records import entry, intent
from tests.support.stdio import effectcheck

shell = commands.shell
TABLE = """\
TIME                 ID                          RUN   TOOL         STATUS    SCOPE    REASON
2027-01-15 12:00:00  01KEDT00000000000000000000  shop  edit_file    FAILED    request  collateral
    app.ini has your edit, but its line ends changed.
2027-01-15 12:01:00  01KWRT00000000000000000000  shop  write_file   VERIFIED  request  observed
2027-01-15 12:02:00  01KPST00000000000000000000  blog  POST /größe  UNKNOWN   request  no_rule
    No rule covers it.
2027-01-15 12:03:00  01KMVE00000000000000000000  blog  move_file    UNKNOWN   request  interrupted
"""
EVIDENCE = r"""
Evidence
  rule filesystem/edit: violated
    file from work (file) {"path": "app.ini"}: found before, found after
    violated: after.file.text == edited
      1 CRLF line end became LF
      expected "a=2\r\n"
      observed "a=2\n"
  obligation summary: unavailable
    total from upstream (tool, second-hand): unavailable after
    unavailable: after.total.json == 7
      it timed out
"""


def tools(output):
    return [json.loads(line)["tool"] for line in output.splitlines()]


def test_the_table_shows_all_runs_and_says_why_a_call_is_not_verified(shell, monkeypatch):
    monkeypatch.setenv("EFFECTCHECK_RUN", "blog")  # names a proxy's run, and filters nothing
    shell.store(specimen.fill)
    assert shell("log").startswith(TABLE)


def test_the_manual_shows_what_is_printed(shell):
    shell.store(specimen.fill)
    manual = (Path(__file__).parents[2] / "docs/ledger.md").read_text("utf-8")
    assert f"$ effectcheck log --run shop\n{shell('log', '--run', 'shop')}```" in manual


def test_filters_combine(shell):
    shell.store(specimen.fill)
    assert tools(shell("log", "--json", "--run", "shop")) == ["edit_file", "write_file"]
    assert tools(shell("log", "--json", "--status", "unknown")) == ["POST /größe", "move_file"]
    assert tools(shell("log", "--json", "--status", "UNKNOWN", "--tool", "move_file")) == ["move_file"]
    assert (shell("log", "--run", "blog", "--status", "FAILED"), shell.err) == ("", "No call matches.\n")
    assert (shell("log", "--run", "shoe"), shell.err) == ("", "There is no run shoe. `effectcheck runs` lists them.\n")


def test_json_is_the_latest_verdict_with_its_evidence_and_times(shell):
    shell.store(specimen.fill)
    verdict = json.loads(shell("log", "--json", "--tool", "edit_file"))
    assert verdict.pop("evidence")[0]["checks"][0]["observed"] == "a=2\n"
    assert verdict == {
        "id": specimen.EDIT.id,
        "run": "shop",
        "tool": "edit_file",
        "basis": "rule",
        "status": "FAILED",
        "scope": "request",
        "reason": "collateral",
        "changed": True,
        "summary": "app.ini has your edit, but its line ends changed.",
        "layers": {"transport": "OK", "operation": "OK", "content": "FAILED", "goal": "UNKNOWN"},
        "revision": 1,
        "changes": None,
        "watched": [],
        "started": "2027-01-15T12:00:00.000Z",
        "ended": "2027-01-15T12:00:02.250Z",
    }


def test_json_has_every_call_and_the_table_says_when_it_has_not(shell, monkeypatch):
    monkeypatch.setattr("effectcheck.ledger.reader._PAGE_ROWS", 7)
    names = [f"tool{number}" for number in range(60)]
    shell.store(*(entry(intent(name)) for name in names))
    assert tools(shell("log", "--json")) == names
    assert tools(shell("log", "--json", "--limit", "2")) == names[-2:]
    assert [line.split()[4] for line in shell("log").splitlines()[1:]] == names[10:]
    assert "the latest 50" in shell.err


def test_one_call_is_shown_with_its_evidence_claim_receipt_and_revisions(shell):
    shell.store(specimen.fill)
    text = shell("log", specimen.EDIT.id.lower())
    assert text.startswith("FAILED (collateral, scope request): app.ini has your edit")
    assert EVIDENCE in text
    assert 'Claim\n  {\n    "text": "Successfully edited app.ini"\n  }\n\nReceipt\n' in text
    assert "Revisions\n  0  2027-01-15 12:00:01  UNKNOWN (pending): Nothing is there yet.\n  1  " in text

    whole = json.loads(shell("log", specimen.EDIT.id, "--json"))
    assert (whole["args"], whole["receipt"]) == ({"path": "app.ini"}, {"text": "edited app.ini"})
    assert [earlier["reason"] for earlier in whole["revisions"]] == ["pending"]


async def test_a_call_in_flight_has_a_row_and_no_verdict(tmp_path):
    store = open_ledger(Settings(ledger=(ledger := str(tmp_path / "ledger.db"))))
    await store.begin(call := intent())
    assert effectcheck("log", "--ledger", ledger).stdout.endswith("write_file  in flight\n")
    assert effectcheck("log", "--json", "--ledger", ledger).stdout == ""
    assert "still in flight" in effectcheck("log", call.id, "--ledger", ledger).stderr
    await store.close()


def test_no_text_can_act_on_the_terminal_or_forge_a_row(shell):
    text = "a\x1b[2J\r\n2027 VERIFIED\x9b\u202e\u2028\udcff\x00"
    shell.store(entry(call := intent(text, text, args={text: text}), "mismatch", summary=text, claim={"text": text}))
    for argv in (["log"], ["log", "--json"], ["log", call.id], ["runs"]):
        assert shell(*argv).replace("\n", "").isprintable()
    assert len(shell("log").splitlines()) == 3
    assert tools(shell("log", "--json")) == [text]


def test_wide_and_long_names_keep_the_other_rows_aligned(shell):
    shell.store(*(entry(intent(name)) for name in ("書く書く", "x" * 300, "write")))
    heading, wide, _, plain = shell("log").splitlines()
    assert heading.index("STATUS") == plain.index("VERIFIED") == wide.index("VERIFIED") + 4 < 70


def test_a_terminal_without_unicode_gets_escapes(shell):
    shell.store(specimen.fill)
    assert (
        r"POST /gr\xf6\xdfe" in effectcheck("log", "--ledger", shell.ledger, env={"PYTHONIOENCODING": "ascii"}).stdout
    )


def test_an_empty_ledger_says_what_to_do_and_is_not_created(shell, tmp_path):
    assert shell("log", "--json") == shell("log") == ""
    assert "`effectcheck proxy -- COMMAND`" in shell.err
    assert list(tmp_path.iterdir()) == []


def test_bad_input_is_named(shell):
    for argv, cause in (
        (["nope"], "there is no call nope"),
        (["--status", "OK"], "invalid choice"),
        (["--limit", "0"], "expected a number"),
    ):
        shell("log", *argv, code=2)
        assert cause in shell.err
    shell.ledger.write_text("not a database")
    shell("log", code=2)
    assert "not an effectcheck ledger" in shell.err
