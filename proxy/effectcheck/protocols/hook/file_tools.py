"""From the arguments of a write, an edit or a patch to what is to become of each file."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from effectcheck.compare import edit_predictions
from effectcheck.compare.file_changes import FileChange, Hunk
from effectcheck.core.observation import Undecidable
from effectcheck.protocols.hook.clients import Delete, Edit, Patch, Write
from effectcheck.protocols.hook.events import Event
from effectcheck.protocols.hook.words import shown_name

_HEADER = re.compile(r"\*\*\* (Add File|Update File|Delete File|Move to): *(.+)")
_UNREADABLE = "the patch is in a form that effectcheck does not know"


def file_changes(event: Event) -> list[FileChange]:
    """One for each file, with an absolute path. Empty for other tools. Raises `Undecidable`."""
    found: dict[str, FileChange] = {}
    for change in _changes(event):
        path, source = (each and os.path.join(event.folder, each) for each in (change.path, change.moved_from))
        if change.path.startswith(("~", *event.client.path_marks)) or not path or "\0" in path:
            raise Undecidable("a path is empty, or is one that programs read in different ways")
        change = replace(change, path=path, moved_from=source, name=shown_name(path, event.roots[0]))
        key = os.path.normpath(path)
        found[key] = _both(found[key], change) if key in found else change
    if any(change.goes and other.startswith(f"{key}/") for key, change in found.items() for other in found):
        raise Undecidable("the patch puts a folder in the place of a file")
    return list(found.values())


def _both(first: FileChange, second: FileChange) -> FileChange:
    if first.edits is not None and second.edits is not None:
        return replace(first, edits=first.edits + second.edits)
    if first.goes and second.is_new:
        return replace(second, path=first.path, is_new=False)
    return FileChange(path=first.path, name=first.name)


def _changes(event: Event) -> Iterator[FileChange]:
    args = event.args
    match event.kind:
        case Write(path, content):
            yield FileChange(path=_text(args, path), content=_text(args, content))
        case Delete(path):
            yield FileChange(path=_text(args, path), goes=True)
        case Patch(text):
            yield from _patch(_text(args, text))
        case Edit() as tool:
            items = args.get(tool.edits) if tool.edits else [{}]
            if not (items and isinstance(items, list) and all(isinstance(item, dict) for item in items)):
                raise Undecidable(f"the call has no list of edits in {tool.edits}")
            yield from (_edit(tool, {**args, **item}) for item in items)


def _edit(tool: Edit, args: Mapping[str, Any]) -> FileChange:
    path, old, new = (_text(args, key) for key in (tool.path, tool.old, tool.new))
    if not old:
        return FileChange(path=path, content=new, is_new=True)
    edit = edit_predictions.Edit(old, new, "all" if args.get(tool.every_match) in (True, "true") else "only")
    return FileChange(path=path, edits=[edit])


def _text(args: Mapping[str, Any], key: str) -> str:
    if not isinstance(value := args.get(key), str):
        raise Undecidable(f"the call has no text in {key}, where effectcheck expects one")
    return value


def _patch(text: str) -> Iterator[FileChange]:
    lines = [line.removesuffix("\r") for line in text.split("\n")]
    marks = [line.strip() for line in lines]
    if "*** Begin Patch" not in marks or "*** End Patch" not in marks:
        raise Undecidable(_UNREADABLE)
    sections: list[tuple[str, str, list[str]]] = []
    for line in lines[marks.index("*** Begin Patch") + 1 : len(marks) - marks[::-1].index("*** End Patch") - 1]:
        if header := _HEADER.fullmatch(line.rstrip()):
            sections.append((header[1], header[2], []))
        elif sections:
            sections[-1][2].append(line)
        elif line.strip():
            raise Undecidable(_UNREADABLE)
    for index, (action, path, body) in enumerate(sections):
        is_moved = index + 1 < len(sections) and sections[index + 1][0] == "Move to"
        if action == "Add File":
            if any(line and line[0] != "+" for line in body):
                raise Undecidable(_UNREADABLE)
            yield FileChange(path=path, content="".join(f"{line[1:]}\n" for line in body if line), is_new=True)
        elif action == "Delete File" or is_moved:
            yield FileChange(path=path, goes=True)
        elif action == "Move to":
            yield FileChange(path=path, hunks=_hunks(body), is_new=True, moved_from=sections[index - 1][1])
        else:
            yield FileChange(path=path, hunks=_hunks(body))


def _hunks(lines: list[str]) -> list[Hunk]:
    hunks = [Hunk()]
    for line in lines:
        if line.startswith("@@"):
            hunks += [Hunk()] * bool(hunks[-1].lines)
            hunks[-1].anchors += [line[3:]] * bool(line[2:].strip())
        elif line.rstrip() == "*** End of File":
            hunks[-1].at_end = True
            hunks.append(Hunk())
        elif line[:1] in ("+", "-", " ") or (not line and (hunks[-1].lines or hunks[-1].anchors)):
            hunks[-1].lines.append(line or " ")
        elif line:
            raise Undecidable(_UNREADABLE)
    return [hunk for hunk in hunks if hunk.lines]
