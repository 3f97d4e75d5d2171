"""The built-in packs. Every server is tried against all of them, so none is parsed until it fits."""

import logging
import re
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from effectcheck.config import plugins
from effectcheck.config.packs.load import Pack, load_pack
from effectcheck.config.reader import ConfigError
from effectcheck.core.pack import PackCode, Signature, ToolShape

log = logging.getLogger(__name__)

# Built-in packs are all laid out like this. A test holds what these find to what the parser does.
_TOOL = re.compile(r"^    ([\w.-]+):\s+\[([^\]]*)\]", re.M)
_MIN_TOOLS = re.compile(r"^  min_tools: (\d+)", re.M)
_SERVER = re.compile(r"^server:\n(?:[ \n].*\n)*", re.M)


class _File(NamedTuple):
    path: Path
    package: str


@cache
def _files() -> dict[str, _File]:
    packages = plugins.pack_packages().items()
    return {path.stem: _File(path, package) for package, folder in packages for path in sorted(folder.glob("*.yaml"))}


def names() -> list[str]:
    return sorted(_files())


@cache
def signature(name: str) -> Signature:
    server = "".join(_SERVER.findall(_files()[name].path.read_text("utf-8")))
    tools = {tool: ToolShape.of(re.findall(r"[^\s,]+", arguments)) for tool, arguments in _TOOL.findall(server)}
    return Signature(tools, next(map(int, _MIN_TOOLS.findall(server)), None))


def load(name: str) -> Pack:
    """Raises `ConfigError` or `ImportError`."""
    path, package = _files()[name]
    module = f"{package}.{name.replace('-', '_')}"
    return load_pack(name, path, None, import_module(module).CODE if find_spec(module) else PackCode())


@cache
def pack(name: str) -> Pack | None:
    """None for one that is broken, which must not stop a proxy."""
    try:
        return load(name)
    except (ConfigError, ImportError) as error:
        log.warning("the pack %s is left out: %s", name, error)
        return None
