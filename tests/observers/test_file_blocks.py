"""The file source's building blocks, mapped onto a server that no pack knows."""

import sys
from pathlib import Path

import pytest

from tests.support.cases import PATIENT, bash
from tests.support.stdio import Proxy

CONFIG = r"""
version: 1
sources:
  work: {kind: file, root: ./work, reveal: REVEAL}
rules:
  - name: save
    match: {tool: save}
    effect: {is: file_written, from: work, path: "{{ args.name }}", content: "# {{ args.title }}\n{{ args.body }}"}
    expect: [{that: after.file.size < 100, else: It is too long.}]
  - name: log
    match: {tool: log}
    effect: {is: file_appended, from: work, path: "{{ args.name }}", content: "{{ args.line }}\n"}
  - name: replace
    match: {tool: replace}
    effect:
      is: file_edited
      from: work
      path: "{{ args.name }}"
      old: "{{ args.find }}"
      new: "{{ args.put }}"
      matches: '{{ has(args.everywhere) && args.everywhere ? "all" : "first" }}'
  - name: patch
    match: {tool: patch}
    effect:
      is: file_edited
      from: work
      path: "{{ args.name }}"
      edits: '{{ args.hunks.map(h, {"old": h.minus, "new": h.plus}) }}'
      matches: only
  - name: rename
    match: {tool: rename}
    effect: {is: file_moved, from: work, path: "{{ args.name }}", to: "{{ args.to }}"}
  - name: remove
    match: {tool: remove}
    effect: {is: file_deleted, from: work, path: "{{ args.name }}"}
  - name: mkdir
    match: {tool: mkdir}
    effect: {is: folder_created, from: work, path: "{{ args.name }}"}
"""

# What only a look at the disk could tell the agent.
OBSERVED = ("hunter2", "640", "700")
SETUP = r"""
printf 'hunter2 x=1\r\ny=1\r\n' >f; echo hunter2 >other; chmod 640 f; ln -s f link
mkdir d; touch d/hunter2; chmod 750 d; printf '\xe9\n\tx\n' >latin
ln -s d to-d; ln -s nothing broken; ln -s .. outside; ln -s . here
"""

SAVE = ("save", {"name": "f", "title": 7, "body": "é"})
LOG = ("log", {"name": "f", "line": "z=1"})
REPLACE = ("replace", {"name": "f", "find": "x=1", "put": "x=2"})
FIRST = ("replace", {"name": "f", "find": "=1", "put": "=2"})
ALL = ("replace", {**FIRST[1], "everywhere": True})
PATCH = ("patch", {"name": "f", "hunks": [{"minus": "x=1", "plus": "x=2"}, {"minus": "y", "plus": "z"}]})
RENAME = ("rename", {"name": "f", "to": "g"})

CASES = [
    (SAVE, None, "observed", ""),
    (("save", {**SAVE[1], "name": "new"}), None, "observed", ""),
    (("save", {**SAVE[1], "body": "x" * 100}), None, "mismatch", "It is too long."),
    (SAVE, "does nothing", "mismatch", "f does not hold what you sent"),
    (SAVE, "changes the mode", "collateral", "f was written, but"),
    (("save", {**SAVE[1], "name": "link"}), "starts afresh", "collateral", "link was written, but"),
    (LOG, None, "observed", ""),
    (("log", {"name": "new", "line": "a"}), None, "observed", ""),
    (("log", {"name": "other", "line": "hunter2"}), "does nothing", "mismatch", ""),
    (LOG, "runs twice", "mismatch", ""),
    (LOG, "starts afresh", "mismatch", ""),
    (LOG, "makes LF", "collateral", "f has your edit, but"),
    (REPLACE, None, "observed", ""),
    (REPLACE, "does nothing", "mismatch", ""),
    (REPLACE, "makes LF", "collateral", "f has your edit, but"),
    (REPLACE, "changes the mode", "collateral", "f was written, but"),
    (("replace", {**REPLACE[1], "find": "nowhere"}), None, "undecidable", "was not in the file"),
    (("replace", {**REPLACE[1], "name": "missing"}), "does nothing", "no_match", ""),
    (FIRST, None, "observed", "fits several places in f"),
    (FIRST, "mixes up first and all", "mismatch", ""),
    (ALL, None, "observed", ""),
    (ALL, "mixes up first and all", "mismatch", ""),
    (PATCH, None, "observed", ""),
    (PATCH, "does nothing", "mismatch", ""),
    (("patch", {"name": "f", "hunks": [{"minus": "=1", "plus": "=2"}]}), None, "undecidable", "should take only one"),
    (("patch", {"name": "f", "hunks": []}), None, "undecidable", "no edit was given"),
    (("replace", {"name": "latin", "find": "x ", "put": "x"}), None, "undecidable", "was not in the file"),
    (("replace", {"name": "latin", "find": "x", "put": "è"}), "keeps Latin-1", "undecidable", "its encoding"),
    (("log", {"name": "latin", "line": "è"}), "keeps Latin-1", "undecidable", "its encoding"),
    (("log", {"name": "latin", "line": "è"}), "does nothing", "mismatch", ""),
    (("log", {"name": "~/f", "line": "a"}), "does nothing", "undecidable", "starts with `~`"),
    (("log", {"name": "file:///f", "line": "a"}), "does nothing", "undecidable", "is a URL"),
    (RENAME, None, "observed", ""),
    (RENAME, "copies", "mismatch", "f is still there."),
    (RENAME, "changes the mode", "collateral", "f was moved, but"),
    (("rename", {"name": "f", "to": "other"}), None, "collateral", "the move destroyed it"),
    (("rename", {"name": "f", "to": "d"}), "moves as mv does", "undecidable", "gone into it"),
    (("rename", {"name": "f", "to": "to-d"}), "moves as mv does", "undecidable", "gone into it"),
    (("rename", {"name": "f", "to": "d"}), "loses it", "mismatch", "d is not what f was"),
    (("rename", {"name": "f", "to": "d"}), "copies", "mismatch", "f is still there."),
    *((("remove", {"name": name}), None, "observed", "") for name in ("to-d", "broken", "outside", "here")),
    (("remove", {"name": "link"}), "takes the target too", "collateral", "deleted what it pointed to"),
    (("remove", {"name": "to-d"}), "takes the target too", "collateral", "deleted what it pointed to"),
    (("remove", {"name": "to-d"}), "empties the target", "collateral", "deleted what it pointed to"),
    (("remove", {"name": "f"}), None, "observed", ""),
    (("remove", {"name": "d"}), None, "observed", ""),
    (("remove", {"name": "link"}), None, "observed", ""),
    (("remove", {"name": "link"}), "follows links", "mismatch", "link is still there."),
    (("remove", {"name": "f"}), "does nothing", "mismatch", "f is still there."),
    (("remove", {"name": "missing"}), None, "no_match", ""),
    (("mkdir", {"name": "new/deep"}), None, "observed", ""),
    (("mkdir", {"name": "d"}), None, "already_so", ""),
    (("mkdir", {"name": "f"}), "does nothing", "mismatch", ""),
    (("mkdir", {"name": "d"}), "starts afresh", "collateral", "lost some of its entries"),
]


@pytest.fixture(scope="module", params=[True, False], ids=["revealed", "hidden"])
def editor(request, tmp_path_factory):
    home = tmp_path_factory.mktemp("editor").resolve()
    (work := home / "work").mkdir()
    (home / "c.yaml").write_text(CONFIG.replace("REVEAL", str(request.param).lower()))
    server = [sys.executable, Path(__file__).with_name("editor.py")]
    with Proxy(server, ledger=home / "ledger.db", options=[*PATIENT, "-c", home / "c.yaml"], cwd=work) as proxy:
        proxy.initialize()
        yield proxy, work, request.param


@pytest.mark.parametrize(("call", "fault", "reason", "words"), CASES)
def test_a_block_judges_a_tool_by_its_mapped_arguments(editor, call, fault, reason, words):
    proxy, work, reveal = editor
    bash(f"rm -rf ./*; {SETUP.strip()}", work)
    proxy.meta["fault"] = fault
    tool, arguments = call

    reply = proxy.call(tool, **arguments)

    summary = reply.verdict["summary"]
    assert reply.reason == reason, summary
    assert words in summary
    assert ("several places" in summary) == (words in ("fits several places in f", "should take only one"))
    assert "does not hold in" not in summary  # each check has words of its own
    if not reveal:
        assert not [value for value in OBSERVED if value in summary]
        assert b"hunter2" not in reply.raw or "hunter2" in arguments.values()
