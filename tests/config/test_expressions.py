"""The CEL adapter: each of the library's traps, and whose fault a missing value is."""

import pytest

from effectcheck import Absent, Found, Unavailable, Undecidable
from effectcheck.config.cel.expression import Lacking, Language
from effectcheck.config.cel.values import Unseen
from effectcheck.config.template import Template

LANGUAGE = Language()


def holds(text, seen, args=None, before=None):
    after = seen if isinstance(seen, Absent | Unavailable) else Found({"json": seen})
    data = {"args": args or {}, "result": {}, "before": {"x": Found({"json": before})}, "after": {"x": after}}
    return LANGUAGE.compile(text).holds(data)


@pytest.mark.parametrize("wrap", [lambda v: v, lambda v: [v], lambda v: {"k": [v]}, str.encode])
def test_values_that_differ_after_a_nul_are_not_equal(wrap):
    assert not holds("after.x.json == args.v", wrap("a\0b"), {"v": wrap("a\0c")})
    assert holds("after.x.json == args.v", wrap("a\0b"), {"v": wrap("a\0b")})


def test_a_function_sees_what_follows_a_nul():
    assert not holds("sha256(after.x.json) == sha256(args.v)", "a\0b", {"v": "a\0c"})


@pytest.mark.parametrize(
    ("seen", "sent"),
    [({"a\0b": 1}, {"a\0c": 1}), (2**53 + 1, 2.0**53), (2**70, 2**70 + 1), ("\ud800", "\ud801")],
    ids=["nul in a key", "int against double", "over 64 bits", "half a surrogate pair"],
)
def test_what_the_library_would_compare_wrongly_is_undecidable(seen, sent):
    with pytest.raises(Undecidable):
        holds("after.x.json == args.v", seen, {"v": sent})


def test_false_is_false_and_an_error_is_not_true():
    assert holds("after.x.json == 7.0", 7)
    assert not holds("after.x.json == 8", 7)
    with pytest.raises(Undecidable):
        holds("after.x.json / 0 == 1", 7)
    with pytest.raises(Undecidable, match="neither true nor false"):
        holds("after.x.json", "yes")


def test_too_many_iterations_are_undecidable():
    with pytest.raises(Undecidable, match="too much data"):
        holds("after.x.json.all(n, n >= 0)", list(range(20_000)))


def test_sum_adds_in_decimal():
    assert holds("sum(after.x.json) == 0.3", [0.1, 0.2])
    assert holds("sum(after.x.json) == 9007199254740993", [2**53, 1])


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        ("after.x.json.a == 1", {}),
        ("after.x.json.a.b == 1", {"a": None}),
        ("after.x.json[2] == 1", [1]),
        ("after.x.json.all(row, row.a == 1)", [{"a": 1}, {}]),
        ("after.x.json[args.key] == 1", {}),
        ("after.x.json == 1", Absent()),
    ],
)
def test_something_absent_in_after_violates(text, seen):
    with pytest.raises(Lacking):
        holds(text, seen, {"key": "k"})


@pytest.mark.parametrize(
    "text",
    [
        "after.x.json.list.length == 1",
        "after.x.json.list.id == 7",
        "after.x.json.text.length == 1",
        "after.x.json.list.all(item, item.id.value == 7)",
        "after.x.json[args.key].size == 1",
        "after.x.json.list[args.index].id == 7",
        "after.x.json.list[-1].id == 7",
    ],
)
def test_a_rule_that_mistakes_a_type_raises_no_alarm(text):
    seen = {"list": [{"id": 7}], "text": "a"}
    for before in (None, seen):
        with pytest.raises(Undecidable):
            holds(text, seen, {"key": "list", "index": "0"}, before)


def test_a_map_that_became_something_else_or_the_last_item_of_nothing_violates():
    with pytest.raises(Lacking):
        holds("after.x.json.a.b == 1", {"a": "[object Object]"}, before={"a": {"b": 0}})
    with pytest.raises(Lacking):
        holds("after.x.json[size(after.x.json) - 1] == 1", [])


@pytest.mark.parametrize("text", ["after.x.json.a == args.a", "after.x.json.a == before.x.json.a"])
def test_something_absent_elsewhere_is_undecidable(text):
    for seen in ({"a": 1}, {}):
        with pytest.raises(Undecidable, match="absent"):
            holds(text, seen, before={})


def test_a_failed_look_is_never_read_as_absence():
    with pytest.raises(Unseen, match="down"):
        holds("!after.x.exists", Unavailable("down"))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("{{ args.n }}", 7),
        ("n/{{ args.n }}.md", "n/7.md"),
        ("{{ args.s }}", "{{ args.n }}"),
        ('{{ {"a": {"b": 1}} }}', {"a": {"b": 1}}),
    ],
)
def test_a_template_keeps_a_whole_value_s_type_and_never_expands_call_data(text, value):
    assert Template.compile(text, LANGUAGE).value({"args": {"n": 7, "s": "{{ args.n }}"}}) == value


@pytest.mark.parametrize(
    "text", ["after.x.json.tag == args.label && after.x.exists", "after.x.json.tag.startsWith(args.label)"]
)
def test_an_absent_argument_is_not_hidden_by_something_absent_in_after(text):
    with pytest.raises(Undecidable, match=r"needs args\.label"):
        holds(text, {})


@pytest.mark.parametrize(
    "text",
    [
        "args.m.all(k, after.x.json[k] == args.m[k])",
        "(!has(args.z) || after.x.json.z == args.z) && after.x.json.a == 1",
    ],
)
def test_a_field_that_was_sent_and_not_stored_violates(text):
    with pytest.raises(Lacking):
        holds(text, {}, {"m": {"a": 1}})


@pytest.mark.parametrize(
    ("seen", "sent"),
    [
        (7, "7"),
        ("7", 7),
        (1.5, "1.50"),
        (True, "true"),
        (1, True),
        ([1, 7], [1, "7"]),
        ({"owner": {"id": 7}}, {"owner": {"id": "7"}}),
    ],
)
@pytest.mark.parametrize(
    "text",
    [
        "after.x.json == args.v",
        "after.x.json != args.v",
        "args.v in [0.5, after.x.json]",
        "!(args.v in [after.x.json])",
        "[after.x.json].exists(one, one == args.v)",
        "[after.x.json].filter(one, one == args.v) == []",
    ],
)
def test_values_that_differ_only_in_type_are_undecidable(text, seen, sent):
    with pytest.raises(Undecidable, match="only in their type"):
        holds(text, seen, {"v": sent})


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        ("after.x.json == true", 1),
        ("after.x.json == args.count", b"1"),
        ('after.x.json != "7"', 7),
        ("size(after.x.json) == args.count", ["a"]),
        ("args.id in after.x.json", {"7": "a"}),
        ('after.x.json[args.id] == "a"', {"7": "a"}),
        ('timestamp(after.x.json) == dyn("2030-01-01T00:00:00Z")', "2030-01-01T00:00:00Z"),
    ],
)
def test_a_slip_is_found_in_what_is_written_out_or_worked_out(text, seen):
    with pytest.raises(Undecidable, match="convert"):
        holds(text, seen, {"id": 7, "count": "1"})


@pytest.mark.parametrize("size", [10, 9000])
@pytest.mark.parametrize(
    "text",
    [
        "!(args.id in after.x.json.filter(i, i.id % 500 in [9, 499]).map(i, i.id))",
        "!after.x.json.exists(i, i.?id == optional.of(args.id))",
        "after.x.json.all(i, i.?id != args.?id)",
        "after.x.json.all(i, !(i.id in args.ids))",
        "after.x.json.all(i, i.id != args.id && !(i.id in args.others))",
    ],
)
def test_a_slip_is_found_in_a_list_of_any_length_and_in_an_optional(text, size):
    def is_gone(key):
        args = {"id": key, "ids": [key] * 50, "others": [-1] * 50}
        return holds(text, [{"id": n} for n in range(size)], args)

    assert is_gone(size)
    assert not is_gone(size - 1)
    with pytest.raises(Undecidable, match="only in their type"):
        is_gone(str(size - 1))


def test_a_long_loop_may_look_into_a_map_or_an_empty_list():
    text, ids = "after.x.json.all(n, !(n in args.held) && !(n in args.others))", list(range(3000))
    assert holds(text, ids, {"held": [], "others": [-0.5] * 50})
    with pytest.raises(Undecidable, match="only in their type"):
        holds(text, ids, {"held": {"7": 1}, "others": [-1] * 50})


def test_a_comparison_whose_types_cannot_be_checked_is_undecidable():
    with pytest.raises(Undecidable, match="cannot be checked"):
        holds("[after.x.json.?id] != [args.?id]", {"id": 7}, {"id": "7"})


def test_a_slip_that_cannot_matter_changes_nothing():
    assert not holds("after.x.json == args.v", 8, {"v": "7"})
    assert not holds("after.x.json == args.v", [7, "a"], {"v": ["7", "b"]})
    assert holds("after.x.json == args.v || string(after.x.json) == args.v", 7, {"v": "7"})
    assert holds("args.v in after.x.json", [7, "7"], {"v": "7"})
    assert not holds("after.x.json.?a == args.?v", {"a": 1}, {"v": 2})


def test_a_thing_whose_own_field_changed_its_type_is_damaged():
    assert not holds("after.x.json.a == before.x.json.a", {"a": "7"}, before={"a": 7})


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        ("after.x.json == int(args.id)", 2.0**53),
        ("after.x.json == 9007199254740993", 2.0**53),
        ("double(after.x.json) == double(args.id)", 2**53),
        ("sum([after.x.json, 0.5]) == after.x.json", 4e15 * 2),
    ],
)
def test_a_number_that_a_double_would_round_away_is_undecidable(text, seen):
    with pytest.raises(Undecidable):
        holds(text, seen, {"id": str(2**53 + 1)})


@pytest.mark.parametrize("text", ["", "abc", "ä😀c", "a\0b"])
def test_a_substring_may_end_where_its_text_does(text):
    for start in range(len(text) + 1):
        args = {"start": start, "rest": text[start:]}
        assert holds("after.x.json.substring(args.start, size(after.x.json)) == args.rest", text, args)
    with pytest.raises(Undecidable, match="range"):
        holds('after.x.json.substring(0, 4) == ""', text)


def test_the_sides_of_an_equation_are_worked_out_as_the_whole_is():
    expected, observed = LANGUAGE.compile('after.x.json.substring(0, 3) == "abc".substring(1, 3)').sides
    assert (expected.value({}), observed.value({"after": {"x": Found({"json": "xyz"})}})) == ("bc", "xyz")
