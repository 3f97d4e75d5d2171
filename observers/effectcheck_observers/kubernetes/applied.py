"""Compares a manifest with the live object, allowing for all that an honest API server does to one.

There is no schema here. Which lists merge, and which zero values were sent but not stored, is read from
the object's `managedFields`. Where those do not settle a difference, the comparison is undecidable.
"""

import base64
import json
from typing import Any

from msgspec import Struct

from effectcheck import Undecidable
from effectcheck.core.documents import Place
from effectcheck_observers.kubernetes.values import same, same_bytes

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"

SERVERS_METADATA = ("creationTimestamp", "generation", "managedFields", "resourceVersion", "selfLink", "uid")
SERVERS_ANNOTATIONS = ("deployment.kubernetes.io/revision", "deprecated.daemonset.template.generation", LAST_APPLIED)
_TEXT_MAPS = frozenset({"annotations", "binaryData", "data", "labels", "matchLabels", "nodeSelector", "selector"})
"""Their keys are the user's, and their values are stored as they are."""
_ADDED_TO = {
    "Namespace": ("finalizers",),
    "Node": ("taints",),
    "Pod": ("matchExpressions", "tolerations"),
    "Service": ("clusterIPs", "ipFamilies"),
}
"""Per kind, lists that do not merge, but that the server adds to."""
_ZERO_MEANS_DEFAULT = frozenset({"apiGroup", "clusterIP", "imagePullPolicy", "nodePort", "protocol", "targetPort"})
_ZERO_MEANS_ZERO = frozenset({"replicas", "value"})


class _Managed(Struct, frozen=True):
    """What `managedFields` says of one place in the object. `levels` has an item for each manager that owns some."""

    levels: tuple[dict[str, Any], ...] = ()
    inside_whole: bool = False
    """The place lies inside a list or a map that is replaced whole, and never merged."""

    @property
    def whole(self) -> bool:
        return self.inside_whole or (bool(self.levels) and not any(self.levels))

    @property
    def keys(self) -> list[str]:
        return list(dict.fromkeys(key for level in self.levels for key in level if key != "."))

    def below(self, key: str) -> "_Managed":
        return _Managed(tuple(level[key] for level in self.levels if key in level), self.whole)


def unapplied(wanted: dict[str, Any], live: dict[str, Any], manager: str = "") -> list[str]:
    """Each difference, by its place and without values, which may be secrets. Raises `Undecidable`.

    With `manager`, a field that it applied before and the manifest now omits is a difference too.
    """
    entries = [e for e in live["metadata"].get("managedFields", []) if e.get("apiVersion") == live.get("apiVersion")]
    applies = [
        e for e in entries if (e.get("manager"), e.get("operation")) == (manager, "Apply") and "subresource" not in e
    ]
    managed, own = (_Managed(tuple(e["fieldsV1"] for e in some if e.get("fieldsV1"))) for some in (entries, applies))
    comparison = _Comparison(live.get("kind", "") if live.get("apiVersion") == "v1" else "")
    comparison.value(_as_stored(wanted, live), live, (), managed, own)
    if comparison.doubts and not comparison.faults:
        raise Undecidable(comparison.doubts[0])
    return comparison.faults


def _is(live: dict[str, Any], kind: str) -> bool:
    return (live.get("apiVersion"), live.get("kind")) == ("v1", kind)


def _as_stored(wanted: dict[str, Any], live: dict[str, Any]) -> dict[str, Any]:
    """The manifest as the server keeps it. None stands for a field that is the server's to decide."""
    metadata = {**wanted.get("metadata", {}), **dict.fromkeys(SERVERS_METADATA)}
    if not metadata.get("namespace") or "namespace" not in live["metadata"]:
        metadata["namespace"] = None
    if isinstance(notes := metadata.get("annotations"), dict):
        metadata["annotations"] = {key: None if key in SERVERS_ANNOTATIONS else notes[key] for key in notes}
    stored = {**wanted, "metadata": metadata, "status": None}
    if _is(live, "Secret"):
        return with_string_data(stored)
    if _is(live, "Service") and isinstance(spec := wanted.get("spec"), dict):
        stored["spec"] = _service(spec)
    return stored


def with_string_data(secret: dict[str, Any]) -> dict[str, Any]:
    """A Secret's `stringData` is never stored, but goes into `data`, where it wins."""
    if not isinstance(texts := secret.get("stringData"), dict):
        return secret
    encoded = {key: base64.b64encode(str(text or "").encode()).decode() for key, text in texts.items()}
    return {**secret, "stringData": None, "data": {**(secret.get("data") or {}), **encoded}}


def _service(spec: dict[str, Any]) -> dict[str, Any]:
    """When a Service changes its type, the server drops what only the old type needed."""
    kind, dropped = spec.get("type") or "ClusterIP", list[str]()
    if kind != "LoadBalancer":
        dropped += ["allocateLoadBalancerNodePorts", "healthCheckNodePort", "loadBalancerClass"]
    if kind == "ExternalName":
        dropped += ["clusterIP", "clusterIPs", "internalTrafficPolicy", "ipFamilies", "ipFamilyPolicy"]
    if kind in ("ClusterIP", "ExternalName"):
        dropped += [] if spec.get("externalIPs") else ["externalTrafficPolicy"]
        if isinstance(ports := spec.get("ports"), list):
            spec = {**spec, "ports": [{**p, "nodePort": None} if isinstance(p, dict) else p for p in ports]}
    return {**spec, **dict.fromkeys(dropped)}


class _Comparison:
    """Collects sure differences in `faults`, and possible ones in `doubts`.

    `managed` is what all managers own at a place, and `own` what the manager that applies the manifest does.
    """

    def __init__(self, core_kind: str) -> None:
        self.faults: list[str] = []
        self.doubts: list[str] = []
        self._kind = core_kind

    def value(self, wanted: Any, live: Any, place: Place, managed: _Managed, own: _Managed) -> None:
        if isinstance(wanted, dict) and isinstance(live, dict):
            self._mapping(wanted, live, place, managed, own)
        elif isinstance(wanted, list) and isinstance(live, list):
            self._list(wanted, live, place, managed, own)
        elif wanted is not None:
            self._scalar(wanted, live, place)

    def _mapping(
        self, wanted: dict[str, Any], live: dict[str, Any], place: Place, managed: _Managed, own: _Managed
    ) -> None:
        for key, item in wanted.items():
            here, below = (*place, key), managed.below(f"f:{key}")
            if item is None or (key == "serviceAccount" and wanted.get("serviceAccountName")):
                continue  # the server overwrites serviceAccount, the old name, with serviceAccountName
            if live.get(key) is not None:
                self.value(item, live[key], here, below, own.below(f"f:{key}"))
            elif not _is_zero(item) or _is_text(item, here):
                self._fault(here, "is missing")
            elif isinstance(item, list) or (isinstance(item, dict) and key in _TEXT_MAPS):
                continue  # an empty list or map is not stored
            elif not (below.levels or below.inside_whole):
                self._doubt(here, "is not stored, which may or may not mean the empty value that was asked for")
        for key in live.keys() - wanted.keys():
            if f"f:{key}" in own.keys:
                self._fault((*place, key), "is still there, though the manifest omits it")
            elif wanted and managed.whole and _is_text(live[key], (*place, key)) and place[-1] != "annotations":
                self._doubt(place, "has keys that the manifest does not")

    def _list(self, wanted: list[Any], live: list[Any], place: Place, managed: _Managed, own: _Managed) -> None:
        if managed.keys or place[-1] in _ADDED_TO.get(self._kind, ()):
            self._merged(wanted, live, place, managed, own)
        elif len(wanted) == len(live):
            for index, pair in enumerate(zip(wanted, live, strict=True)):
                self.value(*pair, (*place, index), managed.below(""), _Managed())
        elif len(wanted) > len(live) or (wanted and managed.whole):
            self._fault(place, f"has {len(live)} items, not {len(wanted)}")
        else:
            self._doubt(place, "has more items than the manifest, which may be another's or a default")

    def _merged(self, wanted: list[Any], live: list[Any], place: Place, managed: _Managed, own: _Managed) -> None:
        """Others may add items, so each of the manifest's is looked for by its key."""
        names = [name for key in managed.keys if key.startswith("k:") for name in json.loads(key[2:])]
        keys = {_item_key(key): key for key in managed.keys}
        matched = []
        for index, item in enumerate(wanted):
            trials = []
            for position, candidate in enumerate(live):
                if _agree(item, candidate, names):
                    trial, key = _Comparison(self._kind), keys.get(_identity(candidate, names), "")
                    trial.value(item, candidate, (*place, index), managed.below(key), own.below(key))
                    trials.append((len(trial.faults), len(trial.doubts), position in matched, position, trial))
            *_, position, best = min(trials, default=(0, 0, False, 0, None))
            if best is None or (best.faults and not names):
                self._fault((*place, index), "is missing")
                continue
            matched.append(position)
            self.faults += best.faults
            self.doubts += best.doubts
        if matched != sorted(matched) and names:
            self._doubt(place, "is in another order")
        others = (item for position, item in enumerate(live) if position not in matched)
        if any(keys.get(_identity(item, names)) in own.keys for item in others):
            self._fault(place, "still has an item that the manifest omits")

    def _scalar(self, wanted: Any, live: Any, place: Place) -> None:
        if _is_text(wanted, place):
            binary = place[:-1] == ("binaryData",) or (self._kind == "Secret" and place[:-1] == ("data",))
            if wanted != live and not (binary and same_bytes(wanted, live)):
                self._fault(place, "has another value")
        elif not same(wanted, live, place):
            if wanted not in ("", 0) or wanted is False or place[-1] in _ZERO_MEANS_ZERO:
                self._fault(place, "has another value")
            elif place[-1] not in _ZERO_MEANS_DEFAULT:
                self._doubt(place, "is empty in the manifest, and what it holds may or may not be the default")

    def _fault(self, place: Place, what: str) -> None:
        self.faults.append(f"{dotted(place)} {what}")

    def _doubt(self, place: Place, what: str) -> None:
        self.doubts.append(f"{dotted(place)} {what}")


def _is_zero(value: Any) -> bool:
    """Whether the server may leave it out when it stores the object."""
    return all(item is None for item in value.values()) if isinstance(value, dict) else not value


def _is_text(value: Any, place: Place) -> bool:
    return isinstance(value, str) and len(place) > 1 and place[-2] in _TEXT_MAPS


def _agree(wanted: Any, live: Any, names: list[str]) -> bool:
    """Whether two items of a list have the same key, as far as the manifest gives it."""
    if not (isinstance(wanted, dict) and isinstance(live, dict)):
        return bool(wanted == live)
    given = {**wanted, "protocol": wanted.get("protocol") or "TCP"}
    return all(given[name] == live.get(name) for name in names if given.get(name) and name in live)


def _identity(item: Any, names: list[str]) -> str:
    key = {name: item[name] for name in names if name in item} if isinstance(item, dict) else item
    return json.dumps(key, sort_keys=True)


def _item_key(key: str) -> str:
    """`k:` leads an item's key fields, and `v:` a whole value. Go escapes JSON in its own way."""
    return json.dumps(json.loads(key[2:]), sort_keys=True) if key.startswith(("k:", "v:")) else key


def dotted(place: Place) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in place).removeprefix(".")
