"""The official SDK's client logs in through the proxy, to a server that knows only its own address."""

import httpx2
import pytest
from aiohttp import web
from mcp.client.auth.extensions.client_credentials import ClientCredentialsOAuthProvider

from tests.support.http import network_proxy, serving

RESOURCE_METADATA = "/.well-known/oauth-protected-resource/mcp"


class Storage:
    async def get_tokens(self): ...

    async def set_tokens(self, tokens): ...

    async def get_client_info(self): ...

    async def set_client_info(self, client_info): ...


def protected(*, resource_metadata):
    """It is its own issuer. Before 2025-06-18, a server had no metadata of the resource."""

    async def answer(request):
        own = f"http://{request.host}"
        if request.path == RESOURCE_METADATA and resource_metadata:
            return web.json_response({"resource": f"{own}/mcp", "authorization_servers": [own]})
        if request.path == "/.well-known/oauth-authorization-server":
            endpoints = {"authorization_endpoint": f"{own}/authorize", "token_endpoint": f"{own}/token"}
            return web.json_response({"issuer": own, "response_types_supported": ["code"], **endpoints})
        if request.path == "/token":
            return web.json_response({"access_token": "granted", "token_type": "Bearer"})
        if request.path != "/mcp":
            raise web.HTTPNotFound
        if request.headers.get("Authorization") == "Bearer granted":
            return web.json_response({"jsonrpc": "2.0", "id": 1, "result": {}})
        challenge = f'Bearer resource_metadata="{own}{RESOURCE_METADATA}"' if resource_metadata else "Bearer"
        raise web.HTTPUnauthorized(headers={"WWW-Authenticate": challenge})

    app = web.Application()
    app.router.add_route("*", "/{path:.*}", answer)
    return app


@pytest.mark.filterwarnings("ignore:.*issuer")
@pytest.mark.parametrize("resource_metadata", [True, False])
async def test_a_client_discovers_the_issuer_and_gets_in(tmp_path, resource_metadata):
    with serving(protected(resource_metadata=resource_metadata)) as url, network_proxy(url, tmp_path) as proxy:
        auth = ClientCredentialsOAuthProvider(f"{proxy.url}/mcp", Storage(), "client", "secret")
        async with httpx2.AsyncClient(auth=auth, trust_env=False) as client:
            response = await client.post(f"{proxy.url}/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "ping"})

    assert (response.status_code, response.json()["result"]) == (200, {})
