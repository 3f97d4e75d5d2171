"""Rows of text against rows of numbers."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from effectcheck import Unavailable, Undecidable
from effectcheck.compare.cells import compare_cells
from effectcheck.compare.keyed_rows import column, row_differences

SAME = [
    *[("12.50", 12.5), ("7", 7.0), ("7.0", 7), ("-.5", -0.5), ("1e-05", 0.00001), ("9007199254740993", 2**53 + 1)],
    *[("12,50", 12.5), ("1,234.50", 1234.5), ("1.234,50", 1234.5), ("1,234,567", 1234567), ("0,125", 0.125)],
    *[("", None), ("TRUE", True), ("0", False), ("2024-01-31 09:30:00", "2024-01-31T09:30:00")],
]
DIFFERENT = [
    *[("01234", 1234), ("12.51", 12.5), ("-5", 5), ("9007199254740993", 2**53), ("1.23457E+11", 123456789012)],
    *[("", 0), ("0", None), ("", "a"), ("a", "A"), ("01234", "1234"), ("false", True), ("1,235", 1234), (1, None)],
    *[("$13", 12), ("2024-01-31", "2024-02-01"), ("1_0", 2), (".", 0), ("-", 0), ("e5", 7)],
]
UNCLEAR = [
    *[("1,234", 1234), ("1,234", 1.234), ("1.234", 1234), ("$12.50", 12.5), (" 7", 7), ("(3.00)", -3), ("+49", 49)],
    *[("0.3", 0.1 + 0.2), ("NULL", None), ("yes", 1), ("a ", "a"), ("1.10", "1.1"), ("01/02/2024", "2024-02-01")],
    ("0.1000000000000000000001", 0.1),
]


@pytest.mark.parametrize(("pairs", "outcome"), [(SAME, True), (DIFFERENT, False), (UNCLEAR, None)])
def test_cells_are_the_same_only_if_nothing_is_lost(pairs, outcome):
    assert [pair for pair in pairs if {compare_cells(*pair), compare_cells(*pair[::-1])} != {outcome}] == []


def rows(*pairs):
    return [{"id": key, "amount": amount} for key, amount in pairs]


def differences(*pairs):
    return row_differences(rows((1, 12.5), (2, 3)), rows(*pairs), "id", ["amount"])


def test_order_does_not_count_but_missing_extra_and_repeated_rows_do():
    assert differences(("2", "3.00"), ("1", "12.50")) == []
    assert differences(("1", "12.5"), ("2", "4")) == ['the row with id=2 has amount "4", not 3']
    assert differences(("01", "12.5"), ("2", "3")) == ["the row with id=1 is missing", 'the row with id="01" is extra']
    assert differences(("1", "12.5"), ("2", "3"), ("2.0", "3")) == ['the row with id="2.0" is there 2 times, not once']
    assert differences() == ["the row with id=1 is missing", "the row with id=2 is missing"]
    assert row_differences(rows((1, 2)), [{"id": "1"}], "id", ["amount"]) == ["the column amount is missing"]


def test_a_key_may_have_several_columns():
    assert row_differences(rows((1, 2), (1, 3)), rows(("1", "3"), ("1", "2")), ["id", "amount"], []) == []


def test_a_sure_difference_outweighs_a_doubt():
    assert differences(("1", "$12.50"), ("2", "4")) == ['the row with id=2 has amount "4", not 3']


@pytest.mark.parametrize(
    ("expected", "seen", "cause"),
    [
        (rows((1, 12.5)), rows(("1", "$12.50")), "the column amount may be right"),
        (rows((1, 2)), rows(("1 ", "2")), "the key may be right"),
        (rows((1, 2), (1, 3)), rows((1, 9), (1, 3)), "repeats in the expected rows"),
        (rows((1, 2)), [{"ID": 1, "Amount": 2}], "another case"),
        ([{"id": 1}], rows((1, 2)), "lacks a column"),
        (rows((1, 2)), rows((1, Unavailable("not calculated"))), "not calculated"),
        (rows(([1], 2)), [], "a list or a map"),
    ],
)
def test_what_cannot_be_told_is_undecidable(expected, seen, cause):
    with pytest.raises(Undecidable, match=cause):
        row_differences(expected, seen, "id", ["amount"])


def test_only_the_first_rows_are_named_and_no_secret_is():
    found = row_differences([{"id": n, "token": "a"} for n in range(9)], [{"id": 0, "token": "b"}], "id", ["token"])
    assert (len(found), found[-1]) == (6, "and 4 more")
    assert row_differences([{"id": 0, "token": "a"}], [{"id": 0, "token": "b"}], "id", ["token"]) == [
        "the row with id=0 has token [redacted], not [redacted]"
    ]


def test_a_column_is_never_given_in_part():
    assert column(rows((1, 2), (3, 4)), "amount") == [2, 4]
    with pytest.raises(Undecidable):
        column([{"amount": 1}, {}], "amount")


@given(st.dictionaries(st.integers(0, 3), st.integers(0, 1)), st.lists(st.tuples(st.integers(0, 3), st.integers(0, 1))))
def test_there_is_no_difference_exactly_when_the_rows_are_the_same(expected, seen):
    found = row_differences(rows(*expected.items()), rows(*((str(k), f"{v}.0") for k, v in seen)), "id", ["amount"])
    assert (found == []) == (Counter(expected.items()) == Counter(seen))
