"""Keep a coding agent from stopping while an obligation is open.

`effectcheck hook stop` is a Stop hook: it reads the event on stdin and asks the gate.
An agent stops when its hook crashes, so this one blocks on its own errors too.
After --max-blocks in a row it gives up, and tells the user.
"""

import argparse
import hashlib
import json
import sys
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, NoReturn

from effectcheck.cli import asking
from effectcheck.cli.tables import counted, print_json
from effectcheck.config.load import state_folder
from effectcheck.core.verdict import MARKER, Status

_MAX_BLOCKS = 3


class _Objection(NamedTuple):
    reason: str
    """For the agent."""
    advice: str = ""
    """For the user, once the hook has given up."""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("event", choices=["stop"], help="The event that the hook is set up for.")
    asking.add_options(parser)
    parser.add_argument(
        "--max-blocks", type=int, default=_MAX_BLOCKS, metavar="N", help=f"When to give up. Default: {_MAX_BLOCKS}."
    )
    parser.error = partial(_misused, parser)  # type: ignore[method-assign]


def run(arguments: argparse.Namespace) -> int:
    event = _event()
    objection, notice = _ask(arguments)
    _answer(event, objection, arguments.max_blocks)
    if notice:
        print_json({"systemMessage": notice})
    return 0


def _misused(parser: argparse.ArgumentParser, message: str) -> NoReturn:
    """An agent's runtime takes argparse's exit code 2 for a block, which --max-blocks would never end."""
    if not (event := _event()):
        argparse.ArgumentParser.error(parser, message)
    reason = f"UNKNOWN: Tell the user that the command line of `effectcheck hook` is wrong: {message}"
    _answer(event, _Objection(reason), _MAX_BLOCKS)
    parser.exit()


def _answer(event: dict[str, Any], objection: _Objection | None, limit: int) -> None:
    blocks = _count(event, blocking=objection is not None, limit=limit)
    if objection and blocks <= limit:
        print_json({"decision": "block", "reason": f"{MARKER} The task is not done yet.\n{objection.reason}"})
    elif objection:
        heading = f"effectcheck gave up after {counted(limit, 'block')}. The task is NOT verified."
        print_json({"systemMessage": "\n".join(filter(None, (heading, *objection)))})


def _event() -> dict[str, Any]:
    with suppress(ValueError, OSError, RecursionError):
        if sys.stdin and not sys.stdin.isatty() and isinstance(event := json.loads(sys.stdin.buffer.read()), dict):
            return event
    return {}


def _ask(arguments: argparse.Namespace) -> tuple[_Objection | None, str]:
    """Why the agent may not stop, or else what the user should know all the same."""
    try:
        report, advice = asking.ask(arguments)
    except Exception as error:
        # The agent reads the reason, and a config's errors may quote what it must not see.
        print(f"effectcheck: {error}", file=sys.stderr)
        cause = type(error).__name__
        return _Objection(f"UNKNOWN: The gate could not run ({cause}). Tell the user to run `effectcheck gate`."), ""
    if report.status is not Status.VERIFIED:
        return _Objection("\n".join(report.lines()), advice), ""
    return None, f"effectcheck: {report.lines()[0]}\n{advice}" if report.carried_over or report.late_before else ""


def _count(event: dict[str, Any], *, blocking: bool, limit: int) -> int:
    """Which block in a row this would be. Each stop is a new process, so the count is kept in a file."""
    session = ascii((event.get("session_id"), event.get("agent_id"))).encode()
    path = state_folder() / "blocks" / hashlib.sha256(session).hexdigest()[:32]
    # Gemini CLI, whose event this is, says false again whenever the agent has called a tool since the last block.
    active = True if event.get("hook_event_name") == "AfterAgent" else event.get("stop_hook_active")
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
