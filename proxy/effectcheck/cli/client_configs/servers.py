"""Finds the servers in a client's config, and puts the proxy in front of them or takes it away.

A wrapped entry is `effectcheck proxy [OPTIONS] -- COMMAND ARGS...` and nothing more. Users keep these for good
and clients rewrite their files, so that argv alone must be enough to undo it.
"""

import json
import os
import re
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from effectcheck.cli.client_configs.jsonc import Document, Node, comments, tokens

Splice = tuple[int, int, str]
"""A stretch of the text, and what takes its place."""

_PROGRAM = "effectcheck"
_SHORT_FLAGS = {"-c": "--config"}


@dataclass(frozen=True)
class Change:
    server: str
    project: str
    """The folder that it is for, where one file serves many."""
    before: Sequence[str] = ()
    after: Sequence[str] = ()
    splices: Sequence[Splice] = ()
    left_alone: str = ""
    """Why nothing changes."""


@dataclass(frozen=True)
class Proxy:
    command: str
    options: Mapping[str, str]
    """Values by flag. An empty one takes its flag away."""
    replaces_command: bool = False
    """Whether `command` also replaces that of a wrapped entry which still works."""


class LeftAlone(Exception):
    pass


class ServerEntry:
    """A stdio server. Raises `LeftAlone` for any other."""

    def __init__(self, document: Document, node: Node) -> None:
        self.document, self.text, self.node = document, document.text, node
        self.keys = document.members(node)
        kind, command, self.args = self.keys.get("type"), self.keys.get("command"), self.keys.get("args")
        if not command or (kind and kind.string not in ("stdio", "local")):
            raise LeftAlone("it is not a stdio server")
        if not command.string:
            raise LeftAlone("its command is not a program's name")
        if self.args and self.args.items is None:
            raise LeftAlone("its args are not a list")
        self.command = command
        self.items = (self.args and self.args.items) or []
        self.argv = [document.literal(n) if n.string is None else n.string for n in (command, *self.items)]


Edit = Callable[[ServerEntry], tuple[list[str], list[Splice]]]
"""Gives an entry's new argv, and how to write it. Raises `LeftAlone`."""


def changes(text: str, edit: Edit, only: Container[str] = ()) -> list[Change]:
    """One for each server, or each that is named in `only`. Raises `Malformed`."""
    document, found = Document(text), []
    for name, project, node in _servers(document):
        if only and name not in only:
            continue
        try:
            entry = ServerEntry(document, node)
            found.append(Change(name, project, entry.argv, *edit(entry)))
        except LeftAlone as why:
            found.append(Change(name, project, left_alone=str(why)))
    return found


def applied(text: str, made: Sequence[Change]) -> str:
    for start, end, new in sorted((splice for change in made for splice in change.splices), reverse=True):
        text = text[:start] + new + text[end:]
    return text


def wrap(proxy: Proxy, entry: ServerEntry) -> tuple[list[str], list[Splice]]:
    if bounds := _options_in(entry.argv):
        return _update(proxy, entry, *bounds)
    if _mentions_proxy(entry.argv):
        raise LeftAlone("it is already wrapped")
    if (sandbox := entry.keys.get("sandboxEnabled")) and entry.document.literal(sandbox) == "true":
        raise LeftAlone("it is sandboxed, and the proxy could not write its ledger there")
    if re.search(r"\s", entry.argv[0]) and not os.path.isfile(os.path.expanduser(entry.argv[0])):
        raise LeftAlone("its command has a space and is not a file; move the arguments to args")
    prefix = ["proxy", *_with([], proxy.options), "--"]
    literals = [*map(_quoted, prefix), entry.document.literal(entry.command)]
    if entry.items:
        at, comma = entry.items[0].start, _comma_before(entry.text, entry.items[0])
        new = comma.join([*literals, ""])
    elif entry.args:
        at, new = entry.args.start + 1, ", ".join(literals)
    else:
        # The padding tells `unwrap` that there was no empty list before.
        at, new = entry.command.end, f'{_comma_after_command(entry)}"args": [ {", ".join(literals)} ]'
    command = (entry.command.start, entry.command.end, _quoted(proxy.command))
    return [proxy.command, *prefix, *entry.argv], [command, (at, at, new)]


def unwrap(entry: ServerEntry) -> tuple[list[str], list[Splice]]:
    if not (bounds := _options_in(entry.argv)):
        mentioned = _mentions_proxy(entry.argv)
        raise LeftAlone("another program starts its proxy; edit it by hand" if mentioned else "it is not wrapped")
    assert entry.args
    text, args = entry.text, entry.args
    server, *rest = entry.items[bounds[1] :]
    start, end = entry.items[0].start, rest[0].start if rest else server.end
    if not rest:
        if (after := next(tokens(text, end)))[0] == ",":
            end = after.end()
        added = f'{_comma_after_command(entry)}"args": [ '
        if text[entry.command.end : start] == added and text[end : args.end] == " ]":
            start, end = entry.command.end, args.end
        elif text[args.start + 1 : start].isspace():  # a client has laid the list out anew
            start, end = args.start + 1, args.end - 1
    command = (entry.command.start, entry.command.end, entry.document.literal(server))
    return entry.argv[bounds[1] + 1 :], [command, _replacing(text, start, end, "")]


def _servers(document: Document) -> Iterator[tuple[str, str, Node]]:
    top = document.members(document.root)
    groups = [("", top.get("mcpServers")), ("", top.get("servers"))]
    groups += [("", document.members(top.get("mcp")).get("servers"))]  # VS Code's settings.json
    for project, settings in document.members(top.get("projects")).items():  # Claude Code's local scope
        groups.append((project, document.members(settings).get("mcpServers")))
    for project, group in groups:
        for name, node in document.members(group).items():
            yield name, project, node


def _options_in(argv: list[str]) -> tuple[int, int] | None:
    """Where the proxy's options start and end, if it is the proxy that this argv starts."""
    if "--" not in argv[:-1]:
        return None
    if os.path.basename(argv[0]) == _PROGRAM and argv[1] == "proxy":
        return 2, argv.index("--")
    if os.path.basename(argv[0]).startswith("python") and argv[1:4] == ["-m", _PROGRAM, "proxy"]:
        return 4, argv.index("--")
    return None


def _mentions_proxy(argv: list[str]) -> bool:
    """As behind uvx, docker or a shell, where taking it out would change more than the proxy."""
    return any(_PROGRAM in one and other == "proxy" for one, other in pairwise(" ".join(argv).split()))


def _update(proxy: Proxy, entry: ServerEntry, start: int, end: int) -> tuple[list[str], list[Splice]]:
    argv, splices = list(entry.argv), []
    if start == 2 and argv[0] != proxy.command and (proxy.replaces_command or _is_gone(argv[0])):
        argv[0] = proxy.command
        splices.append((entry.command.start, entry.command.end, _quoted(proxy.command)))
    if (options := _with(argv[start:end], proxy.options)) != argv[start:end]:
        argv[start:end] = options
        new = _comma_before(entry.text, entry.items[0]).join([*map(_quoted, options), ""])
        splices.append(_replacing(entry.text, entry.items[start - 1].start, entry.items[end - 1].start, new))
    if not splices:
        raise LeftAlone("it is already wrapped")
    return argv, splices


def _is_gone(command: str) -> bool:
    return os.path.isabs(command) and "${" not in command and not os.path.exists(command)


def _with(words: list[str], options: Mapping[str, str]) -> list[str]:
    """The proxy's options as they were written, with these set."""
    kept, missing, rest = [], dict(options), iter(words)
    for word in rest:
        flag, equals, _ = word.partition("=")
        if (flag := _SHORT_FLAGS.get(flag, flag)) not in options:
            kept.append(word)
            continue
        if not equals:
            next(rest, None)
        if value := missing.pop(flag, ""):
            kept.append(f"{flag}={value}")
    return kept + [f"{flag}={value}" for flag, value in missing.items() if value]


def _replacing(text: str, start: int, end: int, new: str) -> Splice:
    return start, end, "".join(comments(text[start:end])) + new


def _comma_after_command(entry: ServerEntry) -> str:
    return _comma_before(entry.text, next(key for key, value in entry.node.members or () if value is entry.command))


def _comma_before(text: str, node: Node) -> str:
    """A comma, and the line break and indent that the node has, or else a space."""
    broken = re.search(r"(?:\r\n?|\n)[ \t]*\Z", text[max(0, node.start - 200) : node.start])
    return "," + (broken[0] if broken else " ")


def _quoted(word: str) -> str:
    return json.dumps(word, ensure_ascii=not word.isprintable())
