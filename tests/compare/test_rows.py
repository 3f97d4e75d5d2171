"""Failed writes as the first release stored them, against what a look reads today."""

import json

import pytest

from effectcheck import Undecidable
from effectcheck.compare.rows import statement_fault

SHAPE = {"shape": ["a column n of type NUMERIC"], "columns": ["n"]}
STORED = {**SHAPE, "details": ["n numeric ", "row id None"]}


def fault(before, asked, now):
    prediction = {"state": {"t": STORED | asked}, "written": ["t"]}
    return statement_fault(*map(json.dumps, ({"t": STORED | before}, prediction, {"t": SHAPE | now})))


@pytest.mark.parametrize("part", ["rows", "near"])
def test_a_stored_write_is_failed_until_it_is_repaired(part):
    before, asked = {part: [["1"]], "digest": "a1"}, {part: [["2"]], "digest": "b2"}
    assert "t lacks the row (n=2)" in fault(before, asked, {part: [["1"]]})
    assert fault(before, asked, {part: [["2"]]}) == ""


def test_a_write_that_was_stored_as_a_digest_is_unknown():
    with pytest.raises(Undecidable, match="more rows"):
        fault({"digest": "a1"}, {"digest": "b2"}, {"near": [["2"]]})


def test_a_number_that_was_stored_rounded_is_not_failed_once_it_is_repaired():
    with pytest.raises(Undecidable, match="15 digits"):
        fault({"rows": [["0.1"]]}, {"rows": [["0.3"]]}, {"rows": [["0.30000000000000004"]]})
