"""The entry that `--login bridge` writes logs in through the real, pinned bridge."""

import json
import os
import re
import urllib.request

import pytest
from aiohttp import web
from yarl import URL

from effectcheck.cli.client_configs.remote import BRIDGE
from tests.cli.wrap.home import put, run
from tests.entrances.remote.test_faults import RULES, Remote
from tests.support import install
from tests.support.http import serving
from tests.support.processes import wait_until
from tests.support.stdio import Client

pytestmark = pytest.mark.slow


@web.middleware
async def login(request, handler):
    """The server is its own issuer, and its user agrees at once."""
    own = f"http://{request.host}"
    if request.path.startswith("/.well-known/oauth-protected-resource"):
        return web.json_response({"resource": f"{own}/mcp", "authorization_servers": [own]})
    if request.path == "/.well-known/oauth-authorization-server":
        endpoints = {f"{name}_endpoint": f"{own}/{name}" for name in ("authorization", "token", "registration")}
        supported = {"response_types_supported": ["code"], "code_challenge_methods_supported": ["S256"]}
        return web.json_response({"issuer": own, **endpoints, **supported})
    if request.path == "/registration":
        return web.json_response({**await request.json(), "client_id": "bridge"}, status=201)
    if request.path == "/authorization":
        raise web.HTTPFound(URL(request.query["redirect_uri"]).with_query(code="yes", state=request.query["state"]))
    if request.path == "/token":
        return web.json_response({"access_token": "granted", "token_type": "Bearer", "expires_in": 3600})
    if request.headers.get("Authorization") != "Bearer granted":
        raise web.HTTPUnauthorized(headers={"WWW-Authenticate": "Bearer"})
    return await handler(request)


def test_a_write_is_judged_after_the_login(home):
    (remote := Remote()).app.middlewares.append(login)
    installed, node = install.npm(BRIDGE[-1]), install.conda("nodejs=22", provides="node") / "bin"
    with serving(remote.app) as url:
        file = put(home / "mcp.json", {"mcpServers": {"s": {"url": f"{url}/mcp"}}})
        assert run("wrap", "-y", file, "--login", "bridge", "-c", put(home / "rules.yaml", RULES)) == 0
        entry = json.loads(file.read_text())["mcpServers"]["s"]
        env = {"PATH": f"{node}:{os.environ['PATH']}", "BROWSER": "true", "npm_config_offline": "true"}
        with Client([entry["command"], *entry["args"]], cwd=installed, env=env) as client:
            hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
            opening = client.start("initialize", hello)
            page = wait_until(lambda: re.search(rf"{url}/authorization\S+\n", client.stderr), "it asks for the login")
            urllib.request.urlopen(page[0].strip()).close()
            assert client.reply_to(opening).result
            client.notify("notifications/initialized")
            assert (client.call("put", value="new").status, remote.seen["put"]) == ("VERIFIED", 1)
