"""What is made of an edited file. Each row is the file before, an edit, and the file afterwards."""

import pytest

from effectcheck import Undecidable
from effectcheck.compare.edits import Fault, fault, fits_several_places

BOM = b"\xef\xbb\xbf"


def judge(before, old, new, after):
    return fault(before, [{"oldText": old, "newText": new}], after)


FAIR = {
    "the first occurrence": (b"x x", "x", "y", b"y x"),
    "new lines as given": (b"a\r\n", "a", "a\nb", b"a\nb\r\n"),
    "new lines like the file's": (b"a\r\n", "a", "a\nb", b"a\r\nb\r\n"),
    "LF in the edit, CRLF in the file": (b"a\r\nb\r\n", "a\nb", "a\nc", b"a\r\nc\r\n"),
    "CRLF in the edit, LF in the file": (b"a\nb\n", "a\r\nb", "a\r\nc", b"a\nc\n"),
    "an edit that opens with a line end": (b"a\r\nb\r\n", "\nb", "", b"a\r\n"),
    "other line ends on request": (b"a\r\nb\r\n", "a\r\nb\r\n", "a\nb\n", b"a\nb\n"),
    "Latin-1 left alone": (b"caf\xe9 x", "x", "y", b"caf\xe9 y"),
    "an unreadable byte, named as it was shown": (b"caf\xe9 x", "caf\ufffd", "café", "café x".encode()),
    "UTF-16 kept": ("x=1".encode("utf-16"), "x=1", "é=2", "é=2".encode("utf-16")),
    "a margin restored": (b"  a:\n    b\n", "a:\n  b", "a:\n  c\n    d", b"  a:\n    c\n      d\n"),
    "tabs for spaces": (b"a:\n\tb\n", "a:\n    b", "a:\n    b\n    c", b"a:\n\tb\n\tc\n"),
    "an edit with no indentation at all": (b"if a:\n  b\n", "if a:\nb", "if a:\nc", b"if a:\n  c\n"),
    "an edit that starts at the first word": (b"  a \n  b\n", "a\n  b", "c\n  b\n  d", b"  c\n  b\n  d\n"),
    "whole lines, loosely, in CRLF": (b"\ta\r\n\tb\r\n", "  a\n", "  c\n  d\n", b"\tc\r\n\td\r\n\tb\r\n"),
    "a loose match behind a BOM": (BOM + b"a \nb\n", "a\nb", "c\nd", BOM + b"c\nd\n"),
}

DAMAGE = {
    "its 3 CRLF line ends became LF": (b"a\r\nb\r\nc\r\n", "b", "B", b"a\nB\nc\n"),
    "its 1 CRLF line end became LF": (b"x x\r\n", "x", "y", b"x y\n"),
    "1 of its 2 CRLF line ends became LF": (b"a\r\nb\r\n", "a\nb", "a\nB", b"a\nB\r\n"),
    "2 of its LF line ends became CRLF": (b"a\nb\n", "b", "B", b"a\r\nB\r\n"),
    "1 byte that is not UTF-8 was replaced by U+FFFD": (b"\xe9 x", "x", "y", "\ufffd y".encode()),
    "2 bytes that are not UTF-8 were removed": (b"\xe9\xe8 x", "x", "y", b" y"),
    "its byte order mark was removed": (BOM + b"x", "x", "y", b"y"),
    "a byte order mark was added": (b"x", "x", "y", BOM + b"y"),
    "its last line end was removed": (b"x\r\n", "x", "y", b"y"),
    "the space at the end of line 1 changed": (b"a  \nx\n", "x", "y", b"a\ny\n"),
    "line 2 is indented by 2 spaces where it should be by 4 spaces": (
        *(b"  a:\n    b\n", "a:\n  b", "a:\n  c"),
        b"  a:\n  c\n",
    ),
    "its 2 CRLF line ends became LF, and line 2 is indented by nothing where it should be by 1 tab": (
        *(b"a:\r\n\tb\r\n", "a:\n  b", "a:\n  c"),
        b"a:\nc\n",
    ),
}

MISSING = {
    "unchanged": (b"x", "x", "y", b"x"),
    "not indented as asked": (b"a\nb\n", "b", "  b", b"a\nb\n"),
    "only its line ends changed": (b"a\r\nb\r\n", "b", "  b", b"a\nb\n"),
    "other line ends ignored": (b"a\nb\n", "a\nb\n", "a\r\nb\r\n", b"a\nb\n"),
    "another line lost": (b"a\nx\nb\n", "x", "y", b"a\ny\n"),
    "one unreadable byte for another": (b"\xe9 x", "x", "y", b"\xe8 y"),
    "UTF-8 saved as UTF-16": (b"x", "x", "y", "y".encode("utf-16")),
    "UTF-16 cut in a character": ("x=1".encode("utf-16"), "x", "y", "y=1".encode("utf-16")[:-1]),
    "UTF-16 saved as UTF-8": ("x".encode("utf-16"), "x", "y", b"y"),
}

OPEN = {
    "a later occurrence": (b"x x x", "x", "y", b"x y x"),
    "every occurrence": (b"x x x", "x", "y", b"y y y"),
    "a later run of spaces": (b"  a\n  b\n", "  ", "\t", b"  a\n\tb\n"),
    "a later line end, among mixed ones": (b"a\r\n\r\n\n", "\n", "", b"a\r\n\r\n"),
    "only blanks, and others than the file has": (b" \n", "\t", "a", b" a\n"),
    "no old text, appended": (b"a\n", "", "b\n", b"a\nb\n"),
    "no match": (b"a", "x", "y", b"a"),
    "no match, yet a change": (b"a", "x", "y", b"y"),
    "CRLF asked for in an LF file": (b"a\nb\n", "a", "a\r\nc", b"a\nc\nb\n"),
    "a new level of indentation": (b"\ta:\n", "  a:", "  a:\n    b", b"\ta:\n\t\tb\n"),
    "a loosely deleted line leaves its margin": (b"\ta\nb\n", "  a", "", b"\t\nb\n"),
    "space kept at the end of a loose match": (b"a \nb\n", "a\nb", "a\nc", b"a \nc\n"),
}


@pytest.mark.parametrize("row", FAIR)
def test_a_fair_reading_of_the_edit_is_no_fault(row):
    assert judge(*FAIR[row]) is None


@pytest.mark.parametrize("words", DAMAGE)
def test_damage_beside_the_edit_is_named(words):
    assert judge(*DAMAGE[words]) == Fault(f"has your edit, but {words}", has_edits=True)


@pytest.mark.parametrize("row", MISSING)
def test_a_file_that_is_not_what_was_asked_for_is_a_fault(row):
    assert judge(*MISSING[row]).has_edits is False


@pytest.mark.parametrize("row", OPEN)
def test_what_the_edit_leaves_open_is_undecidable(row):
    with pytest.raises(Undecidable):
        judge(*OPEN[row])


@pytest.mark.parametrize(
    ("before", "olds", "several"),
    [
        (b"x y", ["x"], False),
        (b"x x", ["x"], True),
        (b"x x", ["x", "x"], False),
        (b"x x x", ["x", "x"], True),
        (b"a y y", ["a", "y"], True),
        (b"a x, x", ["a x", "x"], False),
        (b"a\na\na\n", ["a\na"], True),
        (b"a\nb a\r\nb", ["a\nb"], True),
        (b" a\n b\n\ta\n\tb\n", ["a\nb"], True),
    ],
)
def test_an_old_text_that_fits_more_places_than_the_edits_take_is_noticed(before, olds, several):
    assert fits_several_places(before, [{"old": old, "new": "z"} for old in olds]) is several


@pytest.mark.parametrize(
    ("matches", "verdicts"),
    [
        ({}, ["VERIFIED", "UNKNOWN", "UNKNOWN"]),
        ({"matches": "first"}, ["VERIFIED", "FAILED", "FAILED"]),
        ({"matches": "only"}, ["UNKNOWN", "UNKNOWN", "UNKNOWN"]),
        ({"matches": "all"}, ["FAILED", "FAILED", "VERIFIED"]),
    ],
)
def test_the_tool_is_held_to_the_matches_that_it_promises(matches, verdicts):
    def verdict(after):
        try:
            return "FAILED" if fault(b"x x", [{"old": "x", "new": "y", **matches}], after) else "VERIFIED"
        except Undecidable:
            return "UNKNOWN"

    assert [verdict(after) for after in (b"y x", b"x y", b"y y")] == verdicts


def test_a_wrong_line_is_shown_beside_the_right_one():
    found = judge(b"#!/bin/sh\necho PID\n", "PID", "$$", b"#!/bin/sh\necho $\n")
    assert found.words == 'is not what your edit should leave: line 2 should be "echo $$", but is "echo $"'


def test_an_edit_with_keys_of_another_tool_is_undecidable():
    with pytest.raises(Undecidable):
        fault(b"x", [{"oldText": "x", "newText": "y", "replaceAll": True}], b"y")


def test_countless_readings_end_in_undecidable_but_do_not_hide_plain_damage():
    before, edits = b"x\r\n" * 1000, [{"oldText": "x", "newText": "y"}] * 50
    assert "CRLF" in fault(before, edits, b"y\n" * 50 + b"x\n" * 950).words
    with pytest.raises(Undecidable, match="too many"):
        fault(before, edits, b"x\r\n" * 950 + b"y\r\n" * 50)
