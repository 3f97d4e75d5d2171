"""Pairs each before with its after, and takes the call through the `Verifier`.

A before may never get its after, since a client is silent about a call that was denied or that failed. So a call holds
its turn only for a short time. After that it is set aside: other calls go ahead, and a late after is still judged.
"""

import asyncio
import os
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from msgspec import to_builtins
from msgspec.structs import replace

from effectcheck.compare.file_changes import OTHER_WRITER, FileChange
from effectcheck.config.watch import Watch
from effectcheck.core.observation import Undecidable
from effectcheck.core.summary import NOT_RECORDED
from effectcheck.core.verdict import MARKER, Mode, Reason, Status, Verdict
from effectcheck.engine.ledger import LedgerError
from effectcheck.engine.mutation import Mutation
from effectcheck.engine.packs import MatchedPack
from effectcheck.engine.plan import MatchedRule, Plan
from effectcheck.engine.verifier import Verifier
from effectcheck.entrances.hook import wrapped
from effectcheck.entrances.hook.formatters import may_be_formatted
from effectcheck.entrances.hook.notes import McpCall, Notes, Told
from effectcheck.entrances.hook.workspace import Workspace
from effectcheck.ledger import Store
from effectcheck.protocols.hook import words
from effectcheck.protocols.hook.clients import Shell
from effectcheck.protocols.hook.events import Event
from effectcheck.protocols.hook.file_tools import file_changes
from effectcheck.protocols.hook.shell import Command
from effectcheck.protocols.hook.words import PACK, Words

TURN_SECONDS = 1
"""How long a call keeps its turn while it waits for its after."""
MAX_OPEN_CALLS = 64

_ASKED_USER_SECONDS = 10
"""No edit takes this long, unless the user was asked. They may have changed the file meanwhile."""
_LONGEST_BUILD_SECONDS = 600
"""One that has not reported its end by then is taken to have been denied."""
_NO_BEFORE = "nothing was seen before the call, since `hook before` did not run or its resident process ended"


@dataclass(eq=False)
class _Work:
    """What a call is known to touch. Calls that overlap it keep this, and not the whole call."""

    files: list[FileChange] = field(default_factory=list)
    command: Command | None = None
    told: list[str] = field(default_factory=list)
    """The paths that the agent was told of when it ended."""
    is_over: bool = False
    began: float = field(default_factory=time.monotonic)

    @property
    def may_be_building(self) -> bool:
        is_live = self.is_over or time.monotonic() - self.began < _LONGEST_BUILD_SECONDS
        return bool(self.command and self.command.builds and is_live)


@dataclass(eq=False)
class _Open:
    event: Event
    mutation: Mutation
    work: _Work
    roots: dict[str, Watch]
    pack_args: dict[str, Any]
    earlier: list[_Work]
    """Those that were open when it began. Any of them may have failed long ago."""
    later: deque[_Work] = field(default_factory=lambda: deque(maxlen=MAX_OPEN_CALLS))
    began: float = field(default_factory=time.monotonic)


class Session:
    def __init__(self, verifier: Verifier, ledger: Store, notes: Notes) -> None:
        self._verifier, self._ledger, self._notes = verifier, ledger, notes
        self._workspace = Workspace(notes, verifier.warm_up)
        self._open: list[_Open] = []
        self._ended: deque[str] = deque(maxlen=MAX_OPEN_CALLS)
        self._script_calls: list[McpCall] = []
        self._one_before_at_a_time = asyncio.Lock()
        self._stopped = 0.0

    @property
    def is_waiting(self) -> bool:
        return any(call.began > self._stopped for call in self._open)

    def has_begun(self, event: Event) -> bool:
        return any(_is_same(call.event, event) for call in self._open)

    async def before(self, event: Event, run: str) -> Words:
        async with self._one_before_at_a_time:
            # Some clients also run another client's hooks, and so report each call twice.
            repeated = [call for call in self._open if event.call_id and call.event.call_id == event.call_id]
            for call in repeated or self._open[: max(0, len(self._open) + 1 - MAX_OPEN_CALLS)]:
                self._open.remove(call)
                await call.mutation.called_off()
            for call in () if event.client.edits_in_parallel else list(self._open):
                await call.mutation.set_aside()
            if event.is_mcp:
                self._notes.add(note := wrapped.note_of(event))
                self._script_calls += [note] * note.from_script
            if begun := await self._begin(event, run):
                await begun.mutation.set_aside(TURN_SECONDS if begun.mutation.covered else 0)
                for call in self._open:
                    call.later.append(begun.work)
                self._open.append(begun)
            else:
                await self._verifier.expect_write(event.call([]))
        return Words()

    async def after(self, event: Event, run: str) -> Words:
        call = next((call for call in reversed(self._open) if _is_same(call.event, event)), None)
        if call:
            self._open.remove(call)
            if call.event.args != event.args or event.was_changed_by_user:
                call.mutation.distrust("the call was changed after it was announced")
        elif event.call_id and event.call_id in self._ended:
            return Words()
        self._ended.append(event.call_id)
        call = call or await self._begin(event, run, is_late=True)
        said = await self._judge(call, event) if call else Words()
        return said + await self._lost_in_scripts()

    async def stop(self) -> None:
        """The gate is about to be asked. A command may still report its end, so no call is forgotten."""
        self._stopped = time.monotonic()
        for call in list(self._open):
            await call.mutation.set_aside()
        await self._verifier.look_for_repairs()

    async def close(self) -> None:
        while self._open:
            await self._open.pop().mutation.called_off()

    async def _begin(self, event: Event, run: str, *, is_late: bool = False) -> _Open | None:
        """None for a call that is not judged here."""
        config = self._verifier.config
        roots = self._workspace.enter(event, config)
        plan = None if event.is_mcp else self._verifier.plan(event.call(self._workspace.roots))
        if plan is None:
            return None
        work = _Work(command=Command(event, event.kind) if isinstance(event.kind, Shell) else None)
        pack_args: dict[str, Any] = {"others": [], "leeway": []}
        rules = [*plan.rules, *self._pack_rules(event, work, pack_args)]
        plan = replace(
            plan,
            config=replace(config, settings=replace(config.settings, run=run)),
            rules=rules,
            watch=() if is_late else _compared(plan, work, roots),
        )
        mutation = await self._verifier.begin(plan)
        if is_late:
            mutation.distrust(_NO_BEFORE)
        await mutation.forwarded()
        return _Open(event, mutation, work, {} if is_late else roots, pack_args, [call.work for call in self._open])

    def _pack_rules(self, event: Event, work: _Work, args: dict[str, Any]) -> list[MatchedRule]:
        config, doubt = self._verifier.config, ""
        pack = config.pack(PACK) if config.uses(PACK) else None
        try:
            work.files = file_changes(event)
        except Undecidable as error:
            doubt = str(error)
        if not pack or not (doubt or any(self._workspace.root_of(file.path) for file in work.files)):
            return []
        sources = {file.moved_from for file in work.files}
        files = work.files + self._link_targets(work.files)
        args["files"], args["paths"] = to_builtins(files), [file.path for file in files]
        args["unread"] = [file.path for file in files if (file.goes or file.stays) and file.path not in sources]
        fit = MatchedPack(pack, {}, frozenset())
        return [MatchedRule(rule, args, doubt, fit) for rule in pack.rules if config.uses(rule.name)]

    def _link_targets(self, files: list[FileChange]) -> list[FileChange]:
        """What a link that is to go points to must stay."""
        targets = {os.path.realpath(file.path) for file in files if file.goes and os.path.islink(file.path)}
        named = (os.path.split(file.path) for file in files)
        targets -= {os.path.join(os.path.realpath(folder), name) for folder, name in named}
        return [
            FileChange(path=path, name=words.shown_name(path, root), stays=True)
            for path in sorted(targets)
            if (root := self._workspace.root_of(path))
        ]

    async def _judge(self, call: _Open, event: Event) -> Words:
        mutation, work = call.mutation, call.work
        others = [*call.earlier, *call.later]
        # Only now is it known who else was at work.
        call.pack_args["others"] += to_builtins(_changes_of(others, work.files))
        call.pack_args["leeway"] += self._leeway(call) if work.files else []
        await mutation.ended(event.receipt())
        work.is_over = True
        if not work.files:
            await self._verifier.look_for_repairs()
        verdict = mutation.verdict
        if verdict is None or mutation.mode is Mode.SHADOW:
            return Words()
        said = Words()
        if verdict.summary.endswith(NOT_RECORDED):
            said += Words(notice="effectcheck could not record this call in its ledger. Run `effectcheck doctor`.")
        if work.files and not call.roots and verdict.reason is Reason.OVERLAPPED:
            # The other call is this one, as the process that ended left it in the ledger.
            said += Words(text=f"{MARKER} {Status.UNKNOWN}: This call was not checked: {_NO_BEFORE}.")
        elif mutation.covered and _is_worth_telling(verdict):
            # An error takes the place of the result, and a command's output must not be lost.
            blocks = mutation.mode is Mode.ENFORCE and verdict.status.is_failure and bool(work.files)
            said += words.of_verdict(verdict, blocks=blocks)
        if work.command and not call.roots:
            said += Words(text=f"{MARKER} What this command changed is not known: {_NO_BEFORE}.")
        elif work.command:
            is_parallel = event.client.edits_in_parallel
            others = [other for other in others if other in call.later or other.is_over or other.command or is_parallel]
            builds = work.command.builds or any(other.may_be_building for other in others)
            line, work.told = self._workspace.footprint_line(
                event, work.command, verdict, call.roots, partial(_accounts_for, others), during_build=builds
            )
            said += Words(text=line)
        return said

    def _leeway(self, call: _Open) -> list[str]:
        event = call.event
        is_shared = time.monotonic() - call.began > _ASKED_USER_SECONDS or may_be_formatted(event, list(call.roots))
        allowed = {"trims": event.client.trims_lines, "layout": event.client.is_editor, "any": is_shared}
        return [name for name in allowed if allowed[name]]

    async def _lost_in_scripts(self) -> Words:
        """A script need not print what its calls return, and no hook runs after an MCP error."""
        if not self._script_calls:
            return Words()
        with suppress(LedgerError):
            failed = await wrapped.failures(self._ledger, self._script_calls)
            told = {note.call for note in self._notes.read() if isinstance(note, Told)}
            untold = [entry for entry, _ in failed if entry.intent.id not in told][: wrapped.MAX_TOLD]
            self._notes.add(*(Told(entry.intent.id) for entry in untold))
            del self._script_calls[:-MAX_OPEN_CALLS]  # the stop reads them all
            return Words(text="\n".join(map(wrapped.line_of, untold)))
        return Words()


def _is_same(before: Event, after: Event) -> bool:
    if before.call_id and after.call_id:
        return before.call_id == after.call_id
    return before.tool == after.tool and before.args == after.args


def _compared(plan: Plan, work: _Work, roots: dict[str, Watch]) -> Sequence[Watch]:
    """A look at the whole workspace costs too much for an edit, whose files are known."""
    if work.command:
        return list(dict.fromkeys([*plan.config.watch, *roots.values()]))
    reads_changes = any(each.rule.postcondition and each.rule.postcondition.reads_changes for each in plan.rules)
    return plan.config.watch if reads_changes else ()


def _changes_of(others: list[_Work], files: list[FileChange]) -> list[FileChange]:
    """What other calls were to do to these files. What a command does to one cannot be predicted."""
    found = []
    for file in files:
        for other in others:
            same = (each for each in other.files if os.path.normpath(each.path) == os.path.normpath(file.path))
            found += [replace(each, path=file.path) for each in same]
            found += [FileChange(path=file.path)] * bool(other.command and other.command.names(file.path))
    return found


def _accounts_for(others: list[_Work], path: str) -> bool:
    """Whether a call that overlapped a command made this change, or has told the agent of it."""
    for other in others:
        if path in other.told or any(os.path.normpath(file.path) == path for file in other.files):
            return True
        if other.command and other.command.names(path) and os.path.lexists(path):
            return True
    return False


def _is_worth_telling(verdict: Verdict) -> bool:
    """Not what went well, an error that the agent has seen, or a doubt that a formatter or a parallel call causes."""
    if verdict.reason is Reason.TOOL_ERROR:
        return bool(verdict.changed)
    if verdict.status is Status.VERIFIED:
        return verdict.reason is Reason.LANDED_DESPITE_ERROR
    is_shared = verdict.status is Status.UNKNOWN and OTHER_WRITER in verdict.summary
    return verdict.reason is not Reason.OVERLAPPED and not is_shared
