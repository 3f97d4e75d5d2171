"""Verify a coding agent's own edits and shell commands, and keep it from stopping while something is open.

Each reads the agent's event on stdin, and answers on stdout. `effectcheck wrap --hooks` sets all three up.

  before   looks at what a tool is about to change. It never stops the tool
  after    judges the call, and tells the agent only what is wrong
  stop     holds the agent back while an obligation is open, or with no config while a failed write is not repaired

An agent stops when its hook crashes, so `stop` blocks on its own errors too.
After --max-blocks in a row it gives up, and tells the user.
"""

import argparse
import asyncio
import hashlib
import os
import sys
from contextlib import suppress
from functools import partial
from typing import NamedTuple, NoReturn

from effectcheck.cli import asking, hooking
from effectcheck.cli.options import config_from
from effectcheck.cli.tables import counted
from effectcheck.config.load import state_folder
from effectcheck.core.verdict import MARKER, Status
from effectcheck.engine.ledger import LedgerError
from effectcheck.entrances.assembly import assemble
from effectcheck.entrances.hook import stop
from effectcheck.entrances.hook.notes import GivenUp, Notes
from effectcheck.entrances.hook.runs import gated_run, session_run
from effectcheck.protocols.hook.events import Event, read_payload
from effectcheck.protocols.hook.words import Words, answer
from effectcheck_launcher import hook as launcher


class _Objection(NamedTuple):
    reason: str
    """For the agent."""
    advice: str = ""
    """For the user, once the hook has given up."""
    writes: tuple[str, ...] = ()
    """The failed writes that it is about. Once the hook has given up on them, they hold no later stop."""


def configure(parser: argparse.ArgumentParser) -> None:
    hooking.add_options(parser)
    parser.error = partial(_misused, parser)  # type: ignore[method-assign]


def run(arguments: argparse.Namespace) -> int:
    if arguments.event != "stop":
        flags = {name: [getattr(arguments, name)] for name in ("client", "config", "run", "ledger", "mode")}
        given = flags | {"watch": arguments.watch or []}
        return launcher.main([arguments.event, *(f"--{name}={v}" for name in given for v in given[name] if v)])
    data = _input()
    event = _event(data, arguments.client)
    if event.payload.get("status") in event.client.cut_short:
        _answer(event, None, arguments.max_blocks)
        return 0
    with suppress(OSError, ValueError, EOFError):  # all that it has judged is in the ledger
        launcher.ask(["stop"], data, start=False)
    try:
        objection, notice = asyncio.run(_ask(arguments, event))
    except Exception as error:
        # The agent reads the reason, and a config's errors may quote what it must not see.
        print(f"effectcheck: {error}", file=sys.stderr)
        cause = type(error).__name__
        objection = _Objection(f"UNKNOWN: The gate could not run ({cause}). Tell the user to run `effectcheck gate`.")
        notice = ""
    _answer(event, objection, arguments.max_blocks, notice)
    return 0


def _misused(parser: argparse.ArgumentParser, message: str) -> NoReturn:
    """An agent's runtime takes argparse's exit code 2 for a block, which --max-blocks would never end."""
    data, wrong = _input(), f"the command line of `effectcheck hook` is wrong: {message}"
    event = _event(data, hooking.named_client(sys.argv))
    if not event.payload:
        argparse.ArgumentParser.error(parser, message)
    if event.tool:
        moment = "before" if event.name in ("", event.client.events["before"]) else "after"
        sys.stdout.write(hooking.answer_trouble([moment, *sys.argv], data, wrong)[0])
    else:
        _answer(event, _Objection(f"UNKNOWN: Tell the user that {wrong}"), hooking.MAX_BLOCKS)
    parser.exit()


def _answer(event: Event, objection: _Objection | None, limit: int, notice: str = "") -> None:
    blocks = _count(event, blocking=objection is not None, limit=limit)
    words = Words(notice=notice)
    if objection and blocks <= limit:
        words = Words(text=f"{MARKER} The task is not done yet.\n{objection.reason}", blocks=True)
    elif objection:
        heading = f"effectcheck gave up after {counted(limit, 'block')}. The task is NOT verified."
        words = Words(notice="\n".join(filter(None, (heading, objection.reason, objection.advice))))
        with suppress(OSError):
            Notes(event.session).add(*map(GivenUp, objection.writes))
    sys.stdout.write(answer(event.client, "stop", event.name, words))
    if words.notice and not event.client.answers.notify:
        print(words.notice, file=sys.stderr)


def _input() -> bytes:
    with suppress(OSError):
        if sys.stdin and not sys.stdin.isatty():
            return sys.stdin.buffer.read()
    return b""


def _event(data: bytes, client: str | None) -> Event:
    with suppress(ValueError, OSError):
        return Event.of(read_payload(data), client, os.getcwd())
    return Event.of({}, client, "/")


async def _ask(arguments: argparse.Namespace, event: Event) -> tuple[_Objection | None, str]:
    """Why the agent may not stop, or else what the user should know all the same."""
    config, cwd = config_from(arguments), os.getcwd()
    async with assemble(config, lasting=False) as (verifier, ledger, _):
        gated = await gated_run(config, ledger, event, cwd, is_named=hooking.is_run_named(arguments))
        failed, notice = stop.Failures([], []), ""
        try:
            failed = await stop.failures(
                verifier, ledger, Notes(event.session), "" if gated else session_run(event, cwd)
            )
        except (LedgerError, OSError) as error:
            if not gated:  # the gate's report says so itself
                notice = f"effectcheck could not check this session's writes: {error}"
        heading = "FAILED: These writes failed, and are not repaired. Repair them, or tell the user why not."
        reasons, advice = [heading, *failed.lines] if failed.lines else [], ""
        if gated:
            report, advice = await asking.ask_gate(verifier, ledger, gated, arguments.strict, arguments.wait)
            if report.status is not Status.VERIFIED:
                reasons = report.for_agent().lines() + reasons
            elif report.carried_over or report.late_before:
                notice = f"effectcheck: {report.lines()[0]}\n{advice}"
    return (_Objection("\n".join(reasons), advice, tuple(failed.unrepaired)) if reasons else None), notice


def _count(event: Event, *, blocking: bool, limit: int) -> int:
    """Which block in a row this would be. Each stop is a new process, so the count is kept in a file."""
    session = ascii((event.session or None, event.payload.get("agent_id"))).encode()
    path = state_folder() / "blocks" / hashlib.sha256(session).hexdigest()[:32]
    active = event.payload.get("stop_hook_active") if event.client.says_if_held else True
    blocks = 1
    if active is not False:
        with suppress(OSError, ValueError):
            blocks += int(path.read_text())
    try:
        if blocking and blocks <= limit:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.write_text(str(blocks))
        else:
            path.unlink(missing_ok=True)
    except OSError:
        return limit + 1 if active else 1  # with no way to count, block once at most
    return blocks
