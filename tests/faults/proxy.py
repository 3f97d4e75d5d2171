"""One real proxy process, and a reader of its ledger."""

import asyncio
import json
import os
import signal
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from effectcheck.config.settings import Settings
from effectcheck.core.records import Entry
from effectcheck.ledger import Filter, Store, open_ledger
from tests.support.processes import PATIENCE_SECONDS

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Setup:
    folder: Path
    ledger: str
    broken: str = ""
    """One of `launch.BREAKS` or `launch.HARDSHIPS`."""
    config: Path = HERE / "effectcheck.yaml"
    options: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict)


class Proxy:
    def __init__(self, setup: Setup, process: asyncio.subprocess.Process) -> None:
        self.setup = setup
        self.process = process

    @classmethod
    async def start(cls, setup: Setup, source: str, wire: Sequence[str]) -> "Proxy":
        setup.folder.mkdir(parents=True, exist_ok=True)
        env = {name: value for name, value in os.environ.items() if not name.startswith(("EFFECTCHECK_", "OTEL_"))}
        env |= {"SOURCE_URL": source, "EFFECTCHECK_LEDGER": setup.ledger, "BREAK": setup.broken, **setup.env}
        argv = [sys.executable, "-P", HERE / "launch.py", "proxy", "-c", setup.config, *setup.options, *wire]
        with (setup.folder / "stderr").open("ab") as stderr:
            pipes = {"stdin": asyncio.subprocess.PIPE, "stdout": asyncio.subprocess.PIPE, "stderr": stderr}
            process = await asyncio.create_subprocess_exec(
                *map(str, argv), cwd=setup.folder, env=env, limit=2**24, start_new_session=True, **pipes
            )
        return cls(setup, process)

    @property
    def stderr(self) -> str:
        return (self.setup.folder / "stderr").read_text(errors="replace")

    async def listening(self, port: int) -> None:
        async with asyncio.timeout(PATIENCE_SECONDS):
            while True:
                if self.process.returncode is not None:
                    raise ConnectionError(f"The proxy ended before it listened. {self.stderr[-2000:]}")
                with suppress(OSError):
                    _, writer = await asyncio.open_connection("127.0.0.1", port)
                    return writer.close()
                await asyncio.sleep(0.05)

    async def usage(self, *, collected: bool = False) -> dict[str, int]:
        counts = self.setup.folder / "counts.json"
        counts.unlink(missing_ok=True)
        self.process.send_signal(signal.SIGVTALRM if collected else signal.SIGURG)
        async with asyncio.timeout(PATIENCE_SECONDS):
            while not counts.exists():
                await asyncio.sleep(0.02)
        process = psutil.Process(self.process.pid)
        outside = {"kilobytes": process.memory_info().rss // 1024, "descriptors": process.num_fds()}
        return {**outside, "threads": process.num_threads(), **json.loads(counts.read_text())}

    async def end(self, number: int = signal.SIGTERM) -> None:
        with suppress(ProcessLookupError):
            self.process.send_signal(number)
        try:
            await asyncio.wait_for(self.process.wait(), PATIENCE_SECONDS)
        finally:
            with suppress(ProcessLookupError):
                self.process.kill()


def reading(ledger: str) -> aclosing[Store]:
    """As `effectcheck log` opens it."""
    return aclosing(open_ledger(Settings(ledger=ledger), create=False))


async def entries(reader: Store, since: float) -> AsyncIterator[Entry]:
    """Every revision of every call that began since then."""
    after = None
    while True:
        page = await reader.entries(Filter(since=since), limit=1000, after=after)
        for entry in page.entries:
            for revision in await reader.revisions(entry.intent.id) if entry.verdict.revision else [entry]:
                yield revision
        if not (after := page.next):
            return
