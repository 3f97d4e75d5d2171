from hypothesis import given
from hypothesis import strategies as st

from effectcheck.core.verdict import Check, Evidence, Outcome
from effectcheck.page.calls import witnesses
from effectcheck.page.diff import diff


def test_only_what_differs_is_marked():
    assert diff("the total is 441 euros", "the total is 378 euros") == [
        ("-", '"the total is ', "441", ' euros"'),
        ("+", '"the total is ', "378", ' euros"'),
    ]


def test_differences_that_the_eye_would_miss_are_shown():
    assert ["".join(line) for line in diff("a\r\nb\n", "a\nb")] == ["-a\\r↵", "-b↵", "+a↵", "+b"]
    assert ["".join(line) for line in diff("1", 1)] == ['-"1"', "+1"]
    assert ["".join(line) for line in diff("a b", "a\xa0b\u202e")] == ['-"a b"', '+"a\\xa0b\\u202e"']


def test_the_order_of_keys_is_no_difference_and_long_sameness_is_folded():
    same = {f"key{number}": number for number in range(10)}
    lines = diff({"z": 1, **same}, {**same, "z": 2})

    assert [line[0] for line in lines] == ["…", " ", " ", "-", "+", " "]
    assert lines[0][1] == "9 lines are the same"


@given(st.text("ab \n\r"), st.text("ab \n\r"))
def test_two_texts_show_a_difference_exactly_when_they_have_one(expected, observed):
    assert any(sign in "-+" for sign, *_ in diff(expected, observed)) == (expected != observed)


def test_stored_bytes_are_compared_as_lines_and_a_failed_look_gives_its_cause():
    evidence = Evidence(rule="edit", outcome=Outcome.VIOLATED, checks=(Check(outcome=Outcome.VIOLATED, expected=1),))
    before = {"file": {"bytes": repr(b"caf\xe9\r\n"), "size": None}, "row": "the source is down"}
    after = {"file": {"bytes": repr(b"caf\xe9\n")}}

    (witness,) = witnesses([evidence], {"edit": [{"before": before, "after": after}]})

    content, size, row = witness["fields"]
    assert ["".join(line) for line in content["diff"]] == ["-caf\\xe9\\r↵", "+caf\\xe9↵"]
    assert (size["sides"], row["sides"]) == (["null", None], ['"(the source is down)"', None])
    assert ["".join(line) for line in witness["checks"][0]["diff"]] == ["-1", "+(nothing)"]
