"""Evidence that is cut keeps the part that differs, says what was left out, and shows no secret."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from effectcheck.core.excerpts import both, fields_of_both
from effectcheck.core.redact import MAX_TEXT_CHARS, Redactor

LINES = "".join(f"строка {number}\n" for number in range(1, 2001))


def test_bytes_are_kept_as_their_text_with_its_true_length():
    assert Redactor().value("привет\r\n".encode() + b"\xe9") == "привет\r\n\\xe9"
    assert Redactor().value("你好".encode("utf-16")) == "(UTF-16, little-endian)\n你好"
    assert Redactor().value("я".encode() * 5000) == "я" * MAX_TEXT_CHARS + "… (5,000 characters)"


def test_a_long_text_keeps_its_difference_and_counts_the_rest():
    damaged = LINES.replace("строка 1500\n", "строка ????\n")

    expected, observed = both(LINES, damaged.encode(), Redactor())

    marks = r"… \(the first ([\d,]+) .* same, into line ([\d,]+)\)\n(?s:(.*))… \(the last ([\d,]+) .* same\)"
    first, line, kept, last = re.fullmatch(marks, observed).groups()
    first, line, last = (int(number.replace(",", "")) for number in (first, line, last))
    assert damaged[first:-last] == kept and kept.startswith(f"строка {line}\n")
    assert expected == observed.replace("????", "1500") != observed


@pytest.mark.parametrize(
    ("make", "mark"),
    [
        (lambda odd: "x" * 50_000 + odd + "y" * 50_000, "the first 49,801 characters are the same"),
        (lambda odd: [*range(900), odd, *range(900)], "900 items are the same"),
        (lambda odd: [odd, *range(900), odd], "900 items are the same"),
        (lambda odd: {**{f"k{number}": number for number in range(900)}, "last": odd}, "900 keys are the same"),
        (lambda odd: {"files": [{"bytes": (LINES + odd).encode()}]}, "into line 1,98"),
    ],
)
def test_any_large_value_keeps_its_difference(make, mark):
    for sides in (
        both(make("<one>"), make("<two>"), Redactor()),
        fields_of_both({"id": 7, "value": make("<one>")}, {"id": 7, "value": make("<two>")}, Redactor()),
    ):
        left, right = (json.dumps(side, ensure_ascii=False) for side in sides)
        assert "<one>" in left and left.replace("<one>", "<two>") == right and mark in left
        assert len(left) < MAX_TEXT_CHARS


def test_small_values_stay_whole():
    assert both({"a": 1, "b": [1, 2]}, {"a": 1, "b": [1]}, Redactor()) == ({"a": 1, "b": [1, 2]}, {"a": 1, "b": [1]})


@given(st.integers(0, 9000), st.integers(0, 9000), st.text("ab\n", max_size=3), st.integers(1, 3000))
def test_texts_that_differ_are_never_kept_alike(head, tail, added, times):
    left, right = "a" * head + "b" * tail, "a" * head + added * times + "b" * tail
    kept = both(left, right, Redactor())
    assert (kept[0] == kept[1]) == (left == right)


@pytest.mark.parametrize("secret", ["password=hunter2hunter2", "ghp_hunter2hunter2", "known-hunter2-hunter2"])
def test_no_cut_lays_a_secret_bare(secret):
    for gap in range(170, 210):
        for far in (gap, gap + 3400):
            around = ["x " * 3000 + secret + " " * gap, " " * far + secret + " y" * 3000]
            kept = both("1".join(around), "2".join(around) + "z" * (far > gap), Redactor(["known-hunter2-hunter2"]))
            assert not re.search("hunt|ter2", str(kept)) and kept[0] != kept[1]
