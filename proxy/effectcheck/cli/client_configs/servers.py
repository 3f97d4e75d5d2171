"""Puts the proxy in front of the servers in a client's config, or takes it away.

A wrapped entry is `effectcheck proxy [OPTIONS] -- COMMAND ARGS...` and nothing more. Users keep these for good
and clients rewrite their files, so that argv alone must be enough to undo it.
"""

import os
import re
from collections.abc import Callable, Container

from effectcheck.cli.client_configs import remote
from effectcheck.cli.client_configs.entries import Change, LeftAlone, Proxy, ServerEntry, entries_in, value_of
from effectcheck.cli.client_configs.nodes import Document, Splice, quoted

Edit = Callable[[ServerEntry], tuple[list[str], list[Splice]]]
"""Gives an entry's new argv, and how to write it. Raises `LeftAlone`."""


def changes(document: Document, edit: Edit, only: Container[str] = ()) -> list[Change]:
    """One for each server, or each that is named in `only`. Raises `Malformed`."""
    found = []
    for entry in entries_in(document):
        if not only or entry.name in only:
            try:
                found.append(Change(entry.label, entry.shown, *edit(entry), name=entry.name))
            except LeftAlone as why:
                found.append(Change(entry.label, left_alone=str(why), name=entry.name))
    return found


def wrap(proxy: Proxy, entry: ServerEntry) -> tuple[list[str], list[Splice]]:
    if entry.bounds:
        return _update(proxy, entry, *entry.bounds)
    check_wrappable(entry)
    if entry.url_key:
        return remote.wrap(proxy, entry)
    document, (command, *rest) = entry.document, entry.words
    prefix = [proxy.command, "proxy", *proxy.options_over([]), "--"]
    argv, literals = [*prefix, *entry.argv], list(map(quoted, prefix))
    if entry.is_opencode:
        return argv, [(command.start, command.start, document.comma_before(command.start).join([*literals, ""]))]
    args = [*literals[1:], document.literal(command)]
    if rest:
        added = rest[0].start, rest[0].start, document.comma_before(rest[0].start).join([*args, ""])
    elif entry.args:
        added = entry.args.start + 1, entry.args.start + 1, ", ".join(args)
    else:
        # The padding tells `unwrap` that there was no empty list before.
        added = document.adding(entry.node, command, {"args": f"[ {', '.join(args)} ]"})
    return argv, [(command.start, command.end, literals[0]), added]


def check_wrappable(entry: ServerEntry) -> None:
    """Raises `LeftAlone` if its config shows that the server would break behind the proxy."""
    document = entry.document
    if document.literal(entry.keys.get("sandboxEnabled")) == "true":
        raise LeftAlone("it is sandboxed, and the proxy could not write its ledger there")
    if {document.string(entry.node, key) for key in ("environment_id", "experimental_environment")} - {"", "local"}:
        raise LeftAlone("it runs on another machine, which may not have the proxy")
    if entry.url_key:
        return remote.check_wrappable(entry)
    if not entry.words or entry.kind not in ("", "stdio", "local"):
        raise LeftAlone("it is neither a stdio server nor one with a URL")
    if not entry.words[0].string:
        raise LeftAlone("its command is not a program's name")
    if entry.args and entry.args.items is None:
        raise LeftAlone("its args are not a list")
    if entry.mentions_proxy:
        raise LeftAlone("it is already wrapped")
    if re.search(r"\s", entry.argv[0]) and not os.path.isfile(os.path.expanduser(entry.argv[0])):
        raise LeftAlone("its command has a space and is not a file; move the arguments to args")
    return None


def unwrap(entry: ServerEntry) -> tuple[list[str], list[Splice]]:
    if value_of(entry.options, remote.UNWRAP_AS):
        return remote.unwrap(entry)
    if not entry.bounds or "--" not in entry.argv:
        by_hand = "wrap did not put its proxy there; edit it by hand"
        raise LeftAlone(by_hand if entry.mentions_proxy else "it is not wrapped")
    document, text, args, argv = entry.document, entry.document.text, entry.args, entry.argv[entry.bounds[1] + 1 :]
    command, server, *rest = entry.words[0], *entry.words[entry.bounds[1] + 1 :]
    if entry.is_opencode:
        return argv, [document.replacing(command.start, server.start)]
    assert args
    restored = (command.start, command.end, document.literal(server))
    start, end = entry.words[1].start, rest[0].start if rest else server.end
    if not rest:
        if (after := next(document.tokens(end)))[0] == ",":
            end = after.end()
        at, _, added = document.adding(entry.node, command, {"args": "[ "})
        if text[at:start] == added and text[end : args.end] == " ]":
            start, end = at, args.end
        elif text[args.start + 1 : start].isspace():  # a client has laid the list out anew
            start, end = args.start + 1, args.end - 1
    return argv, [restored, document.replacing(start, end)]


def _update(proxy: Proxy, entry: ServerEntry, start: int, end: int) -> tuple[list[str], list[Splice]]:
    argv, words, splices = list(entry.argv), entry.words, []
    if start == 2 and (command := proxy.command_for(argv[0])) != argv[0]:
        argv[0] = command
        splices.append((words[0].start, words[0].end, quoted(command)))
    if (options := proxy.options_over(entry.options)) != entry.options:
        argv[start:end] = options
        new = entry.document.comma_before(words[start - 1].start).join(map(quoted, ["proxy", *options]))
        splices.append(entry.document.replacing(words[start - 1].start, words[end - 1].end, new))
    if not splices:
        raise LeftAlone("it is already wrapped")
    return argv, splices
