"""Settings from outside the config. One that is given beats its variable, and a variable beats the config."""

import os
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from msgspec import inspect as types

from effectcheck.config.reader import Reader
from effectcheck.config.settings import Settings


@cache
def setting_types() -> dict[str, types.Metadata]:
    struct = types.type_info(Settings)
    assert isinstance(struct, types.StructType)
    return {field.name: field.type for field in struct.fields if isinstance(field.type, types.Metadata)}


def read_overrides(given: Mapping[str, Any], spelling: Callable[[str], str] = str) -> dict[str, Any]:
    """The settings that are given or set by variables. A `ValueError` names a given one by its `spelling`."""
    overrides = {}
    for name, setting in setting_types().items():
        origin, value = spelling(name), given.get(name)
        if value is None:
            origin = f"EFFECTCHECK_{name.upper()}"
            value = os.environ.get(origin) or None
            if value and isinstance(setting.type, types.ListType):
                value = [item.strip() for item in value.split(",") if item.strip()]
        if value is not None:
            reader = Reader(origin, Path.cwd(), {}, None)
            overrides[name] = reader.read_as(value, setting, ())
            for problem in reader.problems:
                raise ValueError(f"{origin}: {problem.cause}; {problem.fix}")
    return overrides
