"""What a pack knows a server by, and what a built-in pack may have beyond its YAML."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from effectcheck.core.call import Caller, Tools
from effectcheck.core.observer import Observer

_USUAL_MIN_TOOLS = 3


class Launch(Struct, frozen=True):
    """How the proxy started the server."""

    argv: Sequence[str]
    environ: Mapping[str, str]
    cwd: Path
    pid: int | None = None


class ToolShape(Struct, frozen=True):
    """The arguments that a pack's rules understand."""

    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()

    @classmethod
    def of(cls, written: Iterable[str]) -> "ToolShape":
        """The name of an optional argument ends in `?`."""
        names = list(written)
        return cls(tuple(n for n in names if not n.endswith("?")), tuple(n[:-1] for n in names if n.endswith("?")))

    def fits(self, names: Sequence[str] | Mapping[str, Any]) -> bool:
        return set(self.required) <= set(names) <= {*self.required, *self.optional}


class Signature(Struct, frozen=True):
    """The tools by which a server is known. One with no shape may take any arguments."""

    tools: Mapping[str, ToolShape | None]
    min_tools: int | None

    def known_tools(self, listed: Tools) -> frozenset[str]:
        """The listed tools that the rules apply to: none, unless this is the pack's server."""
        misfits = self.misfits(listed)
        found = sum(name in listed and name not in misfits for name in self.tools)
        enough = self.min_tools or min(_USUAL_MIN_TOOLS, len(self.tools))
        return frozenset(listed.keys() - misfits.keys()) if found >= enough else frozenset()

    def misfits(self, listed: Tools) -> dict[str, list[str]]:
        """The listed tools that have one of its names and other arguments, with those arguments."""
        return {
            name: list(names)
            for name, shape in self.tools.items()
            if shape and (names := declared_arguments(listed.get(name, {}))) and not shape.fits(names)
        }


Locate = Callable[[Caller, Launch | None], Awaitable[Mapping[str, Observer]]]
"""Finds a pack's sources. Raises `OutOfReach` when the proxy cannot see what the server sees."""


class PackCode(Struct, frozen=True, kw_only=True):
    sources: Mapping[str, type[Observer]] = {}
    """Observers of the pack's own, by the name that its rules use."""
    locate: Locate | None = None
    """Takes the place of the YAML's `sources`."""
    functions: Callable[[], Mapping[str, Callable[..., Any]]] = dict
    """Returns pure functions for the rules, beyond those of the observers."""


class OutOfReach(Exception):
    """A source cannot be seen from where the proxy stands. The agent may read the message."""


def declared_arguments(tool: Mapping[str, Any]) -> Mapping[str, Any] | None:
    """The properties of a tool's input schema, or None if it declares none."""
    schema = tool.get("inputSchema")
    properties = schema.get("properties") if isinstance(schema, dict) else None
    return properties if isinstance(properties, dict) and properties else None
