"""List the runs in the ledger, or open or close one.

effectcheck runs            each run, with its calls by status and its obligations as they were last seen
effectcheck runs open [ID]  record the config's obligations and their `before` now, for a task that has no proxy yet
effectcheck runs close ID   end the run, so that its name starts afresh; its records stay until they are pruned
"""

import argparse
import asyncio
import shlex
from contextlib import aclosing
from typing import Any

from effectcheck.cli import tables
from effectcheck.cli.errors import UsageError
from effectcheck.cli.options import add_settings, config_from
from effectcheck.cli.tables import counted, iso_time, local_time, note, print_json, safe
from effectcheck.config.load import Config
from effectcheck.core.pack import OutOfReach
from effectcheck.core.records import Gap, Run
from effectcheck.core.verdict import Status
from effectcheck.ledger import RunSummary, Store, open_ledger

_TABLE_ROWS = 50
_ALL_ROWS = 10**9


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action", nargs="?", choices=["open", "close"], metavar="open|close", help="What to do with the run."
    )
    parser.add_argument("id", nargs="?", metavar="ID", help="The run's name. `open` defaults to --run.")
    add_settings(parser, "ledger", "run", "watch")
    parser.add_argument(
        "--limit", type=tables.limit, metavar="N", help=f"Only the latest N. Default: {_TABLE_ROWS}, or all in JSON."
    )
    parser.add_argument("--json", action="store_true", help="Print one JSON object a line, oldest first.")


def run(arguments: argparse.Namespace) -> int:
    if arguments.run and (not arguments.action or arguments.id not in (None, arguments.run)):
        raise UsageError("--run stands for the ID of `runs open` or `runs close`")
    arguments.id = arguments.id or arguments.run
    if arguments.action == "open":
        asyncio.run(_open(config_from(arguments), arguments.id, as_json=arguments.json))
        return 0
    if arguments.action and not arguments.id:
        raise UsageError("say which run to close: `effectcheck runs close ID`")
    asyncio.run(_run(open_ledger(config_from(arguments, judges=False).settings, create=False), arguments))
    return 0


async def _run(store: Store, arguments: argparse.Namespace) -> None:
    async with aclosing(store):
        if arguments.action:
            await _close(store, arguments.id, as_json=arguments.json)
        elif arguments.json:
            for summary in reversed(await store.runs(limit=arguments.limit or _ALL_ROWS)):
                print_json(await _as_json(store, summary))
        else:
            await _show_table(store, arguments.limit or _TABLE_ROWS)


async def _open(config: Config, name: str | None, *, as_json: bool) -> None:
    from effectcheck.entrances.assembly import assemble

    name = name or config.settings.run
    async with assemble(config, lasting=False, create_ledger=True) as (verifier, store, _):
        earlier = await store.find_run(name)
        try:
            opened = await verifier.open_run(name)
        except OutOfReach as error:
            raise UsageError(f"{error}; nothing was recorded, so try again when it is up") from None
        if as_json:
            await _print_one(store, opened)
        elif earlier:
            print(f"{safe(name)} has been open since {local_time(opened.opened)}, and keeps its `before`.")
        else:
            print(f"Opened {safe(name)}, with {counted(len(opened.declarations), 'obligation')}.")
    if config.path is None:
        note("No config was given, so no obligation was recorded. Give the proxy's, with -c FILE.")
    elif earlier:
        note(f"For a new task, first close it: `effectcheck runs close {shlex.quote(name)}`.")


async def _print_one(store: Store, run: Run) -> None:
    for summary in await store.runs(run.name, limit=1, before=run.id + 1):
        print_json(await _as_json(store, summary))


async def _close(store: Store, name: str, *, as_json: bool) -> None:
    closed = await store.close_run(name)
    if closed is None:
        raise UsageError(f"no run {safe(name)} is open in {store.location}; `effectcheck runs` lists them")
    if as_json:
        await _print_one(store, closed)
    else:
        print(f"Closed {safe(name)}. The next call under that name starts a new run.")


async def _show_table(store: Store, limit: int) -> None:
    found = await store.runs(limit=limit + 1)
    if not found:
        note(f"No runs are recorded in {store.location} yet. One opens with its first write through a proxy.")
        return
    shown = found[:limit][::-1]
    rows = [("RUN", "OPENED", "CLOSED", *Status, "IN FLIGHT", "OBLIGATIONS")]
    for summary in shown:
        run, obligations = summary.run, await store.obligation_statuses(summary.run)
        held = obligations.count(Status.VERIFIED)
        times = local_time(run.opened), "open" if run.closed is None else local_time(run.closed)
        numbers = map(str, [*summary.counts.values(), summary.in_flight])
        rows.append(
            (run.name, *times, *numbers, f"{held} of {len(obligations)} held when last seen" if obligations else "none")
        )
    heading, *lines = tables.table(rows)
    print(heading)
    for summary, line in zip(shown, lines, strict=True):
        print(line)
        for gap in await store.gaps(summary.run.id):
            stretch = f"from {local_time(gap.since)} to {local_time(gap.until)}"
            print(f"    Gap {stretch}, with {counted(gap.calls, 'call')}: {safe(gap.cause)}")
    if len(found) > limit:
        note(f"These are the latest {limit}. Use --limit for more, or --json for all.")


async def _as_json(store: Store, summary: RunSummary) -> dict[str, Any]:
    run = summary.run
    obligations = zip(run.declarations, await store.obligation_statuses(run), strict=True)
    return {
        "run": run.name,
        "opened": iso_time(run.opened),
        "closed": None if run.closed is None else iso_time(run.closed),
        "calls": summary.counts,
        "in_flight": summary.in_flight,
        "obligations": [{"name": one.name, "describe": one.describe, "status": status} for one, status in obligations],
        "gaps": [_gap(gap) for gap in await store.gaps(run.id)],
    }


def _gap(gap: Gap) -> dict[str, Any]:
    return {"since": iso_time(gap.since), "until": iso_time(gap.until), "calls": gap.calls, "cause": gap.cause}
