"""Reads plain data into typed keys, and collects every problem with its line rather than stop at the first."""

import difflib
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import inspect as types

from effectcheck.config.keys import FORMAT_VERSION
from effectcheck.config.settings import Address
from effectcheck.core import documents
from effectcheck.core.documents import Place
from effectcheck.core.seconds import Seconds

INVALID: Any = object()
"""Stands for a value whose problem has been reported."""

_VARIABLE = re.compile(r"\$(\$?)\{([A-Za-z_]\w*)(?::-([^}]*))?\}")


class Problem(msgspec.Struct, frozen=True, order=True):
    file: str
    line: int
    cause: str
    fix: str

    def __str__(self) -> str:
        where = f"{self.file}:{self.line}" if self.line else self.file
        return f"{where}: {self.cause}\n  fix: {self.fix}"


class ConfigError(Exception):
    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = sorted(set(problems))
        super().__init__("\n".join(map(str, self.problems)))


def choose(given: object, known: Iterable[object]) -> str:
    """The fix for a name that is not one of the known ones."""
    names = sorted(map(str, known))
    close = difflib.get_close_matches(str(given), names, n=1)
    return f"did you mean {close[0]}?" if close else f"choose from: {', '.join(names) or '(none is declared)'}"


class Reader:
    def __init__(self, file: str, folder: Path, lines: Mapping[Place, int], environ: Mapping[str, str] | None) -> None:
        """Without an `environ`, `${NAME}` is only text."""
        self.folder = folder
        self.problems: list[Problem] = []
        self.variables: dict[str, str] = {}
        """The environment variables that were filled in, with their values."""
        self._file = file
        self._lines = lines
        self._environ = environ
        self._faulty: list[Place] = []

    def report(self, place: Place, cause: str, fix: str) -> Any:
        known = next((place[:n] for n in range(len(place), -1, -1) if place[:n] in self._lines), None)
        path = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in place).removeprefix(".")
        line = 0 if known is None else self._lines[known]
        self.problems.append(Problem(self._file, line, f"{path}: {cause}" if path else cause, fix))
        self._faulty.append(place)
        return INVALID

    def is_faulty(self, place: Place) -> bool:
        """Whether a problem is known at or below this place, in which case a further one may only follow from it."""
        return any(faulty[: len(place)] == place for faulty in self._faulty)

    def check(self) -> None:
        if self.problems:
            raise ConfigError(self.problems)

    def expand(self, value: Any, place: Place) -> Any:
        """Fill in `${NAME}` and `${NAME:-default}`. `$${NAME}` is the literal text."""
        environ = self._environ
        if environ is None:
            return value

        def substitute(found: re.Match[str]) -> str:
            escaped, name, default = found.groups()
            if escaped:
                return found[0][1:]
            if environ.get(name) or (name in environ and default is None):
                return self.variables.setdefault(name, environ[name])
            if default is None:
                self.report(place, f"the variable {name} is not set", f"set it, or write ${{{name}:-default}}")
            return default or ""

        if isinstance(value, dict):
            return {key: self.expand(item, (*place, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [self.expand(item, (*place, index)) for index, item in enumerate(value)]
        return _VARIABLE.sub(substitute, value) if isinstance(value, str) else value

    def read(self, value: Any, kind: Any, place: Place) -> Any:
        """`value` as a `kind`. A faulty key is left at its default, or INVALID, so that the rest is still checked."""
        return self.read_as(value, types.type_info(kind), place)

    def read_as(self, value: Any, kind: types.Type, place: Place, beside: Iterable[str] = ()) -> Any:
        """`beside` names keys that are read elsewhere, and may be what a misspelt one meant."""
        match kind:
            case types.Metadata():
                return self.read_as(value, kind.type, place)
            case types.AnyType():
                return value
            case types.UnionType():
                return self.read_as(value, _member(value, kind), place)
            case types.StructType() | types.DataclassType() if isinstance(value, dict):
                return self._keys(value, kind, place, beside)
            case types.DictType() if isinstance(value, dict):
                return {key: self.read_as(item, kind.value_type, (*place, key)) for key, item in value.items()}
            case types.ListType() if isinstance(value, list):
                return [self.read_as(item, kind.item_type, (*place, i)) for i, item in enumerate(value)]
            case types.CustomType():
                try:
                    return self.custom(kind.cls, value)
                except ValueError as error:
                    return self.report(place, "the value is not valid", str(error))
            case types.EnumType() | types.LiteralType():
                options = list(kind.cls) if isinstance(kind, types.EnumType) else kind.values
                fits = [option for option in options if str(option) == str(value)]
                return fits[0] if fits else self.report(place, f"{value!r} is not allowed", choose(value, options))
        return self._scalar(value, kind, place)

    def custom(self, kind: type, value: Any) -> Any:
        if kind is Seconds:
            return Seconds.parse(value)
        if kind is Address:
            return Address.parse(value)
        if kind is Path and isinstance(value, str) and value and "\0" not in value:
            return self.folder / (Path.home() / value[2:] if (value + "/").startswith("~/") else value)
        raise ValueError(f"expected a {kind.__name__.lower()}")

    def fields(
        self, given: Iterable[str], fields: Iterable[types.Field], place: Place, beside: Iterable[str] = ()
    ) -> dict[str, types.Field]:
        """The fields by key, once unknown and missing keys are reported."""
        by_key = {field.encode_name: field for field in fields}
        required = [key for key, field in by_key.items() if field.required]
        self.check_keys(given, required, [*by_key], place, beside)
        return by_key

    def check_keys(
        self, given: Iterable[str], required: list[str], optional: list[str], place: Place, beside: Iterable[str] = ()
    ) -> None:
        """Report unknown and missing keys. A misspelt key is not also reported as missing."""
        known, missing = {*required, *optional}, set(required).difference(given)
        for key in set(given) - known:
            self.report((*place, key), "unknown key", choose(key, [*known, *beside]))
            missing.difference_update(difflib.get_close_matches(key, known, n=1))
        for key in missing:
            self.report(place, f"the key {key} is missing", "add `version: 1`" if key == "version" else "add it")

    def _keys(
        self,
        value: dict[str, Any],
        kind: types.StructType | types.DataclassType,
        place: Place,
        beside: Iterable[str],
    ) -> Any:
        built = {}
        for key, field in self.fields(value, kind.fields, place, beside).items():
            # A key with nothing after it is how people write an empty section.
            given = key in value and (value[key] is not None or field.required)
            item = self.read_as(value[key], field.type, (*place, key)) if given else INVALID
            if item is not INVALID or field.required:
                built[field.name] = item
        return kind.cls(**built)

    def _scalar(self, value: Any, kind: types.Type, place: Place) -> Any:
        wanted, plain = _SCALARS.get(type(kind), ("a mapping", None))
        if plain is not None:
            try:  # a text may be converted, since `${NAME}` can only give text
                converted = msgspec.convert(value, plain, strict=not isinstance(value, str))
                if isinstance(kind, types.IntType) and kind.ge and kind.le and not kind.ge <= converted <= kind.le:
                    return self.report(place, "the number is out of range", f"write one from {kind.ge} to {kind.le}")
                return converted
            except msgspec.ValidationError:
                pass
        fix = f"write {wanted}"
        if plain is str and not isinstance(value, list | None):
            fix = "put the value in quotes"
        elif isinstance(kind, types.StructType):
            fix = f"write a mapping with keys such as {', '.join(field.encode_name for field in kind.fields[:3])}"
        elif isinstance(kind, types.ListType):
            fix = "start each item with `- `, or write [a, b]"
        return self.report(place, f"expected {wanted}, found {_kind_of(value)}", fix)


_SCALARS: dict[type, tuple[str, Any]] = {
    types.StrType: ("a text", str),
    types.BoolType: ("true or false", bool),
    types.IntType: ("a whole number", int),
    types.FloatType: ("a number", float),
    types.ListType: ("a list", None),
}


def _member(value: Any, union: types.UnionType) -> types.Type:
    shapes: dict[type, tuple[type, ...]] = {
        dict: (types.DictType, types.StructType, types.DataclassType),
        list: (types.ListType,),
        str: (types.StrType,),
        bool: (types.BoolType,),
        int: (types.IntType, types.FloatType),
        float: (types.FloatType,),
    }
    if value is None and union.includes_none:
        return types.AnyType()
    return next((member for member in union.types if isinstance(member, shapes.get(type(value), ()))), union.types[0])


def _kind_of(value: Any) -> str:
    """Values are not quoted, since one may be a secret."""
    names = {dict: "a mapping", list: "a list", str: "a text", bool: "true or false", type(None): "nothing"}
    return names.get(type(value), "a number")


def read_document(path: Path, environ: Mapping[str, str] | None) -> tuple[Reader, dict[str, Any]]:
    """A YAML file of ours, with a reader that knows its lines. Raises `ConfigError`."""

    def fail(line: int, cause: str, fix: str) -> ConfigError:
        return ConfigError([Problem(str(path), line, cause, fix)])

    lines: dict[Place, int] = {}
    try:
        content = path.read_bytes()
        found = [document for document in documents.parse_yaml(content, lines) if document is not None]
    except OSError as error:
        raise fail(0, f"it cannot be read: {error.strerror}", "check the path") from None
    except documents.Malformed as error:
        fix = "correct the YAML: indent with spaces, and quote a value that holds `: `, ` #`, `{{` or `!`"
        if "\N{NO-BREAK SPACE}".encode() in content:  # it looks like a space, and comes with text copied from a page
            fix += "; also replace the file's no-break spaces (U+00A0)"
        cause = error.cause
        if isinstance(error, documents.Unreadable):
            cause, _, fix = cause.partition("; ")
        raise fail(error.line, cause, fix or "correct the file") from None
    if len(found) != 1 or not isinstance(found[0], dict):
        cause = "it is empty" if not found else "it is not one mapping of keys"
        raise fail(1, cause, "write one YAML document that starts with `version: 1`")
    data = found[0]
    if type(data.get("version")) is int and data["version"] > FORMAT_VERSION:
        raise fail(lines["version",], f"version {data['version']} is newer than this effectcheck", "upgrade it")
    # Only the folder is resolved. A mounted config is often a link into a folder that the next update replaces.
    return Reader(str(path), path.absolute().parent.resolve(), lines, environ), data
