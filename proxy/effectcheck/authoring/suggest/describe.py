"""Gets a service's description, of whichever kind the settings name, and drafts from it."""

import asyncio
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from effectcheck.authoring.quoting import literal
from effectcheck.authoring.suggest.draft import BadDescription, Draft
from effectcheck.config.settings import Settings
from effectcheck.core.errors import CannotServe

Headers = Sequence[tuple[str, str]]


def draft_for(settings: Settings, *, openapi: str, server: Sequence[str], headers: Headers) -> Draft:
    """Raises `BadDescription`."""
    files = {"ca": settings.upstream_ca, "cert": settings.upstream_cert, "key": settings.upstream_key}
    tls = {key: literal(str(path.absolute())) for key, path in files.items() if path}
    try:
        if openapi:
            from effectcheck.authoring.suggest.openapi import draft_openapi
            from effectcheck.network.tls import for_upstream

            # The looks have only the caller's credentials, so they show nothing that it could not read.
            draft = draft_openapi(openapi, settings.upstream, {**tls, "reveal": True}, headers, for_upstream(settings))
        elif server or settings.upstream.startswith("http"):
            draft = asyncio.run(_from_mcp(settings, server, headers))
        else:
            draft = _from_grpc(settings, tls, headers)
    except CannotServe as error:
        raise BadDescription(str(error)) from None
    draft.settings |= {f"upstream_{key}": path for key, path in tls.items()}
    return draft


async def _from_mcp(settings: Settings, server: Sequence[str], headers: Headers) -> Draft:
    from effectcheck.authoring.mcp_client import CannotConnect, NotMcp, connect
    from effectcheck.authoring.suggest.mcp import draft_mcp

    url, tls = urlsplit("" if server else settings.upstream), None
    if not server:
        from effectcheck.network.tls import for_upstream

        tls = for_upstream(settings)
    try:
        async with connect(server, url.geturl(), headers, tls) as tools:
            return await draft_mcp(tools, {} if server else {"upstream": literal(f"{url.scheme}://{url.netloc}")})
    except NotMcp as error:
        raise BadDescription(f"{error}, or for another API, its spec in --openapi") from None
    except CannotConnect as error:
        raise BadDescription(str(error)) from None


def _from_grpc(settings: Settings, tls: dict[str, str], headers: Headers) -> Draft:
    from effectcheck.authoring.suggest.grpc import draft_grpc, reflect
    from effectcheck.network.grpc.connection import Connection
    from effectcheck.network.grpc.descriptor_set import read_set

    url = literal(settings.upstream) or "${EFFECTCHECK_UPSTREAM:-grpc://127.0.0.1:50051}"
    described = {"descriptors": literal(str(settings.descriptors.absolute()))} if settings.descriptors else {}
    try:
        connection = Connection(
            settings.upstream or "grpc://127.0.0.1:50051",
            ca=settings.upstream_ca,
            cert=settings.upstream_cert,
            key=settings.upstream_key,
        )
        methods = read_set(settings.descriptors) if settings.descriptors else asyncio.run(reflect(connection, headers))
    except ValueError as error:
        raise BadDescription(str(error)) from None
    borrowed = sorted({"authorization", "x-api-key", *dict(headers)})
    source: dict[str, Any] = {"url": url, "caller_metadata": borrowed, **described, **tls, "reveal": True}
    return draft_grpc(methods, source, {"upstream": url, **described})
