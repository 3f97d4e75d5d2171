"""Asks a remote server whether it has a login. It opens no session and calls no tool."""

import asyncio
from collections.abc import Mapping

from effectcheck.config.settings import Settings
from effectcheck.core.errors import CannotServe
from effectcheck.entrances.remote.endpoint import Endpoint, Unanswered
from effectcheck.entrances.remote.responses import body_of, is_stream
from effectcheck.protocols.exact_json import dump
from effectcheck.protocols.http.headers import writable
from effectcheck.protocols.http.replies import asks_to_resend
from effectcheck.protocols.mcp import messages

PATIENCE_SECONDS = 5

_PING = dump({"jsonrpc": "2.0", "id": 1, "method": "ping"})
_METADATA = "/.well-known/oauth-protected-resource"


def has_login(url: str, headers: Mapping[str, str]) -> bool:
    """Whether the server asks for a login. Raises `ConnectionError`, with the cause, if that cannot be told."""

    async def ask() -> bool:
        endpoint = Endpoint(Settings(upstream=url), [(name, writable(value)) for name, value in headers.items()])
        try:
            return await asyncio.wait_for(_has_login(endpoint), PATIENCE_SECONDS)
        finally:
            await endpoint.close()

    try:
        return asyncio.run(ask())
    except CannotServe:
        raise ConnectionError("its URL is not valid") from None
    except TimeoutError:
        raise ConnectionError(f"it did not answer in {PATIENCE_SECONDS} s") from None


async def _has_login(endpoint: Endpoint) -> bool:
    (response := await endpoint.post(_PING, {})).close()
    if asks_to_resend(response.status, "POST"):
        endpoint.target = endpoint.target_of(response.headers.get("Location", ""))
        (response := await endpoint.post(_PING, {})).close()
    if response.status in (404, 405):  # it may speak HTTP+SSE
        (stream := await endpoint.get({})).close()
        response = stream if is_stream(stream) or stream.status in (401, 403) else response
    if response.status in (401, 403):
        return True
    if response.status not in (200, 202, 400):  # with no session, a ping may well be a bad request
        raise Unanswered(f"it answered {response.status}")
    # Some servers let anyone connect, and ask for the login only when a tool is called.
    for target in dict.fromkeys([_METADATA + endpoint.target.partition("?")[0].rstrip("/"), _METADATA]):
        async with await endpoint.get({"Accept": "application/json"}, target) as metadata:
            is_document = metadata.status == 200 and not is_stream(metadata)
            if is_document and "resource" in messages.loads(await body_of(metadata)):
                return True
    return False
