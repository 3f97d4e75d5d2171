"""What a plain command should leave at the paths that it names, worked out step by step from the look before."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any

from effectcheck import Absent, Found, Observation, Unavailable, Undecidable
from effectcheck_observers.file.commands import Step, steps_of
from effectcheck_observers.file.content import BY_INODE
from effectcheck_observers.file.fields import read
from effectcheck_observers.file.places import Place

Named = dict[str, dict[str, Any]]
"""By each path as the command spells it: its real `path`, its `type`, and what else the steps need to know."""

_NOTHING = {"type": "none"}
_EMPTY_FOLDER = "d" + hashlib.sha256(b"\xff").hexdigest()
"""Its fingerprint."""
_BASICS = frozenset({"path", "type", "mode"})


class _NoSource(Undecidable):
    """What the command is to move, copy or change was not there."""


def _plain_steps(command: Any) -> list[Step]:
    if steps := steps_of(command):
        return steps
    raise Undecidable("the command is not a plain one that writes files")


def paths_in(command: Any) -> list[str]:
    """The paths that the command names, and each place at which a moved or copied thing may arrive."""
    steps = _plain_steps(command)
    inner = (_inside(step.paths[-1], source) for step in steps for source in _sources(step))
    return list(dict.fromkeys([*(path for step in steps for path in step.paths), *inner]))


def read_named(command: Any, places: dict[str, Place], deadline: float, before: Named | None) -> Observation:
    named: Named = {}

    def read_fields(path: str, fields: frozenset[str]) -> Unavailable | None:
        seen = read(places[path], fields, deadline)
        if isinstance(seen, Unavailable):
            return seen
        known = {name: value for name, value in seen.fields.items() if not isinstance(value, Absent | Unavailable)}
        named[path] = {**named.get(path, _NOTHING), **known}
        return None

    for path, place in places.items():
        if "*" in path:
            if isinstance(fits := _fits_anything(place, deadline), Unavailable):
                return fits
            named[path] = {"path": place.path, "type": "file" if fits else "none"}
        elif unavailable := read_fields(path, _BASICS):
            return unavailable
    for path, field in _contents_needed(_plain_steps(command), before or named):
        read_fields(path, frozenset({field}))
    return Found({"named": named})


def _fits_anything(glob: Place, deadline: float) -> bool | Unavailable:
    """As in a shell, `*` does not fit a dot at the start of a name."""
    seen = read(Place(glob.root, os.path.dirname(glob.path), follow=True), frozenset({"entries"}), deadline)
    entries = seen if isinstance(seen, Unavailable) else seen.fields.get("entries")
    if isinstance(entries, Unavailable):
        return entries
    visible = [name for name in entries if name[0] != "." or glob.name[0] == "."] if isinstance(entries, list) else []
    return any(fnmatchcase(name, glob.name) for name in visible)


def _contents_needed(steps: list[Step], named: Named) -> set[tuple[str, str]]:
    """A folder that only receives something, or is only removed, may be huge. It is not read."""
    removed = {named[path]["path"] for step in steps if step.program in ("rm", "rmdir") for path in step.paths}
    needed = {(step.paths[0], "bytes") for step in steps if step.program == ">>"}
    for step in steps:
        paths = step.paths
        if sources := _sources(step):
            to = named[paths[-1]]
            receives = to["type"] == "directory" and to["path"] not in removed
            paths = [*(sources if receives else paths), *(_inside(paths[-1], source) for source in sources)]
        elif step.program in ("rm", "rmdir", "chmod", "mkdir"):
            paths = [path for path in paths if step.program == "mkdir" and named[path]["path"] in removed]
        needed.update((path, "fingerprint") for path in paths)
    return needed


class _Prediction:
    def __init__(self, command: Any, before: Named) -> None:
        self.replaced: list[str] = []
        self._before = before
        self._now = {state["path"]: {k: v for k, v in state.items() if k != "mode"} for state in before.values()}
        self.written: dict[str, str] = {}
        """How the command spells each real path that it writes or copies."""
        self._whole: set[str] = set()
        """Those with all that is below them."""
        for step in _plain_steps(command):
            for path in _sources(step) or step.paths:
                self._take(step, path)
        if any(inner.startswith(outer + "/") for outer in self._whole for inner in self.written):
            raise Undecidable("the command acts both on a folder and on something in it")

    def expected(self, real: str) -> dict[str, Any]:
        return self._now[real]

    def _take(self, step: Step, path: str) -> None:
        state = self._state(path, link_too=step.program == "rm" and not path.endswith(("/", "/.")))
        real, is_there = self._before[path]["path"], state["type"] != "none"
        if not is_there and step.program in ("mv", "cp", "chmod"):
            raise _NoSource(f"{path} was not there")
        match step.program:
            case "rm" | "rmdir":
                self._put(path, _NOTHING)
            case "mkdir" if state["type"] == "directory" and real in self.written:
                pass
            case "mkdir":
                was_removed = not is_there and real in self._whole
                made = {"type": "directory", "fingerprint": _EMPTY_FOLDER} if was_removed else {"type": "directory"}
                self._put(path, made, whole=False)
            case "touch" if is_there:
                raise Undecidable("touch changes only the times of a file that is there, and those are not checked")
            case "touch" | ">" | ">>":
                earlier = _known(state, "bytes") if step.program == ">>" and state["type"] == "file" else b""
                content = earlier + step.text.encode()
                fingerprint = f"-{hashlib.sha256(content).hexdigest()}"
                self._put(
                    path, {"type": "file", "bytes": content, "fingerprint": fingerprint, "bits": state.get("bits")}
                )
            case "chmod":
                bits = 0o111 if step.text == "a+x" else 0o100  # the others depend on the umask
                mask, value = (bits, bits) if "+" in step.text else (0o777, int(step.text, 8))
                kept = state if state["type"] == "file" or real in self._whole else {"type": "directory"}
                self._put(path, {**kept, "bits": (mask, value)}, whole=False)
            case _:
                self._carry(step, path, state)

    def _carry(self, step: Step, path: str, state: dict[str, Any]) -> None:
        to = step.paths[-1]
        if self._state(to)["type"] == "directory" or len(step.paths) > 2:
            to = _inside(to, path)
        if self._state(to)["type"] == "directory" or self._before[to]["path"] == self._before[path]["path"]:
            raise Undecidable("the destination is the source itself, or a folder that is already there")
        fingerprint = _known(state, "fingerprint")
        if self._before[to]["type"] == "file" and self._state(to).get("fingerprint") not in (None, fingerprint):
            self.replaced.append(to)
        is_copy = step.program == "cp"
        self._put(path, state if is_copy else _NOTHING)
        # A copy's modes depend on the umask, and a folder's fingerprint holds those of its files.
        self._put(to, {**state, "bits": None, "may_differ": state["type"] == "directory"} if is_copy else state)

    def _state(self, path: str, *, link_too: bool = False) -> dict[str, Any]:
        state = self._now[self._before[path]["path"]]
        if state["type"] not in ("none", "file", "directory") and not link_too:
            raise Undecidable(f"{path} is a {state['type']}, which commands treat in several ways")
        return state

    def _put(self, path: str, state: dict[str, Any], *, whole: bool = True) -> None:
        real = self._before[path]["path"]
        self._now[real], self.written[real] = state, path
        self._whole.update([real] if whole else [])


def command_fault(command: Any, before: Named, after: Named) -> str:
    """A sentence on the first path that is not as the command should leave it."""
    prediction, doubt = _Prediction(command, before), None
    for real, path in prediction.written.items():
        try:
            if fault := _fault(prediction.expected(real), after[path]):
                return f"{path} {fault}."
        except Undecidable as error:
            doubt = error
    if doubt:
        raise doubt
    return ""


def _fault(expected: dict[str, Any], seen: dict[str, Any]) -> str:
    if seen["type"] != expected["type"]:
        there = "is still there" if expected["type"] == "none" else f"is a {seen['type']}"
        return "does not exist" if seen["type"] == "none" else there
    mask, value = expected.get("bits") or (0, 0)
    if mask and int(seen["mode"], 8) & mask != value:
        return "does not have the mode that you set"
    if "bytes" in expected and "bytes" in seen:
        return "" if seen["bytes"] == expected["bytes"] else "does not hold what the command should leave"
    if "fingerprint" not in expected or _known(seen, "fingerprint") == expected["fingerprint"]:
        return ""
    if expected.get("may_differ") or BY_INODE in seen["fingerprint"] + expected["fingerprint"]:
        raise Undecidable("a copy is too large to compare, or may differ only in the modes of its files")
    return "does not hold what the command should leave"


def has_target(command: Any, before: Named) -> bool:
    try:
        prediction = _Prediction(command, before)
    except _NoSource:
        return False
    written = prediction.written.items()
    return any({before[path]["type"], prediction.expected(real)["type"]} != {"none"} for real, path in written)


def replaced_by(command: Any, before: Named) -> str:
    with suppress(Undecidable):
        return ", ".join(_Prediction(command, before).replaced)
    return ""


def _known(state: dict[str, Any], field: str) -> Any:
    if field not in state:
        raise Undecidable("the content of a file or folder that the command names is not known")
    return state[field]


def _sources(step: Step) -> list[str]:
    return step.paths[:-1] if step.program in ("mv", "cp") else []


def _inside(folder: str, source: str) -> str:
    return os.path.join(folder, os.path.basename(source.rstrip("/")))


FUNCTIONS: dict[str, Callable[..., Any]] = {
    function.__name__: function for function in (command_fault, has_target, replaced_by)
}
