"""Fills the parameters of a server's read from the arguments of a write."""

import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any

from msgspec import Struct

from effectcheck.compare.field_names import is_a_scope
from effectcheck.compare.inferred.terms import Field, Sent, fields_of
from effectcheck.compare.likeness import letters
from effectcheck.core.actions import Action, identified_nouns, identifier_kind, nouns_in, singular
from effectcheck.core.recent_reads import RecentRead
from effectcheck.core.tool_names import word_set, words_in
from effectcheck.engine.inference.candidates import Value, can_name_a_thing, member_in_cel
from effectcheck.engine.inference.safety import Safety, has_a_reading_verb
from effectcheck.engine.inference.switches import value_that_shows_more

NEVER_PASSED_ON = re.compile(
    r".*(?:query|sql|statement|command|cmd|script|expression|prompt|url|uri|link)|q|code|action|operation|op|method"
)
"""A read may run or fetch what these hold."""
OF_THE_WHOLE = word_set("text content body metadata summary status state property raw")
FILTERS = ("filter", "where")

_IDS = frozenset({"id", "uuid", "uid", "guid", "pk", "identifier"})
_FILES = frozenset({"path", "file", "filename", "filepath"})
_SEARCHES = frozenset({"search", "find", "query"})
_PREPOSITIONS = word_set("for of in by from with at")
_MAX_DEPTH = 2


class Read(Struct, frozen=True, kw_only=True):
    tool: str
    label: str
    nouns: frozenset[str]
    head: str
    """The noun for what it gives: `comment` for `get_ticket_comments`, and for `get_comments_of_ticket`."""
    safety: Safety
    schema: Mapping[str, Any]
    is_of_many: bool
    is_a_search: bool
    may_lag: bool
    """It may answer from an index."""
    shows: frozenset[str]
    """The fields that its output schema names."""


def read_of(tool: str, name: str, definition: Mapping[str, Any], safety: Safety) -> Read:
    words, output = words_in(name), _section(definition, "outputSchema")
    is_a_search = not _SEARCHES.isdisjoint(words) and "by" not in words
    nouns = frozenset() if has_a_reading_verb(name) and len(words) == 1 else nouns_in(name)
    main = [singular(word) for word in takewhile(lambda word: word not in _PREPOSITIONS, words)]
    return Read(
        tool=tool,
        label=name,
        nouns=nouns,
        head=next((word for word in reversed(main) if word in nouns - OF_THE_WHOLE), ""),
        safety=safety,
        schema=_section(definition, "inputSchema"),
        is_of_many=is_a_search or ("list" in words[:2] and "get" not in words),
        is_a_search=is_a_search,
        may_lag=is_a_search and "search" in words,
        shows=frozenset(map(letters, _section(output, "properties"))) - {"result"},
    )


def values_in(args: Mapping[str, Any]) -> list[Value]:
    """The arguments that could name a thing. Those of the items of a list are gathered into lists."""
    found = []

    def gather(fields: list[Field], holder: str, depth: int) -> None:
        for field in fields:
            expression, value = member_in_cel(holder, field.name), field.value
            if can_name_a_thing(value) or (isinstance(value, list) and value and all(map(can_name_a_thing, value))):
                found.append(Value(field, expression))
            elif isinstance(value, dict) and depth:
                found.extend([Value(field, expression)] if field.name in FILTERS else [])
                gather(fields_of(value, field.path), expression, depth - 1)
            elif isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
                for inner in fields_of(value[0], field.path):
                    column = [item.get(inner.name) for item in value]
                    if identifier_kind(inner.name) and all(map(can_name_a_thing, column)):
                        each = f"{expression}.map(item, {member_in_cel('item', inner.name)})"
                        found.append(Value(inner._replace(value=column), each))

    gather(fields_of(args), "args", _MAX_DEPTH)
    return found


class Filling:
    """One read's arguments, from a call's. What those lack may come from the agent's `earlier` call of that read."""

    def __init__(self, read: Read, sent: Sent, values: Sequence[Value], earlier: RecentRead | None) -> None:
        self.borrowed: dict[str, Any] = {}
        self._earlier = earlier
        self.address: set[str] = set()
        self.filters: set[str] = set()
        self.score = 0
        self.is_complete = True
        self.has_identifier = False
        self.is_specific = False
        """It takes an identifier that says what it is of, as `ticket_id` and `path` do."""
        self.uses_receipt = False
        self.has_search_words = False
        self._read = read
        self._sent = sent
        self._values = values
        self._has_id = False
        self.arguments, self.template = self._fill(read.schema, _MAX_DEPTH)

    def _fill(self, schema: Mapping[str, Any], depth: int) -> tuple[dict[str, Any], dict[str, Any]]:
        arguments: dict[str, Any] = {}
        template: dict[str, Any] = {}
        properties, required = _section(schema, "properties"), schema.get("required")
        required = required if isinstance(required, list) else []
        for name in sorted(properties, key=lambda one: (one not in required, identifier_kind(one) not in _IDS)):
            wanted = _resolved(properties[name], self._read.schema)
            if _section(wanted, "properties") and depth and name not in FILTERS:
                inner = self._fill(wanted, depth - 1) if name in required or not wanted.get("required") else ({}, {})
                if inner[0] or name in required:
                    arguments[name], template[name] = inner
            elif found := self._value_for(name, wanted, is_required=name in required, is_alone=len(required) == 1):
                arguments[name], template[name] = found[0], f"{{{{ {found[1]} }}}}"
            elif name in required and depth == _MAX_DEPTH and self._borrow(name):
                arguments[name] = template[name] = self.borrowed[name]
            elif name in required:
                self.is_complete = False
            elif more := value_that_shows_more(name, wanted, self._sent, is_of_many=self._read.is_of_many):
                arguments[name] = template[name] = more
        return arguments, template

    def _borrow(self, name: str) -> bool:
        """Only an option, such as the `status` to list. Another thing's identifier would lead to that thing."""
        is_an_option = not (identifier_kind(name) or nouns_in(name) & self._read.nouns or is_a_scope(name))
        if self._earlier and is_an_option and not NEVER_PASSED_ON.fullmatch(letters(name)):
            value = self._earlier.arguments().get(name)
            is_chosen = "enum" in _resolved(self._read.schema["properties"][name], self._read.schema)
            if value is not None and (is_chosen or isinstance(value, bool)):
                self.borrowed[name] = value
        return name in self.borrowed

    def _value_for(self, name: str, schema: Mapping[str, Any], *, is_required: bool, is_alone: bool) -> Any:
        read, kind = self._read, identifier_kind(name)
        if read.is_a_search and name in ("query", "q") and read.nouns & self._sent.wording.nouns:
            ranked = [(1, one) for one in self._values if one.field.name in ("name", "title", "key")]
        elif NEVER_PASSED_ON.fullmatch(letters(name)) and not (is_required and self._is_where_they_are_kept(name)):
            return None
        else:
            ranked = [(closeness_of(name, one.field.name, read, self._sent), one) for one in self._values]
        is_address = is_required or (not read.is_of_many and bool(kind or nouns_in(name) & read.nouns))
        if not is_required and not is_address and _is_being_set(name, self._sent):
            return None
        if not is_required and (
            (self._has_id and kind and not identified_nouns(name))
            or (read.is_of_many and not kind and name not in FILTERS and not is_a_scope(name))
        ):
            return None  # beside an id, a name is a value; and most optional parameters of a list narrow it
        for closeness, value in sorted(ranked, key=lambda one: (-one[0], one[1].field.path.count("."))):
            is_close = closeness > 1 or (closeness and is_required and is_alone and not self.has_identifier)
            if is_close and value.field.path not in self.address and (typed := _as_type(value, schema)):
                (self.address if is_address else self.filters).add(value.field.path)
                self.score += closeness if is_address else 0
                self.has_identifier |= is_address or bool(kind)
                if value.from_receipt or not self._values[0].from_receipt:
                    says_of_what = bool(identified_nouns(name) or kind in _FILES) and closeness == 3
                    self.is_specific |= is_address and (says_of_what or closeness == 4)
                self.uses_receipt |= value.from_receipt
                self.has_search_words |= name in ("query", "q")
                self._has_id |= kind in _IDS and is_address and identified_nouns(name) <= read.nouns
                return typed
        return None

    def _is_where_they_are_kept(self, name: str) -> bool:
        """As the `calendar_url` is that both `list_events` and `create_event` take."""
        read, is_of_a_place = self._read, identifier_kind(name) in ("url", "uri") and identified_nouns(name)
        is_their_list = read.is_of_many and not read.is_a_search and read.nouns == self._sent.wording.nouns
        return bool(is_of_a_place) and is_their_list and name in self._sent.args


def _is_being_set(name: str, sent: Sent) -> bool:
    """To a read, the same parameter is a filter, which would hide what the write did to the rest."""
    is_named = name in ("status", "state") or bool(nouns_in(name) & sent.wording.nouns)
    return is_named and not identifier_kind(name) and not is_a_scope(name)


def closeness_of(parameter: str, argument: str, read: Read, sent: Sent) -> int:
    """4 for `ticket_id` as the `id` of `get_ticket`, since the call's own `id` is then another thing's.

    3 for one name, 2 for two names of one identifier, 1 for a guess, and 0 for none.
    """
    if parameter == identifier_kind(argument) == "id" and read.head and identified_nouns(argument) == {read.head}:
        return 4
    if singular(letters(parameter)) == singular(letters(argument)):
        return 3
    kinds, nouns = (
        [identifier_kind(parameter), identifier_kind(argument)],
        [identified_nouns(parameter), identified_nouns(argument)],
    )
    if nouns[0] and nouns[0] == nouns[1] and not all(kinds):
        return 2  # `collection` and `collection_name`
    if not all(kinds) or words_in(argument)[0] in ("new", "dest", "destination", "target"):
        return 0
    if sent.wording.action is Action.CREATE and nouns[1] > read.nouns >= sent.wording.nouns:
        return 0  # the `parent_task_id` of a new task is another task's
    is_one_kind = kinds[0] == kinds[1] or any(set(kinds) <= family for family in (_IDS, _FILES))
    # An identifier with no noun is of the thing that its tool is about.
    own = [nouns[0] or read.nouns, nouns[1] or sent.wording.nouns]
    if not all(own) or own[0] & own[1] or (set(kinds) <= _FILES and not all(nouns)):
        return 2 if is_one_kind else 1
    return 1 if is_one_kind and not all(nouns) and kinds[0] not in _IDS else 0


def _as_type(value: Value, schema: Mapping[str, Any]) -> tuple[Any, str] | None:
    """The value as the parameter takes it, with its expression."""
    given, expression, kind = value.field.value, value.expression, schema.get("type")
    kinds = kind if isinstance(kind, list) else [kind]
    if isinstance(given, dict):
        return (given, expression) if "object" in kinds or kind is None else None
    if "array" in kinds:
        return (given, expression) if isinstance(given, list) else ([given], f"[{expression}]")
    if isinstance(given, list):
        if len(given) != 1:
            return None
        given, expression = given[0], f"{expression}[0]"
    if isinstance(options := schema.get("enum"), list) and given not in options:
        return None
    if kind is None or ("string" if isinstance(given, str) else "integer") in kinds:
        return given, expression
    if "string" in kinds:
        return str(given), f"string({expression})"
    if {"integer", "number"}.isdisjoint(map(str, kinds)) or not re.fullmatch("[0-9]{1,18}", str(given)):
        return None
    return int(given), expression if isinstance(given, int) else f"int({expression})"


def _resolved(schema: Any, root: Mapping[str, Any]) -> Mapping[str, Any]:
    """The schema itself, taken out of an optional type or a reference to a definition."""
    schema = schema if isinstance(schema, dict) else {}
    options = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf")
    others = [one for one in options if one != {"type": "null"}] if isinstance(options, list) else []
    schema = others[0] if len(others) == 1 and isinstance(others[0], dict) else schema
    way = str(schema.get("$ref", "")).split("/")
    return _section(_section(root, way[1]), way[2]) if len(way) == 3 and way[0] == "#" else schema


def _section(schema: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    found = schema.get(key)
    return found if isinstance(found, dict) else {}
