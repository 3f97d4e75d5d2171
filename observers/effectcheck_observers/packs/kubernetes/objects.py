"""The pack's observer: all the objects that one call names, read with the server's own credentials."""

import asyncio
import base64
import hashlib
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from effectcheck import Found, Look, Observation, Observer, Unavailable, Undecidable
from effectcheck.core.observer import Subject
from effectcheck_observers.kubernetes.applied import LAST_APPLIED, with_string_data
from effectcheck_observers.kubernetes.cluster import Cluster, Reference, Unreachable
from effectcheck_observers.kubernetes.login import Login, require_client


class ObjectsQuery(Struct):
    objects: list[dict[str, Any]]
    context: str | None = None
    subresource: str = ""


class ServerObjects(Observer):
    """Each field has one item for each object of the query. In `objects` it is null where there is none."""

    Source = Login
    Query = ObjectsQuery
    fields = frozenset({"objects", "deleting"})

    def __init__(self, source: Login, folder: Path) -> None:
        super().__init__(source, folder)
        require_client()
        self._clusters: dict[str, Cluster] = {}

    def subject(self, query: ObjectsQuery) -> Subject:
        first, *others = (reference.subject for reference in _references(query))
        return first[:1] if others else first

    async def observe(self, query: ObjectsQuery, look: Look) -> Observation:
        context = query.context or ""
        cluster = self._clusters.setdefault(context, Cluster(self.source, context))
        reads = (cluster.get(reference, query.subresource) for reference in _references(query))
        seen: list[Any] = await asyncio.gather(*reads, return_exceptions=True)
        errors = [one for one in seen if isinstance(one, BaseException)]
        for error in errors:
            if not isinstance(error, Unreachable):
                raise error
        if len(errors) == len(seen):
            return Unavailable(str(errors[0]))
        # Some can be read and others not when a manifest defines a kind and then uses it.
        objects = Unavailable(str(errors[0])) if errors else [live and concealed(live) for live in seen]
        deleting = [isinstance(live, dict) and "deletionTimestamp" in live["metadata"] for live in seen]
        return Found({"objects": objects, "deleting": deleting})

    async def close(self) -> None:
        for cluster in self._clusters.values():
            await cluster.close()


def _references(query: ObjectsQuery) -> list[Reference]:
    try:
        return msgspec.convert(query.objects, list[Reference])
    except msgspec.ValidationError:
        raise Undecidable("an object lacks a valid apiVersion, kind or name") from None


def concealed(one: dict[str, Any]) -> dict[str, Any]:
    """A Secret with digests for its values, since the ledger may keep an observation."""
    if (one.get("apiVersion"), one.get("kind")) != ("v1", "Secret"):
        return one
    one = with_string_data(one)
    notes = {key: note for key, note in (one["metadata"].get("annotations") or {}).items() if key != LAST_APPLIED}
    data = {key: hashlib.sha256(base64.b64decode(v or "")).hexdigest() for key, v in (one.get("data") or {}).items()}
    return {**one, "data": data, "metadata": {**one["metadata"], "annotations": notes}}
