"""What an observer saw. Absence is evidence; "could not look" is not."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct


class Found(Struct, frozen=True):
    """The thing is there.

    `fields` holds plain data: None, bool, int, float, str, bytes, lists and dicts. A field may itself
    be `Absent` (a file that is not JSON has no `json`) or `Unavailable` (it is over a limit).
    """

    fields: Mapping[str, Any]


class Absent(Struct, frozen=True):
    """The source answered, and the thing is not there. `fields` is what can be said all the same."""

    cause: str = "it does not exist"
    fields: Mapping[str, Any] = {}


class Unavailable(Struct, frozen=True):
    """The source could not be asked. The agent may read `cause`, so it holds no observed value."""

    cause: str


Observation = Found | Absent | Unavailable


class Undecidable(Exception):
    """A rule cannot be evaluated for this call. The agent may read the message."""


def as_data(observation: Found | Absent) -> dict[str, Any]:
    """The observation as an expression sees it."""
    return {"exists": isinstance(observation, Found), **observation.fields}


def is_whole(value: Any) -> bool:
    """Whether no part of the value, at any depth, is `Unavailable`."""
    if isinstance(value, dict | list):
        return all(map(is_whole, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, Unavailable)
