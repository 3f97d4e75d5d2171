"""Which calls a rule or an obligation is about."""

import fnmatch
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

from msgspec import Struct

from effectcheck.config.cel.expression import Expression
from effectcheck.core.call import Call, WireName
from effectcheck.core.observation import Unavailable

Args = Mapping[str, Any] | Unavailable

_ROUTE = re.compile(r"(\*|[A-Z]+(?:\|[A-Z]+)*) +(/[^\s?#]*)")
_PARAMETER = re.compile(r"\{([^{}/*]+)(\*?)\}")
_ESCAPES_BUT_SLASH = re.compile(r"(?:%(?!2F)[0-9A-Fa-f]{2})+")


class Pattern(Struct, frozen=True):
    wire: WireName
    text: str
    regex: re.Pattern[str]
    parameters: tuple[str, ...] = ()

    @classmethod
    def name(cls, wire: WireName, glob: str) -> "Pattern":
        return cls(wire, glob, re.compile(fnmatch.translate(glob.removeprefix("/") if wire == "grpc" else glob)))

    @classmethod
    def route(cls, text: str) -> "Pattern":
        """`PUT|PATCH /notes/{id}`. A parameter is one segment, and `{path*}` any number of them."""
        found = _ROUTE.fullmatch(text)
        if not found:
            raise ValueError("it is not a method and a path")
        pieces = _PARAMETER.split(_canonical(found[2]).rstrip("/"))
        literals, names, stars = pieces[::3], pieces[1::3], pieces[2::3]
        if any("{" in literal or "}" in literal for literal in literals) or len(set(names)) < len(names):
            raise ValueError("a parameter is unclosed, unnamed or given twice")
        groups = ["(.+?)" if star else "([^/]+)" for star in stars]
        path = "".join(re.escape(literal) + group for literal, group in zip(literals, [*groups, ""], strict=True))
        methods = "[A-Z-]+" if found[1] == "*" else found[1]
        return cls("http", text, re.compile(f"(?:{methods}) {path}/?", re.DOTALL), tuple(names))

    def fit(self, wire: WireName, tool: str) -> re.Match[str] | None:
        return self.regex.fullmatch(_canonical(tool) if wire == "http" else tool) if wire == self.wire else None

    def args(self, call: Call) -> Args | None:
        """The call's arguments with this route's parameters, or None if the call is another."""
        found = self.fit(call.wire, call.tool)
        if not found:
            return None
        if not self.parameters:
            return call.args
        if isinstance(call.args, Unavailable):
            return call.args
        args = dict(call.args)
        for name, raw in zip(self.parameters, found.groups(), strict=True):
            value = unquote(raw, errors="surrogateescape")
            if str(args.setdefault(name, value)) != value:
                args[name] = Unavailable(f"the call gives {name} twice, with different values")
        return args


def _canonical(path: str) -> str:
    """Undo escapes that a server would see through, so that `/%74ickets` cannot slip past a rule."""
    path = path.replace("%2f", "%2F")
    return _ESCAPES_BUT_SLASH.sub(lambda run: unquote(run[0], errors="surrogateescape").replace("%", "%25"), path)


class Match(Struct, frozen=True):
    patterns: tuple[Pattern, ...]
    when: Expression | None = None

    def names(self, wire: WireName, tool: str) -> bool:
        return any(pattern.fit(wire, tool) for pattern in self.patterns)

    def find(self, call: Call) -> tuple[Pattern, Args] | None:
        """The pattern that names this call, with the call's arguments. It does not evaluate `when`."""
        for pattern in self.patterns:
            if (args := pattern.args(call)) is not None:
                return pattern, args
        return None
