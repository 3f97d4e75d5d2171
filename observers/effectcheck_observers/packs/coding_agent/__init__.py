"""The pack for coding agents' own file tools. One call may change many files, so it looks at them all at once."""

import asyncio
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct

from effectcheck import Found, Look, Observation, Observer, Unavailable
from effectcheck.core.call import Caller
from effectcheck.core.observer import Subject
from effectcheck.core.pack import Launch, OutOfReach, PackCode
from effectcheck_observers.file import look_at, subject_of
from effectcheck_observers.file.places import Place, resolve
from effectcheck_observers.packs.coding_agent.checks import FUNCTIONS

_FIELDS = frozenset({"type", "link", "traits", "attributes"})


class Roots(Struct):
    roots: list[str]


class Paths(Struct):
    paths: list[str]
    """Absolute."""
    unread: list[str]
    """Those of which it matters only whether they are there. A link among them is not followed."""


class Workspace(Observer):
    Source = Roots
    Query = Paths
    fields = frozenset({"files"})

    def subject(self, query: Paths) -> Subject:
        return subject_of(os.path.commonpath([place.path for place in self._places(query)]))

    async def observe(self, query: Paths, look: Look) -> Observation:
        looks = (
            look_at(place, Look(_FIELDS | {"bytes"} if place.follow else _FIELDS, look.deadline))
            for place in self._places(query)
        )
        files: list[dict[str, Any]] = []
        for seen in await asyncio.gather(*looks):
            if isinstance(seen, Unavailable):
                return seen
            if isinstance(data := seen.fields.get("bytes"), Unavailable):
                return data
            attributes = seen.fields.get("attributes")
            files.append(
                {
                    "is_there": isinstance(seen, Found) or seen.fields.get("link") is not None,
                    "bytes": data if isinstance(data, bytes) else None,
                    "traits": seen.fields["traits"],
                    "attributes": attributes if isinstance(attributes, list) else [],
                }
            )
        return Found({"files": files})

    def _places(self, query: Paths) -> list[Place]:
        unread = set(query.unread)
        return [resolve(path, self.source.roots, follow=path not in unread) for path in query.paths]


async def _locate(caller: Caller, launch: Launch | None) -> Mapping[str, Observer]:
    if caller.server:
        raise OutOfReach("this pack is only for hooks")
    return {"workspace": Workspace(Roots(list(caller.roots)), Path("/"))}


CODE = PackCode(sources={"workspace": Workspace}, locate=_locate, functions=lambda: FUNCTIONS)
