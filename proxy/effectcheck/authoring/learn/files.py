"""A rule for a tool that writes the files which its arguments name. It is one of the building blocks."""

import re
from collections.abc import Sequence
from typing import Any

from effectcheck.authoring.learn import scope
from effectcheck.authoring.learn.arguments import arguments_of
from effectcheck.authoring.learn.draft import Draft, calls, named, slug
from effectcheck.authoring.learn.recorded import Recorded, Tool
from effectcheck.authoring.quoting import cel, has, hole, literal, select
from effectcheck.core.actions import Action
from effectcheck.core.records import InferredLook

_OLD = re.compile("old|find|search|before|original", re.IGNORECASE)


def source_of_files(look: InferredLook) -> tuple[str, dict[str, Any]]:
    return "files", {"kind": "file", "root": literal(look.root)}


def file_rule_for(tool: Tool, recorded: Sequence[Recorded]) -> Draft | None:
    """A rule made from the first call whose files were found to hold its effect."""
    looks = {call: [look for look in call.inferred.looks if look.kind == "file"] for call in recorded}
    holding = [call for call in recorded if looks[call] and looks[call][0].shows == "holds" and looks[call][0].changed]
    if not holding or len({look.root for look in looks[holding[0]]}) > 1:
        return None
    call = holding[0]
    block = _block(call, looks[call])
    if block is None:
        return None
    places = looks[call][0].places
    when = [*(has("args", name) for name in places), scope.only(arguments_of(call), call.args)]
    for argument in arguments_of(call).children:
        if argument.name not in places or isinstance(argument.value, bool):
            if not (pinned := scope.as_recorded([argument])):
                return None
            when.append(f"{has('args', argument.name)} && {pinned.partition(' || ')[2]}")
    name, source = source_of_files(looks[call][0])
    wrong = [one.id for one in recorded if looks[one] and looks[one][0].shows in ("wrong", "unchanged")]
    notes = [f"The file held the effect in {calls(len(holding))}. The block would miss a change to another file."]
    notes += [f"REVIEW: the file did not hold the effect of {named(wrong)}."] * bool(wrong)
    keys = {"effect": {"is": block.pop("is"), "from": name, **block}}
    return Draft(slug(tool.name), tool.match, name, source, when, keys, notes=notes)


def _block(call: Recorded, looks: list[InferredLook]) -> dict[str, str] | None:
    def given(name: str) -> str:
        return hole(select("args", [name]))

    places = looks[0].places
    paths = [given(look.address[0]) for look in sorted(looks, key=lambda look: bool(look.after))]
    if len(paths) == 2:
        return {"is": "file_moved", "path": paths[0], "to": paths[1]}
    for name, place in places.items():
        if place in ("content", "end"):
            return {
                "is": "file_written" if place == "content" else "file_appended",
                "path": paths[0],
                "content": given(name),
            }
    edit = {name: call.args[name] for name, place in places.items() if place == "edit"}
    if not edit:
        return {"is": "file_deleted" if call.action is Action.REMOVE else "folder_created", "path": paths[0]}
    lists = [name for name in edit if isinstance(edit[name], list)]
    pair = edit[lists[0]][0] if lists else edit
    texts = sorted((name for name in pair if isinstance(pair[name], str)), key=lambda name: not _OLD.search(name))
    if len(texts) != 2 or (lists and len(pair) != 2):
        return None
    if lists:
        each = f'{{"old": {select("edit", texts[:1])}, "new": {select("edit", texts[1:])}}}'
        whole = (
            f"edit.all(name, name in {cel(texts)}) || undecidable({cel('an edit has a key that no recorded one had')})"
        )
        edits = hole(f"{select('args', lists[:1])}.map(edit, {whole}, {each})")
        return {"is": "file_edited", "path": paths[0], "edits": edits}
    everywhere = {"matches": "all"} if len(edit) > 2 else {}
    return {"is": "file_edited", "path": paths[0], "old": given(texts[0]), "new": given(texts[1]), **everywhere}
