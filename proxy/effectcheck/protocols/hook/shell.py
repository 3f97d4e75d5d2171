"""What the agent is told of a shell command's footprint. The ledger has all of it."""

import os
import re
from collections.abc import Sequence
from functools import cached_property

from effectcheck.core.changes import name_of, not_named_by
from effectcheck.core.summary import one_line
from effectcheck.core.tool_names import words_in
from effectcheck.core.verdict import MARKER, Watched
from effectcheck.core.watcher import Change
from effectcheck.protocols.hook.clients import Shell
from effectcheck.protocols.hook.events import Event, text_in
from effectcheck.protocols.hook.words import shown_name

CACHES = (
    *("node_modules/", ".venv/", "__pycache__/", "*.pyc", "*.egg-info/", ".coverage", ".coverage.*", ".eslintcache"),
    *(".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".hypothesis/", ".tox/", ".gradle/", ".next/", ".cache/"),
)
"""Nobody's work is in these, so the workspace is watched without them."""

_BUILDS = re.compile(
    "build|compile|tests?|check|lint|install|clean|make|cmake|ninja|bazel|pytest|unittest|tox|jest|vitest|rspec"
    "|cargo|rustc|gcc|cc|clang|javac|tsc|mvn|gradlew?|dotnet"
)
_BUILT = re.compile(r"(^|/)(build|dist|target|out|obj|coverage|htmlcov)(/|$)|\.(o|a|so|d|class|jar|log|tsbuildinfo)$")
_PROGRAM = re.compile(r"(?:^|[;&|(\n])\s*(?:\w+=\S*\s+)*([^;&|()<>\n]{1,200})")
_FILE_COMMANDS = frozenset({"rm", "mv", "cp", "find", "git", "sed", "tar", "unzip", "rsync", "cd", "ls", "cat", "echo"})
_GOES_TO = re.compile(r"""(?:\bcd|\bpushd|\s-C)\s+["']?([^\s"';&|)]+)""")
_MAX_NAMED = 5
_MAX_FOLDERS = 8


class Command:
    def __init__(self, event: Event, tool: Shell) -> None:
        self.text = text_in(event.args, tool.command)
        start = os.path.join(event.folder, text_in(event.args, tool.folder))
        self._folders = [start, *(os.path.join(start, to) for to in _GOES_TO.findall(self.text)[:_MAX_FOLDERS])]
        self._unescaped = self.text.replace("\\", "")

    @cached_property
    def builds(self) -> bool:
        """Whether a program in it, or that program's first arguments, say that it builds or tests."""
        programs = (part.split()[:3] for part in _PROGRAM.findall(self.text))
        words = (words_in(" ".join(map(os.path.basename, p))) for p in programs if p and p[0] not in _FILE_COMMANDS)
        return any(_BUILDS.fullmatch(word) for each in words for word in each)

    def names(self, path: str) -> bool:
        """By its own name, and not by a pattern or by its folder."""
        spellings = {path, *(os.path.relpath(path, folder) for folder in self._folders)}
        patterns = (rf"(?<![\w./-])(\./)?{re.escape(s)}/?(?![\w./*-])" for s in spellings if s in self._unescaped)
        return any(re.search(pattern, self._unescaped) for pattern in patterns)


def is_news(change: Change, root: str, command: Command, *, during_build: bool) -> bool:
    """Of a change in the workspace. The build may be this command, or one that ran beside it."""
    path, kind, detail = os.path.join(root, change["path"]), change["kind"], change.get("detail", "")
    if detail == "an empty folder" and kind != "changed":  # Codex's sandbox makes some for as long as a command runs
        return False
    if during_build and (kind == "added" or _BUILT.search(change["path"])):
        return False
    if kind == "removed":
        return not (detail.startswith("renamed to ") and _names_or_holds(command, path, root))
    return not (_names_or_holds(command, path, root) if kind == "added" else command.names(path))


def _names_or_holds(command: Command, path: str, root: str) -> bool:
    while len(path) > len(root):
        if command.names(path):
            return True
        path = os.path.dirname(path)
    return False


def news_elsewhere(event: Event, changes: Sequence[Change]) -> list[Change]:
    """Of the other sources that the config watches."""
    unnamed = not_named_by(event.tool, event.args, changes)
    return [change for change in changes if change in unnamed or (change["kind"] == "removed" and "path" in change)]


def line_of(news: Sequence[Change], too_many: Sequence[Watched]) -> str:
    """`too_many` are the sources whose changes could only be counted, or not even that."""
    removed = [_name(change) for change in news if change["kind"] == "removed"]
    others = [f"{_name(change)} ({change['kind']})" for change in news if change["kind"] != "removed"]
    others.sort(key=lambda name: name.endswith("(added)"))
    sentences = [
        *([f"Removed during this command: {_few(removed)}."] if removed else []),
        *([f"Changed during this command, which did not name it: {_few(others)}."] if others else []),
        *(
            f"What this command changed is not known: {each.cause}."
            if each.cause
            else f"During this command, in {each.in_words}."
            for each in too_many
        ),
    ]
    return f"{MARKER} {one_line(' '.join(sentences))}" if sentences else ""


def _name(change: Change) -> str:
    return shown_name(name_of(change))


def _few(names: list[str]) -> str:
    more = len(names) - _MAX_NAMED
    return ", ".join(names[:_MAX_NAMED]) + f", and {more:,} more" * (more > 0)
