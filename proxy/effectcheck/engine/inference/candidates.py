"""A look that may show a call's effect."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec import Struct

from effectcheck.compare.answers import data_in, id_in
from effectcheck.compare.inferred.terms import Aim, Field, Sent, fields_of, is_key, plain_values
from effectcheck.core.actions import Action, identified_nouns, identifier_kind, nouns_in
from effectcheck.core.call import Receipt
from effectcheck.core.observation import Undecidable

_KINDS = ("id", "uuid", "uid", "guid", "pk", "key", "number", "iid", "slug", "name", "path")
"""By which a receipt may name a new thing, the surest first."""
_OF_THE_NEW = frozenset({"inserted", "created", "upserted"})
_MAX_KEY_CHARS = 1024
_MAX_PROSE_CHARS = 4096
_MAX_DEPTH = 3


class Candidate(Struct, frozen=True, kw_only=True):
    name: str
    """The same for the looks of this kind, whatever their values."""
    kind: str
    """The kind of its source."""
    query: dict[str, Any]
    template: dict[str, Any]
    """The query as a rule would write it, with `{{ }}` for the call's data."""
    aim: Aim
    fits: bool = True
    """Whether its name or its URL says that it is of what the call writes."""
    rank: tuple[Any, ...] = ()
    """Of those that fit alike, the highest is tried first."""
    is_repeat: bool = False
    """The agent has made this read itself."""


class Value(NamedTuple):
    """What a look can be filled with."""

    field: Field
    expression: str
    """In CEL."""
    from_receipt: bool = False


def member_in_cel(holder: str, name: str) -> str:
    is_plain = name.isascii() and name.isidentifier() and name not in ("in", "as", "null", "true", "false")
    return f"{holder}.{name}" if is_plain else f"{holder}[{name!r}]"


def can_name_a_thing(value: Any) -> bool:
    return is_key(value) and (type(value) is int or (len(value) <= _MAX_KEY_CHARS and "\n" not in value))


def new_keys(sent: Sent, receipt: Receipt) -> list[Value]:
    """The identifiers that the receipt gives, and that the call did not send."""
    if sent.wording.action in (Action.REMOVE, Action.MARK, Action.ADJUST):
        return []
    answer = {"text": receipt.text, "json": receipt.json}
    data = data_in(answer)
    if isinstance(data, dict | list):
        return _keys_in(data, "result.json" if data is receipt.json else "data_in(result)", sent)
    if not isinstance(data, str) or not any(map(str.isdigit, data[:_MAX_PROSE_CHARS])):
        return []  # in prose, only a word with a digit is taken for an id
    if len(data) <= 64 and len(data.split()) == 1:
        return [Value(Field("", "id", data.strip()), "result.text.trim()", from_receipt=True)]
    for noun in sorted(sent.wording.nouns) or ["id"]:
        try:
            found = id_in({"text": data[:_MAX_PROSE_CHARS]}, noun, dict(sent.args))
            return [Value(Field("", "id", found), f'id_in(result, "{noun}", args)', from_receipt=True)]
        except Undecidable:
            continue
    return []


def _keys_in(data: Any, expression: str, sent: Sent) -> list[Value]:
    nouns, given = sent.wording.nouns | _OF_THE_NEW, list(plain_values(fields_of(sent.args)))
    for holder, way in _holders(data, expression, sent, _MAX_DEPTH):
        found = [
            Value(Field("", name, value), member_in_cel(way, name), from_receipt=True)
            for name, value in holder.items()
            if identifier_kind(name) in _KINDS and identified_nouns(name) <= nouns and can_name_a_thing(value)
        ]
        # Under another name, the same number may well be another thing's.
        echoes = {str(one.value) for one in given if one.name not in holder and identifier_kind(one.name)}
        echoes = set() if sent.wording.action is Action.CREATE else echoes
        found = [one for one in found if str(one.field.value) not in echoes and not _is_sent(one.field, given)]
        if found:
            return sorted(found, key=lambda one: _KINDS.index(identifier_kind(one.field.name)))
    return []


def _is_sent(key: Field, given: list[Field]) -> bool:
    return any(one.name == key.name and str(one.value) == str(key.value) for one in given)


def _holders(data: Any, way: str, sent: Sent, depth: int) -> Iterator[tuple[dict[str, Any], str]]:
    """The receipt, and the maps in it that may be the thing."""
    if isinstance(data, list) and len(data) == 1:
        yield from _holders(data[0], f"{way}[0]", sent, depth)
    elif isinstance(data, dict) and depth and all(isinstance(name, str) for name in data):
        yield data, way
        for name, inner in data.items():
            is_it = nouns_in(name) <= sent.wording.nouns or len(data) == 1 or _echoes(inner, sent)
            if isinstance(inner, dict | list) and is_it:
                yield from _holders(inner, member_in_cel(way, name), sent, depth - 1)


def _echoes(data: Any, sent: Sent) -> bool:
    """Whether it has a text that was sent, under the same name. An identifier may be a parent's."""
    texts = ((name, value) for name, value in sent.args.items() if isinstance(value, str) and not identifier_kind(name))
    return not sent.wording.nouns and isinstance(data, dict) and any(data.get(name) == value for name, value in texts)
