"""Loads a page afresh in a browser context of its own, and reports what a visitor would see.

It never uses the agent's browser, where a page can show what was typed but never saved.
"""

import asyncio
import importlib
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlencode, urlsplit

from msgspec import Struct

from effectcheck import Absent, Found, Look, Observation, Observer, Unavailable, Undecidable
from effectcheck.core import extras
from effectcheck.core.observer import Subject
from effectcheck_observers.web import as_segment, has_dot_segment, is_a_part, not_the_resource

if TYPE_CHECKING:
    from playwright.async_api import Browser, Frame, Page, Playwright, Request, Response

MAX_TEXT_CHARS = 1_000_000
MAX_ELEMENTS = 1000

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome")
_BRINGS_DATA = ("document", "fetch", "xhr")
_BRINGS_CONTENT = (*_BRINGS_DATA, "script")
_DESCRIBE = """(elements, most) => elements.slice(0, most).map(element => ({
    text: (element.innerText ?? element.textContent).trim(),
    value: typeof element.value === "string" ? element.value : null,
    checked: element.checked === true,
    attributes: Object.fromEntries([...element.attributes].map(({name, value}) => [name, value])),
}))"""


class BrowserSource(Struct):
    url: str
    executable: Path | None = None
    storage_state: Path | None = None


class BrowserQuery(Struct):
    path: str = ""
    query: dict[str, str | int] = {}
    select: str = ""
    ready: str = ""


class BrowserObserver(Observer):
    Source = BrowserSource
    Query = BrowserQuery
    fields = frozenset({"url", "status", "title", "text", "elements"})
    fixed = frozenset({"select", "ready"})
    escapes = {"path": as_segment}
    source: BrowserSource

    def __init__(self, source: BrowserSource, folder: Path) -> None:
        super().__init__(source, folder)
        base = urlsplit(source.url)
        if base.scheme not in ("http", "https") or not base.hostname or base.query or base.fragment or base.username:
            raise ValueError("url is not a plain http or https address; write one such as http://127.0.0.1:3000")
        try:
            importlib.import_module("playwright.async_api")
        except ImportError:
            raise ValueError(extras.not_installed("browser")) from None
        self._driver: Playwright | None = None
        self._browser: Browser | None = None
        self._starting = asyncio.Lock()
        self._visits: set[asyncio.Task[Observation]] = set()

    def subject(self, query: BrowserQuery) -> Subject:
        return ("browser", self._address(query))

    async def observe(self, query: BrowserQuery, look: Look) -> Observation:
        # A cancelled look leaves its visit running, so that the browser finishes starting and the context is closed.
        visit = asyncio.create_task(self._visit(self._address(query), query, look))
        self._visits.add(visit)
        visit.add_done_callback(self._visits.discard)
        return await asyncio.shield(visit)

    async def close(self) -> None:
        for visit in self._visits:
            visit.cancel()
        await asyncio.gather(*self._visits, return_exceptions=True)
        if driver := self._driver:
            self._driver = self._browser = None
            await driver.stop()  # which ends its browser

    def _address(self, query: BrowserQuery) -> str:
        base = f"{self.source.url.rstrip('/')}/{query.path.lstrip('/')}" if query.path else self.source.url
        address = urlsplit(base)
        if has_dot_segment(f"{address.path}/{address.fragment}"):
            raise Undecidable("the path has a `.` or `..` in it, so it would name another page")
        return address._replace(query="&".join(filter(None, (address.query, urlencode(query.query))))).geturl()

    async def _visit(self, address: str, query: BrowserQuery, look: Look) -> Observation:
        from playwright.async_api import Error

        try:
            browser = await self._running()
        except Error:
            return Unavailable("Chromium cannot start: install it, or give its path in the source's `executable`")
        try:
            context = await browser.new_context(
                storage_state=self.source.storage_state, accept_downloads=False, service_workers="block"
            )
        except (Error, OSError, ValueError):
            return Unavailable("the browser cannot open a context: check the source's `storage_state`")
        try:
            context.set_default_timeout(0)
            async with asyncio.timeout(look.deadline - time.monotonic()):
                return await _PageLoad(await context.new_page(), address).read(query, look.fields)
        except TimeoutError:
            return Unavailable("the page was not ready in time")
        except Error:  # its text may quote the page
            return Unavailable("the page could not be loaded, or a selector is not valid")
        finally:
            with suppress(Error):
                await context.close()

    async def _running(self) -> "Browser":
        from playwright.async_api import async_playwright

        async with self._starting:
            self._driver = self._driver or await async_playwright().start()
            if self._browser is None or not self._browser.is_connected():
                self._browser = await self._driver.chromium.launch(
                    # None is the browser that `playwright install` fetches.
                    executable_path=self.source.executable or next(filter(None, map(shutil.which, _PROGRAMS)), None),
                    env={name: value for name, value in os.environ.items() if not name.startswith("EFFECTCHECK_")},
                )
            return self._browser


class _PageLoad:
    def __init__(self, page: "Page", address: str) -> None:
        self._page = page
        self._address = address
        self._status = 0
        self._incomplete = False
        self._doubt = ""
        """Why the page, or data from its own site, may be old or a part."""
        page.on("response", self._answered)
        page.on("requestfailed", self._failed)

    async def read(self, query: BrowserQuery, wanted: frozenset[str]) -> Observation:
        page = self._page
        await page.goto(self._address)
        if instead := self._not_the_page(wanted):
            return instead
        if query.ready:
            await page.locator(query.ready).filter(visible=True).first.wait_for()
        else:
            await page.wait_for_load_state("networkidle")
        fields: dict[str, Any] = {"url": page.url, "status": self._status, "title": await page.title()}
        frames = [page.main_frame, *[frame for frame in page.frames if await _is_shown(frame)]]
        if "text" in wanted:
            texts = [await frame.evaluate("document.body?.innerText ?? ''") for frame in frames]
            text = "\n".join(filter(None, texts))
            too_long = Unavailable(f"the page's text is over {MAX_TEXT_CHARS:,} characters")
            fields["text"] = text if len(text) <= MAX_TEXT_CHARS else too_long
        if "elements" in wanted:
            fields["elements"] = await self._elements(frames, query.select)
        for name in fields.keys() & {"title", "text", "elements"}:
            if "\ufffd" in str(fields[name]):  # which the browser shows for any bytes that it cannot decode
                fields[name] = Unavailable("the page holds bytes that are not text in its character set")
        if self._incomplete and not query.ready and not self._doubt:
            return Unavailable("a script or a request of the page failed, so the page may not show all that there is")
        return self._not_the_page(wanted) or Found(fields)

    def _not_the_page(self, wanted: frozenset[str]) -> Observation | None:
        """None if the page that was asked for has loaded. A login page must not pass for an empty list."""
        asked, reached = _place(self._address), _place(self._page.url)
        if asked[0] != reached[0]:
            return Unavailable("the page led to another site")
        if asked != reached and "url" not in wanted:
            return Unavailable("the page led to another page, as it does without a login")
        if self._doubt:
            return Unavailable(self._doubt)
        if self._status in (404, 410):
            return Absent(f"the page answered {self._status}", {"url": self._page.url, "status": self._status})
        return None if 200 <= self._status < 300 else Unavailable(f"the page answered {self._status}")

    async def _elements(self, frames: list["Frame"], selector: str) -> list[dict[str, Any]] | Unavailable:
        if not selector:
            return Unavailable("`elements` needs `select` in the query")
        elements: list[dict[str, Any]] = []
        for frame in frames:
            # Many pages hold their "Saved" notice all along, hidden.
            elements += await frame.locator(selector).filter(visible=True).evaluate_all(_DESCRIBE, MAX_ELEMENTS + 1)
        if len(elements) > MAX_ELEMENTS or sum(len(element["text"]) for element in elements) > MAX_TEXT_CHARS:
            return Unavailable(f"the selector matches over {MAX_ELEMENTS:,} elements or {MAX_TEXT_CHARS:,} characters")
        return elements

    def _answered(self, response: "Response") -> None:
        request, status, headers = response.request, response.status, response.headers
        if request.resource_type in _BRINGS_DATA and not 300 <= status < 400 and request.method == "GET":
            part = "the server sent only a part of the page or its data" if is_a_part(status, headers) else ""
            if doubt := not_the_resource(status, headers) or part:
                if _place(request.url)[0] == _place(self._address)[0]:
                    self._doubt = doubt
                self._incomplete = True
        if request.is_navigation_request() and request.frame is self._page.main_frame:
            self._status = response.status
        elif response.status >= 400 and (response.status not in (404, 410) or request.resource_type == "script"):
            self._failed(request)

    def _failed(self, request: "Request") -> None:
        aborted = request.failure == "net::ERR_ABORTED"  # by the page itself, or for want of a body
        self._incomplete |= request.resource_type in _BRINGS_CONTENT and not aborted


async def _is_shown(frame: "Frame") -> bool:
    """Whether it is a visible frame inside the page. One that loads lazily has no URL until it does."""
    if frame.parent_frame is None or not frame.url or not await (await frame.frame_element()).is_visible():
        return False
    return frame.parent_frame.parent_frame is None or await _is_shown(frame.parent_frame)


def _place(address: str) -> tuple[object, str, str]:
    """The origin, path and fragment, in a form that the browser's own spelling does not change."""
    url = urlsplit(address)
    origin = (url.scheme, url.hostname, url.port or {"http": 80, "https": 443}.get(url.scheme))
    return origin, unquote(url.path).rstrip("/"), unquote(url.fragment).rstrip("/")
