"""What a call that no rule covers sets out to do, by its name and its arguments."""

import re
import shlex
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from effectcheck.config import plugins
from effectcheck.core.actions import Action, Wording, identifier_kind, wording_of
from effectcheck.core.call import Call
from effectcheck.core.observation import Unavailable
from effectcheck.core.patterns import lazy_pattern
from effectcheck.core.routes import route_of, wording_of_request
from effectcheck.core.tool_names import plainly_reads, plainly_writes, runs_a_program, words_in

_STATEMENT_ARGUMENTS = frozenset({"sql", "query", "statement", "stmt", "q"})
_STATEMENT = lazy_pattern(r"(?:\s|--[^\n]*\n|\()*+(\w+)\s")
_READING_STATEMENTS = frozenset({"select", "with", "values", "table", "show", "explain", "describe", "desc", "pragma"})
_WRITING_STATEMENTS = frozenset(
    {"insert", "update", "delete", "replace", "merge", "create", "alter", "drop", "truncate"}
)
_DESCRIBES = lazy_pattern(
    r"""\s*(?:desc(?:ribe)?\s+[\w."`]+|pragma\s+\w+_(?:x?info|list)(?:\([\w."'`]+\))?)\s*;?\s*""", re.I
)
_READ_DIFFERENTLY = lazy_pattern(r"\\|#|/\*|\$\w*\$")
"""Databases do not agree on where a string or a comment with these ends."""
_RUNNING_WORDS = frozenset({"execute", "exec", "run", "query", "sql", "select", "statement"})
_KEEPS_THE_RESULT = lazy_pattern(
    r"export|output|out|dest|destination|target|into|to|save|file|filename|name|materialize"
)
_NAMES_THE_ACTION = ("action", "operation", "op", "method", "command")
_REHEARSES = lazy_pattern(r"dry ?run|validate only|simulate|preview|what if")
_GRANTS = frozenset({"role", "permission", "policy", "access", "acl", "grant", "privilege"})
_MAX_STATEMENT_CHARS = 2**16


class Intention(Struct, frozen=True, kw_only=True):
    name: str
    """What calls of its kind share: a tool's name, or a route such as `PATCH /tickets/{ticket_id}`."""
    wording: Wording
    writes: bool
    """Whether it is known to. Any other call may be a read that nothing marks as one, whose reply is all data."""
    is_opaque: bool = False
    """It sends a program or a statement, and not the values to store."""
    chooser: str = ""
    """The argument that says which of a tool's actions is meant."""


def intention_of(call: Call) -> Intention:
    args = {} if isinstance(call.args, Unavailable) else call.args
    own_name = _own_name(call)
    wording = wording_of_request(call.tool, args) if call.wire == "http" else wording_of(own_name)
    writes = call.writes or plainly_writes(own_name) or wording.action is not Action.OTHER
    found = Intention(
        name=route_of(call.tool, args) if call.wire == "http" else call.tool, wording=wording, writes=writes
    )
    verbs = [verb for _, verb in _statements(args)]
    switched_on = (name for name, value in args.items() if value is True or value in ("1", "true", "All"))
    if any(_REHEARSES.fullmatch(" ".join(words_in(name))) for name in switched_on):
        return replace(found, writes=False, is_opaque=True)
    if verbs and (wording.action is Action.OTHER or not _WRITING_STATEMENTS.isdisjoint(verbs)):
        writes = not _WRITING_STATEMENTS.isdisjoint(verbs)
        return replace(found, wording=wording_of(verbs[0]), writes=writes, is_opaque=True)
    if call.wire == "http" and (plainly_reads(own_name) or {"query", "filter"} & {own_name, *args}):
        is_a_search = call.tool.startswith("POST ") and wording.action is Action.OTHER
        return replace(found, writes=not is_a_search, is_opaque=is_a_search)
    if wording.action is not Action.OTHER:
        for chooser in ("operation", "mode") if wording.action is Action.SET else ():
            if (how := args.get(chooser)) in ("append", "prepend", "replace"):
                wording = replace(wording, verb=how, action=wording_of(how).action)
                return replace(found, name=f"{found.name} {how}", wording=wording, chooser=chooser)
        for flag in ("delete", "_deleted") if wording.action is Action.SET else ():
            # Beside other values, or on a role, `delete` may be a permission.
            others = [name for name in args if name != flag and not identifier_kind(name) and name != "_rev"]
            if args.get(flag) is True and not others and not wording.nouns & _GRANTS:
                wording = replace(wording, verb="delete", action=Action.REMOVE)
                return replace(found, name=f"{found.name} {flag}", wording=wording, chooser=flag)
        return found
    if runs_a_program(args) and (program := _program(args)) is not None:
        # The tool's own name and annotation only say that some programs write.
        wording = wording_of(program)
        return replace(found, wording=wording, writes=wording.action is not Action.OTHER, is_opaque=True)
    for chooser in _NAMES_THE_ACTION:
        if isinstance(chosen := args.get(chooser), str) and re.fullmatch(r"[A-Za-z_-]{1,40}", chosen):
            wording = wording_of(f"{chosen} {own_name}".replace("manage", ""))
            writes = not plainly_reads(chosen) and (writes or wording.action is not Action.OTHER)
            return Intention(name=f"{found.name} {chosen}", wording=wording, writes=writes, chooser=chooser)
    return found


def only_queries(call: Call) -> bool:
    """Whether it has a database run SQL that changes nothing, and does not keep the result somewhere."""
    if isinstance(call.args, Unavailable) or not (statements := _statements(call.args)):
        return False
    words = words_in(_own_name(call))
    others = " ".join(word for word in words if word not in _RUNNING_WORDS)
    if _RUNNING_WORDS.isdisjoint(words) or plainly_writes(others) or wording_of(others).action is not Action.OTHER:
        return False
    said = [word for name, value in call.args.items() if value for word in _of_the_result(name)]
    if any(map(_KEEPS_THE_RESULT.fullmatch, [*words, *said])) or {"and", "then", "schedule"} & set(words):
        return False
    return all(verb in _READING_STATEMENTS and _only_reads(text) for text, verb in statements)


def sql_arguments(args: Mapping[str, Any]) -> list[str]:
    return [name for name in args if _statements({name: args[name]})]


def _own_name(call: Call) -> str:
    return call.tool if call.wire == "mcp" else call.tool.rstrip("/").rpartition("/")[2]


def _statements(args: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Each argument that is SQL, with its first word."""
    texts = [value for name, value in args.items() if isinstance(value, str) and _is_for_a_statement(name)]
    found = [(text, opening[1].lower()) for text in texts if (opening := _STATEMENT.match(text))]
    return found if any(verb in _READING_STATEMENTS | _WRITING_STATEMENTS for _, verb in found) else []


def _is_for_a_statement(name: str) -> bool:
    return name in _STATEMENT_ARGUMENTS or ("_" in name and name.rpartition("_")[2] in _STATEMENT_ARGUMENTS)


def _of_the_result(name: str) -> list[str]:
    """The words of an argument that may say where a result goes. `database_name` says only where to ask."""
    words = words_in(name)
    return words[:-1] if len(words) > 1 and words[-1] == "name" and words[0] not in ("table", "view", "file") else words


def _only_reads(statement: str) -> bool:
    if len(statement) > _MAX_STATEMENT_CHARS or _READ_DIFFERENTLY.search(statement):
        return False
    return bool(_DESCRIBES.fullmatch(statement) or _sql_only_reads()(statement.replace("`", '"'), "postgres"))


@cache
def _sql_only_reads() -> Any:
    return plugins.observer("sql").functions["sql_only_reads"]


def _program(args: Mapping[str, Any]) -> str | None:
    """The name of the program that it runs. Empty if that is not plain, and None if the argument is no program."""
    command = next((args[name] for name in ("command", "cmd", "argv") if name in args), None)
    if isinstance(command, str) and len(command) < _MAX_STATEMENT_CHARS:
        if len(args) > 1 and command.isalpha() and wording_of(command).verb in ("create", "update", "delete", "add"):
            return None
        with suppress(ValueError):
            command = shlex.split(command)
    return str(command[0]).rpartition("/")[2] if isinstance(command, list) and command else ""
