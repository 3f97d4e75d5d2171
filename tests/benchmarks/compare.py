"""One lane against another: our proxy against its peers, and an inferred write against one under a rule."""

from dataclasses import replace
from functools import partial

from tests.benchmarks.callers import WrongReply
from tests.benchmarks.lanes import Lane, all_running, bare, effectcheck, fastmcp, floor, nginx, ours, running, verimcp
from tests.benchmarks.measure import BURST_SECONDS, Row, burst, cpu_of, in_turns, megabytes

VERIMCP, WRITE = Lane("stdio", verimcp), ours("stdio", "write")
INFERRED = ours("stdio", "write_ticket", proxy=effectcheck)
TICKET_RULE = """\
version: 1
rules:
  - name: update-ticket
    match: {tool: update_ticket}
    observe:
      ticket: {from: upstream, tool: get_ticket, arguments: {id: "{{ args.id }}"}}
    expect:
      - after.ticket.json.body == args.body
    preserve:
      - after.ticket.json.status == before.ticket.json.status
      - after.ticket.json.priority == before.ticket.json.priority
"""


async def stdio(rounds, seconds=BURST_SECONDS):
    async def start(lane):
        async with running(lane) as fresh:
            return fresh.start_seconds * 1000

    in_python = ours("python", "write"), Lane("python", work="write")
    async with all_running(VERIMCP, ours("stdio"), WRITE, *in_python, ours("stdio", "write", proxy=floor)) as runs:
        peer, read, write, in_process, tool, least = await cpu_of(runs, 2 * rounds, seconds=seconds)
        memory = [megabytes(runs[2])], [megabytes(runs[0])]
    starts = await in_turns(3 * rounds, partial(start, WRITE), partial(start, VERIMCP))
    added = [both - alone for both, alone in zip(in_process, tool, strict=True)]  # they share the process
    return [
        Row("stdio read", "verimcp's read", read, peer, "µs", 0.1),
        Row("stdio verified write", "verimcp's read", write, peer, "µs", 1.8),
        Row("stdio write, only the looks and the ledger", "verimcp's read", least, peer, "µs"),
        Row("stdio start, wall time", "verimcp", *starts, "ms", 1.1),
        Row("stdio memory", "verimcp", *memory, "MB", 2),
        Row("Verified write in process", "ours over stdio", added, write, "µs", 1),
    ]


async def network(rounds):
    http = [Lane("http", nginx), Lane("http", bare), ours("http"), Lane("http", fastmcp)]
    writes = [ours("http", "write"), ours("http", "write", traced=True)]
    async with all_running(*http, *writes, Lane("grpc", bare), ours("grpc")) as runs:
        of_nginx, relay, read, of_fastmcp, write, traced, grpc_relay, grpc = await cpu_of(runs, 2 * rounds)
    return [
        Row("HTTP read", "aiohttp relay", read, relay, "µs", 1.25),
        Row("HTTP read", "FastMCP's read", read, of_fastmcp, "µs"),
        Row("HTTP read", "nginx", read, of_nginx, "µs"),
        Row("HTTP verified write", "FastMCP's read", write, of_fastmcp, "µs"),
        Row("HTTP verified write, traced", "FastMCP's read", traced, of_fastmcp, "µs", 0.55),
        Row("gRPC read", "grpc.aio relay", grpc, grpc_relay, "µs", 1.4),
    ]


async def inference(rounds, seconds=BURST_SECONDS):
    ruled = ours("stdio", "write_ticket", config=TICKET_RULE)
    async with all_running(INFERRED, ruled, replace(ruled, proxy=None, ours=False)) as runs:
        cpu = await cpu_of(runs[:2], 2 * rounds, seconds=seconds)
        *proxied, direct = await in_turns(rounds, *(partial(burst, run, seconds, in_flight=1) for run in runs))
        reads = [[(await run.caller.request("benchmark/reads", {}))["reads"] / run.calls] for run in runs[:2]]
    if reads[0] != reads[1]:
        raise WrongReply(f"inference and the rule do not make the same looks: {reads}")
    added = [[a.milliseconds - b.milliseconds for a, b in zip(bursts, direct, strict=True)] for bursts in proxied]
    return [
        Row("Inferred write", "a rule", *cpu, "µs", 1.5),
        Row("Inferred write, added wall time", "a rule", *added, "ms"),
        Row("Inferred write, extra reads", "a rule", *reads, ""),
    ]
