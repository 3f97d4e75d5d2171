"""The servers in a client's config, and what each one's entry says."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from effectcheck.cli.client_configs.nodes import Document, Node, Splice
from effectcheck.cli.client_configs.toml import Toml

PROGRAM = "effectcheck"
URL_KEYS = ("httpUrl", "serverUrl", "url")

_SHORT_FLAGS = {"-c": "--config", "-H": "--header"}


class LeftAlone(Exception):
    """The message says why, for the user."""


@dataclass(frozen=True)
class Change:
    """A change to one server or hook."""

    label: str
    before: Sequence[str] = ()
    after: Sequence[str] = ()
    splices: Sequence[Splice] = ()
    left_alone: str = ""
    """Why nothing changes."""
    name: str = ""
    """Of a server."""


@dataclass(frozen=True)
class Proxy:
    """How a client is to start effectcheck."""

    command: str
    options: Mapping[str, str]
    """Values by flag. An empty one takes its flag away."""
    replaces_command: bool = False
    """Whether `command` also replaces that of a wrapped entry which still works."""
    login: str = ""
    """The user's word on how remote servers log in: `none` or `bridge`."""

    def command_for(self, written: str) -> str:
        """The command to write for an entry whose present command is `written`."""
        return self.command if self.replaces_command or is_gone(written) else written

    def options_over(self, written: Sequence[str]) -> list[str]:
        """Options as they were written, with these set."""
        kept, missing, rest = [], dict(self.options), iter(written)
        for word in rest:
            flag, equals, _ = word.partition("=")
            if (flag := _SHORT_FLAGS.get(flag, flag)) not in self.options:
                kept.append(word)
                continue
            if not equals:
                next(rest, None)
            if value := missing.pop(flag, ""):
                kept.append(f"{flag}={value}")
        return kept + [f"{flag}={value}" for flag, value in missing.items() if value]


class ServerEntry:
    def __init__(self, document: Document, name: str, project: str, node: Node) -> None:
        self.document, self.name, self.node = document, name, node
        self.label = f"{name} (in {project})" if project else name
        self.keys = document.members(node)
        self.kind = document.string(node, "type")
        self.command, self.args = self.keys.get("command"), self.keys.get("args")
        urls = [key for key in URL_KEYS if document.string(node, key) and self.kind not in ("stdio", "local")]
        self.url_key = urls[0] if urls else ""
        self.is_codex = isinstance(document, Toml)
        self.is_opencode = self.kind == "remote" or bool(self.kind == "local" and self.command and self.command.items)
        """It has one list for the command and its arguments."""
        self.env_key = "environment" if self.is_opencode else "env"
        env = self.keys.get(self.env_key)
        self.env = {key.string or "": value for key, value in (env and env.members) or ()}
        if self.command and self.is_opencode:
            self.words = self.command.items or []
        else:
            self.words = [self.command, *((self.args and self.args.items) or ())] if self.command else []
        self.argv = [document.literal(word) if word.string is None else word.string for word in self.words]
        self.bounds = _bounds(self.argv)
        """Where the proxy's options start and end, if it is the proxy that this entry starts."""
        self.options = self.argv[slice(*self.bounds)] if self.bounds else []

    @property
    def mentions_proxy(self) -> bool:
        """As behind uvx, docker or a shell, where taking it out would change more than the proxy."""
        return any(PROGRAM in one and other == "proxy" for one, other in pairwise(" ".join(self.argv).split()))

    @property
    def shown(self) -> list[str]:
        """Its command, or its URL without the query, which may hold a key under any name."""
        return [self.document.string(self.node, self.url_key).partition("?")[0]] if self.url_key else self.argv


def entries_in(document: Document) -> Iterator[ServerEntry]:
    """Raises `Unreadable`."""
    top = document.members(document.root)
    groups = [("", document.members(top.get(key))) for key in ("mcpServers", "servers", "mcp_servers")]
    # opencode has its servers in `mcp`, where Gemini CLI has settings, and VS Code's settings.json has `servers`.
    mcp = document.members(top.get("mcp"))
    typed = {name: node for name, node in mcp.items() if document.string(node, "type")}
    groups += [("", typed), ("", {} if "servers" in typed else document.members(mcp.get("servers")))]
    for project, settings in document.members(top.get("projects")).items():  # Claude Code's local scope
        groups.append((project, document.members(document.members(settings).get("mcpServers"))))
    for project, group in groups:
        for name, node in group.items():
            yield ServerEntry(document, name, project, node)


def values_of(options: Sequence[str], wanted: str) -> list[str]:
    """What a command line gives for a flag, in either of its forms."""
    found = []
    for word, following in zip(options, [*options[1:], ""], strict=False):
        flag, equals, value = word.partition("=")
        if _SHORT_FLAGS.get(flag, flag) == wanted:
            found.append(value if equals else following)
    return found


def value_of(options: Sequence[str], wanted: str) -> str:
    return ["", *values_of(options, wanted)][-1]


def is_gone(command: str) -> bool:
    return os.path.isabs(command) and "${" not in command and not os.path.exists(command)


def words_of_program(argv: Sequence[str]) -> int:
    """How many of the first words start effectcheck, which is none if they start something else."""
    name = os.path.basename(argv[0]) if argv else ""
    return 1 if name == PROGRAM else 3 if name.startswith("python") and argv[1:3] == ["-m", PROGRAM] else 0


def _bounds(argv: list[str]) -> tuple[int, int] | None:
    start = words_of_program(argv) + 1
    if start == 1 or argv[start - 1 : start] != ["proxy"] or len(argv) == start:
        return None
    if "--" not in argv:
        return start, len(argv)  # a remote server
    return (start, argv.index("--")) if "--" in argv[:-1] else None
