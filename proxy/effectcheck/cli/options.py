"""Settings as flags and variables. A flag beats a variable, and a variable beats the config."""

import argparse
import os
import re
from pathlib import Path
from typing import Any

from msgspec import inspect as types

from effectcheck.cli.errors import UsageError
from effectcheck.config.load import Config, load
from effectcheck.config.overrides import read_overrides, setting_types
from effectcheck.config.settings import Settings

_WITHOUT_FLAG = ("control_token",)  # a flag shows in the process list


def add_settings(parser: argparse.ArgumentParser, *names: str) -> None:
    """Add `--config`, and a flag for each of these settings, or for all."""
    parser.add_argument("-c", "--config", metavar="FILE", help="The config file.")
    for name in names or [name for name in setting_types() if name not in _WITHOUT_FLAG]:
        setting = setting_types()[name]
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
    try:
        overrides = read_overrides({name: getattr(arguments, name, None) for name in setting_types()}, _flag)
    except ValueError as error:
        raise UsageError(str(error)) from None
    return load(config_path(arguments), overrides, judges=judges)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
