"""What the ledger's calls teach about each tool, and the config that says it."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from msgspec import Struct

from effectcheck.authoring.learn import scope
from effectcheck.authoring.learn.arguments import root_of
from effectcheck.authoring.learn.draft import Draft, calls, comments, named
from effectcheck.authoring.learn.effects import Effects
from effectcheck.authoring.learn.errors import errors_of
from effectcheck.authoring.learn.files import file_rule_for
from effectcheck.authoring.learn.groups import rule_for
from effectcheck.authoring.learn.recorded import Recorded, RecordedLook, Tool, tools_in
from effectcheck.authoring.learn.statements import statement_rule_for
from effectcheck.authoring.learn.trial import Trial
from effectcheck.authoring.quoting import as_yaml, has
from effectcheck.config.cel.expression import BadExpression
from effectcheck.config.keys import FORMAT_VERSION
from effectcheck.config.reader import ConfigError
from effectcheck.core.claims import leaves
from effectcheck.core.observation import Absent
from effectcheck.core.records import Entry
from effectcheck.core.verdict import Reason, Status
from effectcheck.engine.intentions import sql_arguments
from effectcheck.ledger.reader import Reader
from effectcheck.ledger.views import Filter

MAX_CALLS = 10_000
"""The newest of a ledger."""
MAX_CALLS_OF_A_TOOL = 60
"""That one rule is learned from. The latest of each shape are taken."""

_MAX_RULES = 4
_MAX_GROUPS = 10
_MAX_LOOKS = 6
_MAX_SPOILED = 3


class Lesson(Struct, frozen=True, kw_only=True):
    name: str
    """Of a tool, a method or a route."""
    tools: list[str]
    """As its calls have it. For a route, those are the paths."""
    calls: int
    found: str
    """What inference found, in a sentence."""
    drafts: list[Any]
    why_not: str = ""
    """Why some or all of its calls have no rule."""

    @property
    def rule(self) -> str:
        """A whole config for this tool alone. Empty if it has no rule."""
        return config_of([self]) if self.drafts else ""


async def recent_tools(ledger: Reader, run: str | None = None) -> list[Tool]:
    entries: list[Entry] = []
    after, count = None, 0
    while count < MAX_CALLS:
        page = await ledger.entries(Filter(run=run), limit=min(200, MAX_CALLS - count), newest_first=True, after=after)
        entries += [entry for entry in page.entries if entry.inferred]
        after, count = page.next, count + len(page.entries) if page.next else MAX_CALLS
        await asyncio.sleep(0)
    return await asyncio.to_thread(tools_in, entries[::-1])


async def lessons(ledger: Reader, run: str | None = None, called: str | None = None) -> list[Lesson]:
    """A lesson for each tool, the most used first, or only for the tool `called`. Raises `LedgerError`."""
    return [
        await asyncio.to_thread(lesson_of, tool)
        for tool in await recent_tools(ledger, run)
        if called is None or any(call.entry.intent.tool == called for call in tool.calls)
    ]


def found_for(tool: Tool) -> str:
    verdicts = [call.entry.verdict for call in tool.calls]
    counts = Counter(one.status if one.status is Status.VERIFIED else one.reason for one in verdicts)
    looks = [look for call in tool.calls for look in call.inferred.looks]
    showing = Counter(look.name.partition(" (")[0] for look in looks if look.changed or look.shows == "holds")
    said = f"{calls(len(verdicts))}: {', '.join(f'{count:,} {word}' for word, count in counts.most_common())}."
    if showing:
        return f"{said} Its effect shows in {showing.most_common(1)[0][0]}."
    return f"{said} {'No look has shown an effect' if looks else 'There was nowhere to look'}."


def lesson_of(tool: Tool) -> Lesson:
    choices = defaultdict(list)
    for call in _varied([call for call in tool.calls if call.is_evidence]):
        choices[repr(scope.steering(call))].append(call)
    drafts = [draft for recorded in choices.values() for draft in _drafts(tool, recorded)]
    error_when, words = errors_of(tool.calls[-MAX_CALLS_OF_A_TOOL:])
    for draft in drafts:
        draft.keys |= {"error_when": error_when} if error_when else {}
        draft.notes += [words]
    return Lesson(
        name=tool.name,
        tools=sorted({call.entry.intent.tool for call in tool.calls}),
        calls=len(tool.calls),
        found=found_for(tool),
        drafts=drafts,
        why_not="" if drafts else _why_not(tool),
    )


def _varied(recorded: list[Recorded]) -> list[Recorded]:
    """The newest, taken in turn from those of each shape and verdict, so that a rare one is not crowded out."""
    seen: Counter[str] = Counter()
    turns = {}
    for call in reversed(recorded):
        seen[kind := repr((sorted(call.sent), call.entry.verdict.reason))] += 1
        turns[call] = seen[kind]
    kept = set(sorted(turns, key=turns.__getitem__)[:MAX_CALLS_OF_A_TOOL])
    return [call for call in recorded if call in kept]


class _Decision(NamedTuple):
    """A status other than UNKNOWN that a rule gives to a recorded call, or to that call had it been lost."""

    call: Recorded
    status: Status
    is_lost: bool = False


class _Tried(NamedTuple):
    merit: tuple[Any, ...]
    """Of the rules for the same calls, the one with the highest is printed."""
    draft: Draft
    trial: Trial
    decided: set[_Decision]


def _drafts(tool: Tool, recorded: list[Recorded]) -> list[Draft]:
    """Rules for the calls together. Calls that these leave undecided get their own, by their sets of arguments."""
    together = list(_covering(tool, recorded))
    decided = _decided(together)
    # A call is settled if it has a status as it was recorded, and is FAILED either so or when it is lost.
    settled = {one.call for one in decided if one.status.is_failure}
    settled &= {one.call for one in decided if not one.is_lost}
    moved = [call for call in recorded if any(look.has_effect for look in call.looks)]
    odd = {frozenset(call.sent) for call in moved if call not in settled}
    groups = defaultdict(list)
    for call in recorded:
        groups[frozenset(call.sent) if frozenset(call.sent) in odd else None].append(call)
    is_a_block = any("effect" in one.draft.keys for one in together)
    if is_a_block or not 1 < len(groups) <= _MAX_GROUPS:
        return [one.draft for one in together]
    apart = [(shape, one) for shape, alike in groups.items() for one in _covering(tool, alike)]
    # They must decide more calls, and none of them otherwise.
    if not _decided([one for _, one in apart]) > decided:
        return [one.draft for one in together]
    for shape, one in apart:
        _require(one.draft, recorded[0], sorted(shape or ()))
        others = (call for call in recorded if call not in groups[shape] and call.sent.keys() >= (shape or set()))
        one.draft.when += sorted({scope.unlike(call) for call in others if one.trial.covers(call)})
    return [one.draft for _, one in apart]


def _decided(tried: list[_Tried]) -> set[_Decision]:
    return {decision for one in tried for decision in one.decided}


def _covering(tool: Tool, recorded: list[Recorded]) -> Iterator[_Tried]:
    """One rule for as many calls as it can cover, and then others for the rest."""
    known: set[str] = set()
    for _ in range(_MAX_RULES):
        tried = [*_of_blocks(tool, recorded)] or [*_of_reads(tool, recorded)]
        if not tried:
            return
        best = max(tried, key=lambda one: one.merit)
        covered = [call for call in recorded if best.trial.covers(call)]
        # Every rule that matches a call counts. So a later one asks for an argument that the earlier ones never met.
        if known and covered:
            shared = set.intersection(*(set(call.sent) for call in covered))
            _require(best.draft, covered[0], sorted(shared - known)[:1])
        known.update(name for call in covered for name in call.sent)
        yield best
        if not covered:
            return
        recorded = [call for call in recorded if call not in covered]


def _require(draft: Draft, call: Recorded, names: list[str]) -> None:
    tests = (has(root_of(call), name) for name in names if f"{{{name}}}" not in str(call.route))
    draft.when[:0] = [test for test in tests if not any(one.startswith(test) for one in draft.when)]


def _of_blocks(tool: Tool, recorded: list[Recorded]) -> Iterator[_Tried]:
    with suppress(ConfigError):
        if draft := file_rule_for(tool, recorded) or statement_rule_for(tool, recorded):
            trial = Trial(draft)
            draft.notes.insert(0, f"{tool.name}, from {calls(sum(map(trial.covers, recorded)))}.")
            yield _Tried((), draft, trial, set())


def _by_look(recorded: list[Recorded]) -> list[list[RecordedLook]]:
    """The looks that were taken at the most calls."""
    by_key: dict[str, dict[Recorded, RecordedLook]] = defaultdict(dict)
    for look in (look for call in recorded for look in call.looks):
        by_key[look.key].setdefault(look.call, look)
    return [list(looks.values()) for looks in sorted(by_key.values(), key=len, reverse=True)[:_MAX_LOOKS]]


def _of_reads(tool: Tool, recorded: list[Recorded]) -> Iterator[_Tried]:
    for looks in _by_look(recorded):
        # A name that CEL cannot hold, or data that is nested too deeply, costs only this look.
        with suppress(ConfigError, BadExpression, RecursionError):
            if (draft := rule_for(tool, looks)) and (tried := _try(tool, draft, looks)):
                yield tried


def _try(tool: Tool, draft: Draft, looks: list[RecordedLook]) -> _Tried | None:
    """Runs a rule on its calls, and notes how it did. None if it would verify a lost write."""
    trial = Trial(draft)
    statuses = {look: trial.status(look) for look in looks if trial.covers(look.call)}
    verified = [look for look in statuses if statuses[look] is Status.VERIFIED]
    if_lost = {look: trial.status(look, look.before or Absent()) for look in statuses if look.has_effect}
    if not statuses or any(if_lost.get(look) is Status.VERIFIED for look in verified):
        return None
    decided = {_Decision(look.call, status) for look, status in statuses.items() if status is not Status.UNKNOWN}
    decided |= {_Decision(look.call, status, True) for look, status in if_lost.items() if status.is_failure}
    misses = trial.misses(verified[-_MAX_SPOILED:])
    counts, first = Counter(statuses.values()), looks[0]
    said = ", ".join(f"{count:,} {status}" for status, count in counts.most_common())
    draft.notes = [f"{tool.name}, from {calls(len(statuses))}, which this rule makes {said}."]
    if first.before is None:
        misses = [miss for miss in misses if not miss.startswith("an ")] + [
            "any change beside the values that were sent"
        ]
    if verified:
        draft.notes += [
            f"It would miss: {named(misses)}." if misses else "It missed none of the faults that were tried on it."
        ]
    # A FAILED that inference did not suspect is more likely the look's fault than the tool's.
    unsuspected = sum(statuses[s].is_failure and s.call.entry.verdict.reason is not Reason.SUSPECT for s in statuses)
    is_aimed, has_before = "{{" in repr(first.query), first.before is not None
    # A list may have a next page. Of two reads of the thing itself, the wider one shows more damage.
    is_of_one = is_aimed and "[0]" not in repr(first.query) and not draft.picks_an_item
    breadth = sum(1 for _ in leaves({"before": first.data("before"), "after": first.data("after")}))
    # In order: few doubtful failures, few arguments with no place, and then the look that shows the most.
    shares = (-unsuspected / len(statuses), -draft.unplaced, bool(verified), not any(s.has_more for s in looks))
    merit = (*shares, is_of_one, is_aimed and has_before, is_aimed, len(verified), has_before, breadth)
    return _Tried(merit, draft, trial, decided)


def _why_not(tool: Tool) -> str:
    recorded = [call for call in tool.calls if call.is_evidence]
    looks = [look for call in recorded for look in call.inferred.looks]
    if not recorded:
        return "None of its calls succeeded on its own."
    if not any(call.inferred.writes for call in recorded):
        return "No call was seen to change anything. If it only reads, give it a rule with `reads: true`."
    if any(sql_arguments(call.args) for call in recorded):
        return "It runs SQL. Record it with `--watch DATABASE_URL`, or give it the building block `sql_statement`."
    if not looks:
        return "There was nowhere to look. Let the agent read the thing before it writes, or write the rule yourself."
    if any(look.kind == "watch" and look.changed for look in looks):
        return "Its effect shows in a watched source. Write a rule on `changes`, or with a building block."
    for group in _by_look(_varied(recorded)):
        with suppress(BadExpression, RecursionError):
            effects = Effects(group)
            for landing, record in effects.switched_off.items():
                return f"It had only this check: {effects.reach(landing.check)}. {record.note(is_active=False)}"
    return "No look showed its effect in a way that a rule could check."


def config_of(taught: Sequence[Lesson]) -> str:
    sources: dict[str, Any] = {}
    rules, names = [], Counter[str]()
    for draft in (draft for lesson in taught for draft in lesson.drafts):
        number = 1
        while sources.setdefault(name := draft.source_name + str(number) * (number > 1), draft.source) != draft.source:
            number += 1
        names[draft.name] += 1
        own = draft.name + f".{names[draft.name]}" * (names[draft.name] > 1)
        rules.append(replace(draft, name=own, keys=_from(draft.keys, name)).text())
    count, ruled = sum(lesson.calls for lesson in taught), sum(bool(lesson.drafts) for lesson in taught)
    lines = comments(
        [
            f"Learned by `effectcheck learn` from {calls(count)}. Tools with a rule: {ruled:,} of {len(taught):,}.",
            "Read each comment that starts with REVIEW. A rule's `when` keeps it to calls like the recorded ones, and"
            " any other call gets an inferred verdict. docs/comparing.md explains `is_stored` and the other functions.",
        ]
    )
    lines += [as_yaml({"version": FORMAT_VERSION} | ({"sources": sources} if sources else {})).rstrip("\n")]
    lines += ["rules:" if rules else "rules: []", *rules]
    if others := [f"{lesson.name} ({calls(lesson.calls)}): {lesson.why_not}" for lesson in taught if not lesson.drafts]:
        lines += comments(["These have no rule:", *others])
    return "\n".join(lines).rstrip("\n") + "\n"


def _from(keys: dict[str, Any], source: str) -> dict[str, Any]:
    """A rule's keys, with each look directed at the source of this name."""
    looks = {name: {**look, "from": source} for name, look in keys.get("observe", {}).items()}
    return keys | ({"observe": looks} if looks else {"effect": {**keys["effect"], "from": source}})
