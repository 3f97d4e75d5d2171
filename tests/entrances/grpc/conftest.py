"""One shop and one proxy for the tests that leave them as they are. Each test has ticket ids of its own."""

import itertools
import sys

import pytest

from tests.support.grpc import Line, Shop, Ticket, proxy
from tests.support.processes import free_port

CONFIG = """
version: 1
caller_runs: true
sources:
  shop: {kind: grpc, url: "${SHOP}", reveal: true}
  gone: {kind: grpc, url: "grpc://127.0.0.1:${CLOSED_PORT}"}
  program: {kind: command, argv: ["${PYTHON}", -ISc, "print(7)"]}
rules:
  - name: dry-run
    match: {grpc: "shop.v1.Tickets/*", when: "has(args.dry_run) && args.dry_run"}
    reads: true
  - name: save
    match: {grpc: [shop.v1.Tickets/Save*, shop.v1.Tickets/Import, shop.v1.Tickets/Chat], when: "args.tags == []"}
    receipt: {drop: [success, message, done]}
    observe: &ticket
      ticket: {from: shop, method: shop.v1.Tickets/GetTicket, request: {id: "{{ args.id }}"}}
    expect: &same
      - after.ticket.json.title == args.title
      - after.ticket.json.count == args.count
  - name: settles
    match: {grpc: "*/Save", when: "'settles' in args.tags"}
    settle: 20s
    observe: *ticket
    expect: *same
  - name: guarded
    match: {grpc: ["*/Save", "*/Import"], when: "'guarded' in args.tags"}
    retry_guard: true
    observe: *ticket
    expect: *same
  - name: annotate
    match: {grpc: "*/Save", when: "'annotate' in args.tags"}
    mode: annotate
    receipt: {keep: [id]}
    observe: *ticket
    expect: *same
  - name: shadow
    match: {grpc: "*/SaveSlowly", when: "'shadow' in args.tags"}
    mode: shadow
    observe: *ticket
    expect: *same
  - name: source-down
    match: {grpc: "*/Save", when: "'source-down' in args.tags"}
    observe: {ticket: {from: gone, method: shop.v1.Tickets/GetTicket, request: {id: "{{ args.id }}"}}}
    expect: *same
  - name: indexed
    match: {grpc: "*/Save", when: "'indexed' in args.tags"}
    witnesses:
      - {observe: *ticket, expect: *same}
      - observe: {ticket: {from: shop, method: shop.v1.Tickets/GetIndexed, request: {id: "{{ result.json.id }}"}}}
        expect: *same
  - name: whole
    match: {grpc: "*/Save", when: "'whole' in args.tags"}
    observe: *ticket
    expect: [after.ticket.json == args, "after.ticket.json.seats[7] == 'aisle'"]
  - name: program
    match: {grpc: "*/Save", when: "'program' in args.tags"}
    observe: {run: {from: program}}
    expect: [after.run.json == 7]
"""

_ids = itertools.count(2**62 + 1)  # a double cannot tell them apart


@pytest.fixture(scope="package")
def shop():
    with Shop() as running:
        yield running


@pytest.fixture(scope="package")
def line(shop):
    with Line(shop.port) as running:
        yield running


@pytest.fixture(scope="package")
def through(shop, line, tmp_path_factory):
    env = {"SHOP": shop.url, "CLOSED_PORT": str(free_port()), "PYTHON": sys.executable}
    with proxy(line.url, tmp_path_factory.mktemp("grpc"), config=CONFIG, env=env) as running:
        yield running


@pytest.fixture
def ticket():
    """Makes a new ticket. Its tags choose the rule."""
    return lambda *tags, **fields: Ticket(**{"id": next(_ids), "title": "Broken lamp", "tags": tags, **fields})
