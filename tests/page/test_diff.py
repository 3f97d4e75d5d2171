from hypothesis import given
from hypothesis import strategies as st

from effectcheck.core.excerpts import both
from effectcheck.core.redact import Redactor
from effectcheck.core.verdict import Check, Evidence, Outcome
from effectcheck.page.calls import details, witnesses
from effectcheck.page.diff import diff
from tests.ledger.records import entry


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


def test_the_first_release_s_bytes_are_compared_as_lines_and_a_failed_look_gives_its_cause():
    evidence = Evidence(rule="edit", outcome=Outcome.VIOLATED, checks=(Check(outcome=Outcome.VIOLATED, expected=1),))
    before = {"file": {"bytes": repr(b"caf\xe9\r\n"), "size": None}, "row": "the source is down"}
    after = {"file": {"bytes": repr(b"caf\xe9\n")}}

    (witness,) = details([entry(evidence=(evidence,), observations={"edit": [{"before": before, "after": after}]})])[
        "evidence"
    ]

    content, size, row = witness["fields"]
    assert ["".join(line) for line in content["diff"]] == ["-caf\\xe9\\r↵", "+caf\\xe9↵"]
    assert (size["sides"], row["sides"]) == (["null", None], ['"(the source is down)"', None])
    assert ["".join(line) for line in witness["checks"][0]["diff"]] == ["-1", "+(nothing)"]


def test_bytes_that_the_first_release_cut_are_text_with_no_untrue_length():
    stored = f"{repr('я'.encode() * 2048)[:4096]}… (16,387 characters)"
    seen = {"edit": [{"before": {"file": {"bytes": stored}}, "after": {"file": {"bytes": stored}}}]}

    (witness,) = details([entry(evidence=(Evidence(rule="edit", outcome=Outcome.VIOLATED),), observations=seen)])[
        "evidence"
    ]

    ((text,), is_partial) = witness["fields"][0]["sides"], witness["fields"][0]["partial"]
    assert text.startswith('"яяя') and text.endswith('… (a longer text)"') and is_partial


def test_a_cut_is_named_and_is_not_taken_for_a_difference():
    lines = [f"line {number}\n" for number in range(2000)]
    edited = [*lines[:100], "new\n", *lines[100:1900], "far away\n", *lines[1900:]]

    shown = diff(*both("".join(lines), "".join(edited), Redactor()))

    assert ["".join(line) for line in shown if line[0] in "-+"] == ["+new↵"]
    assert shown[0][1] == "the first 598 characters are the same, into line 77"
    assert shown[-1][1].startswith(
        "the rest is not kept, and may differ too. In all they are 18,890 characters and 18,903"
    )


def test_sides_that_differ_only_in_a_secret_say_so():
    expected, observed = both("password=hunter2hunter2", "password=swordfish99", Redactor())
    check = Check(outcome=Outcome.VIOLATED, expected=expected, observed=observed)

    (witness,) = witnesses([Evidence(rule="save", outcome=Outcome.VIOLATED, checks=(check,))])

    assert witness["checks"][0]["diff"][-1][1] == "They differ only in a part that is redacted, or was not kept."
