"""The files that a call's arguments name, inside a root that the user gave its server or asked to watch."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from effectcheck.compare.inferred.terms import Aim, Sent, fields_of
from effectcheck.core.pack import Launch, OutOfReach
from effectcheck.core.tool_names import words_in
from effectcheck.engine.inference.candidates import Candidate, can_name_a_thing, member_in_cel

_NAMES_A_FILE = re.compile("path|file|filename|filepath|dir|directory|folder|source|src|destination|dest|dst")
_AS_ANOTHER_USER = frozenset({"sudo", "su", "doas", "runuser", "setpriv", "gosu"})


def is_local(launch: Launch | None) -> bool:
    """Whether the server runs on this machine's disk, as this user."""
    from effectcheck.config.packs.processes import find_server

    if launch is None or not _AS_ANOTHER_USER.isdisjoint(map(os.path.basename, launch.argv)):
        return False
    try:
        find_server(launch, lambda _: False)
    except OutOfReach:
        return False
    return True


def roots_in(launch: Launch) -> list[str]:
    words = (part for word in launch.argv[1:] for part in (word, word.partition("=")[2]))  # as in --root=FOLDER
    paths = (launch.cwd / os.path.expanduser(word) for word in words if word and "\0" not in word)
    return [os.path.normpath(path) for path in paths if os.path.isdir(path)]


def names_a_file(sent: Sent) -> bool:
    return any(_is_a_path(name, value) for name, value in sent.args.items())


def files_named(sent: Sent, roots: Sequence[str], cwd: Path | None) -> list[tuple[str, Candidate]]:
    """The files that the arguments name, each with its root.

    A server may start a relative path at its root or at its working folder.
    """
    found = []
    for field in fields_of(sent.args):
        if not _is_a_path(field.name, field.value):
            continue
        is_absolute = os.path.isabs(field.value)
        leads_to_root = cwd and Path(os.path.normpath(cwd / field.value)).is_relative_to(roots[0])
        base = roots[0] if len(set(roots)) == 1 and not leads_to_root else str(cwd)
        path = os.path.join(base, field.value)
        root = next((root for root in roots if Path(os.path.normpath(path)).is_relative_to(root)), None)
        if root and os.path.normpath(path) != root:
            aim = Aim(label=field.value, address=frozenset({field.path}), may_lag=not is_absolute and base != str(cwd))
            template = {"path": f"{{{{ {member_in_cel('args', field.name)} }}}}"}
            name = f"the file in {field.name}"
            found.append((root, Candidate(name=name, kind="file", query={"path": path}, template=template, aim=aim)))
    return found


def _is_a_path(name: str, value: object) -> bool:
    if not isinstance(value, str) or not can_name_a_thing(value) or value.startswith("~") or "://" in value:
        return False
    words = words_in(name)
    return bool(words) and _NAMES_A_FILE.fullmatch(words[-1] if words[-1] != "name" else words[0]) is not None
