"""What `effectcheck learn` prints for a person to review."""

import pytest
from aiohttp import web

from effectcheck.cli.main import main
from tests.authoring.learn.desk import desk, learned
from tests.support.http import network_proxy, serving
from tests.support.stdio import effectcheck


def test_a_check_that_a_call_broke_stays_if_it_compares_a_value_under_its_own_name(tmp_path, capsys):
    with desk(tmp_path) as shadow:
        shadow.call("update_ticket", {"id": 1, "title": "Printer"})
        lost = shadow.call("update_ticket", {"id": 2, "priority": "high"}, lambda old, _: old)
        shadow.call("increment_ticket_votes", {"id": 3, "by": 2})
        odd = shadow.call("increment_ticket_votes", {"id": 3, "by": 20}, lambda _, new: new | {"votes": 10})

    lines = learned(tmp_path, capsys).splitlines()

    marked = next(index for index, line in enumerate(lines) if f"# REVIEW: broken by {lost.id}" in line)
    assert "is_stored(args.priority," in next(line for line in lines[marked:] if not line.strip().startswith("#"))
    assert not [line for line in lines if "args.by" in line and "sum(" in line and not line.strip().startswith("#")]
    assert f"Switched off, since it was broken by {odd.id}" in " ".join(line.strip("# ") for line in lines)


@pytest.mark.parametrize("text", ["${HOME}", "{{ 1 / 0 }}", "'\"\n- rules: #", "\u202e\\", "a.b"])
def test_what_callers_sent_stays_text(tmp_path, capsys, text):
    with desk(tmp_path) as shadow:
        shadow.call("update_ticket", {"id": 1, "title": text, text: "x"})
        shadow.call("add_label", {"id": 1, "label": text})
    (config := tmp_path / "learned.yaml").write_text(learned(tmp_path, capsys))

    with desk(tmp_path, config) as later:
        verdicts = [later.call("update_ticket", {"id": 2, text: "y"}), later.call("add_label", {"id": 2, "label": "z"})]

    assert [(one.status, one.basis) for one in verdicts] == [("VERIFIED", "rule")] * 2


def test_a_tool_with_no_rule_and_a_ledger_with_no_calls_are_explained(tmp_path, capsys):
    assert main(["learn", "--ledger", str(tmp_path / "shadow.db")]) == 2
    assert "holds no call to learn from" in capsys.readouterr().err
    with desk(tmp_path) as shadow:
        shadow.send_mail = lambda to: None
        shadow.call("send_mail", {"to": "ana@example.com"})

    assert "# send_mail (1 call): There was nowhere to look." in learned(tmp_path, capsys)
    assert main(["learn", "--ledger", str(tmp_path / "shadow.db"), "--run", "other"]) == 2
    assert "there is no run other" in capsys.readouterr().err


def test_routes_are_inspected_and_learned_and_the_output_is_a_pack(tmp_path):
    notes = {str(id): {"id": id, "text": "old"} for id in (1, 2, 3)}

    async def note(asked):
        if asked.method == "PATCH" and "Lose" not in asked.headers:
            notes[asked.match_info["id"]] |= await asked.json()
        return web.json_response(notes[asked.match_info["id"]])

    def patch(proxy, id, **headers):
        return proxy.request("PATCH", f"/notes/{id}", json={"text": "new"}, headers=headers)

    app = web.Application()
    app.router.add_route("*", "/notes/{id}", note)
    (later := tmp_path / "later").mkdir()
    with serving(app) as url:
        with network_proxy(url, tmp_path, options=["--mode", "shadow"]) as proxy:
            patch(proxy, 1)
        inspected = effectcheck("inspect", "--ledger", tmp_path / "ledger.db", "--upstream", url).stdout
        (later / "notes.yaml").write_text(effectcheck("learn", "--ledger", tmp_path / "ledger.db").stdout)
        (later / "c.yaml").write_text("version: 1\npacks: {notes: ./notes.yaml}\n")
        with network_proxy(url, later, config=later / "c.yaml") as proxy:
            replies = [patch(proxy, 2), patch(proxy, 3, Lose="1")]

    assert "1 call: 1 VERIFIED. Its effect shows in GET /notes/" in inspected
    assert [reply.headers["Effectcheck-Status"] for reply in replies] == ["VERIFIED", "FAILED"]
