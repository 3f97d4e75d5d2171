"""`hook before` and `hook after`, inside the resident process: from each one's flags and variables to a `Session`."""

import argparse
import asyncio
import gc
import logging
import os
import socket
from contextlib import AsyncExitStack, suppress
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NoReturn

from msgspec.structs import replace

from effectcheck.cli import asking
from effectcheck.cli.errors import UsageError
from effectcheck.cli.options import config_from, config_path
from effectcheck.config.load import Config
from effectcheck.config.reader import ConfigError
from effectcheck.config.settings import Settings
from effectcheck.core.errors import Refused
from effectcheck.core.redact import is_secret_name
from effectcheck.core.seconds import Seconds
from effectcheck.engine.ledger import LedgerError
from effectcheck.entrances.assembly import Assembly, assemble
from effectcheck.entrances.hook.notes import Notes
from effectcheck.entrances.hook.resident import Request, serve
from effectcheck.entrances.hook.runs import gated_run, session_run
from effectcheck.entrances.hook.session import Session
from effectcheck.protocols.hook.clients import CLIENTS, Client, Moment
from effectcheck.protocols.hook.events import Event, read_payload
from effectcheck.protocols.hook.words import Words, answer, of_trouble

log = logging.getLogger(__name__)

MAX_BLOCKS = 3
BUDGET = Seconds(20)
"""In place of the usual default. A client waits for a hook, and the first look at a large workspace takes seconds."""


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("event", choices=["before", "after", "stop"], help="The event that the hook is set up for.")
    parser.add_argument(
        "--client", choices=sorted(CLIENTS), help="The coding agent. Default: the one that the input shows."
    )
    asking.add_options(parser, "mode")
    parser.add_argument(
        "--max-blocks",
        type=int,
        default=MAX_BLOCKS,
        metavar="N",
        help=f"How many times in a row `stop` holds the agent back. Default: {MAX_BLOCKS}.",
    )


def is_run_named(arguments: argparse.Namespace) -> bool:
    return bool(arguments.run or os.environ.get("EFFECTCHECK_RUN"))


def printed(client: Client, moment: Moment, event: str, words: Words) -> tuple[str, str]:
    """For stdout and stderr. Not every client shows the user a message."""
    return answer(client, moment, event, words), words.notice and f"{words.notice}\n"


def answer_trouble(argv: list[str], data: bytes, cause: str) -> tuple[str, str]:
    """Even where the command line or the input is what is wrong."""
    payload = {}
    with suppress(ValueError):
        payload = read_payload(data)
    event = Event.of(payload, named_client(argv), "/")
    moment: Moment = "after" if argv[0] == "after" else "before"
    return printed(event.client, moment, event.name, of_trouble(moment, cause))


def named_client(argv: list[str]) -> str | None:
    words = [part for word in argv for part in word.split("=", 1)]
    return next((value for flag, value in pairwise(words) if flag == "--client"), None)


def reside(address: str) -> int:
    """Its stdin is the socket that listens at this address."""

    async def live() -> None:
        async with AsyncExitStack() as stack:
            hooks = Hooks(stack)
            await serve(listener, Path(address), hooks.handle, hooks.is_waiting)

    listener = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    gc.set_threshold(10_000)
    asyncio.run(live())
    return 0


class Hooks:
    """The process serves one session, so it takes on the folder and the variables of that session's hooks."""

    def __init__(self, stack: AsyncExitStack) -> None:
        self._stack = stack
        self._loading = asyncio.Lock()
        self._inputs: object = None
        self._assembly: Assembly | None = None
        self._session: Session | None = None

    def is_waiting(self) -> bool:
        return bool(self._session and self._session.is_waiting)

    async def handle(self, request: Request) -> tuple[str, str]:
        try:
            return await self._handle(request)
        except (ConfigError, UsageError, LedgerError, Refused, OSError) as error:
            return answer_trouble(request.argv, request.data, str(error))
        except Exception as error:
            log.exception("a hook failed")
            return answer_trouble(request.argv, request.data, f"it failed with {type(error).__name__}")

    async def _handle(self, request: Request) -> tuple[str, str]:
        if request.argv == ["stop"]:
            if self._session:
                await self._session.stop()
            return "", ""
        arguments = _parser().parse_args(request.argv)
        event = Event.of(read_payload(request.data), arguments.client, request.cwd)
        if not event.tool:
            raise UsageError("its input has no tool_name")
        async with self._loading:
            # A call ends under the config that it began with, even if it was the config that it edited.
            if not (arguments.event == "after" and self._session and self._session.has_begun(event)):
                await self._load(arguments, request, event)
        assert self._session and self._assembly
        session, (verifier, ledger, _) = self._session, self._assembly
        run = await gated_run(verifier.config, ledger, event, request.cwd, is_named=is_run_named(arguments))
        step = session.before if arguments.event == "before" else session.after
        return printed(
            event.client, arguments.event, event.name, await step(event, run or session_run(event, request.cwd))
        )

    async def _load(self, arguments: argparse.Namespace, request: Request, event: Event) -> None:
        """The config is read again whenever anything that it is made from has changed."""
        os.chdir(request.cwd)
        if request.environ != dict(os.environ):
            os.environ.clear()
            os.environ.update(request.environ)
        if (inputs := _inputs(arguments)) == self._inputs:
            return
        config = _for_hooks(config_from(arguments))
        if self._assembly and config.settings.ledger == self._assembly.verifier.config.settings.ledger:
            self._assembly.verifier.reload(config)
        else:
            await self._stack.aclose()
            self._session = self._assembly = self._inputs = None
            self._assembly = await self._stack.enter_async_context(assemble(config))
            self._session = Session(self._assembly.verifier, self._assembly.ledger, Notes(event.session))
            self._stack.push_async_callback(self._session.close)
        self._inputs = inputs


def _for_hooks(config: Config) -> Config:
    settings, ledger = config.settings, config.settings.ledger
    settings = replace(
        settings,
        infer=False,  # the pack says what an edit must do, and a guess about a command would only cost tokens
        budget=BUDGET if settings.budget is Settings().budget else settings.budget,
        ledger=ledger if "://" in ledger else os.path.abspath(os.path.expanduser(ledger)),
    )
    return replace(config, settings=settings)


def _inputs(arguments: argparse.Namespace) -> object:
    path, text = config_path(arguments), b""
    with suppress(OSError):
        text = path.read_bytes() if path else b""
    variables = {
        name: value
        for name, value in os.environ.items()
        if name.startswith("EFFECTCHECK_")
        or name == "HOME"
        or is_secret_name(name)
        or b"${%s" % os.fsencode(name) in text
    }
    places = [
        path,
        arguments.ledger,
        *(arguments.watch or ()),
        *(variables.get(f"EFFECTCHECK_{n}") for n in ("LEDGER", "WATCH")),
    ]
    resolved = [place if "://" in str(place) else os.path.realpath(place) for place in places if place]
    return arguments.run, arguments.mode, resolved, text, variables


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"the command line of `effectcheck hook` is wrong: {message}")


@cache
def _parser() -> argparse.ArgumentParser:
    parser = _Parser(add_help=False, allow_abbrev=False)
    add_options(parser)
    return parser
