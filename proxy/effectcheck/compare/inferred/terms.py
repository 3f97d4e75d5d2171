"""What goes into a comparison, and what comes out."""

import json
import re
from collections.abc import Iterator, Mapping
from enum import IntEnum
from typing import Any, NamedTuple

from msgspec import UNSET, Struct

from effectcheck.compare.field_names import holds_a_secret
from effectcheck.compare.how import MISSING, NOT_SEEN
from effectcheck.compare.likeness import letters
from effectcheck.core.actions import Action, Wording
from effectcheck.core.claims import leaves
from effectcheck.core.redact import REDACTED, Redactor

_SHOWN_CHARS = 60
_SECRET_CHARS = 1024
_PERMITS = re.compile("upsert|force|overwrite|confirm.*|yes|(create)?parents")


class Field(NamedTuple):
    """One value of a call."""

    path: str
    """Dotted, with no word for the items of a list."""
    name: str
    value: Any


class Sent(Struct, frozen=True, kw_only=True):
    """A call, as far as its effect can be guessed from it."""

    wording: Wording
    args: Mapping[str, Any]
    parameters: Mapping[str, Any] = {}
    """The schema of each argument that the tool declares."""
    zero_is_unset: bool = False
    """Whether a 0 or a false means that the field was left out, as in protobuf."""
    writes: bool = True
    """Whether it is known to."""
    may_add: bool = False
    """Whether the tool's definition says that a number may be added to the present one, and not replace it."""
    new_id: Field | None = None
    """What the receipt gives as the id of a new thing."""
    crowded: bool = False
    """Other writes ran at the same time, so a change in another thing may be theirs."""
    has_twin: bool = False
    """One of those sent the same."""
    now: float = 0

    def choices(self, field: Field) -> list[Any]:
        """The values that the tool offers for it, if they are only a few."""
        schema = self.parameters.get(field.path)
        found = schema.get("enum") if isinstance(schema, dict) else None
        return found if isinstance(found, list) else []

    def default(self, field: Field) -> Any:
        schema = self.parameters.get(field.path)
        return schema.get("default", MISSING) if isinstance(schema, dict) else MISSING

    def only_permits(self, field: Field) -> bool:
        """Whether it is a flag such as `force` or `confirm`, which asks for no effect of its own."""
        return field.value is True and _PERMITS.fullmatch(letters(field.name)) is not None


class Aim(Struct, frozen=True, kw_only=True):
    """What a look asked for, and what is known of such looks."""

    label: str
    """How the agent is told of it, such as the name of the read."""
    nouns: frozenset[str] = frozenset()
    at_one_thing: bool = False
    """It asks for a thing by the call's own identifier. Otherwise it is a list or a search."""
    address: frozenset[str] = frozenset()
    """The paths of the arguments that say where to look."""
    filters: frozenset[str] = frozenset()
    """Those that were passed on as well, and may be values."""
    keys: tuple[Field, ...] = ()
    """Identifiers that are no arguments, as in a URL."""
    is_beside: bool = False
    """It is of something that belongs to the thing, such as its comments."""
    is_foreign: bool = False
    """It is of a kind of thing that other tools name, and this one does not."""
    is_a_guess: bool = False
    """The server may well have nothing at that address, whatever the call did."""
    may_lag: bool = False
    has_more: bool = False
    """The answer is only a page, or only what a filter lets through."""
    has_moved: bool = False
    """Such a look has changed with this tool's calls before."""
    has_held: bool = False
    """Such a look has shown all that this tool was sent."""
    known_fields: frozenset[str] = frozenset()
    """The fields that it can show, as `letters`."""
    places: Mapping[str, str] = {}
    """By the path of an argument, the field of another name in which it has been seen."""

    def should_show(self, wording: Wording) -> bool:
        """Whether its name or its past says that it is of what such a call writes."""
        is_by_name = wording.nouns <= self.nouns and wording.action is not Action.OTHER and not self.is_beside
        return self.has_moved or (is_by_name and not self.is_a_guess)


class Grade(IntEnum):
    """What one look shows of a call. Where there are several looks, the highest grade counts."""

    NOTHING = 0  # the look has no bearing on the call
    PARTLY = 1  # it shows the thing, and not all that was sent
    UNCHANGED = 2  # it should show the effect, and stands still; this counts only if no other look has moved
    HOLDS = 3
    DOUBTFUL = 4
    WRONG = 5


class Remark(Struct, frozen=True):
    words: str
    hidden: str = ""
    """In its place where the source does not reveal. It says only whether the call's own values are there."""
    expected: Any = UNSET
    observed: Any = UNSET


class Trace(NamedTuple):
    """Whether a text that was sent has turned up in an answer."""

    kind: str
    """The same for this argument in other calls."""
    text: str
    is_there: bool
    remark: Remark
    """What to say if it should be."""


class Comparison(Struct, kw_only=True):
    grade: Grade
    changed: bool | None = None
    """Clocks aside. None without a look before."""
    remarks: list[Remark] = []
    fields: frozenset[str] = frozenset()
    """Those that the thing has, as `letters`."""
    places: dict[str, str] = {}
    """By the path of each argument that was compared, its path in the thing."""
    traces: list[Trace] = []
    thing: list[Any] | None = None
    """The way to the thing in the answer: keys, and for an item of a list, a map of what identifies it."""
    before: Any = UNSET
    after: Any = UNSET
    """The thing itself, or None where it is not there."""


def fields_of(values: Mapping[str, Any], parent: str = "") -> list[Field]:
    return [Field(f"{parent}.{name}" if parent else str(name), str(name), value) for name, value in values.items()]


def plain_values(fields: list[Field]) -> Iterator[Field]:
    """The fields whose values are texts or numbers, including those inside maps."""
    for field in fields:
        if isinstance(field.value, dict):
            yield from plain_values(fields_of(field.value, field.path))
        elif is_key(field.value):
            yield field


def quotable(values: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """Each plain value with its name, but for secrets. A long one would be cut before it could be redacted."""
    secrets = Redactor().knowing(dict(values))
    return [(name, one) for name, one in leaves(values) if secrets.text(start := str(one)[:_SECRET_CHARS]) == start]


def mentions(data: Any, fields: list[Field]) -> bool:
    """Whether each value is a text that stands somewhere in the data. That proves nothing, but may excuse a call."""
    values = [value for _, value in leaves({field.path: field.value for field in fields})]
    text = "\n".join(str(value) for _, value in leaves({"": data})) if values else ""
    return all(isinstance(value, str) and value in text for value in values)


def is_key(value: Any) -> bool:
    """Whether it could identify something."""
    return (type(value) is str and value != "") or type(value) is int


def is_empty(value: Any) -> bool:
    """A 0 and a false are values."""
    return value is MISSING or value is NOT_SEEN or value is None or value in ("", [], {})


def shown(value: Any, name: str = "") -> str:
    if value is MISSING or value is NOT_SEEN:
        return "nothing"
    text = REDACTED if holds_a_secret(name) else json.dumps(value, ensure_ascii=False, default=repr)
    half = _SHOWN_CHARS // 2
    return text if len(text) <= _SHOWN_CHARS else f"{text[:half]}…{text[-half:]}"
