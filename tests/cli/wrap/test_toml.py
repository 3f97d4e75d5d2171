"""Codex's config, in each way that TOML has of writing the same thing. The standard library is the judge."""

import json
import tomllib
from functools import partial

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from effectcheck.cli.client_configs import servers
from effectcheck.cli.client_configs.entries import Proxy
from effectcheck.cli.client_configs.toml import Toml
from effectcheck.cli.wrapping import edited
from effectcheck.core.documents import Malformed

PROGRAM = "/opt/my tools/effectcheck"
fuzzed = settings(max_examples=50, deadline=None, database=None, suppress_health_check=list(HealthCheck))

OTHER_THINGS = '''when = 1979-05-27 07:32:00Z #~
sizes = [1.5e3, -inf, 0x1F, [true], {a.b = 1}]
notes = """
[mcp_servers.not_one]
command = "x" ""\\"""""
'''
ARRAYS = (
    "\n[[skills.config]]\npath = 'a'\n[skills.config.x]\ny = 1\n[[skills.config]]\npath = 'b'\n[skills.config.x]\ny = 2"
)

words = st.one_of(st.sampled_from(["--", "proxy", "#", "a\\", '"]', "'''"]), st.text("ab #.=\"'\\,]é\n😀", max_size=6))
headers = st.dictionaries(st.sampled_from(["X-A", "x_b", "X.C"]), words, min_size=1)
stdio = st.fixed_dictionaries(
    {"command": st.text("nx/\\\"'é😀", min_size=1)}, optional={"args": st.lists(words, max_size=3), "env": headers}
)
remote = st.fixed_dictionaries(
    {"url": st.sampled_from(["https://tools.example/mcp", "https://tools.example/?key=k#"])},
    optional={
        "http_headers": headers,
        "bearer_token_env_var": st.just("TOKEN"),
        "env_http_headers": st.just({"X-Team": "TEAM", "X-Site": "SITE"}),
        "required": st.booleans(),
    },
)


def wrap(text, **options):
    proxy = Proxy(PROGRAM, {f"--{name}": value for name, value in options.items()}, login="none")
    return edited(text, servers.changes(Toml(text), partial(servers.wrap, proxy)))


def unwrap(text):
    return edited(text, servers.changes(Toml(text), servers.unwrap))


def written(entries, random):
    """With headings, dotted keys and inline tables mixed at random. Each comment has a tilde."""

    def text(word):
        forms = [json.dumps(word, ensure_ascii=False)]
        return random.choice(forms + ([f"'{word}'"] if not {"'", "\n"} & set(word) else []))

    def key(*path):
        return random.choice([".", " . "]).join(k if k.isidentifier() and k.isascii() else text(k) for k in path)

    def value(item):
        if isinstance(item, dict):
            return "{ " + ", ".join(pairs(item, ())) + "}"
        if isinstance(item, list):
            gap = random.choice(["", " ", "\n  ", " #~ ]\n"])
            return (
                "[" + gap + ("," + gap).join(map(value, item)) + random.choice(["", ","][: 1 + bool(item)]) + gap + "]"
            )
        return text(item) if isinstance(item, str) else json.dumps(item)

    def pairs(table, path):
        for name, item in random.sample(list(table.items()), len(table)):
            if isinstance(item, dict) and random.random() < 0.5:
                yield from pairs(item, (*path, name))
            else:
                yield key(*path, name) + random.choice(["=", " = "]) + value(item)

    def lines(table, path):
        later = [name for name, item in table.items() if isinstance(item, dict) and random.random() < 0.6]
        yield from pairs({name: item for name, item in table.items() if name not in later}, ())
        for name in later:
            yield f"[{key(*path, name)}]"
            yield from lines(table[name], (*path, name))

    ends = ["\n", "\n", " \n\n", " #~\n", "\n#~ command = 'x'\n"]
    body = "".join(
        random.choice(["", "  "]) + line + random.choice(ends) for line in lines({"mcp_servers": entries}, ())
    )
    whole = random.choice(["", OTHER_THINGS]) + random.choice([body, body.rstrip(), body + ARRAYS])
    return whole.replace("\n", random.choice(["\n", "\r\n"]))


def has_mixed_line_ends(text):
    return 0 < text.count("\r\n") < text.count("\n")


@fuzzed
@given(st.dictionaries(words, stdio, min_size=1, max_size=2), st.randoms(use_true_random=True))
def test_wrap_changes_only_the_argv_and_unwrap_gives_back_every_byte(entries, random):
    text = written(entries, random)
    wrapped = wrap(text)
    behind = {
        name: {**entry, "command": PROGRAM, "args": ["proxy", "--", entry["command"], *entry.get("args", [])]}
        for name, entry in entries.items()
    }
    assert tomllib.loads(wrapped) == tomllib.loads(text) | {"mcp_servers": behind}
    assert not has_mixed_line_ends(wrapped) and wrap(wrapped) == wrapped
    assert unwrap(wrapped) == unwrap(wrap(wrapped, mode="shadow")) == text
    assert unwrap(wrap("\ufeff" + text)) == "\ufeff" + text


@fuzzed
@given(st.dictionaries(words, remote, min_size=1, max_size=2), st.randoms(use_true_random=True))
def test_a_remote_server_gets_only_a_process_s_keys_and_comes_back_from_the_text_alone(entries, random):
    text = written(entries, random)
    wrapped = wrap(wrap(text), mode="shadow")
    for name, entry in tomllib.loads(wrapped)["mcp_servers"].items():
        old = entries[name]
        assert entry.keys() <= {"command", "args", "env", "env_vars", "required"}
        assert {*entry.get("env", {}).values()} - {old["url"]} == {*old.get("http_headers", {}).values()}
        named = [old.get("bearer_token_env_var"), *old.get("env_http_headers", {}).values()]
        assert {*entry.get("env_vars", [])} == {*named} - {None}
    restored = unwrap(wrapped)
    assert tomllib.loads(restored) == tomllib.loads(text)
    assert wrapped.count("~") == restored.count("~") == text.count("~")
    assert not has_mixed_line_ends(wrapped) and not has_mixed_line_ends(restored)


def test_an_inline_table_may_take_several_lines_as_codex_allows():
    text = '[mcp_servers]\nfiles = {\n  command = "x", # mine\n}\n'
    assert wrap(text) == text.replace('"x",', f'"{PROGRAM}",\n  args = [ "proxy", "--", "x" ],')
    assert unwrap(wrap(text)) == text


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ('[mcp_servers.a]\r\ncommand = "x"\r\ncommand = "y"\r\n', 3, "cannot overwrite"),
        ('a = 1\nb = "C:\\Users"', 2, "invalid hex value"),
        ("a = “b”", 1, "invalid value"),
        ("a = " + "[" * 300 + "]" * 300, 1, "nested too deeply"),
        ("a = " + "[" * 5000, 1, "nested too deeply"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_error_has_its_line_and_its_cause(text, line, cause):
    with pytest.raises(Malformed) as raised:
        wrap(text)
    assert raised.value.line == line and cause in raised.value.cause
