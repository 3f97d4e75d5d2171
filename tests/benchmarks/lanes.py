"""Each way from a caller to the tool server: straight, through us, or through a peer."""

import asyncio
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

import aiohttp
import psutil

from effectcheck import Status
from effectcheck.config.settings import Settings
from effectcheck.ledger import Filter, open_ledger
from tests.benchmarks.callers import Grpc, Http, InProcess, Stdio, WrongReply
from tests.support import install
from tests.support.processes import PATIENCE_SECONDS, end, free_port, is_listening
from tests.support.stdio import EFFECTCHECK

VERIMCP, FASTMCP, NGINX = "verimcp==0.3.0", "fastmcp==4.2.10", "nginx=1.31.1"
HERE = Path(__file__).parent
UPSTREAM = [sys.executable, HERE / "upstream.py"]
QUIET = {"DO_NOT_TRACK": "1", "FASTMCP_CHECK_FOR_UPDATES": "off", "GRPC_VERBOSITY": "ERROR"}
EXPORT_SECONDS = 0.2

CONFIG = """\
version: 1
sources:
  notes: {kind: file, root: notes, reveal: true}
rules:
  - name: save-note
    match: {tool: save_note}
    observe:
      note: {from: notes, path: "{{ args.name }}.txt"}
    expect:
      - after.note.text == args.body
"""

NGINX_CONFIG = """\
daemon off; master_process off; pid nginx.pid; error_log stderr; user %s %s;
events {}
http {
  access_log off;
  client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
  upstream tools { server 127.0.0.1:%d; keepalive 64; }
  server {
    listen 127.0.0.1:%d;
    location / { proxy_pass http://tools; proxy_http_version 1.1; proxy_set_header Connection ""; }
  }
}
"""


@dataclass
class Site:
    """The folder and the ports of one running lane."""

    wire: str
    folder: Path
    port: int = field(default_factory=free_port)
    upstream: int = field(default_factory=free_port)
    server: list = field(default_factory=list)


def effectcheck(site, *options):
    start = [EFFECTCHECK, "proxy", "--ledger", "ledger.db", *options]
    if site.wire == "stdio":
        return [*start, "--", *site.server]
    return [*start, "--listen", f"127.0.0.1:{site.port}", "--upstream", f"{site.wire}://127.0.0.1:{site.upstream}"]


def configured(site):
    return effectcheck(site, "-c", "effectcheck.yaml")


def floor(site):
    return [sys.executable, "-P", HERE / "floor.py", *site.server]


def verimcp(site):
    return [install.venv(VERIMCP) / "bin" / "verimcp", "--", *site.server]


def bare(site):
    relay = "aiohttp" if site.wire == "http" else "grpc"
    return [sys.executable, HERE / "peers.py", relay, site.port, site.upstream]


def fastmcp(site):
    return [install.venv(FASTMCP) / "bin" / "python", HERE / "peers.py", "fastmcp", site.port, site.upstream]


def nginx(site):
    user = site.folder.owner(), site.folder.group()  # its default group is not on every system
    (site.folder / "nginx.conf").write_text(NGINX_CONFIG % (*user, site.upstream, site.port))
    program = install.conda(NGINX, provides="nginx") / "bin" / "nginx"
    return [program, "-e", "stderr", "-p", site.folder, "-c", site.folder / "nginx.conf"]


@dataclass(frozen=True)
class Lane:
    wire: str
    proxy: Callable[[Site], list] | None = None
    """Its command line. With none, the caller talks to the server itself."""
    work: str = "read"
    """A method of the caller."""
    server: Callable[[Path], list] = lambda notes: [*UPSTREAM, "stdio", notes]
    """Its command line on stdio."""
    traced: bool = False
    config: str = CONFIG
    ours: bool = False


def ours(wire, work="read", proxy=configured, **more):
    return Lane(wire, proxy, work, ours=True, **more)


@dataclass
class Running:
    lane: Lane
    site: Site
    caller: Stdio | Http | Grpc | InProcess
    processes: list[psutil.Process]
    """The proxy's own, without the server that it wraps."""
    start_seconds: float
    """From starting the proxy to the list of tools, or to the first reply of gRPC."""
    calls: int = 0


@asynccontextmanager
async def running(lane, folder=None):
    """At its end, each of our writes must have its verdict in the reply, the ledger and, if traced, the collector."""
    async with AsyncExitStack() as stack:
        site = Site(lane.wire, folder or Path(stack.enter_context(tempfile.TemporaryDirectory())))
        notes = site.folder / "notes"
        notes.mkdir(exist_ok=True)
        (site.folder / "effectcheck.yaml").write_text(lane.config)
        recorded = await _recorded(site)
        if lane.wire == "stdio":
            site.server = lane.server(notes)
        elif lane.wire != "python":
            arguments = [notes, site.upstream] if lane.wire == "http" else [site.upstream]
            await _listening(_start(stack, [*UPSTREAM, lane.wire, *arguments], site), site.upstream, site)
        async with AsyncExitStack() as inner:
            run = await _open(inner, lane, site)
            yield run
        if lane.ours and lane.work.startswith("write"):
            counts = {"replies": run.caller.verified, "ledger": await _recorded(site) - recorded}
            counts |= {"spans": await _spans(site)} if lane.traced else {}
            if set(counts.values()) != {run.calls}:
                raise WrongReply(f"{run.calls} writes gave these VERIFIED: {counts}")


@asynccontextmanager
async def all_running(*lanes):
    async with AsyncExitStack() as stack:
        yield [await stack.enter_async_context(running(lane)) for lane in lanes]


async def _open(stack, lane, site):
    if lane.wire == "python":
        started = time.perf_counter()
        stack.push_async_callback((caller := InProcess(site.folder, verifies=lane.ours)).close)
        return Running(lane, site, caller, [psutil.Process()], time.perf_counter() - started)
    argv = lane.proxy(site) if lane.proxy else site.server
    traces = {
        "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{site.upstream}",
        "OTEL_BSP_SCHEDULE_DELAY": str(int(EXPORT_SECONDS * 1000)),
    }
    started = time.perf_counter()
    process = _start(stack, argv, site, traces if lane.traced else {}) if argv else None
    if lane.wire == "stdio":
        caller = Stdio(process)
    else:
        port = await _listening(process, site.port, site) if process else site.upstream
        caller = Http(port) if lane.wire == "http" else Grpc(port)
    stack.push_async_callback(caller.close)
    async with asyncio.timeout(PATIENCE_SECONDS):
        await caller.open()
    seconds = time.perf_counter() - started
    family = [own := psutil.Process(process.pid), *own.children()] if lane.proxy else []
    return Running(lane, site, caller, [p for p in family if p.cmdline() != list(map(str, site.server))], seconds)


def _start(stack, argv, site, variables=()):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("EFFECTCHECK_", "OTEL_"))}
    pipe = subprocess.PIPE if site.wire == "stdio" else subprocess.DEVNULL
    with open(site.folder / "stderr", "ab") as stderr:
        process = subprocess.Popen(
            list(map(str, argv)),
            cwd=site.folder,
            env=inherited | QUIET | dict(variables),
            stdin=pipe,
            stdout=pipe,
            stderr=stderr,
            start_new_session=True,
        )
    stack.callback(end, process)
    return process


async def _listening(process, port, site):
    async with asyncio.timeout(PATIENCE_SECONDS):
        while not is_listening(port):
            if process.poll() is not None:
                raise RuntimeError(f"{process.args[0]} did not start:\n{(site.folder / 'stderr').read_text()}")
            await asyncio.sleep(0.002)
    return port


async def _recorded(site):
    path = site.folder / "ledger.db"
    if not path.exists():
        return 0
    async with aclosing(open_ledger(Settings(ledger=str(path)))) as ledger:
        return await ledger.count(Filter(status=Status.VERIFIED))


async def _spans(site):
    async with aiohttp.request("GET", f"http://127.0.0.1:{site.upstream}/verdicts") as reply:
        return await reply.json()
