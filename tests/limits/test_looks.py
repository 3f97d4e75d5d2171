"""Subjects that are too large, and rules that cost too much, through a real proxy."""

import json
import os
import sqlite3
import sys
from contextlib import closing

import pytest
from aiohttp import web

from tests.limits.caps import capped
from tests.support.http import serving
from tests.support.puppet import staged, text

CONFIG = """\
version: 1
budget: 40s
sources:
  work: {kind: file, root: ., reveal: true}
  devices: {kind: file, root: /dev, reveal: true}
  db: {kind: sql, url: "sqlite:///app.db", reveal: true}
  api: {kind: http, url: "%s", reveal: true}
  program: {kind: command, argv: ["%s", -ISc, "for _ in range(200): print('x' * 2**20)"], reveal: true}
rules:
  - {name: save, match: {tool: save}, observe: &file {it: {from: work, path: "{{ args.name }}"}},
     expect: [after.it.text == args.text]}
  - {name: json, match: {tool: put_json}, observe: *file, expect: [size(after.it.json) > 0]}
  - {name: yaml, match: {tool: put_yaml}, observe: *file, expect: [size(after.it.yaml) > 0]}
  - {name: each, match: {tool: put_each}, observe: *file, expect: ["after.it.json.all(n, n == 0)"]}
  - {name: lines, match: {tool: put_lines}, observe: *file, expect: ["args.lines.all(l, after.it.text.contains(l))"]}
  - {name: match, match: {tool: put_match}, observe: *file, expect: ['!after.it.text.matches("^(a+)+$")']}
  - {name: device, match: {tool: put_device}, observe: {it: {from: devices, path: zero}}, expect: [after.it.text == ""]}
  - name: rows
    match: {tool: put_rows}
    observe:
      it: {from: db, query: "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT zeroblob(:size) FROM n",
           params: {size: "{{ args.size }}"}}
    expect: [size(after.it.rows) > 0]
  - {name: body, match: {tool: put_body}, observe: {it: {from: api, path: /endless}}, expect: [after.it.text != ""]}
  - {name: output, match: {tool: put_output}, observe: {it: {from: program}}, expect: [after.it.stdout != ""]}
  - {name: wording, match: {tool: put_wording}, receipt: {drop_text: ["(a|aa)+$"]}, observe: *file,
     expect: [after.it.exists]}
"""
ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}*a{n}]\n" for n in range(12))


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    async def endless(request):
        response = web.StreamResponse()
        await response.prepare(request)
        while True:
            await response.write(b"x" * 2**16)

    folder, app = tmp_path_factory.mktemp("limits"), web.Application()
    app.router.add_get("/endless", endless)
    with closing(sqlite3.connect(folder / "app.db")) as db:
        db.execute("CREATE TABLE t (a)")
    with serving(app) as url, staged(folder, config=CONFIG % (url, sys.executable)) as (proxy, server):
        yield proxy, server, folder


@pytest.fixture
def call(proxy, server, folder):
    def call(tool, writes=None, says=None, **arguments):
        """`writes` makes the file while the call is open."""
        (folder / "it").unlink(missing_ok=True)
        with capped(proxy.process, megabytes=200):
            sent = proxy.start_call(tool, name="it", **arguments)
            request = server.receive()
            if writes:
                writes(folder / "it") if callable(writes) else (folder / "it").write_text(writes)
            server.answer(request, says or text("Saved."))
            return proxy.reply_to(sent)

    return call


def terabyte(path):
    with path.open("wb") as file:
        file.truncate(2**40)


@pytest.mark.parametrize(
    ("tool", "writes", "arguments", "reason", "cause"),
    [
        ("save", terabyte, {"text": "x"}, "unavailable", "over"),
        ("put_json", "[" * 50_000 + "]" * 50_000, {}, "unavailable", "nested too deeply"),
        ("put_yaml", "- x\n" * 300_000, {}, "unavailable", "over"),
        ("put_yaml", ALIASES, {}, "unavailable", "1,000,000 values"),
        ("put_rows", None, {"size": 1}, "unavailable", "200,000 rows"),
        ("put_rows", None, {"size": 2**20}, "unavailable", "16 MiB"),
        ("put_body", None, {}, "unavailable", "over 16,777,216 bytes"),
        ("put_output", None, {}, "unavailable", "over 1,048,576 bytes"),
        ("put_each", json.dumps([0] * 10_001), {}, "undecidable", "too much data"),
        ("put_json", json.dumps([0] * 1_000_001), {}, "undecidable", "over 1,000,000 values"),
        ("put_lines", "a" * 2**23 + "b", {"lines": ["ab"] * 9000}, "undecidable", "too much data"),
    ],
    ids=["file", "nesting", "yaml", "aliases", "rows", "row-bytes", "body", "output", "steps", "values", "work"],
)
def test_past_a_limit_the_reply_is_kept_and_the_verdict_says_why(call, tool, writes, arguments, reason, cause):
    reply = call(tool, writes, **arguments)
    assert (reply.status, reply.reason, reply.texts[0]) == ("UNKNOWN", reason, "Saved.")
    assert cause in reply.verdict["summary"]


def test_a_pipe_or_a_device_as_a_subject_blocks_nothing(call):
    assert call("save", os.mkfifo, text="").status == "FAILED"
    assert call("put_device").status == "FAILED"


def test_a_loop_over_a_large_text_is_judged_while_it_is_short(call):
    assert call("put_lines", "x" * 2**23 + "ab", lines=["ab"] * 10).status == "VERIFIED"


def test_a_regular_expression_in_a_postcondition_never_backtracks(call):
    assert call("put_match", "a" * 2**20 + "b").status == "VERIFIED"


def test_a_drop_text_that_would_never_end_leaves_the_words_and_keeps_the_verdict(call):
    words = "a" * 100 + "b"
    reply = call("put_wording", "x", says={"content": text(words)["content"] * 1000})
    assert (reply.status, reply.texts[:-1]) == ("VERIFIED", [words] * 1000)
    assert call("put_wording", "x", says=text("It went aaa")).texts[0] == "It went "
