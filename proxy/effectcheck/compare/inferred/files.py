"""Compares a call with the files that its arguments name."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from effectcheck.compare.edits import fault
from effectcheck.compare.how import MISSING
from effectcheck.compare.inferred.terms import Comparison, Field, Grade, Remark, Sent, fields_of
from effectcheck.core.actions import Action
from effectcheck.core.observation import Undecidable
from effectcheck.core.tool_names import words_in

_OLD = re.compile("old|find|search|before|original")
_NEW = re.compile("new|replace|replacement|after")
_CONTENT = re.compile("contents?|text|data|body|string|line")
_OF_FILES = frozenset({"file", "directory", "dir", "folder", "path", "text", "content", "block", "str", "string"})
_WRITES_WHOLE = ("write", "rewrite", "overwrite", "w", "create", "replace", "utf-8", "utf8")
_FORCES = re.compile("overwrite|force|parents|create|dirs|recursive")
_DESTINATION = re.compile("dest|destination|dst|target|to|new")


class File(NamedTuple):
    argument: Field
    before: Any
    after: Any
    """Its bytes, a text that stands for the content of anything else, or MISSING."""
    is_output: bool
    """Whether this server has been seen to change it."""


def compare_files(sent: Sent, files: list[File]) -> Comparison:
    """The agent may have no tool that reads them, so no remark holds what a file does."""
    paths = {file.argument.path for file in files}
    values = [field for field in fields_of(sent.args) if field.path not in paths and _counts(field, sent)]
    changed = any(file.before != file.after for file in files)
    result = Comparison(grade=Grade.PARTLY if changed else Grade.NOTHING, changed=changed)
    result.places = dict.fromkeys(paths, "path")
    is_about = sent.wording.nouns <= _OF_FILES and sent.wording.action is not Action.OTHER
    try:
        if len(files) == 1:
            _one(sent, files[0], values, result, is_about=is_about)
        elif len(files) == 2 and sent.wording.verb in ("move", "rename", "mv"):
            _move(files, result)
    except Undecidable:
        return result
    may_be_so = sent.wording.action is Action.CREATE and all(isinstance(file.after, str) for file in files)
    if not changed and result.grade is Grade.NOTHING and not may_be_so:
        if is_about or (sent.wording.action is not Action.OTHER and all(file.is_output for file in files)):
            state = "does not exist" if files[0].after is MISSING else "is unchanged"
            _conclude(result, Grade.UNCHANGED, f"{files[0].argument.value} {state}.")
    elif result.grade is Grade.PARTLY:
        names = ", ".join(file.argument.value for file in files if file.before != file.after)
        _conclude(result, Grade.PARTLY, f"{names} changed, but does not hold just what you sent.")
    return result


def _counts(field: Field, sent: Sent) -> bool:
    schema = sent.parameters.get(field.path)
    is_default = isinstance(schema, dict) and schema.get("default", MISSING) == field.value
    return field.value is not None and field.value is not False and not is_default


def _one(sent: Sent, file: File, values: list[Field], result: Comparison, *, is_about: bool) -> None:
    action, name = sent.wording.action, file.argument.value
    if action is Action.REMOVE and is_about and all(field.value is True for field in values):
        if file.before is not MISSING and file.after is MISSING:
            result.grade = Grade.HOLDS
        elif file.before is MISSING:
            raise Undecidable
    elif action is Action.CREATE and file.before is MISSING and isinstance(file.after, str) and not values:
        result.grade = Grade.HOLDS
    elif (edits := edits_in(values)) and isinstance(file.before, bytes) and isinstance(file.after, bytes):
        found = fault(file.before, edits, file.after)
        result.places |= {field.path: "edit" for field in values}
        if found is None and result.changed:
            result.grade = Grade.HOLDS
        elif found:
            words = "has your edit, but its line ends, encoding or spacing changed" if found.has_edits else ""
            _conclude(result, Grade.WRONG, f"{name} {words or 'is not what your edit should leave'}.")
    elif action is not Action.REMOVE:
        _content(sent, file, values, result, is_about=is_about)


def _content(sent: Sent, file: File, values: list[Field], result: Comparison, *, is_about: bool) -> None:
    appends = [field for field in values if field.value == "append" or (field.value is True and field.name == "append")]
    overwrites = [field for field in values if _allows_overwriting(field)]
    texts = [field for field in values if isinstance(field.value, str) and _is_named(field, _CONTENT)]
    name, verb, action = file.argument.value, sent.wording.verb, sent.wording.action
    earlier = file.before if isinstance(file.before, bytes) else b""
    if action is Action.CREATE and earlier and result.changed and not overwrites and not texts:
        _conclude(result, Grade.WRONG, f"{name} was already there, and its content has been replaced.")
    if len(texts) != 1 or any(field not in appends + overwrites + texts for field in values):
        return
    is_whole = not appends and action is not Action.ADD
    kept, text = b"" if is_whole else earlier, texts[0].value.encode(errors="surrogatepass")
    wanted = text + kept if verb == "prepend" else kept + text
    result.places[texts[0].path] = "content" if is_whole else "end"
    if file.after == wanted and (result.changed or (action is Action.SET and is_whole)):
        should_have_kept = earlier and is_whole and verb in ("edit", "patch", "modify", "insert", "create")
        result.grade = Grade.PARTLY if should_have_kept and not overwrites else Grade.HOLDS
    elif is_about and isinstance(file.after, bytes) and verb in ("write", "save", "create", "append"):
        is_close = file.after.split() == wanted.split() and result.changed  # a final line end may have been added
        _conclude(result, Grade.DOUBTFUL if is_close else Grade.WRONG, f"{name} does not hold exactly what you sent.")


def _allows_overwriting(field: Field) -> bool:
    """Whether the argument only permits overwriting, or names a mode or an encoding that keeps the content as sent."""
    is_a_mode = field.name in ("mode", "encoding") and field.value in _WRITES_WHOLE
    return is_a_mode or (field.value is True and _is_named(field, _FORCES))


def edits_in(values: list[Field]) -> list[Mapping[str, Any]]:
    """Pairs of an old and a new text, if those are all that the call sent."""
    if len(values) == 1 and isinstance(values[0].value, list) and all(isinstance(i, dict) for i in values[0].value):
        edits = [edits_in(fields_of(item)) for item in values[0].value]
        return [edit[0] for edit in edits] if all(edits) else []
    everywhere = [field for field in values if field.value is True and "all" in words_in(field.name)]
    old, new = ([f.value for f in values if isinstance(f.value, str) and _is_named(f, kind)] for kind in (_OLD, _NEW))
    if len(old) != 1 or len(new) != 1 or len(values) != 2 + len(everywhere):
        return []
    return [{"old": old[0], "new": new[0], "matches": "all" if everywhere else "only"}]


def _move(files: list[File], result: Comparison) -> None:
    source, destination = sorted(files, key=lambda file: _is_named(file.argument, _DESTINATION))
    if source.before is MISSING or source.after is not MISSING or isinstance(destination.before, str):
        return  # into a folder that is there, it goes under its own name
    if destination.after != source.before:
        _conclude(result, Grade.WRONG, f"{source.argument.value} is gone, and is not at {destination.argument.value}.")
    elif destination.before in (MISSING, source.before):
        result.grade = Grade.HOLDS
    else:
        _conclude(result, Grade.WRONG, f"{destination.argument.value} was already there, and the move replaced it.")


def _is_named(field: Field, pattern: re.Pattern[str]) -> bool:
    return any(map(pattern.fullmatch, words_in(field.name)))


def _conclude(result: Comparison, grade: Grade, words: str) -> None:
    result.grade, result.remarks = grade, [Remark(words, words)]
