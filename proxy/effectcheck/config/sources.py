"""From the keys of a source to its observer."""

import os
from collections.abc import Mapping
from typing import Any

from msgspec import inspect as types
from msgspec.structs import replace

from effectcheck.config import plugins
from effectcheck.config.keys import SourceKeys
from effectcheck.config.reader import INVALID, Reader, choose
from effectcheck.config.rules import Source
from effectcheck.core.redact import is_secret_name, secrets_in_url

UPSTREAM = "upstream"
"""The built-in source: the wrapped server's own read tools."""

_COMMON = SourceKeys.__struct_fields__


def read_source(reader: Reader, name: str, entry: dict[str, Any]) -> Any:
    """A `Source`, or INVALID."""
    place, source = ("sources", name), _of_its_kind(reader, name, entry)
    if source is INVALID:
        return INVALID
    settings = reader.read_as(_own_keys(entry), types.type_info(source.plugin.Source), place, beside=_COMMON)
    if not reader.is_faulty(place):
        try:
            return replace(source, observer=source.plugin(settings, reader.folder))
        except ValueError as error:
            cause, _, fix = str(error).partition("; ")
            reader.report(place, cause, fix or "correct the source")
    return source


def declare_source(reader: Reader, name: str, entry: dict[str, Any]) -> Any:
    """Checks a source's keys and makes no observer, for a source whose values are not known yet."""
    source = _of_its_kind(reader, name, entry)
    if source is not INVALID:
        settings = types.type_info(source.plugin.Source)
        assert isinstance(settings, types.StructType | types.DataclassType)
        reader.fields(_own_keys(entry), settings.fields, ("sources", name), beside=_COMMON)
    return source


def _of_its_kind(reader: Reader, name: str, entry: dict[str, Any]) -> Any:
    place = ("sources", name)
    if entry is INVALID:
        return INVALID
    kind = entry.get("kind")
    if kind not in plugins.observer_kinds():
        cause = "the key kind is missing" if kind is None else f"there is no observer {kind}"
        return reader.report((*place, "kind"), cause, choose(kind, plugins.observer_kinds()))
    try:
        plugin = plugins.observer(kind)
    except plugins.BrokenPlugin as error:
        return reader.report((*place, "kind"), str(error), "install or repair that observer")
    common = reader.read({key: value for key, value in entry.items() if key in _COMMON}, SourceKeys, place)
    return Source(name=name, kind=kind, plugin=plugin, reveal=common.reveal, eventual=common.eventual)


def _own_keys(entry: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entry.items() if key not in _COMMON}


def secrets_in(value: Any, variables: Mapping[str, str], secret: bool = False) -> list[str]:
    """What a source holds under a secret name or in a header, and the variables that went into it."""
    if isinstance(value, dict):
        return [
            found
            for key, item in value.items()
            for found in secrets_in(item, variables, secret or is_secret_name(key))
            + (_variables_in(item, variables) if key in ("headers", "metadata", "env") else [])
        ]
    if not isinstance(value, str):
        return []
    if secret:
        return [value, value.rpartition(" ")[2]]
    return secrets_in_url(value)


def _variables_in(value: Any, variables: Mapping[str, str]) -> list[str]:
    return [text for text in variables.values() if text in str(value) and not os.path.isabs(text)]
