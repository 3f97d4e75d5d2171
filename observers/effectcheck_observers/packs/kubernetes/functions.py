"""Pure functions for the pack's rules."""

import re
from collections.abc import Callable
from typing import Any

from effectcheck import Undecidable
from effectcheck_observers.kubernetes.applied import unapplied
from effectcheck_observers.kubernetes.manifest import objects_in
from effectcheck_observers.packs.kubernetes.objects import concealed
from effectcheck_observers.packs.kubernetes.side_effects import controller_of, deleted_with, lost_places
from effectcheck_observers.packs.lists import listed

MANAGER = "kubernetes-mcp-server"
"""The field manager under which the server applies."""

_MAX_FAULTS = 4
_MADE_UP_NAME = re.compile(rf"^    name: ({MANAGER}-run-[a-z0-9]+)$", re.MULTILINE)

Objects = list[dict[str, Any]]
Live = list[dict[str, Any] | None]


def named_in(manifest: str | Objects) -> Objects:
    return [
        {
            "api_version": one.get("apiVersion"),
            "kind": one.get("kind"),
            "name": one.get("metadata", {}).get("name"),
            "namespace": one.get("metadata", {}).get("namespace"),
        }
        for one in _objects(manifest)
    ]


def apply_faults(manifest: str | Objects, objects: Live, were_deleting: list[bool]) -> str:
    """What the cluster lacks of the manifest, in words, or nothing."""
    # The objects of pods_run are only a part of what the server applies for it.
    manager = MANAGER if isinstance(manifest, str) else ""
    faults, doubts = [], []
    for index, (wanted, live) in enumerate(zip(_objects(manifest), objects, strict=True)):
        name = f"{wanted['kind']} {wanted['metadata']['name']}"
        if live is None and any(were_deleting[index : index + 1]):
            doubts.append(f"{name} was being deleted, and is now gone")  # as when its last finalizer is removed
        elif live is None:
            faults.append(f"{name} does not exist")
        elif live not in objects[index + 1 :]:  # of two for one object, the last counts
            try:
                faults += [f"in {name}, {fault}" for fault in unapplied(concealed(wanted), live, manager)]
            except Undecidable as doubt:
                doubts.append(f"in {name}, {doubt}")
            if "deletionTimestamp" in live["metadata"]:
                doubts.append(f"{name} has the fields, but is being deleted")
    if doubts and not faults:
        raise Undecidable(doubts[0])
    if len(faults) > _MAX_FAULTS:
        faults[_MAX_FAULTS:] = [f"and {len(faults) - _MAX_FAULTS} more"]
    return "; ".join(faults)


def lost_fields(manifest: str, before: Live, after: Live) -> str:
    """What an apply removed or reset because the manifest omits it, in words and without values."""
    return listed(
        [
            f"{place} of {old['kind']} {old['metadata']['name']}"
            for index, (wanted, old, new) in enumerate(zip(objects_in(manifest), before, after, strict=True))
            if old and new and new not in after[index + 1 :]
            for place in lost_places(old, new, concealed(wanted))
        ]
    )


def is_gone(before: dict[str, Any] | None, after: dict[str, Any] | None) -> bool:
    """A controller may already have made another object of the same name."""
    if after is None or (before is not None and before["metadata"]["uid"] != after["metadata"]["uid"]):
        return True
    if "deletionTimestamp" not in after["metadata"]:
        return False
    finalizers = after["metadata"].get("finalizers", [])
    if after.get("kind") == "Namespace":
        finalizers = [*finalizers, *after.get("spec", {}).get("finalizers", [])]
    why = f"a finalizer keeps it ({', '.join(finalizers)})" if finalizers else "its grace period is running"
    raise Undecidable(f"the deletion has begun, but the object is still there, since {why}")


def pod_to_run(args: dict[str, Any], name: str) -> Objects:
    """What pods_run promises: a Pod with the image and, for a port, a Service in front of it."""
    metadata = {"name": name, "namespace": args.get("namespace") or None}
    container = {"name": name, "image": args.get("image")}
    objects = [{"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {"containers": [container]}}]
    if isinstance(port := args.get("port"), int | float) and port >= 1:
        container["ports"] = [{"containerPort": int(port)}]
        spec = {"ports": [{"port": int(port), "targetPort": int(port)}]}
        objects.append({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec})
    return objects


def made_up_name(reply: str) -> str:
    if found := _MADE_UP_NAME.search(reply):
        return found[1]
    raise Undecidable("the reply does not name the pod")


def _objects(manifest: str | Objects) -> Objects:
    return objects_in(manifest) if isinstance(manifest, str) else manifest


FUNCTIONS: dict[str, Callable[..., Any]] = {
    function.__name__: function
    for function in (
        named_in,
        apply_faults,
        lost_fields,
        is_gone,
        deleted_with,
        controller_of,
        pod_to_run,
        made_up_name,
    )
}
