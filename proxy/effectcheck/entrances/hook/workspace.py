"""The folders that a session works in: what is watched there, and what the agent is told of it."""

import os
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from effectcheck.config.load import Config, own_files
from effectcheck.config.reader import Reader
from effectcheck.config.sources import read_source
from effectcheck.config.watch import Watch, watches
from effectcheck.core.verdict import Verdict
from effectcheck.core.watcher import Change
from effectcheck.entrances.hook.notes import Notes, Root
from effectcheck.protocols.hook import shell
from effectcheck.protocols.hook.events import Event, text_in
from effectcheck.protocols.hook.setup import users_folder

_MAX_BUILT = 100_000


class Workspace:
    def __init__(self, notes: Notes, warm_up: Callable[[Watch], None]) -> None:
        self._notes = notes
        self._warm_up = warm_up
        self.roots = [note.path for note in notes.read() if isinstance(note, Root)]
        self._watches: dict[str, Watch] = {}
        self._warm: set[str] = set()
        self._built: set[str] = set()
        """What builds have added in this session. That it changes or goes is no news."""
        self._unwatchable: set[str] = set()

    def enter(self, event: Event, config: Config) -> dict[str, Watch]:
        """The roots of this call, each with its watch. An agent that moves to a subfolder is still in the same root."""
        for folder in event.roots:
            if not self.root_of(folder):
                self.roots.append(folder)
                self._notes.add(Root(folder))
        return {root: self._watch(root, event, config) for root in map(self.root_of, event.roots)}

    def root_of(self, path: str) -> str:
        """Empty for a path outside the workspace."""
        for resolve in (os.path.normpath, os.path.realpath):
            inside = [root for root in self.roots if f"{resolve(path)}/".startswith(os.path.join(resolve(root), ""))]
            if inside:
                return min(inside, key=len)
        return ""

    def footprint_line(
        self,
        event: Event,
        command: shell.Command,
        verdict: Verdict,
        roots: dict[str, Watch],
        is_accounted_for: Callable[[str], bool],
        *,
        during_build: bool,
    ) -> tuple[str, list[str]]:
        """What to tell the agent, and the paths that it is about."""
        names = {watch.name: root for root, watch in roots.items()}
        shown = [each for each in verdict.watched if each.reveal != "nothing" or each.source in names]
        news: list[Change] = []
        paths = []
        for change in verdict.changes or ():
            if root := names.get(change["source"]):
                path = os.path.join(root, change["path"])
                is_expected = path in self._built or is_accounted_for(path)
                if not is_expected and shell.is_news(change, root, command, during_build=during_build):
                    news.append(change)
                    paths.append(path)
                elif change["kind"] == "added" and command.builds and len(self._built) < _MAX_BUILT:
                    self._built.add(path)
        elsewhere = {each.source for each in shown} - names.keys()
        news += shell.news_elsewhere(event, [c for c in verdict.changes or () if c["source"] in elsewhere])
        # A folder that is too large stays so, and once is enough to say it.
        unknown = [each for each in shown if each.cause and each.cause not in self._unwatchable]
        self._unwatchable = {each.cause for each in shown if each.cause}
        uncounted = shown if verdict.changes is None else ()
        counted = [each for each in uncounted if each.removed or (not during_build and (each.changed or each.added))]
        return shell.line_of(news, unknown + counted), paths

    def _watch(self, root: str, event: Event, config: Config) -> Watch:
        if root not in self._watches:
            stem, taken = Path(root).name or "root", [w.name for w in (*config.watch, *self._watches.values())]
            name = next(each for each in (stem, *(f"{stem}-{n + 2}" for n in range(len(taken)))) if each not in taken)
            keys = {"kind": "file", "root": root, "ignore": list(shell.CACHES)}
            source = read_source(Reader("the workspace", Path(root), {}, None), name, keys)
            left_out = [*own_files(config.settings), *_clients_files(event, root)]
            self._watches[root] = replace(watches([source], [], [], left_out)[0], reveal="names")
        own = self._watches[root]
        watch = next((each for each in config.watch if each.subject == own.subject), own)
        if watch is own and root not in self._warm:
            self._warm.add(root)
            self._warm_up(own)
        return watch


def _clients_files(event: Event, root: str) -> list[Path]:
    """A client writes its transcript while a command runs, and the workspace may be the home folder."""
    home = users_folder(event.client, os.environ)
    transcript = text_in(event.payload, "transcript_path")
    found = [Path(root, name) for name in event.client.own_files] + [Path(transcript)] * transcript.startswith("/")
    return found if Path(root).is_relative_to(home) else [*found, home]
