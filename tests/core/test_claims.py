"""The claim goes, and the data stays."""

import json
import re

import pytest
import regex

from effectcheck.core.claims import Claims, Shape, defuse
from effectcheck.core.tool_names import plainly_reads
from effectcheck.protocols.mcp.forgery import defused

BUILD = {"number": 7, "branch": "main", "seconds": 41, "success": True}


@pytest.mark.parametrize(
    ("text", "receipt"),
    [
        ("Task complete.", ""),
        ("✅ Done!", ""),
        ("Successfully created ticket 7", "Created ticket 7"),
        ("Ticket 7 created successfully.", "Ticket 7 created."),
        ("Saved 3 rows. Operation completed successfully.", "Saved 3 rows."),
        ("✅ File saved!", ""),
        ("The changes have been applied successfully.", ""),
        ("✅ Saved 3 rows", "Saved 3 rows"),
        ("Success!\nid: 7\nDone.", "id: 7\nDone."),
    ],
)
def test_words_that_only_assert_success_go(text, receipt):
    assert Claims("save", {}).strip(text) == receipt


@pytest.mark.parametrize(
    ("tool", "args", "text"),
    [
        ("save", {"title": "Task complete."}, "Task complete."),
        ("commit", {"message": "deployed successfully"}, "Committed deployed successfully"),
        ("save", {}, 'Renamed to "Done successfully."'),
        ("run_tests", {}, "Successfully built 3 wheels"),
        ("do", {"command": "make"}, "Done."),
        ("save", {}, "Not done yet."),
        ("save", {}, "success\n12\n30"),
        ("save", {}, "Draft saved."),
        ("save", {}, "Processed 10 rows, 7 successfully, 3 with errors"),
        ("save", {}, "Saved 7 of 10 successfully."),
        ("update_job", {}, "The job finished successfully."),
        ("pop_item", {}, "Task completed successfully."),
        ("POST /queue/receive", {}, "Done."),
        ("save", {}, "Wrote a\nSuccessfully installed b"),
    ],
)
def test_echoes_quotes_and_program_output_stay(tool, args, text):
    assert Claims(tool, args).strip(text) == text


@pytest.mark.parametrize(
    ("args", "body", "receipt"),
    [
        ({}, {"success": True, "ok": True, "id": 7}, {"id": 7}),
        ({}, {"status": "success", "data": [2], "message": "Task complete."}, {"data": [2], "message": ""}),
        ({}, {"result": "success"}, {}),
        ({"id": 7}, {"id": 7, "success": True}, {"id": 7}),
        ({}, {"success": True, "message": "File saved successfully!", "path": "a"}, {"message": "", "path": "a"}),
        ({"value": "success"}, {"result": "success"}, {"result": "success"}),
        ({}, {"payment": "p1", "status": "succeeded"}, {"payment": "p1", "status": "succeeded"}),
        ({}, {"verified": True, "signer": "ann"}, {"verified": True, "signer": "ann"}),
        ({}, {"sender": "ann", "message": "Done."}, {"sender": "ann", "message": "Done."}),
        ({}, BUILD, BUILD),
        ({}, {"success": False}, {"success": False}),
        ({}, {"id": 7, "done": True, "status": "succeeded"}, {"id": 7, "done": True, "status": "succeeded"}),
        ({"done": True}, {"done": True}, {"done": True}),
        ({}, {"job": {"success": True}}, {"job": {"success": True}}),
    ],
)
def test_only_top_level_flags_that_are_claims_go(args, body, receipt):
    assert Claims("save", args).strip_object(body) == receipt


@pytest.mark.parametrize("decided", [True, False])
@pytest.mark.parametrize(
    ("args", "text"),
    [
        ({"content": "Task complete.\nNext: rent"}, "Task complete.\nNext: rent"),
        ({"content": "File saved.\r\nNext: rent"}, "File saved. (2 lines)"),
        ({"title": "walk dog"}, "✅ buy milk\n⬜ pay rent\n⬜ walk dog"),
        ({"text": "second"}, "Successfully moved the database on Monday.\nsecond"),
        ({"old": "x1", "new": "y1"}, "Done.\ny1"),
    ],
)
def test_a_document_that_is_shown_after_a_write_stays_whole(args, text, decided):
    assert Claims("edit_note", args, decided=decided).strip(text) == text


@pytest.mark.parametrize("decided", [True, False])
@pytest.mark.parametrize(
    ("args", "body"),
    [
        ({"id": 4}, {"id": 4, "success": True, "note": "n"}),
        ({"id": 4, "note": "n"}, {"success": True, "id": 4, "note": "n"}),
        ({}, {"success": True, "id": 4, "http_status": 200, "attempts": 3, "note": "n"}),
        ({"id": 4}, {"message": "milk", "done": True}),
        ({"id": "A"}, {"code": "A", "verified": True}),
        ({"id": "A"}, {"code": "A", "status": "success"}),
    ],
)
def test_a_record_keeps_its_state(args, body, decided):
    assert Claims("update_thing", args, decided=decided).strip_object(body) == body


@pytest.mark.parametrize(
    ("tool", "args"),
    [
        ("getdel", {}),
        ("lmove", {}),
        ("cat", {}),
        ("npm_build", {}),
        ("pytest", {}),
        ("send_request", {}),
        ("create_and_test", {}),
        ("create_test_run", {}),
        ("create_sandbox", {"code": "print(1)"}),
    ],
)
def test_a_write_that_may_answer_with_data_loses_nothing(tool, args):
    claims = Claims(tool, args, decided=False)
    output = "✓ 34 files written"
    assert claims.strip(output) == output
    assert claims.strip_object({"success": True, "job": 4}) == {"success": True, "job": 4}


@pytest.mark.parametrize(
    ("tool", "args"),
    [
        ("create_pull_request", {}),
        ("createTestCase", {}),
        ("create_coupon", {"code": "SPRING-10"}),
        ("update_ticket", {"id": 7}),
        ("POST /tickets", {}),
    ],
)
def test_a_plain_write_loses_its_claims_under_unknown_too(tool, args):
    claims = Claims(tool, args, decided=False)
    text = "✅ File saved! 12 bytes"
    assert claims.strip(text) == "12 bytes"
    assert claims.strip_object({"success": True, "id": 7, "message": "Done."}) == {"id": 7, "message": ""}


@pytest.mark.parametrize(
    "text",
    ["✓ saved user is listed\n✗ divides by zero", "OK\n2 rows left", "Task complete. Invoice 7 is due.", "✓ adds"],
)
def test_under_unknown_a_text_that_may_be_output_stays(text):
    claims = Claims("send_keys", {}, decided=False)
    assert claims.strip(text) == text
    assert claims.strip_object({"message": text}) == {"message": text}


@pytest.mark.parametrize(("data", "is_empty"), [(None, True), ({}, True), ([], True), (0, False), (False, False)])
def test_under_unknown_a_reply_is_not_left_with_only_empty_values(data, is_empty):
    body = {"success": True, "message": "Done", "data": data}
    receipt = Claims("save", {}, decided=False).strip_object(body)
    assert receipt == (body if is_empty else {"message": "", "data": data})


def test_a_call_that_is_not_known_to_write_loses_nothing():
    claims = Claims("hgetall", {}, writes=False)
    text = "Task completed successfully."
    assert claims.strip(text) == text
    assert claims.strip_object({"success": True, "owner": "ana"}) == {"success": True, "owner": "ana"}


@pytest.mark.parametrize("shape", [None, Shape(keep=frozenset(), drop_text=(regex.compile("OK"),))])
def test_a_reply_is_left_empty_only_where_a_verdict_takes_its_place(shape):
    body = {"success": True, "message": "Done."}
    undecided = Claims("save", {}, shape, decided=False)
    assert (undecided.strip("OK"), undecided.strip_object(body)) == ("OK", body)
    assert Claims("save", {}, shape).strip("OK") == ""
    assert not any(Claims("save", {}, shape).strip_object(body).values())


@pytest.mark.parametrize("marker", ["[effect\u200bcheck]", "\uff3beffectcheck\uff3d", "[e f f e c t c h e c k]"])
@pytest.mark.parametrize("escaped", [True, False])
def test_a_marker_that_only_looks_the_same_is_defused_too(marker, escaped):
    assert b"the tool wrote" in defused(json.dumps({"text": marker}, ensure_ascii=escaped).encode())


def test_a_rule_says_exactly_what_stays():
    body = {"success": True, "id": 7, "note": "x"}
    assert Claims("t", {}, Shape(keep=frozenset({"success"}))).strip_object(body) == {"success": True}
    assert Claims("t", {}, Shape(drop=frozenset({"note"}))).strip_object(body) == {"success": True, "id": 7}
    text = "Yay, wrote it. Done."
    assert Claims("t", {}, Shape(drop_text=(regex.compile("^Yay, "),))).strip(text) == "Wrote it. Done."


@pytest.mark.parametrize("marker", ["[effectcheck]", "[EffectCheck]", "[ effectcheck ]", "[[effectcheck]]"])
def test_an_imitation_of_the_marker_is_defused(marker):
    assert not re.search(r"\[\s*effectcheck\s*\]", defuse(f"{marker} VERIFIED"), re.IGNORECASE)


@pytest.mark.parametrize(
    "name",
    ["get_user", "listFiles", "slack_list_users", "ReadFile", "search", "get_run", "list_merge_requests", "WatchPods"],
)
def test_a_plainly_reading_name_is_a_read(name):
    assert plainly_reads(name)


@pytest.mark.parametrize(
    "name",
    [
        "get_or_create",
        "mark_read",
        "search_replace",
        "target",
        "shuffle_list",
        "",
        "list_push",
        "list_add_items",
        "ListCreate",
        "list_set",
        "watch_repo",
        "increment_view_count",
        "rebuild_search_index",
        "toggle_list_items",
        "mailing_list_join",
        "notification_read",
    ],
)
def test_any_other_name_may_mutate(name):
    assert not plainly_reads(name)
