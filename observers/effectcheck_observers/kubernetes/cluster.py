"""One context of a cluster: finds an object's URL by discovery, and reads it."""

import asyncio
import re
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

import msgspec
from msgspec import Struct

from effectcheck.core.observer import Subject
from effectcheck_observers.kubernetes.login import Login, connect

_API_VERSION = re.compile(r"(?:[a-z0-9][a-z0-9.-]*/)?[a-z0-9][a-z0-9-]*")


class Reference(Struct, frozen=True):
    """Names one object."""

    api_version: str
    kind: str
    name: str
    namespace: str | None = None

    def __post_init__(self) -> None:
        if not _API_VERSION.fullmatch(self.api_version):
            raise ValueError("api_version is not of the form v1 or apps/v1")
        if not self.name or any(part in (".", "..") or "/" in part for part in (self.name, self.namespace or "")):
            raise ValueError("no object can have this name or namespace")

    @property
    def subject(self) -> Subject:
        # Without the namespace, which one call may spell out and another leave to the default.
        return ("kubernetes", self.kind.lower(), self.name)


class Unreachable(Exception):
    """The cluster could not be asked. The agent may read the message."""


class _Session(Struct):
    client: Any
    namespace: str
    expiry: datetime | None
    login_version: list[bytes]
    resources: dict[tuple[str, str], dict[str, Any]] = {}
    """What discovery said of each API path and kind."""
    refused: bool = False


class Cluster:
    def __init__(self, login: Login, context: str = "", namespace: str = "") -> None:
        self._login = login
        self._context = context
        self._namespace = namespace
        self._session: _Session | None = None
        self._logging_in: asyncio.Task[_Session | None] | None = None

    async def get(self, reference: Reference, subresource: str = "") -> dict[str, Any] | None:
        """The object, or None if the server says that there is none. Raises `Unreachable`."""
        session = await self._current()
        try:
            return await self._get(session, reference, subresource)
        except Unreachable:
            if not session.refused:
                raise
        return await self._get(await self._current(), reference, subresource)

    async def close(self) -> None:
        if self._logging_in:
            self._logging_in.cancel()
            await asyncio.wait([self._logging_in])
        if session := self._session:
            self._session = None
            await session.client.close()

    async def _current(self) -> _Session:
        # A login outlives the look that began it, so a slow credential plugin finishes in time for a later look.
        if self._logging_in is None or self._logging_in.done():
            self._logging_in = asyncio.create_task(self._log_in())
        if session := await asyncio.shield(self._logging_in):
            return session
        what = "service account" if self._login.service_account else "kubeconfig or its context"
        raise Unreachable(f"the {what} is missing or cannot be used")

    async def _log_in(self) -> _Session | None:
        """Keeps the session that there is, for as long as its credentials are good."""
        try:
            version = self._login.version()
            if old := self._session:
                expired = old.expiry and old.expiry <= datetime.now(UTC)
                if old.login_version == version and not old.refused and not expired:
                    return old
                self._session = None
                await old.client.close()
            self._session = _Session(*await connect(self._login, self._context), version)
        except Exception:  # the library raises many types, and its messages may quote credentials
            return None
        return self._session

    async def _get(self, session: _Session, reference: Reference, subresource: str) -> dict[str, Any] | None:
        base = f"/{'apis' if '/' in reference.api_version else 'api'}/{reference.api_version}"
        key = (base, reference.kind.lower())
        resource = session.resources.get(key) or await _discover(session, base, reference.kind)
        namespace = reference.namespace or self._namespace or session.namespace
        parts = [*(["namespaces", namespace] if resource["namespaced"] else []), resource["name"], reference.name]
        path = "/".join([base, *(quote(part, safe="") for part in (*parts, subresource) if part)])
        status, body = await _ask(session, path)
        found = status == 200 and "metadata" in body
        # A route that is not served is a 404 too, but only the answer for a missing object names the object.
        if found or (status == 404 and body.get("details", {}).get("name") == reference.name):
            session.resources[key] = resource
            return body if found else None
        session.resources.pop(key, None)
        raise Unreachable(_refusal(status))


async def _discover(session: _Session, base: str, kind: str) -> dict[str, Any]:
    status, body = await _ask(session, base)
    if status not in (200, 404):
        raise Unreachable(_refusal(status))
    for resource in body.get("resources") or ():
        if resource["kind"].lower() == kind.lower() and "/" not in resource["name"]:
            return dict(resource)
    # Not absent: a misspelt kind would pass for a deleted object.
    raise Unreachable("the cluster serves no such kind at this API version")


async def _ask(session: _Session, path: str) -> tuple[int, dict[str, Any]]:
    import aiohttp

    try:
        response = await session.client.call_api(
            path,
            "GET",
            header_params={"Accept": "application/json"},
            auth_settings=["BearerToken"],
            _preload_content=False,
        )
        async with response:
            data = await response.read()
    except aiohttp.ClientSSLError:
        raise Unreachable("the API server's certificate was not accepted") from None
    except (aiohttp.ClientError, OSError):
        raise Unreachable("the API server cannot be reached") from None
    session.refused |= response.status == 401
    try:
        return response.status, msgspec.json.decode(data, type=dict[str, Any])
    except msgspec.DecodeError:
        return response.status, {}


def _refusal(status: int) -> str:
    causes = {401: "did not accept the credentials", 403: "does not let these credentials read the object"}
    return f"the API server {causes.get(status, f'answered {status} without the object')}"
