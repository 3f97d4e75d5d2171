"""Where in a thing an argument belongs, as far as names tell."""

from collections.abc import Iterable, Iterator

from effectcheck.compare.field_names import is_unordered
from effectcheck.compare.how import MISSING, NOT_SEEN
from effectcheck.compare.inferred.parts import Part
from effectcheck.compare.inferred.terms import Aim, Field
from effectcheck.compare.likeness import letters
from effectcheck.core.actions import identifier_kind, nouns_in, singular, stem
from effectcheck.core.tool_names import words_in

_DEPTH = 2
_SHORTEST_ROOT = 4


def namesakes(field: Field, thing: Part, nouns: frozenset[str], aim: Aim) -> list[Part]:
    """The nearest fields of its name, in the thing or in its sections. `nouns` say what the thing is."""
    levels = [[thing]]
    for _ in range(_DEPTH):
        levels.append([part for holder in levels[-1] for part in sections_of(holder)])
    if thing.key is not None and thing.parent:  # its envelope may hold more of it
        levels += [[thing.parent] if isinstance(field.value, dict) else [], sections_of(thing.parent)]
    for name in _spellings(field, nouns, aim):
        for level in levels:
            if found := [place for holder in level if (place := holder.field(name))]:
                return found
        if found := [part for part in lists_beside(thing, aim) if letters(part.name) == name]:
            return found
    return []


def lists_beside(thing: Part, aim: Aim) -> list[Part]:
    """A read of one thing may give its lists next to it, as in `{"ticket": {...}, "labels": [...]}`."""
    if not aim.at_one_thing or not thing.parent or any(one.is_item for one in thing.upwards()):
        return []
    return [part for part in thing.parent.children if isinstance(part.value, list)]


def sections_of(thing: Part) -> list[Part]:
    """The maps in it. One with an id or a key is another thing."""
    maps = (part for part in thing.children if part.key is not None and isinstance(part.value, dict))
    return [part for part in maps if {"id", "uuid", "key"}.isdisjoint(part.value)]


def is_akin(name: str, words: Iterable[str]) -> bool:
    """Whether a field's name shares a root with one of the words, as `assignee` does with `assign`."""
    roots = [stem(singular(word)).removeprefix("un") for word in words]
    return any(
        own == root or (min(len(own), len(root)) >= _SHORTEST_ROOT and (own.startswith(root) or root.startswith(own)))
        for own in map(stem, nouns_in(name))
        for root in roots
    )


def is_at_the_wrong_end(item: Part, verb: str) -> bool:
    """Whether an appended item stands before an older item, or a prepended item after one."""
    items = [one for one in item.parent.children if one.new is not MISSING] if item.parent else []
    beyond = items[items.index(item) :] if verb == "append" else items[: items.index(item)]
    return not is_unordered(item.name) and any(one.old not in (MISSING, NOT_SEEN) for one in beyond)


def _spellings(field: Field, nouns: frozenset[str], aim: Aim) -> Iterator[str]:
    yield letters(field.name)
    if known := aim.places.get(field.path):
        yield letters(known.rpartition(".")[2])
    words = words_in(field.name)
    if len(words) > 1 and (words[0] in ("new", "is", "destination") or (words[0] in nouns and words[-1] != "id")):
        words = words[1:]
        yield "".join(words)
    if len(words) > 1 and singular(words[-1]) in ("id", "name"):
        words = [*words[:-2], words[-2] + "s" * words[-1].endswith("s")]
        yield "".join(words)
    if words and not identifier_kind(words[-1]):
        yield from ("".join(words) + ending for ending in ("s", "id", "date", "at", "text"))
        yield "is" + "".join(words)
