"""Rules from an MCP server's tools, which read back through the server itself."""

import asyncio
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from effectcheck.authoring.quoting import cel, is_plain_name
from effectcheck.authoring.suggest import checks
from effectcheck.authoring.suggest.addresses import Address, address_of, as_template, is_own_key
from effectcheck.authoring.suggest.draft import Draft, Looks, Rule, Unpaired
from effectcheck.authoring.suggest.fields import Fields
from effectcheck.authoring.suggest.kinds import rule_of_any_kind
from effectcheck.authoring.suggest.methods import Method, shared_prefix, verb_position
from effectcheck.authoring.suggest.names import KEYS, stem
from effectcheck.authoring.suggest.pairing import Pairing
from effectcheck.authoring.suggest.shapes import Schemas, Shape, resolve
from effectcheck.core.actions import describes_an_amount
from effectcheck.core.call import Reply, ToolServer
from effectcheck.protocols.mcp.calls import may_mutate
from effectcheck.protocols.mcp.messages import section

SOURCE = "upstream"

_ABSENCE = re.compile(
    r"not[ _]found|no such \w+|(does not|doesn't) exist|(could not|couldn't) find|\bno \w+ (found|with|named)\b",
    re.IGNORECASE | re.ASCII,
)
_NO_SUCH_TOOL = re.compile(r"\b(tool|method)\b[^:]*(not found|does not exist)", re.IGNORECASE)
_UNLIKELY: tuple[dict[str, Any], ...] = tuple(
    {
        "text": f"effectcheck-no-such-thing-{n}",
        "number": 2_147_483_640 + n,
        "uuid": f"00000000-0000-4000-8000-00000000ec0{n}",
    }
    for n in (1, 2)
)
_SPECIAL = re.compile(r"[\\^$.|?*+()[\]{}]")
_PROBE_SECONDS = 10
_LONGEST_START = 500


@dataclass
class _Absence:
    """How a read answers for a thing that is not there."""

    is_error: bool = False
    words: str = ""
    start: str = ""
    """A regular expression for an answer that is no error, up to those words."""


async def draft_mcp(server: ToolServer, settings: dict[str, str]) -> Draft:
    named_reads = [name for name in server.tools if not may_mutate(name, server.tools)]
    tools = {name: _method(name, tool, named_reads) for name, tool in sorted(server.tools.items())}
    writes = [tool for name, tool in tools.items() if name not in named_reads]
    reads = [tool for name, tool in tools.items() if name in named_reads and is_plain_name(name)]
    pairing = _Pairing(reads)
    for write in writes:
        for read in pairing.reads_of(write):
            with suppress(Unpaired):
                if read not in pairing.absence and address_of(write, read, creates=write.creates).names_one:
                    pairing.absence[read] = await _absence(server, read)

    def rule_for(write: Method) -> Rule:
        if not is_plain_name(write.name):
            raise Unpaired("its name has characters that a config would not take as text")
        if write.stores and not write.creates:
            _require_totals(write, server.tools[write.name])
        return rule_of_any_kind(write, pairing, {"tool": write.name})

    draft = Draft("an MCP server's tools", {SOURCE: {"kind": "tool", "reveal": True}}, settings)
    for write in writes:
        draft.add(write.name, write.name, partial(rule_for, write))
    return draft


class _Pairing(Pairing):
    def __init__(self, reads: list[Method]) -> None:
        super().__init__(reads)
        self.absence: dict[Method, _Absence] = {}

    def _of(self, read: Method) -> _Absence:
        return self.absence.get(read, _Absence())

    def look(self, read: Method, values: dict[str, Any]) -> dict[str, Any]:
        absent = self._of(read).words if self._of(read).is_error else ""
        entry = {"from": SOURCE, "tool": read.name, "arguments": as_template(values), "absent": absent}
        return {key: value for key, value in entry.items() if value}

    def exists(self, read: Method, moment: str) -> str:
        start = self._of(read).start
        return f"!{moment}.item.text.matches({cel(start)})" if start else super().exists(read, moment)

    def is_found(self, read: Method, address: Address) -> str:
        found = self.exists(read, "after")
        if not self._of(read).start or address.from_reply:
            return found
        doubt = checks.undecidable("the answer has changed, and is like that for a thing that is not there")
        return f"{found}\n|| after.item.text != before.item.text && {doubt}"

    def knows_absence(self, read: Method) -> bool:
        return bool(self._of(read).words)

    def answers_anyway(self, read: Method) -> bool:
        return not (self._of(read).is_error or self._of(read).words)

    def deletion(self, read: Method, observe: Looks) -> Rule:
        if not self.knows_absence(read):
            raise Unpaired(f"{read.name} has no words by which an absent thing can be told from a failure")
        if self._of(read).is_error:
            return super().deletion(read, observe)
        was_there, is_gone = self.exists(read, "before"), self.exists(read, "after").removeprefix("!")
        doubt = checks.undecidable("the answer has changed, but not from that for a thing to that for none")
        expect = f"{was_there}\n  && {is_gone}\n  || after.item.text != before.item.text && {doubt}"
        why = f"{read.name} says `{self._of(read).words}`."
        return Rule(why, [checks.ALONG], observe, [expect], target=was_there, otherwise=checks.STILL_THERE)

    def more_of_how(self, write: Method, fields: Fields) -> dict[str, str]:
        """To send an empty default is to leave a field as it is."""
        defaults = {name: write.defaults.get(name, 0) for name in fields.places if write.updates}
        unsent = [
            f"{cel(names)}.filter(name, name in args && args[name] == {literal})"
            for empty, literal in ((None, "null"), ("", '""'))
            if (names := [name for name, value in defaults.items() if value == empty])
        ]
        how = {"skip": "\n    + ".join([cel(fields.skip)] * bool(fields.skip) + unsent)} if unsent else {}
        nulls = [name for name in fields.skip if write.defaults.get(name, 0) is None and not write.creates]
        if nulls:
            how["others_but"] = (
                f"{cel(fields.exempt)}\n    + args.filter(name, name in {cel(nulls)} && args[name] == null)"
            )
        return how

    def content(self, read: Method, moment: str) -> str:
        return f"{moment}.item.json" if read.reply.fields else f"thing_in({moment}.item, {cel('_'.join(read.noun))})"


def _method(name: str, tool: Mapping[str, Any], reads: list[str]) -> Method:
    args, reply = _shape(tool.get("inputSchema")), _shape(tool.get("outputSchema"))
    for shape in args.fields.values():
        shape.may_differ &= shape.format != "binary"  # no upload, but how SDKs describe a text that may be bytes
    if list(reply.fields) == ["result"] and (only := reply.fields["result"]).kind != "list" and not only.fields:
        reply = Shape()  # as SDKs describe a tool that returns a text, or says no more of what it returns
    defaults = {name: one["default"] for name, one in _arguments(tool).items() if "default" in one}
    return Method(name, args, reply, prefix=shared_prefix(name, reads) or verb_position(name), defaults=defaults)


def _arguments(tool: Mapping[str, Any]) -> dict[str, Any]:
    given = section(section(tool, "inputSchema"), "properties")
    return {name: section(given, name) for name in given}


def _require_totals(write: Method, tool: Mapping[str, Any]) -> None:
    """Only its description tells that `update_stock(quantity)` adds."""
    for name, schema in _arguments(tool).items():
        is_data = write.args.at((name,)).kind == "number" and KEYS.isdisjoint(stem(name)[-1:])
        describing = [schema, tool] if name in write.args.required else [schema]
        if is_data and any(describes_an_amount(one) for one in describing):
            raise Unpaired(f"by its description, {name} may be an amount to add")


def _shape(schema: Any) -> Shape:
    return Schemas(lambda node: resolve(schema, str(node["$ref"]).removeprefix("#"))).shape(schema)


async def _absence(server: ToolServer, read: Method) -> _Absence:
    """No schema says, so the read is asked for what cannot be there. Words count if two keys get the same."""
    fields = read.args.fields
    keys = {name: fields[name] for name in fields if name in read.args.required or is_own_key(name, read.noun)}
    if not all(shape.is_scalar or shape.kind == "any" for shape in keys.values()):
        return _Absence()
    first = await _probe(server, read, keys, _UNLIKELY[0])
    if first.start and first != await _probe(server, read, keys, _UNLIKELY[1]):
        return _Absence()
    return first


async def _probe(server: ToolServer, read: Method, keys: dict[str, Shape], unlikely: dict[str, Any]) -> _Absence:
    arguments = {
        name: shape.choices[0] if shape.choices else unlikely.get(shape.format) or unlikely.get(shape.kind, "1" * 9)
        for name, shape in keys.items()
    }
    try:
        receipt = await asyncio.wait_for(server.read(read.name, arguments), _PROBE_SECONDS)
    except TimeoutError:
        return _Absence()
    text, is_error = receipt.text if isinstance(receipt.text, str) else "", receipt.reply is Reply.ERROR
    if not (found := _ABSENCE.search(text)) or _NO_SUCH_TOOL.search(text) or found.end() > _LONGEST_START:
        return _Absence(is_error)
    if is_error:
        return _Absence(is_error, found[0])
    # The words alone will not do, since a thing's own text may have them.
    pieces = re.split("|".join(re.escape(str(value)) for value in arguments.values()), text[: found.end()])
    key = r"\S*" if all(stem(name)[-1:] == ("id",) for name in keys) else ".*"
    return _Absence(False, found[0], "^" + key.join(_SPECIAL.sub(r"\\\g<0>", piece) for piece in pieces))
