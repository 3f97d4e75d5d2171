"""Which of the fields that a write sends can be read back, and where."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from effectcheck.authoring.suggest.names import IDS, Words, stem, without
from effectcheck.authoring.suggest.shapes import Path, Shape
from effectcheck.compare.likeness import REFERENCES

_WRAPPER = re.compile(
    "data|info|config|spec|detail|result|item|resource|record|object|metadata|option|setting|property|attribute|body"
)
_HOW_TO_WRITE = ("new", "set", "update", "upsert")
_MAX_DEPTH = 12
_MAX_PATHS = 16


@dataclass
class Fields:
    """In the terms of `differences()`."""

    places: dict[str, str] = field(default_factory=dict)
    skip: list[str] = field(default_factory=list)
    """Those that may not be shown as they are sent. Unless they are exempt too, the call is then undecidable."""
    exempt: list[str] = field(default_factory=list)
    """Those that the description declares one-way, and the arguments that hold no data."""
    sets: list[str] = field(default_factory=list)
    exact: list[str] = field(default_factory=list)
    maps: list[str] = field(default_factory=list)
    zeros: set[str] = field(default_factory=set)
    loops: list[str] = field(default_factory=list)
    """Where a shape contains itself, and paths would have no end."""
    whole: bool = False
    """Every field is compared, whatever its name."""
    partial: bool = False

    def take(self, name: str, inner: "Fields") -> None:
        for key in ("skip", "exempt", "sets", "exact", "maps", "loops"):
            getattr(self, key).extend(f"{name}.{path}" if path else name for path in getattr(inner, key))
        self.zeros |= inner.zeros

    def let_follow(self, thing: Shape, noun: Words) -> None:
        """The server may work out a thing's read-only fields from those that a call changes."""
        for path, holder in holders(thing, noun):
            for name in (".".join((*path, name)) for name, shape in holder.fields.items() if shape.read_only):
                if name not in [*self.places, *self.places.values(), *self.skip]:
                    self.skip.append(name)
                    self.exempt.append(name)


class Matcher:
    """One for a whole description, whose writes share many shapes."""

    def __init__(self) -> None:
        self._known: dict[tuple[Shape, Shape], Fields] = {}

    def match(self, sent: dict[str, Shape], seen: Shape, noun: Words) -> Fields:
        """A read with no described fields is taken to show what was sent, as far as it does."""
        found = Fields(partial=not seen.fields)
        places = best_first(holders(seen, noun), sent)
        for name, shape in sent.items():
            if found.partial:
                self._add(found, name, shape, (name,), shape)
            else:
                self._place(found, (name,), shape, places, noun, taken=sent.keys() - {name})
        if found.skip:
            found.skip += found.loops  # below them, the same fields are one-way
        return found

    def _place(
        self,
        found: Fields,
        path: Path,
        shape: Shape,
        places: list[tuple[Path, Shape]],
        noun: Words,
        taken: set[str],
    ) -> None:
        place = _find(path[-1], shape, places, noun, taken)
        hidden = shape.write_only or not (place or shape.read_only)
        if hidden and (related := _related(path[-1], shape, places)):
            found.places[".".join(path)] = ".".join(related)
        elif place and not any("." in key for key in place[0]):
            self._add(found, ".".join(path), shape, *place)
        elif len(path) < 3 and shape.fields and not shape.is_one_way and _wraps(path[-1], noun):
            places = best_first(places, shape.fields)
            for name, inner in shape.fields.items():
                self._place(found, (*path, name), inner, places, noun, shape.fields.keys() - {name})
        else:
            found.take(".".join(path), _unread(shape))

    def _add(self, found: Fields, name: str, sent: Shape, place: Path, seen: Shape) -> None:
        inner = self._within(sent, seen, 0)
        if "" not in inner.skip:
            found.places[name] = ".".join(place)
        found.take(name, inner)

    def _within(self, sent: Shape, seen: Shape, depth: int) -> Fields:
        """Paths start at this value, which is "" itself."""
        if (sent, seen) in self._known:
            return self._known[sent, seen]
        if not sent.is_one_way and _refers(sent, seen):
            return Fields(sets=[""] if sent.is_set or seen.is_set else [])
        if any(one.is_one_way or one.may_differ for one in (sent, seen)) or not _fits(sent, seen):
            return _unread(seen if seen.write_only else sent)
        self._known[sent, seen] = Fields(loops=[""])
        if depth > _MAX_DEPTH:
            return self._known.pop((sent, seen))
        found = Fields(zeros={sent.zero} - {""})
        if (sent.keeps_zero and (sent.kind != "any" or seen.keeps_zero)) or (sent.is_open and seen.is_open):
            found.exact.append("")
        elif sent.kind == "object" and (sent.is_open or not sent.fields):
            found.maps.append("")
        if sent.kind == "list":
            item = self._within(sent.item, seen.item, depth + 1)
            found = replace(item, sets=[*item.sets], exact=[], maps=[*item.maps, *item.exact])
            found.sets += [""] if sent.is_set or seen.is_set else []
        for name, shape in sent.fields.items():
            if name in seen.fields or seen.is_open or not seen.fields:
                found.take(name, self._within(shape, seen.fields.get(name, shape), depth + 1))
            else:
                found.take(name, _unread(shape))
        if len(found.skip) > _MAX_PATHS:
            found = Fields(skip=[""])
        # A large schema has too many of these to write out, so the deepest go.
        for key in ("sets", "exact", "maps"):
            setattr(found, key, sorted(getattr(found, key), key=len)[:_MAX_PATHS])
        found.loops = found.loops if len(found.loops) <= _MAX_PATHS else [""]
        self._known[sent, seen] = found
        return found


def _unread(shape: Shape) -> Fields:
    return Fields(skip=[""], exempt=[""] * shape.is_one_way)


def holders(shape: Shape, noun: Words) -> Iterator[tuple[Path, Shape]]:
    """The shape and the envelopes in it, the outermost first. A thing's owner or parent is no envelope."""
    level: list[tuple[Path, Shape]] = [((), shape)]
    for _ in range(4):
        yield from level
        level = [
            ((*path, name), inner)
            for path, holder in level
            for name, inner in holder.fields.items()
            if inner.kind == "object" and _wraps(name, noun)
        ]


def best_first(places: Iterable[tuple[Path, Shape]], sent: dict[str, Shape]) -> list[tuple[Path, Shape]]:
    """The holder of the thing comes first, so that an envelope's own `status` is not taken for the thing's."""

    def rank(place: tuple[Path, Shape]) -> tuple[int, bool, bool]:
        names = place[1].fields.keys()
        return -len(names & sent.keys()), IDS.isdisjoint(names), place[0][-1:] not in (("data",), ("result",))

    return sorted(places, key=rank)


def _wraps(name: str, noun: Words) -> bool:
    parts = stem(name)
    return bool(parts) and (not without(parts, noun) or _WRAPPER.fullmatch(parts[-1]) is not None)


def _find(
    name: str, shape: Shape, places: list[tuple[Path, Shape]], noun: Words, taken: set[str]
) -> tuple[Path, Shape] | None:
    """The one field that is plainly this one. `taken` holds the names that other sent fields have."""
    short = without(without(stem(name), _HOW_TO_WRITE), noun)

    def same_name(other: str, inner: Shape) -> bool:
        return other == name and (_fits(shape, inner) or _refers(shape, inner))

    def same_words(other: str, inner: Shape) -> bool:
        if other in taken or (shape.kind, shape.type_name) != (inner.kind, inner.type_name):
            return False
        if shape.kind == "object" and not shape.type_name and (shape.fields or inner.fields):
            return False
        return short == without(stem(other), noun)

    for fits in (same_name, same_words):
        found = [
            ((*path, other), inner)
            for path, holder in places
            for other, inner in holder.fields.items()
            if fits(other, inner)
        ]
        if found:
            rivals = [path for path, _ in found[1:] if len(path) == len(found[0][0])]
            return None if rivals else found[0]
    whole = [place for place in places if shape.fields and shape.type_name and place[1].type_name == shape.type_name]
    return whole[0] if len(whole) == 1 else None


def _refers(sent: Shape, seen: Shape) -> bool:
    """The call names a thing, or several, and the read shows each whole."""
    if sent.kind == "list":  # some specs describe a list of related things as one of them
        sent, seen = sent.item, seen.item if seen.kind == "list" else seen
    return sent.is_scalar and not seen.type_name and any(seen.at((name,)).is_scalar for name in REFERENCES)


def _related(name: str, shape: Shape, places: list[tuple[Path, Shape]]) -> Path | None:
    """`owner` for `owner_id`, and `tags` for `tag_ids`."""
    parts = stem(name)
    found = (
        (*path, other)
        for path, holder in places[:1]
        for other, inner in holder.fields.items()
        if parts == (*stem(other), "id") and "." not in other and _refers(shape, inner)
    )
    return next(found, None)


def _fits(sent: Shape, seen: Shape) -> bool:
    if sent.type_name or seen.type_name:
        return (sent.kind, sent.type_name) == (seen.kind, seen.type_name)
    return sent.kind == seen.kind or "any" in (sent.kind, seen.kind) or (sent.is_scalar and seen.is_scalar)
