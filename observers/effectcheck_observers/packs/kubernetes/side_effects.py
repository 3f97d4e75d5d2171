"""What Kubernetes lawfully does beside a call's effect. The agent is told of it, and no verdict depends on it."""

from collections.abc import Iterator
from typing import Any

from effectcheck.core.documents import Place
from effectcheck_observers.kubernetes.applied import SERVERS_ANNOTATIONS, SERVERS_METADATA, dotted

_NOT_THE_USERS = {
    ("status",),
    *(("metadata", key) for key in SERVERS_METADATA),
    *(("metadata", "annotations", key) for key in SERVERS_ANNOTATIONS),
}
_DEPENDENTS = {
    ("", "Namespace"): "everything in the namespace",
    ("", "PersistentVolumeClaim"): "its volume and the data on it, unless the volume's reclaim policy is Retain",
    ("", "ReplicationController"): "its pods",
    ("apiextensions.k8s.io", "CustomResourceDefinition"): "every object of that kind, in all namespaces",
    ("apps", "DaemonSet"): "its pods",
    ("apps", "Deployment"): "its ReplicaSets and their pods",
    ("apps", "ReplicaSet"): "its pods",
    ("apps", "StatefulSet"): "its pods",
    ("batch", "CronJob"): "its Jobs and their pods",
}


def lost_places(before: Any, after: Any, wanted: Any, place: Place = ()) -> Iterator[str]:
    """Where the object had a value that the manifest does not give, and now has none or another."""
    if before == after or place in _NOT_THE_USERS:
        return
    if isinstance(before, dict) and (isinstance(after, dict) or place == ("metadata", "annotations")):
        given = wanted if isinstance(wanted, dict) else {}
        for key, old in before.items():
            yield from lost_places(old, (after or {}).get(key), given.get(key), (*place, key))
    elif isinstance(before, list) and isinstance(after, list):
        if all(old := list(map(_name, before))) and len(set(old)) == len(old):
            new, given = ({_name(item): item for item in items or ()} for items in (after, wanted))
            for name, item in zip(old, before, strict=True):
                yield from lost_places(item, new.get(name), given.get(name), (*place, name))
        elif len(after) < len(before):
            yield f"items of {dotted(place)}"
    elif wanted is None:
        yield dotted(place)


def _name(item: Any) -> str:
    return str(item.get("name", "")) if isinstance(item, dict) else ""


def deleted_with(live: dict[str, Any]) -> str:
    """What goes when the object does, as far as its kind tells."""
    dependents = _DEPENDENTS.get((live["apiVersion"].rpartition("/")[0], live["kind"]), "")
    if (
        dependents
        and live.get("spec", {}).get("persistentVolumeClaimRetentionPolicy", {}).get("whenDeleted") == "Delete"
    ):
        return f"{dependents} and their volume claims"
    return dependents


def controller_of(live: dict[str, Any]) -> str:
    owners = live["metadata"].get("ownerReferences", [])
    return next((f"{owner['kind']} {owner['name']}" for owner in owners if owner.get("controller")), "")
