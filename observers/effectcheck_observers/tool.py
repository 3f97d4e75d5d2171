"""Asks the wrapped server's own read tools. That is the word of the server under test, and is marked so."""

from contextlib import suppress
from typing import Any

from msgspec import Struct

from effectcheck import Absent, Look, Observation, Observer, Unavailable
from effectcheck.core import documents
from effectcheck.core.call import Receipt, Reply, ToolServer
from effectcheck.core.error_words import says_not_found
from effectcheck.core.observer import Subject
from effectcheck.core.pack import declared_arguments
from effectcheck_observers.answers import paths_read, reads_as_error, unless_an_error
from effectcheck_observers.pages import Sign, read_on


class ToolSource(Struct):
    pass


class ToolQuery(Struct):
    tool: str
    arguments: dict[str, Any] = {}
    absent: str = ""
    """Words by which the tool's error says that the thing is not there. Any other error is unavailable.

    `*` stands for the usual ones, such as "not found".
    """


class ToolObserver(Observer):
    Source = ToolSource
    Query = ToolQuery
    fields = frozenset({"text", "json"})
    fixed = frozenset({"tool", "absent"})
    second_hand = True

    @property
    def needs_caller(self) -> bool:
        return True

    def subject(self, query: ToolQuery) -> Subject:
        return ("tool", query.tool, repr(sorted(query.arguments.items())))

    async def observe(self, query: ToolQuery, look: Look) -> Observation:
        if look.caller is None or look.caller.server is None:
            return Unavailable("there is no MCP server to ask")
        return await read_through(look.caller.server, query, look)


async def read_through(server: ToolServer, query: ToolQuery, look: Look) -> Observation:
    async def next_page(sign: Sign) -> Observation | None:
        name = sign.parameter(declared_arguments(server.tools.get(query.tool, {})) or ())
        return await _ask(server, query, {**query.arguments, name: sign.value}, look) if name else None

    seen = await _ask(server, query, query.arguments, look)
    return await read_on(seen, look, next_page, query.arguments, query.tool)


async def _ask(server: ToolServer, query: ToolQuery, arguments: dict[str, Any], look: Look) -> Observation:
    receipt = await server.read(query.tool, arguments)
    if receipt.reply is Reply.NONE:
        return Unavailable(f"{query.tool} gave no reply")
    if receipt.is_nothing:
        return Absent()
    json = Absent("the reply is not JSON") if receipt.json is None else _unwrapped(receipt, look)
    if query.absent == "*" and says_not_found(receipt, query.tool, arguments):
        return Absent()
    says_absent = query.absent not in ("", "*") and isinstance(receipt.text, str) and query.absent in receipt.text
    if says_absent and (receipt.reply is not Reply.OK or reads_as_error(receipt.text, json)):
        return Absent()
    if receipt.reply is not Reply.OK:
        return Unavailable(f"{query.tool} reported an error")
    return unless_an_error({"text": receipt.text, "json": json}, look)


def _unwrapped(receipt: Receipt, look: Look) -> Any:
    """Structured content must be an object, so SDKs wrap a text or a list in one, such as `{"result": ...}`.

    A rule that names the wrapper's key, or hands the whole observation to a function, gets the wrapper. So does one
    that takes all of `json`, if the key is the tool's own word and not an SDK's `result`.
    """
    if not isinstance(receipt.json, dict) or len(receipt.json) != 1 or not isinstance(receipt.text, str):
        return receipt.json
    ((key, inner),) = receipt.json.items()
    of_the_wrapper = {(), ("json", key)} if key == "result" else {(), ("json", key), ("json",)}
    if any(path[:2] in of_the_wrapper for path in paths_read(look)):
        return receipt.json
    shown = None
    with suppress(documents.Malformed):
        shown = documents.parse_json(receipt.text)
    if inner == receipt.text and isinstance(shown, dict | list):
        return shown
    # Where the text shows the key too, it is the tool's own.
    return inner if key == "result" and isinstance(inner, dict | list) and shown != receipt.json else receipt.json
