"""A gRPC method or an MCP tool, and what its name says that it does to what."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from effectcheck.authoring.suggest.names import Words, stem, words
from effectcheck.authoring.suggest.shapes import Shape

CREATING = re.compile("create|add|insert|register|new|start")
REPLACING = re.compile("set|put|save|write|store|upsert|replace")
UPDATING = re.compile("update|patch|edit|modify|change|rename")
DELETING = re.compile("delete|remove|destroy|drop|unregister|deregister")

_GETTING = re.compile("get|describe|read|fetch|show|retrieve|lookup|load")
_VIEWING = ("view", "inspect")
"""Verbs only in a name that has no other, since a view is a thing too."""
_EITHER = re.compile(f"({CREATING.pattern}) or ({UPDATING.pattern}|{REPLACING.pattern})|update or create")
_WORDY = re.compile("request cancel|(batch|bulk) (get|create|delete)")
_AMOUNTS = {"quantity", "qty", "amount", "count", "stock", "unit", "point", "credit"}
_FIELD_MASK = "google.protobuf.FieldMask"
_OF_THE_REPLY = re.compile("read|response|return")


@dataclass(eq=False)
class Method:
    name: str
    args: Shape
    reply: Shape
    service: str = ""
    prefix: int = 0
    """How many words stand before its verb, as in `notes_create`."""
    defaults: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def _action(self) -> Words:
        """To request a cancel is to cancel, and to create or update is to upsert."""
        parts = words(self.name)[self.prefix :]
        if _EITHER.fullmatch(" ".join(parts[:3])):
            return ("upsert", *parts[3:])
        return parts[1:] if _WORDY.fullmatch(" ".join(parts[:2])) else parts

    @property
    def verb(self) -> str:
        return next(iter(self._action), "")

    @cached_property
    def noun(self) -> Words:
        """From after its verb, or from before it, or from its service, as in `Collections/Create`."""
        own = stem(self.service.rpartition(".")[2].removesuffix("Service"))
        noun = stem(" ".join(self._action[1:])) or stem(self.name)[: self.prefix] or own
        return noun[: noun.index("by")] if "by" in noun else noun

    @property
    def gets(self) -> bool:
        return _GETTING.fullmatch(self.verb) is not None or self.verb in _VIEWING

    @property
    def creates(self) -> bool:
        return CREATING.fullmatch(self.verb) is not None

    @property
    def deletes(self) -> bool:
        return DELETING.fullmatch(self.verb) is not None

    @property
    def updates(self) -> bool:
        return UPDATING.fullmatch(self.verb) is not None

    @property
    def stores(self) -> bool:
        """Whether the values that it sends are to be kept."""
        return self.creates or self.updates or REPLACING.fullmatch(self.verb) is not None

    @property
    def is_batch(self) -> bool:
        return words(self.name)[self.prefix :][:1] in (("batch",), ("bulk",))

    @property
    def may_top_up(self) -> bool:
        """`add_item(name, quantity)` may add to an item that is there already."""
        numbers = (name for name, shape in self.args.fields.items() if shape.kind == "number")
        return self.verb == "add" and any(_AMOUNTS.intersection(stem(name)[-1:]) for name in numbers)

    @property
    def masks(self) -> list[str]:
        fields = self.args.fields
        return [name for name in fields if fields[name].type_name == _FIELD_MASK and not _OF_THE_REPLY.search(name)]


def verb_position(name: str) -> int:
    """Where the verb stands in `create_note`, `notes_create` or `acme_create_note`."""
    if _WORDY.fullmatch(" ".join(words(name)[:2])):
        return 0
    verbs = (CREATING, REPLACING, UPDATING, DELETING, _GETTING)
    parts = words(name)
    found = [i for i, word in enumerate(parts[:3]) if any(verb.fullmatch(word) for verb in verbs)]
    return found[0] if found else int(len(parts) == 2 and parts[1] in _VIEWING and parts[0] not in ("list", "search"))


def shared_prefix(name: str, reads: Iterable[str]) -> int:
    """Beside `UserGet`, the verb of `UserGrantRole` is its second word."""
    prefixes = (
        words(read)[: verb_position(read)] for read in reads if not _GETTING.fullmatch("".join(words(read)[:1]))
    )
    return max((len(prefix) for prefix in prefixes if words(name)[:-1][: len(prefix)] == prefix), default=0)
