"""A config's `packs`: the user's own, by path, and the packs and rules that are switched off."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import msgspec

from effectcheck.config.packs import installed
from effectcheck.config.packs.load import Pack, load_pack
from effectcheck.config.reader import INVALID, ConfigError, Reader, choose
from effectcheck.core.pack import PackCode

_NAME = re.compile(r"[\w.-]+")


def choose_packs(
    reader: Reader, written: bool | Mapping[str, bool | str], environ: Mapping[str, str]
) -> tuple[bool | dict[str, bool], dict[str, Pack]]:
    """The switches, and the user's own packs."""
    if isinstance(written, bool):
        return written, {}
    switches, own = {}, {}
    for key, value in written.items():
        with suppress(msgspec.ValidationError):
            value = msgspec.convert(value, bool, strict=False)  # as in `git: "false"`
        if isinstance(value, str):
            own[key] = _load(reader, key, value, environ)
        else:
            switches[key] = value
    for key in switches:
        name, _, rule = key.partition("/")
        known = [*installed.names(), *own]
        if rule and name in known:
            if not (pack := own[name] if name in own else installed.pack(name)):
                continue  # its own problem is reported
            known = [rule.name for rule in pack.rules]
        if key not in known:
            reader.report(("packs", key), "there is no such pack or rule", choose(key, known))
    return switches, {name: pack for name, pack in own.items() if pack}


def _load(reader: Reader, name: str, written: str, environ: Mapping[str, str]) -> Pack | None:
    place = ("packs", name)
    if not _NAME.fullmatch(name):
        fix = "name a pack with letters, digits, `-`, `_` and `.`, and give a rule true or false"
        reader.report(place, "only a pack takes a path, and this is not a pack's name", fix)
        return None
    path = reader.read(reader.expand(written, place), Path, place)
    if path is INVALID or reader.is_faulty(place):
        return None
    try:
        return load_pack(name, path, environ, PackCode())
    except ConfigError as error:
        for problem in error.problems:
            if problem.line:
                reader.problems.append(problem)
            else:
                reader.report(place, f"{path}: {problem.cause}", "write the path of a pack's file, or false")
        return None
