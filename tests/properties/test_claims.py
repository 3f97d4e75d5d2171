"""Stripping takes claims, and keeps the data."""

import re

from hypothesis import example, given
from hypothesis import strategies as st

from effectcheck.core.claims import FLAGS, Claims, defuse
from tests.properties.seeded import json_of, made_of, seeded

CLAIMS = (
    "Done. ",
    "Task complete. ",
    "Successfully ",
    " successfully",
    "Success: ",
    "OK",
    "✅ ",
    "The operation succeeded!",
)
DATA = (" #41 ", " notes/a.txt ", " 3f9c ", " wrote ", " 12.50 ")
TEXTS = made_of(*CLAIMS, *DATA, ". ", ": ", '"', "\n", "\r\n")


def data_in(text):
    return re.findall("|".join(re.escape(word.strip()) for word in DATA), text, re.IGNORECASE)


@seeded
@given(TEXTS)
def test_stripping_keeps_every_datum_and_every_line_but_the_first(text):
    stripped = Claims("save", {}).strip(text)
    assert [word.lower() for word in data_in(stripped)] == data_in(text)
    assert stripped.endswith(text.partition("\n")[2])
    letters = iter(text.lower())
    assert all(letter in letters for letter in stripped.lower()), "nothing is added or moved"


@seeded
@given(TEXTS, TEXTS)
@example("Done. ", "\r\n")
def test_what_is_quoted_or_echoed_or_printed_by_a_program_stays(opening, quoted):
    assert Claims("save", {}).strip(f'{opening}"{quoted}"').endswith(f'"{quoted}"')
    assert Claims("run_command", {}).strip(quoted) == quoted
    line = quoted.partition("\n")[0].strip()
    assert Claims("save", {"note": {"body": line}}).strip(line) == line
    assert Claims("save", {"note": {"body": quoted}}).strip(quoted) == quoted


@seeded
@given(
    st.dictionaries(
        st.sampled_from([*sorted(FLAGS), "id", "data", "message"]), json_of(TEXTS, st.sampled_from(["ok", "a"]))
    )
)
def test_an_object_loses_only_flags_that_assert_success(body):
    stripped = Claims("save", {}).strip_object(body)
    for key, value in body.items():
        if key not in stripped:
            assert key in FLAGS and (value is True or value.lower() == "ok")
        elif key == "message" and isinstance(value, str):
            assert len(data_in(stripped[key])) == len(data_in(value))
        else:
            assert stripped[key] is value
    assert list(stripped) == [key for key in body if key in stripped]


@seeded
@given(made_of("[", "]", "effectcheck", "[EffectCheck]", "effect", "check", " ", "\u200b", "a"))
def test_defusing_leaves_no_marker_and_makes_none(text):
    visible = re.sub(r"\[[ \u200b]+|[ \u200b]+\]", lambda found: found[0].strip(" \u200b"), defuse(text))
    assert "[effectcheck]" not in visible.lower()
    assert defuse(text) == text or "the tool wrote" in defuse(text)
