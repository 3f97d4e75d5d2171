"""A graph as a set of facts. Each is a phrase that names it exactly, so it can be compared and shown as it is."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from effectcheck import Undecidable

quote = json.JSONEncoder(ensure_ascii=False).encode


class Misshapen(Undecidable):
    def __init__(self) -> None:
        super().__init__("an entity, a relation or an observation is not in the shape that the server documents")


def entity(record: Any) -> str:
    return f"entity {_quoted(record, 'name')} of type {_quoted(record, 'entityType')}"


def relation(record: Any) -> str:
    return f"relation {_quoted(record, 'relationType')} from {_quoted(record, 'from')} to {_quoted(record, 'to')}"


def observations(record: Any, owner: str, key: str) -> Iterator[str]:
    name, texts = _quoted(record, owner), record.get(key)
    if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
        raise Misshapen
    return (f"observation {quote(text)} of {name}" for text in texts)


def of_entities(records: list[Any]) -> list[str]:
    return [fact for record in records for fact in (entity(record), *observations(record, "name", "observations"))]


def of_relations(records: list[Any]) -> list[str]:
    return list(map(relation, records))


def of_observations(records: list[Any], key: str) -> list[str]:
    return [fact for record in records for fact in observations(record, "entityName", key)]


def repeated(facts: list[Any]) -> list[str]:
    """The observations that are among these facts more than once."""
    return sorted(fact for fact, count in Counter(facts).items() if count > 1 and fact.startswith("observation "))


def _quoted(record: Any, key: str) -> str:
    if not isinstance(record, dict) or not isinstance(record.get(key), str):
        raise Misshapen
    return quote(record[key])


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "entityFacts": of_entities,
    "relationFacts": of_relations,
    "observationFacts": of_observations,
    "repeated": repeated,
}
