"""Templates, routes and documents."""

import json
from contextlib import suppress
from urllib.parse import quote

from hypothesis import example, given
from hypothesis import strategies as st

from effectcheck.config.cel.expression import BadExpression, Language
from effectcheck.config.load import load
from effectcheck.config.match import Pattern
from effectcheck.config.reader import ConfigError
from effectcheck.config.template import Template
from effectcheck.core import documents
from effectcheck.core.call import Call
from effectcheck.engine.checks import CANNOT_SAY
from tests.properties.seeded import TRICKY, json_of, made_of, seeded

LANGUAGE = Language()
LITERALS = made_of("a", "/", "}}", "}", " ", "é", "{ ", "'", most=3)
HOLES = st.sampled_from(["{{ args.a }}", "{{args['a']}}", "{{ {'k': {'}}': args.a}}.k['}}'] }}"])
SEGMENTS = made_of(*"a/%.?#+ é\n", "%2F", "%25", "{id}", most=4).filter(bool)


@seeded
@given(st.lists(st.tuples(LITERALS, HOLES), max_size=3), LITERALS, TRICKY | st.just("{{ args.secret }}"))
def test_call_data_fills_each_hole_once_and_only_it_is_escaped(parts, last, value):
    template = Template.compile("".join(literal + hole for literal, hole in parts) + last, LANGUAGE)
    data = {"args": {"a": value, "secret": "leaked"}}
    assert template.text(data) == "".join(literal + value for literal, _ in parts) + last
    assert template.text(data, quote) == "".join(literal + quote(value) for literal, _ in parts) + last


@seeded
@given(made_of("{{", "}}", "{{ args", ".a", ".all(x, x)", "[0]", "has(", ")", " + ", "'", "1", "{}", "\0", "é", " }}"))
def test_any_text_is_a_template_or_a_config_error(text):
    with suppress(BadExpression, *CANNOT_SAY):
        assert isinstance(Template.compile(text, LANGUAGE).text({"args": {"a": [True]}}), str)


def found(route, path):
    return Pattern.route(route).args(Call(wire="http", tool=f"PUT {path}", args={}, mutates=True))


@seeded
@given(SEGMENTS, st.lists(SEGMENTS, min_size=1, max_size=3), st.lists(st.booleans(), min_size=5, max_size=5))
@example("a", ["\n"], [False] * 5)
def test_a_route_gives_back_its_parameters_however_the_path_is_escaped(id, rest, escaped):
    notes = "".join(f"%{ord(c):02x}" if escape else c for c, escape in zip("notes", escaped, strict=True))
    path = "/".join(["", notes, quote(id, safe=""), "files", *(quote(part, safe="") for part in rest)])
    assert found("PUT /notes/{id}/files/{path*}", path) == {"id": id, "path": "/".join(rest)}
    assert found("PUT /notes/{id}", path) is None
    assert found("POST /notes/{id}/files/{path*}", path) is None


@seeded
@given(made_of(*"/{}*a.(\\ ?", "{a}", "{b*}", "%7B", "%ff"))
def test_any_text_is_a_route_or_a_config_error(path):
    with suppress(ValueError):
        route = Pattern.route(f"PUT /{path}")
        assert route.regex.groups == len(set(route.parameters))


@seeded
@given(json_of(TRICKY), st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]), st.sampled_from(["\n", "\r\n"]))
def test_a_document_reads_the_same_as_json_and_as_yaml_however_it_was_saved(value, encoding, line_end):
    data = json.dumps([value], indent=1, ensure_ascii=False).replace("\n", line_end).encode(encoding)
    assert documents.parse_json(data) == [value]
    assert documents.parse_yaml(data) == [[value]]


@seeded
@given(made_of(*"[]{}\"'\n\t\0?|>#%", "a: ", "- ", "&a ", "*a ", "<<: ", "!!int ", "!x ", "0x", "1e", "---\n", most=12))
def test_any_text_is_a_document_or_malformed(text):
    for parse in (documents.parse_yaml, documents.parse_json):
        with suppress(documents.Malformed):
            json.dumps(parse(text.encode()))


def places(value, place=()):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield (*place, key)
        yield from places(value[key], (*place, key))


CONFIG = {
    "version": 1,
    "budget": "1s",
    "listen": "127.0.0.1:1",
    "packs": {"git": False},
    "sources": {"work": {"kind": "file", "root": "."}},
    "rules": [
        {
            "name": "save",
            "match": {"tool": ["save"], "http": "PUT /{a}", "when": "true"},
            "receipt": {"drop_text": ["x"]},
            "witnesses": [{"observe": {"it": {"from": "work", "path": "{{ args.a }}"}}, "expect": ["after.it.exists"]}],
        }
    ],
    "obligations": [
        {
            "name": "done",
            "observe": {"it": {"from": "work", "path": "a"}},
            "expect": [{"that": "after.it.exists", "else": "It is missing."}],
        }
    ],
}


def test_a_config_with_anything_anywhere_loads_or_names_its_line(tmp_path):
    path = tmp_path / "c.yaml"

    @seeded
    @given(st.sampled_from(list(places(CONFIG))), json_of(TRICKY | st.just("${UNSET}")))
    def check(place, value):
        holder = config = json.loads(json.dumps(CONFIG))
        for key in place[:-1]:
            holder = holder[key]
        holder[place[-1]] = value
        path.write_text(json.dumps(config, indent=1))
        try:
            load(path, environ={})
        except ConfigError as error:
            assert str(error).startswith(f"{path}:")

    check()
