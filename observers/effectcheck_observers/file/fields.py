"""The fields of a file observation. Each is worked out only if a rule reads it, and may be absent or unavailable."""

import hashlib
import os
import stat
from collections.abc import Callable
from typing import Any, NamedTuple

from effectcheck import Absent, Found, Observation, Unavailable
from effectcheck.core import documents
from effectcheck_observers.file import content
from effectcheck_observers.file.content import OverLimit, name_as_text
from effectcheck_observers.file.formats.trees import read_toml, read_yaml
from effectcheck_observers.file.places import NoRoot, Place, changed_meanwhile, names_in, status_of
from effectcheck_observers.file.traits import as_traits, attributes_at, status_fields, type_of

MAX_CONTENT_BYTES = 32 * 1024 * 1024
MAX_YAML_BYTES = 1024 * 1024
MAX_TOML_BYTES = 1024 * 1024
MAX_ENTRIES = 100_000

_CANNOT_READ_BACK = Unavailable("what is written to a pipe or a device cannot be read back")


class Layout(NamedTuple):
    """What a query says of how a table is laid out."""

    delimiter: str | None = None
    header_line: int = 1


USUAL_LAYOUT = Layout()


class _Entry:
    """Something that is there, in a folder that is held open."""

    def __init__(self, name: str, folder: int, status: os.stat_result, deadline: float, layout: Layout) -> None:
        self._name = name
        self._folder = folder
        self._status = status
        self.deadline = deadline
        self.layout = layout
        self._data: bytes | None = None

    def data(self, limit: int = MAX_CONTENT_BYTES) -> bytes:
        if self._data is None and self._status.st_size <= limit:
            data = bytearray()
            for chunk in content.chunks(self._name, self._folder, self.deadline):
                data += chunk
                if len(data) > limit:  # it grew
                    break
            else:
                self._data = bytes(data)
        if self._data is None or len(self._data) > limit:
            raise OverLimit(f"the file is over the limit of {limit >> 20} MiB")
        return self._data

    def sha256(self) -> str:
        if self._data is not None:
            return hashlib.sha256(self._data).hexdigest()
        return content.Hasher(self.deadline).digest(self._name, self._folder, self._status)

    def fingerprint(self) -> str:
        return content.fingerprint(self._name, self._folder, self._status, self.deadline)

    def entries(self) -> list[str]:
        names = names_in(self._name, self._folder)
        if len(names) > MAX_ENTRIES:
            raise OverLimit(f"the folder has over {MAX_ENTRIES:,} entries")
        return sorted(map(name_as_text, names))


def _parsed(kind: str, parse: Callable[[bytes], Any], data: bytes) -> Any:
    try:
        return parse(data)
    except documents.Unreadable as error:
        return Unavailable(f"the file cannot be read as {kind}: {error.cause}")
    except documents.Malformed as error:
        # The agent may read this, and the parser's own words can quote the file.
        where = f"line {error.line}" if error.line else error.cause  # only our own causes come with no line
        return Absent(f"it is not valid {kind} ({where if data else 'it is empty'})")


def _csv(entry: _Entry) -> Any:
    from effectcheck_observers.file.formats.delimited import read_csv

    return _parsed("CSV", lambda data: read_csv(data, entry.deadline, *entry.layout), entry.data())


def _xlsx(entry: _Entry) -> Any:
    from effectcheck_observers.file.formats.workbook import read_xlsx

    return _parsed("XLSX", lambda data: read_xlsx(data, entry.deadline, entry.layout.header_line), entry.data())


def _docx(entry: _Entry) -> Any:
    from effectcheck_observers.file.formats.word import read_docx

    return _parsed("DOCX", lambda data: read_docx(data, entry.deadline), entry.data())


def _document(entry: _Entry) -> Any:
    from effectcheck_observers.file.office.document import read_document

    return _parsed("DOCX", lambda data: read_document(data, entry.deadline), entry.data())


def _workbook(entry: _Entry) -> Any:
    from effectcheck_observers.file.office.workbook import read_workbook

    return _parsed("XLSX", lambda data: read_workbook(data, entry.deadline), entry.data())


# Of each field, the types that have it (None for all) and how it is read.
# Those that read the whole file come first, so that the hash is of the same bytes.
_CONTENT: dict[str, tuple[tuple[str, ...] | None, Callable[[_Entry], Any]]] = {
    "bytes": (("file",), _Entry.data),
    "text": (("file",), lambda entry: content.as_text(entry.data())),
    "json": (("file",), lambda entry: _parsed("JSON", documents.parse_json, entry.data())),
    "yaml": (("file",), lambda entry: _parsed("YAML", read_yaml, entry.data(MAX_YAML_BYTES))),
    "toml": (("file",), lambda entry: _parsed("TOML", read_toml, entry.data(MAX_TOML_BYTES))),
    "csv": (("file",), _csv),
    "xlsx": (("file",), _xlsx),
    "docx": (("file",), _docx),
    "document": (("file",), _document),
    "workbook": (("file",), _workbook),
    "entries": (("directory",), _Entry.entries),
    "sha256": (("file", "directory"), _Entry.sha256),
    "fingerprint": (None, _Entry.fingerprint),
}

BLOCK_FIELDS = frozenset({"traits", "attributes", "pointee", "document", "workbook"})
FIELDS = frozenset({*_CONTENT, "size", "type", "mode", "owner", "links", "path", "link"}) - BLOCK_FIELDS


def read(place: Place, wanted: frozenset[str], deadline: float, layout: Layout = USUAL_LAYOUT) -> Observation:
    try:
        return _read(place, wanted, deadline, layout)
    except NoRoot as error:
        return Unavailable(str(error))
    except OSError as error:
        return _unavailable(error)


def _read(place: Place, wanted: frozenset[str], deadline: float, layout: Layout) -> Observation:
    link = name_as_text(place.link.read_link()) if place.link else None
    only_content = wanted <= _CONTENT.keys()
    fields: dict[str, Any] = {}
    if not only_content:
        fields = {"path": name_as_text(place.path), "link": link, "traits": as_traits(link, None)}
    with place.parent() as folder:
        status = None if folder is None else status_of(place.name, folder)
        if folder is None or status is None:
            cause = "its folder does not exist" if folder is None else "it does not exist"
            return Absent(cause, {name: fields[name] for name in wanted & fields.keys()})
        if stat.S_ISLNK(status.st_mode) and place.follow:
            raise changed_meanwhile()
        if not only_content:
            fields |= status_fields(status) | {"size": status.st_size, "traits": as_traits(link, status)}
        entry, kind = _Entry(place.name, folder, status, deadline, layout), type_of(status)
        for name in filter(wanted.__contains__, _CONTENT):
            types, get = _CONTENT[name]
            fields[name] = _field(get, entry) if types is None or kind in types else Absent(f"it is a {kind}")
    if only_content:
        return Found(fields)
    if "attributes" in wanted:
        fields["attributes"] = attributes_at(place.path)
    # Only a building block asks for `traits`, and it would take missing content for a lost write.
    if "traits" in wanted and kind in ("fifo", "socket", "device"):
        fields |= {"sha256": _CANNOT_READ_BACK, "bytes": _CANNOT_READ_BACK}
    return Found({name: value for name, value in fields.items() if name in wanted})


def _field(get: Callable[[_Entry], Any], entry: _Entry) -> Any:
    try:
        return get(entry)
    except OverLimit as error:
        return Unavailable(str(error))
    except RecursionError:
        return Unavailable("its folders are nested too deeply")
    except OSError as error:
        return _unavailable(error)


def _unavailable(error: OSError) -> Unavailable:
    return Unavailable(f"the path cannot be read: {error.strerror}")
