"""The fields of a file observation. Each is worked out only if a rule reads it, and may be absent or unavailable."""

import hashlib
import os
import stat
from collections.abc import Callable
from typing import Any

from effectcheck import Absent, Found, Observation, Unavailable
from effectcheck.core import documents
from effectcheck_observers.file import content
from effectcheck_observers.file.effort import Effort, OverLimit
from effectcheck_observers.file.places import NoRoot, Place, names_in, status_of, unsettled
from effectcheck_observers.file.traits import as_traits, status_fields

MAX_CONTENT_BYTES = 32 * 1024 * 1024
MAX_YAML_BYTES = 1024 * 1024
MAX_ENTRIES = 100_000

# What parsing a byte costs, against hashing it.
_JSON_COST = 8
_YAML_COST = 1024

_CANNOT_READ_BACK = Unavailable("what is written to a pipe or a device cannot be read back")


class _Lacks(Exception):
    """The thing has no such field."""


class _Thing:
    """Something that is there, in a folder that is held open."""

    def __init__(self, name: str, folder: int, status: os.stat_result, effort: Effort) -> None:
        self._name = name
        self._folder = folder
        self._effort = effort
        self._data: bytes | None = None
        self.status = status
        self.type = status_fields(status)["type"]

    def data(self, limit: int = MAX_CONTENT_BYTES) -> bytes:
        self._must_be("file")
        size = self.status.st_size
        if self._data is None and size <= limit:
            parts, size = [], 0
            for chunk in content.chunks(self._name, self._folder, self._effort):
                parts.append(chunk)
                if (size := size + len(chunk)) > limit:  # it grew
                    break
            else:
                self._data = b"".join(parts)
        if self._data is None or len(self._data) > limit:
            raise OverLimit(f"the file is over the limit of {limit >> 20} MiB")
        return self._data

    def sha256(self) -> str:
        self._must_be("file", "directory")
        if self._data is not None:
            return hashlib.sha256(self._data).hexdigest()
        return content.sha256(self._name, self._folder, self.status, self._effort)

    def fingerprint(self) -> str:
        return content.fingerprint(self._name, self._folder, self.status, self._effort)

    def json(self) -> Any:
        return self._parsed("JSON", documents.parse_json, self.data(), _JSON_COST)

    def yaml(self) -> Any:
        found = self._parsed("YAML", documents.parse_yaml, self.data(MAX_YAML_BYTES), _YAML_COST)
        found = [document for document in found if document is not None]  # a stray `---` adds none
        return found if len(found) > 1 else next(iter(found), None)

    def entries(self) -> list[str]:
        self._must_be("directory")
        names = names_in(self._name, self._folder, self._effort)
        if len(names) > MAX_ENTRIES:
            raise OverLimit(f"the folder has over {MAX_ENTRIES:,} entries")
        return sorted(map(content.name_as_text, names))

    def _parsed(self, kind: str, parse: Callable[[bytes], Any], data: bytes, cost: int) -> Any:
        self._effort.spend(len(data) * cost)
        try:
            return parse(data)
        except documents.Unreadable as error:
            raise OverLimit(f"the file cannot be read as {kind}: {error.cause}") from None
        except documents.Malformed as error:
            raise _Lacks(f"it is not {kind} ({error})" if self.status.st_size else "it is empty") from None

    def _must_be(self, *types: str) -> None:
        if self.type not in types:
            raise _Lacks(f"it is a {self.type}")


# Those that read the whole file come first, so that the hash is of the same bytes.
_OF_A_THING: dict[str, Callable[[_Thing], Any]] = {
    "bytes": _Thing.data,
    "text": lambda thing: content.as_text(thing.data()),
    "json": _Thing.json,
    "yaml": _Thing.yaml,
    "entries": _Thing.entries,
    "size": lambda thing: thing.status.st_size,
    "fingerprint": _Thing.fingerprint,
    "sha256": _Thing.sha256,
}

FIELDS = frozenset({*_OF_A_THING, "type", "mode", "owner", "links", "path", "link"})


def read(place: Place, wanted: frozenset[str], effort: Effort) -> Observation:
    try:
        return _read(place, wanted, effort)
    except (NoRoot, OverLimit) as error:
        return Unavailable(str(error))
    except OSError as error:
        return _unavailable(error)


def _read(place: Place, wanted: frozenset[str], effort: Effort) -> Observation:
    fields: dict[str, Any] = {}
    if "path" in wanted:
        fields["path"] = content.name_as_text(place.path)
    link = _link_text(place.link, effort) if place.link else None
    if "link" in wanted:
        fields["link"] = link
    if "traits" in wanted:
        fields["traits"] = as_traits(link, None)
    folder = place.open_parent(effort)
    if folder is None:
        return Absent("its folder does not exist", fields)
    try:
        name = place.name
        status = status_of(name, folder, effort)
        if status is None:
            return Absent(fields=fields)
        if stat.S_ISLNK(status.st_mode) and place.follow:
            raise unsettled()
        thing = _Thing(name, folder, status, effort)
        fields |= {field: value for field, value in status_fields(status).items() if field in wanted}
        fields |= {field: _field(get, thing) for field, get in _OF_A_THING.items() if field in wanted}
        if "traits" in wanted:  # only a building block asks for them, to judge a write
            fields["traits"] = as_traits(link, status)
            if thing.type in ("fifo", "socket", "device"):
                fields |= dict.fromkeys(wanted & {"sha256", "bytes"}, _CANNOT_READ_BACK)
        return Found(fields)
    finally:
        os.close(folder)


def _field(get: Callable[[_Thing], Any], thing: _Thing) -> Any:
    try:
        return get(thing)
    except _Lacks as error:
        return Absent(str(error))
    except OverLimit as error:
        return Unavailable(str(error))
    except RecursionError:
        return Unavailable("its folders are nested too deeply")
    except OSError as error:
        return _unavailable(error)


def _link_text(link: Place, effort: Effort) -> str:
    folder = link.open_parent(effort)
    if folder is None:
        raise unsettled()
    try:
        return content.name_as_text(os.readlink(link.name, dir_fd=folder))
    finally:
        os.close(folder)


def _unavailable(error: OSError) -> Unavailable:
    return Unavailable(f"the path cannot be read: {error.strerror}")
