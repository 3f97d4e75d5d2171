"""A whole rule, from the calls at which one read was made."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from effectcheck.authoring.learn import scope
from effectcheck.authoring.learn.arguments import Argument, Key, dotted, for_each, root_of
from effectcheck.authoring.learn.draft import Check, Draft, about, as_written, slug
from effectcheck.authoring.learn.effects import Effects
from effectcheck.authoring.learn.files import source_of_files
from effectcheck.authoring.learn.landings import AFTER, BEFORE, Landing, if_listed
from effectcheck.authoring.learn.places import path_of, twins_of
from effectcheck.authoring.learn.preserve import Others
from effectcheck.authoring.learn.recorded import RecordedLook, Tool
from effectcheck.authoring.learn.trial import LOOK, value_of
from effectcheck.authoring.quoting import cel, has, hole, literal, select
from effectcheck.compare.field_names import holds_a_secret, is_servers_own
from effectcheck.compare.how import MISSING
from effectcheck.compare.inferred.parts import Part
from effectcheck.compare.inferred.states import STATE_FIELDS
from effectcheck.compare.inferred.terms import is_empty
from effectcheck.compare.likeness import as_time
from effectcheck.core.actions import Action, identifier_kind
from effectcheck.core.observation import Found
from effectcheck.core.redact import REDACTED

_REPLACING = ("put", "replace", "write", "save", "upsert")
_UPDATING = ("update", "patch", "edit", "modify", "change")
_MAX_SPARE = 12
_NOT_THERE = "It is not there."
_NOT_STORED = "is not stored as it was sent"
_WRONG = {
    "set": _NOT_STORED,
    "added": "does not show among the items",
    "entry": "does not show among the items",
    "removed": "names something that is still there",
    "changed": "did not change the old value as it should",
}
"""By the kind of landing."""


class RuleWriter:
    def __init__(self, tool: Tool, effects: Effects, switch: dict[str, bool]) -> None:
        self._tool = tool
        self._effects = effects
        self._looks = effects.looks
        self._call = effects.looks[0].call
        self._switch = switch
        """A flag that is the calls' only value, as `delete: true` may be. It takes the place of a verb."""
        self._choices = scope.steering(self._call) | self._switch
        """The arguments that choose what the tool does. The rule is only for calls with these very values."""
        self._is_late = self._looks[0].before is None
        """The look needs the reply, so there is none before the call."""
        # A call must give the arguments that find its thing. If the tool takes just one value, it must give that too.
        keys = {key for landing in effects.chosen for key in landing.also} | effects.address
        values = {landing.key[:1] for landing in effects.chosen} - keys
        has_fields = any(landing.is_own_name and len(landing.frames) == 1 for landing in effects.chosen)
        keys |= {(name,) for name in self._choices} | {landing.key for landing in effects.chosen if landing.is_key}
        keys |= values if len(values) == 1 and not has_fields else set()
        self._given = sorted({key[:1] for key in keys if all(key[0] in one.call.sent for one in self._looks)})
        """The arguments that need no test. Without one of them, the rule does not apply or cannot tell."""
        self._given += [
            key
            for key in keys
            if key[-2:-1] == (None,) and len(effects.arguments[key]) == len(effects.arguments[key[:-1]])
        ]
        self._spare: dict[Key, list[str]] = {}
        self._is_indirect = any(landing.kind == "removed" for landing in effects.chosen)
        """It checks an effect that holds no sent value. That may hang on one, as `done` does on `progress: 100`."""
        self._in_new_items = list(filter(_is_in_a_new_item, effects.chosen))
        """The landings that rest on a list showing what the call has added."""

    def draft(self) -> Draft | None:
        effects = self._effects
        if self._looks[0].is_filtered and (self._in_new_items or self._is_late):
            return None
        others = Others(effects, self._given)
        expect = [self._check(landing) for landing in effects.chosen]
        # A value that was there anyway shows nothing. A rule needs one that a call has moved, or else a state.
        is_fresh = any(landing.has_moved for landing in effects.chosen)
        if gone := self._gone():
            expect = [gone]
        elif not is_fresh or self._call.action in (Action.MARK, Action.REMOVE):
            states = list(others.states(self._switch))
            expect += [*states, *self._made()]
            self._is_indirect |= bool(states)
            effects.unplaced = [key for key in effects.unplaced if key not in others.picking]
        # A check also counts if a call broke it, which may be a bug, or if inference found the value already so.
        is_fresh |= any(record.broken for record in effects.chosen.values())
        is_fresh |= self._call.action is Action.SET and any(one.inferred.shows == "holds" for one in self._looks)
        if not any(check.is_active for check in expect[0 if gone or is_fresh else len(effects.chosen) :]):
            return None
        if not gone:
            expect += [*self._cleared(), *self._shortened(), *self._spares(), *self._freshness()]
        expect += [
            Check(self._text(one), record.note(is_active=False), False) for one, record in effects.switched_off.items()
        ]
        preserve = [] if gone else list(others.checks(" ".join(c.text for c in expect), is_firm=self._merges()))
        return self._draft([*expect, *self._unshown()], preserve, list(self._when()))

    def renaming(self, name: str) -> Draft | None:
        """No look was taken at the new name. So the rule fails only a thing that has kept its old one."""
        effects, root = self._effects, root_of(self._call)
        is_a_name = identifier_kind(name) or self._call.inferred.verb in ("rename", "move")
        is_text = all(isinstance(argument.value, str) for _, argument in effects.arguments[name,])
        if effects.unplaced != [(name,)] or not is_a_name or not is_text:
            return None
        # A call may send the name that the thing has already.
        new, gone = select(root, [name]), f"!after.{LOOK}.exists"
        olds = sorted(select(root, map(str, key)) for key in effects.address if None not in key)
        differs = [f'!("/" + {new}).endsWith("/" + string({old}))' for old in olds]
        if isinstance(self._looks[0].data("before"), dict):
            gone += effects.reach(f" || values_at({BEFORE}, [{cel(name)}]) == [{new}]")
        unseen = Check('undecidable("no look was taken at the new name")', "To verify it, observe the new name too.")
        query = json.dumps(self._looks[0].query)
        if can_look := len(olds) == 1 and json.dumps(hole(olds[0])) in query:
            unseen = Check(self._arrived(new), "No recorded call was looked at under its new name, so this is untried.")
        when = [has(root, name), *self._when(pinning=False), *differs]
        draft = self._draft([self._checked(gone, "It still has its old name."), unseen], [], when)
        if can_look:
            at_new_name = json.loads(query.replace(json.dumps(hole(olds[0])), json.dumps(hole(new))))
            draft.keys["observe"]["renamed"] = {"from": draft.source_name, **as_written(at_new_name)}
        return draft

    def _arrived(self, new: str) -> str:
        """The thing is under its new name, where nothing was, and only the fields that held its name differ."""
        look, then, now = self._looks[0], f"data_in(before.{LOOK})", "data_in(after.renamed)"
        old, names = look.data("before"), [one.value for one in self._effects.each[0].sent.children]
        same = f"{now} == {then}"
        if isinstance(old, dict) and (
            fields := [key for key in old if isinstance(old[key], str) and old[key] in names]
        ):
            same = f"{cel(fields)}.all(name, is_stored({new}, {now}, [name]))"
            same += f" && side_effects({then}, {now}, {cel([[key] for key in fields])}) == []"
        cause = cel("it is not under its new name just as it was")
        return (
            f"before.{LOOK}.exists && !before.renamed.exists && after.renamed.exists && {same} || undecidable({cause})"
        )

    def _draft(self, expect: list[Check], preserve: list[Check], when: list[str]) -> Draft:
        effects = self._effects
        name, source = _source(self._tool, self._looks[0])
        keys = {
            "settle": "1s",
            "observe": {LOOK: {"from": name, **as_written(self._query())}},
            "target": self._target(),
        }
        return Draft(
            name=slug(self._tool.name),
            match=self._tool.match,
            source_name=name,
            source=source,
            when=when,
            keys={key: value for key, value in keys.items() if value},
            expect=expect,
            preserve=preserve,
            picks_an_item=any(step.startswith("{") for one in effects.chosen for step in one.steps),
            unplaced=len(effects.unplaced),
        )

    def _query(self) -> dict[str, object]:
        """On a young server a thing's `id` may equal its `number`, and then no call has shown which the read takes."""
        query = json.dumps(self._looks[0].query)
        for expression in re.findall(r"\{\{ ((?:args|result\.json)[\w.]+) \}\}", query) if self._is_late else ():
            each = [twins_of(expression, one.call.result, value_of(expression, one)) for one in self._looks]
            if twins := [twin for twin in each[0] if all(twin in found for found in each)]:
                same = " && ".join(f"string({twin}) == string({expression})" for twin in twins)
                guarded = f"{same} ? {expression} : undecidable('it is not known which identifier the read takes')"
                query = query.replace(hole(expression), json.dumps(hole(guarded))[1:-1])
        return dict(json.loads(query))

    def _text(self, landing: Landing, condition: str = "") -> str:
        check = if_listed(landing.item, condition) if condition else landing.check
        return for_each(self._effects.reach(check), landing.frames, self._given)

    def _check(self, landing: Landing) -> Check:
        has_sides = landing.kind == "set" and not any(frame.variable for frame in landing.frames)
        words = "" if has_sides else about(dotted(landing.key), _WRONG[landing.kind])
        text = self._text(landing)
        if source := self._taken_from(landing):
            was_there = f"values_at({BEFORE}, {path_of(source.steps)}) != []"
            cause = cel("every recorded call moved it from another list")
            text = self._text(landing, f"({was_there} ? {landing.check} : undecidable({cause}))")
        elif landing.kind == "removed" and not landing.is_field and self._call.action is not Action.REMOVE:
            # For a delete, the rule's `target` asks for that.
            was_there = f"values_at({BEFORE}, {path_of(landing.steps)}) != []"
            text = self._text(landing, f'({was_there} ? {landing.check} : undecidable("it was not there before"))')
        return Check(text, self._effects.chosen[landing].note(), otherwise=words)

    def _taken_from(self, landing: Landing) -> Landing | None:
        """The list that an added item has left in each recorded call. A thing that is not there may go nowhere."""
        left = [
            [one for one in each.found if one.kind == "removed" and one.frames == landing.frames]
            for each in self._effects.each
        ]
        shared = (one for one in left[0] if one.key == landing.key and all(one in found for found in left))
        return next(shared, None) if landing.kind == "added" else None

    def _checked(self, text: str, otherwise: str) -> Check:
        return Check(text, self._effects.record(text, self._looks).note(), otherwise=otherwise)

    def _gone(self) -> Check | None:
        """Checks that the thing is gone. A tool such as `archive` must have made it so in each of its calls."""
        action, vanished = self._call.action, [look.has_vanished for look in self._looks]
        may_hide = self._switch or action is Action.MARK or (action is Action.OTHER and not self._effects.unplaced)
        is_gone = any(vanished) if action is Action.REMOVE else may_hide and all(vanished)
        is_aimed = self._effects.address or self._tool.wire == "http"
        text = f"!after.{LOOK}.exists"
        if any(look.inferred.changed and not look.has_vanished for look in self._looks):
            cause = cel("it has changed, and a recorded call also only marked its thing")
            text += self._effects.reach(f" || ({AFTER} != {BEFORE} && undecidable({cause}))")
        return self._checked(text, "It is still there.") if is_gone and is_aimed else None

    def _made(self) -> Iterator[Check]:
        """Checks that the thing exists, for a call that sends nothing but where to make it."""
        if self._call.action not in (Action.CREATE, Action.SET, Action.ADD) or self._effects.chosen:
            return
        if all(isinstance(one.after, Found) and not isinstance(one.before, Found) for one in self._looks):
            yield self._checked(f"after.{LOOK}.exists", _NOT_THERE)
            return
        for place in self._effects.each[0].places.of.values():
            if place.steps and "result" in place.steps[-1] and not place.is_field:
                yield self._checked(self._effects.reach(f"values_at({AFTER}, {place.path}) != []"), _NOT_THERE)

    def _cleared(self) -> Iterator[Check]:
        """To many tools an empty value is one that was not sent. Where a call has shown that it clears, it must."""
        effects = self._effects
        for landing in effects.chosen:
            cleared = [
                one.argument.value
                for each in effects.each
                for one in each.found
                if one == landing and one.argument and one.part and is_empty(one.argument.value) and one.part.is_gone
            ]
            if cleared and landing.argument:
                is_gone = f"values_at({AFTER}, {path_of(landing.steps)}) == []"
                condition = f"{landing.argument.expression} != {cel(cleared[0])} || {is_gone}"
                words = about(dotted(landing.key), "was not cleared")
                yield Check(self._text(landing, condition), "A recorded call cleared it so.", otherwise=words)

    def _shortened(self) -> Iterator[Check]:
        """A stored list may have more items than were sent. Where calls have shown that it is replaced, it may not."""
        for landing in self._effects.chosen:
            found = (one for each in self._effects.each for one in each.found if one == landing)
            lists = [(one.argument.value, one.part) for one in found if one.argument and one.part]
            if landing.argument and landing.is_own_name and not self._is_late and _are_replaced(lists):
                now, then = (f"values_at({answer}, {path_of((*landing.steps, '{}'))})" for answer in (AFTER, BEFORE))
                condition = f"{now} != {then} || size({now}) <= size({landing.argument.expression})"
                words = about(dotted(landing.key), "still has an item that the call left out")
                yield Check(self._text(landing, condition), "A recorded call removed an item so.", otherwise=words)

    def _spares(self) -> Iterator[Check]:
        """The thing's other fields, which no recorded call has sent and a later one may."""
        for landing in self._effects.chosen:
            argument, part = landing.argument, landing.part
            if not (
                argument and argument.parent and part and part.parent and landing.steps[-1:] == (cel(argument.name),)
            ):
                continue
            holder = argument.parent
            if (
                holder.key in self._spare
                or landing in self._in_new_items  # another field may keep it off the list
                or landing.kind != "set"
                or self._call.action not in (Action.SET, Action.CREATE)
            ):
                continue
            names = [
                str(other.key)
                for other in part.parent.children
                if (*holder.key, other.key) not in self._effects.arguments and _may_be_sent(str(other.key), other.new)
            ]
            self._spare[holder.key] = names = names[:_MAX_SPARE]
            path = f"[{', '.join((*landing.steps[:-1], 'name'))}]"
            sent = holder.expression
            condition = f"{cel(names)}.all(name, !(name in {sent}) || is_stored({sent}[name], {AFTER}, {path}))"
            frames = [frame for frame in landing.frames if frame.key != argument.key]
            text = for_each(self._effects.reach(if_listed(landing.item, condition)), frames, self._given)
            note = "No call has sent these, but the thing has fields of their names."
            yield from [Check(text, note, otherwise=f"A value {_NOT_STORED}.")] * bool(names)

    def _freshness(self) -> Iterator[Check]:
        """Checks that this call made the effect. Only a call that just sets a value may find it already so."""
        effects = self._effects
        added = [one for one in effects.chosen if one.kind == "added" and "result" not in one.steps[-1]]
        if self._is_late:  # it must be there, even if the call sent none of the values
            yield from [Check(f"after.{LOOK}.exists", otherwise=_NOT_THERE)] * bool(effects.chosen)
            return
        for landing in added if self._call.action is not Action.SET else ():
            now, then = (f"size(values_at({answer}, {path_of(landing.steps)}))" for answer in (AFTER, BEFORE))
            grew = self._text(landing, f"{now} > {then}")
            # A tool that has been seen to add a second item of the same key must always do so.
            # The pattern of a line fits the lines of other things too, so it cannot show that.
            repeats = not landing.is_field and effects.record(self._text(landing, f"{then} == 0"), self._looks).broken
            if repeats and not effects.record(grew, self._looks).broken:
                yield self._checked(grew, about(dotted(landing.key), "added no new item"))
            else:
                yield Check(self._text(landing, f'{now} > {then} || undecidable("it was there already")'))
        may_be_so = self._call.action in (Action.SET, Action.MARK) and self._merges()
        is_relative = any(one.kind != "set" or "result" in "".join(one.steps) for one in effects.chosen)
        if not may_be_so and not is_relative:
            is_folder = self._looks[0].inferred.kind == "file" and self._looks[0].data("after") is None
            differs = f"!before.{LOOK}.exists" if is_folder else effects.reach(f"{AFTER} != {BEFORE}")
            yield Check(f'{differs} || undecidable("nothing changed")')

    def _merges(self) -> bool:
        """Whether the tool is known to leave alone what it is not sent."""
        effects = self._effects
        for landing in effects.chosen:
            parts = [one.part for each in effects.each for one in each.found if one == landing and one.part]
            was_empty = all(part.parent and is_empty(part.parent.old) for part in parts)
            if landing.kind == "added" and was_empty and self._call.action is Action.SET and len(landing.key) == 1:
                return False  # no call has shown whether the value joins the list, or replaces it
            maps = [(part, one) for part in parts if isinstance(part.old, dict) for one in part.children]
            if maps and landing.argument and isinstance(landing.argument.value, dict) and landing.kind == "set":
                is_kept = [not is_empty(one.old) and not one.has_changed for _, one in maps]
                if not any(is_kept) and self._call.inferred.verb != "patch":
                    return False
        is_whole = all(not landing.steps for landing in effects.chosen)
        return is_whole or self._call.inferred.verb not in _REPLACING

    def _target(self) -> str:
        """What must be there before the call. Without it, a call that changes nothing is `no_match` and not FAILED."""
        removed = [landing for landing in self._effects.chosen if landing.kind == "removed"]
        if removed and self._call.action is Action.REMOVE and not self._gone():
            there = f"values_at({BEFORE}, {path_of(removed[0].steps)}) != []"
            if removed[0].is_field:  # a line of a text
                there = removed[0].check.removeprefix("!").replace(AFTER, BEFORE)
            return for_each(self._effects.reach(there), removed[0].frames, self._given, some=True)
        needs_it = self._call.action in (Action.REMOVE, Action.MARK) or self._call.inferred.verb in _UPDATING
        # Where a word was only guessed to be a name, a path with nothing behind it may mean something else.
        needs_it |= bool(self._switch or (self._call.route and self._call.route.guessed))
        is_made = any(not isinstance(one.before, Found) and isinstance(one.after, Found) for one in self._looks)
        return f"before.{LOOK}.exists" if needs_it and not is_made and self._effects.address else ""

    def _unshown(self) -> Iterator[Check]:
        """A value that no look has shown could be lost unseen, so a call that sends it is never VERIFIED."""
        for key in self._effects.unplaced:
            arguments = [argument for _, argument in self._effects.arguments[key]]
            if not (all(map(self._is_no_value, arguments)) or scope.echo_of(arguments)):
                cause = f"undecidable({cel(f'the look does not show {dotted(key)}')})"
                text = for_each(f"{arguments[0].expression} == null || {cause}", arguments[0].frames, self._given)
                yield Check(
                    text, f"No look has shown {dotted(key)}. If it is not meant to be stored, remove this check."
                )

    def _is_no_value(self, argument: Argument) -> bool:
        if len(argument.key) == 1 and argument.name in self._choices:
            return True
        is_pinned = scope.as_recorded([argument]) or scope.is_of_the_call(argument)
        return scope.is_no_value(argument, self._call.action) and bool(is_pinned)

    def _when(self, *, pinning: bool = True) -> Iterator[str]:
        """Limits the rule to calls like the recorded ones. `pinning` also holds unplaced arguments to their values."""
        effects, steering, route = self._effects, self._choices, self._call.route
        parameters = str(route or "")
        for (name,) in (key for key in self._given if len(key) == 1):
            if f"{{{name}}}" not in parameters and name not in steering:
                yield has(root_of(self._call), str(name))
        yield from scope.steers_as(self._call, steering)
        yield from scope.parameters_as_recorded([look.call for look in self._looks])
        for name in route.guessed if route and not self._target() else ():
            yield f"{select('args', [name])} in {cel(sorted({look.call.args[name] for look in self._looks}))}"
        # A list may leave out a thing that is made in another state, as one of open tickets does a closed one.
        for key in dict.fromkeys(one.key for one in self._in_new_items if one.key[-1] in STATE_FIELDS):
            yield from filter(None, [scope.as_recorded([one for _, one in effects.arguments[key]])])
        kinds = [(one.kind, one.argument) for one in effects.chosen if one.argument]
        added, removed = ([one for kind, one in kinds if kind == wanted] for wanted in ("added", "removed"))
        yield from scope.are_different(added, removed)
        for key in effects.opened:
            holder = effects.arguments[key][0][1] if key else effects.each[0].sent
            names = [other[-1] for other in effects.arguments if other[:-1] == key and other[-1] is not None]
            if isinstance(holder.value, dict):
                yield scope.only(holder, [*names, *self._spare.get(key, ())], self._given)
        for key in effects.unplaced if pinning else ():
            arguments = [one for _, one in effects.arguments[key]]
            pinned = scope.echo_of(arguments) or scope.as_recorded(arguments, numbers_too=self._is_indirect)
            if pinned and key[0] not in steering:
                is_needed = self._is_indirect and len(key) == 1 and len(arguments) == len(self._looks)
                yield from [arguments[0].frames[0].text] * is_needed
                yield pinned


def _is_in_a_new_item(landing: Landing) -> bool:
    holders = landing.part.upwards() if landing.part else ()
    is_a_new_line = landing.kind == "added" and landing.is_field
    return is_a_new_line or any(one.is_item and one.old is MISSING and isinstance(one.new, dict) for one in holders)


def _are_replaced(lists: Sequence[tuple[Any, Part]]) -> bool:
    """Whether each list that was sent became the whole stored one, and one of them pushed an old item out."""
    are_whole = all(type(sent) is type(part.new) is list and len(sent) == len(part.new) for sent, part in lists)
    return are_whole and any(item.new is MISSING for _, part in lists for item in part.children)


def _may_be_sent(name: str, value: object) -> bool:
    """Whether a caller may set this field, as opposed to one that the server works out."""
    is_derived = identifier_kind(name) in ("url", "uri", "slug", "path") or name.endswith(("_at", "At"))
    is_plain = value is not MISSING and not isinstance(value, dict) and value != REDACTED and not as_time(value)
    return is_plain and not (is_derived or is_servers_own(name) or holds_a_secret(name) or identifier_kind(name))


def _source(tool: Tool, look: RecordedLook) -> tuple[str, dict[str, object]]:
    kind = look.inferred.kind
    if kind == "file":
        return source_of_files(look.inferred)
    if kind == "tool":
        return "server", {"kind": kind, "reveal": True}
    keys = as_written(tool.source)
    is_plain = REDACTED not in keys["url"] and not set("${}@") & set(keys["url"])
    url = "${EFFECTCHECK_UPSTREAM" + (f":-{literal(keys['url'])}}}" if is_plain else "}")
    return "api", {"kind": kind, **keys, "url": url, "reveal": True}
