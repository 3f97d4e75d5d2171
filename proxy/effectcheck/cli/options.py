"""Settings as flags and variables. A flag beats a variable, and a variable beats the config."""

import argparse
import os
import re
from functools import cache
from pathlib import Path
from typing import Any

from msgspec import inspect as types

from effectcheck.cli.errors import UsageError
from effectcheck.config.load import Config, load
from effectcheck.config.reader import Reader
from effectcheck.config.settings import Settings

_WITHOUT_FLAG = ("control_token",)  # a flag shows in the process list


@cache
def _settings() -> dict[str, types.Metadata]:
    struct = types.type_info(Settings)
    assert isinstance(struct, types.StructType)
    return {field.name: field.type for field in struct.fields if isinstance(field.type, types.Metadata)}


def add_settings(parser: argparse.ArgumentParser, *names: str) -> None:
    """Add `--config`, and a flag for each of these settings, or for all."""
    parser.add_argument("-c", "--config", metavar="FILE", help="The config file.")
    for name in names or [name for name in _settings() if name not in _WITHOUT_FLAG]:
        setting = _settings()[name]
        options: dict[str, Any] = {"metavar": (setting.extra or {})["metavar"]}
        match setting.type:
            case types.BoolType() if getattr(Settings(), name):
                options = {"action": argparse.BooleanOptionalAction}
            case types.BoolType():
                options = {"action": "store_const", "const": True}
            case types.ListType():
                options["action"] = "append"
            case types.EnumType() | types.LiteralType():
                values = list(setting.type.cls) if isinstance(setting.type, types.EnumType) else setting.type.values
                options["metavar"] = "|".join(map(str, values))
        parser.add_argument(_flag(name), help=(setting.extra_json_schema or {})["description"], **options)


def add_headers(parser: "argparse._ActionsContainer") -> None:
    parser.add_argument(
        "-H",
        "--header",
        action="append",
        type=_header,
        default=[],
        metavar="'NAME: VALUE'",
        help="A header or metadata to send to --upstream, such as a credential.",
    )


def _header(text: str) -> tuple[str, str]:
    found = re.fullmatch(r"([\w.-]+): *([ -~]*)", text, re.ASCII)
    if not found:
        raise argparse.ArgumentTypeError("expected 'Name: value', in ASCII")
    return found[1].lower(), found[2].strip()


def config_path(arguments: argparse.Namespace) -> Path | None:
    path = getattr(arguments, "config", None) or os.environ.get("EFFECTCHECK_CONFIG")
    return Path(path) if path else None


def config_from(arguments: argparse.Namespace, *, judges: bool = True) -> Config:
    """Raises `ConfigError` or `UsageError`."""
    overrides = {}
    for name, setting in _settings().items():
        origin, value = _flag(name), getattr(arguments, name, None)
        if value is None:
            origin = f"EFFECTCHECK_{name.upper()}"
            value = os.environ.get(origin) or None
            if value and isinstance(setting.type, types.ListType):
                value = [item.strip() for item in value.split(",") if item.strip()]
        if value is not None:
            reader = Reader(origin, Path.cwd(), {}, None)
            overrides[name] = reader.read_as(value, setting, ())
            for problem in reader.problems:
                raise UsageError(f"{origin}: {problem.cause}; {problem.fix}")
    return load(config_path(arguments), overrides, judges=judges)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
