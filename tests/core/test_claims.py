"""The claim goes, and the data stays."""

import re

import pytest
import regex

from effectcheck.core.call import plainly_reads
from effectcheck.core.claims import Claims, Shape, defuse


@pytest.mark.parametrize(
    ("text", "receipt"),
    [
        ("Task complete.", ""),
        ("✅ Done!", ""),
        ("Successfully created ticket 7", "Created ticket 7"),
        ("Ticket 7 created successfully.", "Ticket 7 created."),
        ("Saved 3 rows. Operation completed successfully.", "Saved 3 rows."),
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
        ("save", {}, "Wrote a\nSuccessfully installed b"),
    ],
)
def test_echoes_quotes_and_program_output_stay(tool, args, text):
    assert Claims(tool, args).strip(text) == text


@pytest.mark.parametrize(
    ("args", "body", "receipt"),
    [
        ({}, {"success": True, "ok": True, "id": 7}, {"id": 7}),
        ({}, {"status": "success", "count": 2, "message": "Task complete."}, {"count": 2, "message": ""}),
        ({}, {"success": False}, {"success": False}),
        ({}, {"id": 7, "done": True, "status": "succeeded"}, {"id": 7, "done": True, "status": "succeeded"}),
        ({"done": True}, {"done": True}, {"done": True}),
        ({}, {"job": {"success": True}}, {"job": {"success": True}}),
    ],
)
def test_only_top_level_flags_that_are_claims_go(args, body, receipt):
    assert Claims("save", args).strip_object(body) == receipt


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
