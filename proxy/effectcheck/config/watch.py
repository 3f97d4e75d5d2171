"""`watch` and `--watch`: the sources that are compared whole around every write."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from effectcheck.config.reader import INVALID, Reader, choose
from effectcheck.config.rules import Obligation, Rule, Source
from effectcheck.core.observer import Subject
from effectcheck.core.watcher import Watchable, Watcher

Reveal = Literal["nothing", "names", "values"]

_SQLITE = "sqlite:///"


class Watch(Struct, frozen=True, eq=False):
    name: str
    reveal: Reveal
    subject: Subject
    watcher: Watcher[Any]


def check_names(reader: Reader, names: Sequence[str], sources: Mapping[str, Source]) -> None:
    """Reports each name in a config's `watch` that is not a source which can be watched."""
    for index, name in enumerate(names):
        if name is INVALID or sources.get(name) is INVALID:
            continue
        if name not in sources:
            reader.report(("watch", index), f"there is no source {name}", choose(name, sources))
        elif not issubclass(sources[name].plugin, Watchable):
            cause = f"a {sources[name].kind} source cannot be compared whole"
            reader.report(("watch", index), cause, "watch a `file` or `sql` source")
        elif cause := getattr(sources[name].observer, "why_not_watched", ""):
            reader.report(("watch", index), cause, "watch a folder, SQLite or PostgreSQL")


def report_unwatched(reader: Reader, section: str, items: Sequence[Rule | Obligation], watched: Sequence[str]) -> None:
    """A condition about a source that is not watched would always hold, or never."""
    for index, item in enumerate(items):
        if not (item.postcondition and item.postcondition.reads_changes):
            continue
        if not watched:
            fix = "add `watch: [SOURCE]`, or give --watch"
            reader.report((section, index), "it reads `changes`, and nothing is watched", fix)
        elif missing := sorted(item.postcondition.watched_names - set(watched)):
            fix = f"watch a source of that name, or ask about {' or '.join(watched)}"
            reader.report((section, index), f"it asks about the changes of {missing[0]}, which is not watched", fix)


def keys_of_places(reader: Reader, places: Sequence[str], taken: Collection[str]) -> dict[str, dict[str, str]]:
    """The keys of a source for each place of `--watch`, under the name of its folder or its database."""
    found: dict[str, dict[str, str]] = {}
    for place in places:
        if "://" in place:
            database = re.search(r"[^/:]/([^/?@]+)(?:\?|$)|///([^/?]+)$", place)  # never a user or a password
            stem, keys = Path(database[1] or database[2]).stem if database else "db", {"kind": "sql", "url": place}
        elif os.path.isdir(root := os.path.abspath(os.path.expanduser(place))):
            stem, keys = Path(root).name or "root", {"kind": "file", "root": root}
        else:
            reader.report((), f"{place} is not a folder", f"give a folder, {_SQLITE}FILE or postgresql://...")
            continue
        names = [stem, *(f"{stem}-{number}" for number in range(2, len(taken) + len(found) + 2))]
        if keys not in found.values():
            found[next(name for name in names if name not in taken and name not in found)] = keys
    return found


def watches(
    named: Sequence[Source], placed: Sequence[Source], declared: Collection[Source], own_files: Sequence[Path]
) -> tuple[Watch, ...]:
    """A place of `--watch` to which a declared source leads is that source, so that nothing is listed twice."""
    reveals: dict[str, Reveal] = {source.name: "values" if source.reveal else "nothing" for source in named}
    sources = {source.name: source for source in named}
    for source in placed:
        same = next((other for other in (*sources.values(), *declared) if _whole(other) == _whole(source)), source)
        sources[same.name], reveals[same.name] = same, "values" if same.reveal else "names"
    # A watched database that lies in a watched folder shows as its rows, and not a second time as a file.
    databases = [path for source in sources.values() if (path := _database_file(source))]

    def watch(source: Source) -> Watch:
        observer = source.observer
        assert isinstance(observer, Watchable)
        left_out = own_files if _database_file(source) else [*own_files, *databases]
        return Watch(source.name, reveals[source.name], observer.whole_subject(), observer.watcher(left_out))

    return tuple(map(watch, sources.values()))


def _whole(source: Source) -> Subject | None:
    return source.observer.whole_subject() if isinstance(source.observer, Watchable) else None


def _database_file(source: Source) -> Path | None:
    url = getattr(source.observer.source, "url", "") if source.observer else ""
    if source.observer and url.startswith(_SQLITE):
        return source.observer.folder / os.path.expanduser(url.removeprefix(_SQLITE))
    return None
