"""Compares a document with what an edit should have left. Both are facts by place, such as the `value` of `Q1!B4`."""

import json
import math
import re
from collections.abc import Iterator
from enum import Enum
from typing import Any, NamedTuple

from msgspec import Struct

from effectcheck import Undecidable

Facts = dict[str, dict[str, Any]]

OTHERS = "*"
"""Among the expected facts of a place, stands for each that is not named."""

_SHOWN_CHARS = 60
_COLORS = {
    "black": "000000",
    "white": "FFFFFF",
    "gray": "808080",
    "grey": "808080",
    "red": "FF0000",
    "green": "008000",
    "blue": "0000FF",
    "yellow": "FFFF00",
    "purple": "800080",
    "orange": "FFA500",
}


class NoMatch(Exception):
    """The document lacks the thing to edit."""


class Open(Enum):
    ANY = "anything"
    SOME = "of the tool's choice"
    NEW = "of the tool's choice, which is known to be that only if it changed"


class Likely(Struct, frozen=True):
    """The tool may rightly leave something else, as when it respells a formula. It must still change the file."""

    value: Any


class About(Struct, frozen=True):
    """A length, which the file holds in other units."""

    value: float
    within: float = 0.1


class Expected(Struct):
    facts: Facts
    applies: bool = True
    """Whether there was something to edit."""
    doubt: str = ""
    """Why the edit is not known to be right even if the facts are."""
    destroys: str = ""
    """What is lost if the edit is made as it was asked for."""


class Faults(NamedTuple):
    missing: str = ""
    """How the edit is not there, as the end of a sentence."""
    damage: str = ""
    """What else was lost or altered."""


def compare(before: Facts, expected: Expected, after: Facts) -> Faults:
    """Raises `Undecidable` if nothing is surely wrong, and something may be."""
    unchanged = before == after
    if not expected.applies:
        if not unchanged:
            raise Undecidable("the edit matched nothing that is compared, yet the file changed")
        return Faults()
    missing, damage, doubts = [], [], []
    for place, name, wanted, seen in _differences(expected, after):
        had = before.get(place, {}).get(name)
        value = wanted.value if isinstance(wanted, Likely | About) else wanted
        if wanted is Open.NEW and seen is not None:
            doubts += [f"the {name} of {place} is as it was, which may be right"] * (seen == had)
        elif isinstance(wanted, Likely) and not unchanged and (place in after or name != "kind"):
            doubts.append(f"the {name} of {place} is not as predicted, but may be right")
        elif had is None and value is None:
            doubts.append(f"{place} also gained a {name}, which was not asked for")
        elif _same(value, had):
            damage.append((place, name, value, seen))
        else:
            missing.append((place, name, value, seen))
    if missing:
        return Faults(missing="nothing in it changed" if unchanged else _in_words(missing, after))
    if damage or expected.destroys:
        return Faults(damage=expected.destroys or _in_words(damage, after))
    if doubt := expected.doubt or next(iter(doubts), ""):
        raise Undecidable(doubt)
    return Faults()


def color(written: str) -> str:
    return _COLORS.get(written.lower()) or written.strip().removeprefix("#").upper()


def is_color(value: str) -> bool:
    return bool(re.fullmatch("[0-9A-F]{6}", value))


def _differences(expected: Expected, after: Facts) -> Iterator[tuple[str, str, Any, Any]]:
    for place in expected.facts | after:
        wanted, seen = expected.facts.get(place, {}), after.get(place, {})
        for name in wanted | seen:
            value = wanted.get(name, wanted.get(OTHERS))
            if name != OTHERS and not _same(value, seen.get(name)):
                yield place, name, value, seen.get(name)


def _same(wanted: Any, seen: Any) -> bool:
    if isinstance(wanted, Likely):
        return _same(wanted.value, seen)
    if isinstance(wanted, About):
        return isinstance(seen, int | float) and abs(wanted.value - seen) <= wanted.within
    if type(wanted) is float and type(seen) in (int, float):
        return math.isclose(wanted, seen, rel_tol=1e-15)  # a workbook keeps 15 digits
    if isinstance(wanted, Open):
        return wanted is Open.ANY or (wanted is Open.SOME and seen is not None)
    return bool(wanted == seen and isinstance(wanted, bool) == isinstance(seen, bool))


def _in_words(faults: list[tuple[str, str, Any, Any]], after: Facts) -> str:
    place, name, wanted, seen = faults[0]
    if name == "kind":
        said = f"{place} is {'still' if seen else 'not'} there"
    elif seen is None:
        said = f"{place} {'lacks' if place in after else 'is gone or empty, and lacks'} its {name} {_shown(wanted)}"
    elif wanted is None:
        said = f"{place} still has the {name} {_shown(seen)}"
    elif isinstance(seen, str) and str(wanted).startswith(seen) and len(seen) > _SHOWN_CHARS:
        said = f"the {name} of {place} is cut from {len(wanted):,} characters to {len(seen):,}"
    else:
        said = f"the {name} of {place} is {_shown(seen)}, not {_shown(wanted)}"
    others = len({place for place, *_ in faults}) - 1
    return said + (f", and {others:,} more {'places differ' if others > 1 else 'place differs'}" if others else "")


def _shown(value: Any) -> str:
    text = "of any kind" if isinstance(value, Open) else json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= _SHOWN_CHARS else f"{text[:_SHOWN_CHARS]}…"
