"""Serves the page live. It only reads, and only for a `Host` that it knows, so no other site can reach it by DNS."""

import ipaddress
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler

from effectcheck.config.settings import Address
from effectcheck.engine.ledger import LedgerError
from effectcheck.ledger import Filter
from effectcheck.ledger.reader import Reader
from effectcheck.network.ports import listening
from effectcheck.page import calls, changes, listing, page
from effectcheck.page.overview import overview

PAGE_ROWS = 100
SUBJECT_ROWS = 500

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class _Site:
    def __init__(self, ledger: Reader, run: str | None, hosts: Sequence[str], lessons: page.Lessons) -> None:
        self._ledger = ledger
        self._run = run
        self._lessons = lessons
        self._hosts = set(map(_name, hosts)) - {"0.0.0.0", "::", ""}
        self._page = page.render(None)

    @web.middleware
    async def guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        host = _name(request.headers.get("Host", ""))
        if not is_loopback(host) and host not in self._hosts:
            return _refusal(403, "This host name is not allowed. Name it with --allow-host.")
        try:
            return await handler(request)
        except LedgerError as error:
            return _refusal(503, str(error))

    async def page(self, _: web.Request) -> web.Response:
        return web.Response(text=self._page, content_type="text/html", headers=_HEADERS)

    async def overview(self, _: web.Request) -> web.Response:
        return _data(await overview(self._ledger, self._run))

    async def calls(self, request: web.Request) -> web.Response:
        asked = {name: value for name, value in request.query.items() if value}
        if self._run and asked.setdefault("run", self._run) != self._run:
            return _data({"calls": [], "next": None})
        try:
            found = await listing.find(self._ledger, asked, SUBJECT_ROWS if "subject" in asked else PAGE_ROWS)
        except ValueError as error:
            return _refusal(400, f"The filter is not valid: {error}.")
        return _data({"calls": await listing.rows(self._ledger, found.entries, asked), "next": found.next})

    async def call(self, request: web.Request) -> web.Response:
        revisions = await self._ledger.revisions(request.match_info["id"])
        if not revisions or self._run not in (None, revisions[-1].verdict.run):
            return _refusal(404, "The ledger has no such call.")
        (row,) = await listing.rows(self._ledger, revisions[-1:], {})
        return _data({"row": row, "details": calls.details(revisions)})

    async def footprint(self, request: web.Request) -> web.Response:
        return _data(await changes.of_run(self._ledger, Filter(run=self._run, run_id=int(request.match_info["run"]))))

    async def lessons(self, request: web.Request) -> web.Response:
        return _data(await self._lessons(self._ledger, self._run, request.query.get("tool", "")))


@asynccontextmanager
async def serve(
    ledger: Reader, run: str | None, address: Address, hosts: Sequence[str], lessons: page.Lessons
) -> AsyncIterator[Address]:
    """Yields the address with its real port. Raises `CannotServe`."""
    site = _Site(ledger, run, [address.host, *hosts], lessons)
    app = web.Application(middlewares=[site.guard])
    routes = {"/": site.page, "/overview": site.overview, "/calls": site.calls, "/calls/{id}": site.call}
    routes |= {"/footprints/{run:[0-9]{1,18}}": site.footprint, "/lessons": site.lessons}
    app.add_routes([web.get(path, handler) for path, handler in routes.items()])
    async with listening(app, address, "--listen") as bound:
        yield bound


def _name(host: str) -> str:
    """Without its port or brackets."""
    if host.startswith("["):
        return host[1:].partition("]")[0].lower()
    return (host.partition(":")[0] if host.count(":") == 1 else host).lower()


def _data(data: Any) -> web.Response:
    return web.Response(text=page.encode(data), content_type="application/json", headers=_HEADERS)


def _refusal(status: int, text: str) -> web.Response:
    return web.Response(status=status, text=text, headers=_HEADERS)
