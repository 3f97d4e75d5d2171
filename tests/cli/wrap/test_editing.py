"""The editor changes a server's argv and no other byte, and can undo that from the text alone."""

import json
from functools import partial

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from effectcheck.cli.client_configs import servers
from effectcheck.cli.client_configs.entries import Proxy
from effectcheck.cli.client_configs.jsonc import Json
from effectcheck.cli.wrapping import edited
from effectcheck.core.documents import Malformed

PROGRAM = "/opt/my tools/effectcheck"
fuzzed = settings(max_examples=100, deadline=None, database=None, suppress_health_check=list(HealthCheck))


def wrap(text, command=PROGRAM, **options):
    proxy = Proxy(command, {f"--{name}": value for name, value in options.items()})
    return edited(text, servers.changes(Json(text), partial(servers.wrap, proxy)))


def unwrap(text):
    return edited(text, servers.changes(Json(text), servers.unwrap))


def config(entry):
    return f'{{"mcpServers": {{"s": {entry}}}}}'


def argv(text):
    entry = json.loads(text)["mcpServers"]["s"]
    return [entry["command"], *entry.get("args", [])]


COMMENTS = ["/*~*/", '/*~ "command": ["x", // \n*/', '//~ "args": ] /*\n', "//~\r\n"]
SPACES = ["", "", " ", "  ", "\n", "\r\n\t", "\n    ", "\r"]
words = st.one_of(st.sampled_from(["--", "proxy", "-c", "//", "/*", "a\\", '"]']), st.text('ab /*"\\,]é\n😀'))
values = st.recursive(
    st.one_of(st.none(), st.booleans(), st.integers(), st.floats(allow_nan=False, allow_infinity=False), words),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(words, inner, max_size=2),
    max_leaves=4,
)
entries = st.fixed_dictionaries(
    {"command": st.text('nx/\\"é😀', min_size=1)}, optional={"args": st.lists(words, max_size=3), "env": values}
)
configs = st.fixed_dictionaries({"mcpServers": st.dictionaries(words, entries, min_size=1, max_size=2), "x": values})


def written(value, random):
    """As a person might write it. Returns the text, with `\\0` around what plain JSON does not allow."""

    def gap():
        return "".join(
            f"\0{random.choice(COMMENTS)}\0" if random.random() < 0.15 else random.choice(SPACES) for _ in range(2)
        )

    if isinstance(value, dict):
        pairs = random.sample(list(value.items()), len(value))
        parts, ends = [f"{written(key, random)}:{written(item, random)}" for key, item in pairs], "{}"
    elif isinstance(value, list):
        parts, ends = [written(item, random) for item in value], "[]"
    else:
        return gap() + json.dumps(value, ensure_ascii=random.random() < 0.5) + gap()
    trailing = "\0,\0" if parts and random.random() < 0.3 else ""
    return gap() + ends[0] + ",".join(parts) + trailing + gap() + ends[1] + gap()


def behind_the_proxy(data, *options):
    def wrapped(entry):
        args = ["proxy", *options, "--", entry["command"], *entry.get("args", [])]
        return {**entry, "command": PROGRAM, "args": args}

    return {**data, "mcpServers": {name: wrapped(entry) for name, entry in data["mcpServers"].items()}}


def meaning(document, node):
    if node.members is not None:
        return {key.string: meaning(document, value) for key, value in node.members}
    if node.items is not None:
        return [meaning(document, item) for item in node.items]
    return json.loads(document.literal(node))


@fuzzed
@given(configs, st.randoms(use_true_random=True), st.sampled_from(["", "\ufeff"]))
def test_wrap_changes_only_the_argv_and_unwrap_gives_back_every_byte(data, random, mark):
    marked = written(data, random)
    text, plain = mark + marked.replace("\0", ""), "".join(marked.split("\0")[::2])

    assert json.loads(wrap(plain)) == behind_the_proxy(data)
    wrapped = wrap(text, mode="shadow")
    document = Json(wrapped)
    assert meaning(document, document.root) == behind_the_proxy(data, "--mode=shadow")
    assert wrapped.count("~") == text.count("~")
    assert wrap(wrapped) == wrap(wrapped, mode="shadow") == wrapped
    assert unwrap(wrapped) == unwrap(wrap(wrapped, mode="annotate", run="--")) == unwrap(text) == text


@fuzzed
@given(configs, st.randoms(use_true_random=True))
def test_unwrap_works_and_keeps_comments_however_the_file_was_rewritten(data, random):
    text = written(behind_the_proxy(data, "-c", "x.yaml"), random).replace("\0", "")
    document = Json(unwrap(text))
    assert document.text.count("~") == text.count("~")
    for name, entry in meaning(document, document.root)["mcpServers"].items():
        assert {"args": [], **entry} == {"args": [], **data["mcpServers"][name]}


@fuzzed
@given(configs, st.randoms(use_true_random=True))
def test_damaged_text_is_refused_or_still_comes_back_whole(data, random):
    text = written(data, random).replace("\0", "")
    at = random.randrange(len(text))
    text = text[:at] + random.choice(["", *'{}[],:"\\/x1']) + text[at + random.randrange(3) :]
    try:
        wrapped = wrap(text)
    except Malformed as error:
        assert 1 <= error.line <= len(text.splitlines())
    else:
        assert unwrap(wrapped) == text


def test_the_new_arguments_are_laid_out_like_the_old():
    data = {"mcpServers": {"s": {"command": "npx", "args": ["-y", "files"]}}}
    for indent in (None, 2, "\t"):
        assert wrap(json.dumps(data, indent=indent)) == json.dumps(behind_the_proxy(data), indent=indent)


@pytest.mark.parametrize(
    ("wrapped", "original"),
    [
        # Users keep these for good: add rows, and never change one.
        ('{"command": "/a/effectcheck", "args": ["proxy", "--", "x", "--", "y"]}', '"x", "args": ["--", "y"]'),
        ('{"command": "/a/effectcheck", "args": ["proxy", "--mode=shadow", "--", "x"]}', '"x", "args": []'),
        ('{"command": "/a/effectcheck", "args": [ "proxy", "--", "x" ]}', '"x"'),
        ('{"command": "effectcheck", "args": [\n"proxy",\n"-c",\n"c",\n"--",\n"x"\n]}', '"x", "args": []'),
        ('{"command": "python3", "args": ["-m", "effectcheck", "proxy", "--", "x", "y"]}', '"x", "args": ["y"]'),
    ],
)
def test_unwrap_knows_each_form_that_was_ever_written(wrapped, original):
    assert unwrap(config(wrapped)) == config(f'{{"command": {original}}}')


def test_opencode_s_one_list_gets_the_proxy_at_its_front():
    text = '{"mcp": {"s": {"type": "local", "command": [/* mine */ "npx", "{env:SERVER}"]}}}'
    wrapped = wrap(wrap(text), mode="shadow")
    assert wrapped == text.replace('"npx"', f'"{PROGRAM}", "proxy", "--mode=shadow", "--", "npx"')
    assert unwrap(wrapped) == text


@pytest.mark.parametrize("more", ['"url": ""', '"type": "stdio", "url": "https://a"', '"env": {"A": "1", "A": "2"}'])
def test_keys_that_a_client_passes_over_do_not_hold_up_a_stdio_server(more):
    assert argv(wrap(config(f'{{"command": "x", {more}}}'))) == [PROGRAM, "proxy", "--", "x"]


def test_a_second_wrap_sets_the_options_given_and_keeps_the_others():
    text = config('{"command": "effectcheck", "args": ["proxy", "-c", "a", "--budget", "5s", "--", "x", "-c", "b"]}')
    options = ["--config=/new", "--budget", "5s", "--mode=shadow"]
    assert argv(wrap(text, config="/new", mode="shadow")) == ["effectcheck", "proxy", *options, "--", "x", "-c", "b"]


def test_a_second_wrap_mends_a_path_that_is_gone_and_no_other(tmp_path):
    text = wrap(config('{"command": "x"}'), str(tmp_path / "effectcheck"))
    assert argv(wrap(text))[0] == PROGRAM
    (tmp_path / "effectcheck").touch()
    assert wrap(text) == text


@pytest.mark.parametrize(
    ("entry", "why"),
    [
        ('{"url": "wss://tools.example/mcp"}', "neither by stdio nor by HTTP"),
        ('{"type": "http", "command": "x"}', "neither a stdio server"),
        ("null", "neither a stdio server"),
        ('{"command": ["x"]}', "not a program's name"),
        ('{"command": "x", "args": "-y"}', "not a list"),
        ('{"command": "npx -y files"}', "move the arguments"),
        ('{"command": "x", "sandboxEnabled": true}', "sandboxed"),
        ('{"command": "uvx", "args": ["--from", ".", "effectcheck", "proxy", "--", "x"]}', "already wrapped"),
        ('{"command": "docker", "args": ["run", "-i", "effectcheck:1", "proxy", "--", "x"]}', "already wrapped"),
        ('{"command": "sh", "args": ["-c", "exec effectcheck proxy -- x"]}', "already wrapped"),
    ],
)
def test_what_would_break_is_left_alone_with_the_reason(entry, why):
    (change,) = servers.changes(Json(config(entry)), partial(servers.wrap, Proxy(PROGRAM, {})))
    assert why in change.left_alone
    assert wrap(config(entry)) == unwrap(config(entry)) == config(entry)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ('{\r\n"a": 1\r\n"b": 2}', 3, "expected a comma or }, but found a string"),
        ('{\n"a": [1,\n\n', 2, "expected a value, but found the end of the file"),
        ("{\n'a': 1}", 2, "expected a key in double quotes"),
        ('{"a": “b”}', 1, "expected a value, but found '“'"),
        ('{"a":\n"C:\\Users"}', 2, "bad escape"),
        ('{"a": "b\n}', 1, "a string is not closed"),
        ("{}\n/* x", 2, "a comment is not closed"),
        ("{}\r{}", 2, "expected the end of the file"),
        ('{"mcpServers": {"s": {},\n"s": {}}}', 2, 'the key "s" is given twice'),
        ("[" * 5000, 1, "nested too deeply"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_error_has_its_line_and_its_cause(text, line, cause):
    with pytest.raises(Malformed) as raised:
        wrap(text)
    assert raised.value.line == line
    assert cause in raised.value.cause
