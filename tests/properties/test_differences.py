"""No fault in a stored value gets past `differences()`, unless the rule declares that it means nothing."""

import json
import struct

from hypothesis import assume, given
from hypothesis import strategies as st

from tests.compare.test_comparing import compare
from tests.properties.seeded import json_of, made_of, seeded

TEXTS = st.sampled_from(
    [
        *("01234", "1.10", "+5", "1e3", "yes", "3h", "09:30", "#FF0000", "Zoe@example.com", "YWJj", '{"a": 1}'),
        *("2030-01-01", "2030-01-01T09:00:00", "2030-01-01T09:00:00.123456789+01:00", "<b>Hi</b>", "Zoë "),
    ]
) | made_of(*"aB 0.\n", most=4)
NAMES = st.sampled_from(["a", "b", "a.b", "_a", "id", "members", "password", "updated_at", "version", "start"])
THINGS = st.dictionaries(NAMES, json_of(TEXTS, NAMES), min_size=1, max_size=3)
RULES = st.sampled_from([{}, {"partial": True}, {"exact": [""]}, {"others_but": [], "maps": list("ab")}])


def faulty(value):
    """Every version of the value with one drop, change, addition, doubling or reordering."""
    if isinstance(value, dict):
        for key, item in value.items():
            if item is not None:  # a null and a missing key say the same
                yield {name: one for name, one in value.items() if name != key}
            yield from ({**value, key: other} for other in replacements(item))
    elif isinstance(value, list):
        yield from (value[::-1], value[1:] + value[:1], value * 2, [*value, "more"], [{}, *value])
        for index, item in enumerate(value):
            yield from (value[:index] + value[index + 1 :], value[: index + 1] + value[index:])
            yield from ([*value[:index], other, *value[index + 1 :]] for other in replacements(item))
    elif isinstance(value, str):
        yield from (value.upper(), value.strip(), value.lstrip("0+#"), value.rstrip("0"), value * 2, value + " ")
        yield from (value[:-1], value[:10], value[:19], value.replace("789", ""), value + "T00:00:00Z", value + "Z")
        yield from (float(value),) if value in ("01234", "1.10", "+5", "1e3") else ()
    elif isinstance(value, bool):
        yield not value
    elif value is not None:
        yield from (value + 1, -value, round(value, 2), round(value), float(value))
        yield from struct.unpack("f", struct.pack("f", value)) if abs(value) < 1e38 else ()


def replacements(value):
    yield from (None, "", [], [value], "other")
    yield from faulty(value)


def with_added_keys(value):
    """Below the top, where a server keeps fields of its own."""
    for key, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        for other in [*with_added_keys(item), *([item | {"more": 1}] if isinstance(item, dict) else [])]:
            copy = value.copy()
            copy[key] = other
            yield copy


def is_other(one, other):
    def exactly(value):
        return json.loads(json.dumps(value).replace("true", '"yes!"').replace("false", '"no!"'))

    return exactly(one) != exactly(other)


@seeded
@given(THINGS, RULES, st.booleans())
def test_what_is_stored_as_it_was_sent_is_no_difference(sent, rule, lists_fields):
    how = rule | ({"fields": list(sent)} if lists_fields else {})
    assume(all(value is not None for value in sent.values()) and "a.b" not in sent)
    assert compare(sent, sent | {"serial": 7} if "exact" not in rule else sent, write="create", **how) == []


@seeded
@given(THINGS, RULES, st.booleans(), st.sampled_from(["create", "replace", "update", "merge"]))
def test_no_fault_in_a_stored_value_passes(sent, rule, lists_fields, write):
    how = rule | {"write": write, "before": {}} | ({"fields": list(sent)} if lists_fields else {})
    assume(write != "merge" or "null" not in json.dumps(sent))  # there, a null asks for a drop
    for stored in faulty(sent):
        assert not is_other(sent, stored) or compare(sent, stored, **how) != [], stored


@seeded
@given(json_of(TEXTS, NAMES), RULES)
def test_no_added_key_passes(value, rule):
    for stored in with_added_keys({"a": value}):
        assert compare({"a": value}, stored, write="create", **rule) != [], stored


@seeded
@given(st.lists(json_of(TEXTS, NAMES), max_size=4), st.randoms())
def test_a_set_passes_in_any_order_and_with_no_other_fault(items, random):
    assert compare({"a": items}, {"a": random.sample(items, len(items))}, write="create", sets=["a"]) == []
    for stored in faulty(items):
        if len(stored) != len(items):
            assert compare({"a": items}, {"a": stored}, write="create", sets=["a"]) != [], stored


@seeded
@given(st.dictionaries(st.sampled_from("abc"), st.booleans() | st.integers() | TEXTS.filter(bool), min_size=1))
def test_under_a_drafted_rule_no_field_that_was_not_sent_may_lose_its_value(others):
    how = {"write": "update", "fields": ["title"], "others_but": [], "before": others | {"title": "Old"}}
    assert compare({"title": "New"}, others | {"title": "New"}, **how) == []
    for stored in faulty(others):
        assert not is_other(others, stored) or compare({"title": "New"}, stored | {"title": "New"}, **how) != []
