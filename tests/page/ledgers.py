"""Ledgers to look at, and the two commands that show them."""

import asyncio
import time
from contextlib import aclosing, contextmanager

from msgspec.structs import replace

from effectcheck.config.settings import Settings
from effectcheck.ledger import open_ledger
from tests.support.processes import background, free_port, wait_until
from tests.support.stdio import EFFECTCHECK, effectcheck
from tests.telemetry.rig import notes

MARKUP = "</script><img src=x onerror=\"document.title='taken'\"><b id=planted>$style & ${data}<!--"


def record(folder):
    """Through the real proxy. Of four runs one passes, one is repaired, one fails, and one is never checked."""
    with notes(folder, "--caller-runs") as proxy:
        for run, plans in {"clean": ["ship"], "repaired": ["wait", "ship"], "failed": ["stop"]}.items():
            proxy.meta = {"effectcheck/run": run}
            for plan in plans:
                proxy.call("save_note", title="plan", body=plan)
        proxy.meta = {"effectcheck/run": "mixed"}
        proxy.call("save_note", title="loud", body="1\n2\n3\n4\n5\n6\nquiet\n7\n", fault="shout")
        proxy.call("save_note", title="full", body="x", fault="refuse")
        proxy.call("save_twice")
        proxy.call("send_mail", account=2**63 + 1, password="hunter2-hunter2")
        proxy.call("send_mail")
        proxy.call(MARKUP, **{MARKUP: MARKUP, "say": MARKUP})
        proxy.call("save_note", title="markup", body=MARKUP, fault="shout")
        proxy.call("save_slowly", title="late", body="x", fault="late")
        (folder / "now").touch()
        wait_until(lambda: any(verdict["revision"] for verdict in proxy.log()), "the late note is seen")
    return folder / "ledger.db"


def multiplied(source, path, calls):
    """Copies of a ledger's calls, a second apart, each on a file of its own. Only the oldest is a failure."""

    async def write():
        async with aclosing(open_ledger(Settings(ledger=str(source)), create=False)) as reader:
            found = (await reader.entries()).entries
        verified = next(entry for entry in found if entry.verdict.reason == "observed")
        failed = next(entry for entry in found if entry.verdict.reason == "mismatch")
        start = time.time() - calls

        def copy(number):
            entry, names = verified if number else failed, {"id": f"01K{number:023}", "run": "bulk"}
            touched = {f"/work/notes/note-{number}.md": "changed"}
            intent = replace(entry.intent, started=start + number, touched=touched, **names)
            verdict = replace(entry.verdict, **names)
            return replace(entry, intent=intent, verdict=verdict, ended=start + number, touched=touched)

        async with aclosing(open_ledger(Settings(ledger=str(path)))) as store:
            for first in range(0, calls, 1000):
                await asyncio.gather(*(store.finish(copy(n)) for n in range(first, min(first + 1000, calls))))

    asyncio.run(write())
    return path


def report(ledger, *options):
    out = ledger.with_suffix(".html")
    done = effectcheck("report", "--ledger", ledger, "--out", out, *options)
    assert done.returncode == 0, done.stderr
    return out


@contextmanager
def ui_process(ledger, *options):
    port = free_port()
    argv = [EFFECTCHECK, "ui", "--ledger", ledger, "--listen", f"127.0.0.1:{port}", *options]
    with background(argv, port=port) as process:
        yield f"http://127.0.0.1:{port}/", process


@contextmanager
def ui(ledger, *options):
    with ui_process(ledger, *options) as (url, _):
        yield url
