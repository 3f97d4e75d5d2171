"""What the requests of one listener share."""

from aiohttp import web

from effectcheck.config.settings import Settings
from effectcheck.engine.verifier import Verifier
from effectcheck.entrances.http.client import Client
from effectcheck.entrances.http.incoming import Incoming
from effectcheck.entrances.http.mcp.conversations import Conversations
from effectcheck.entrances.http.names import host_is_allowed, origin_is_allowed
from effectcheck.entrances.http.outgoing import json_response
from effectcheck.entrances.http.traffic import Traffic
from effectcheck.protocols.exact_json import dump
from effectcheck.protocols.mcp.messages import REFUSED, error_reply

UNKNOWN_HOST = "the proxy is not known by this Host; name it with --allow-host"


class Site:
    def __init__(self, verifier: Verifier, client: Client) -> None:
        self.verifier = verifier
        self.client = client
        self.traffic = Traffic()
        self.conversations = Conversations(verifier)

    @property
    def settings(self) -> Settings:
        """Today's, since the config is reloaded."""
        return self.verifier.config.settings

    def refuse_web_page(self, incoming: Incoming) -> web.Response | None:
        """The answer to an MCP request that may come from a web page which must not make one."""
        headers = incoming.request.headers
        if not host_is_allowed(headers.get("Host", "localhost"), self.settings):
            return _refusal(421, UNKNOWN_HOST)
        if not origin_is_allowed(headers.get("Origin"), self.settings):
            return _refusal(403, "this Origin may not call an MCP server; name it with --allow-origin")
        return None


def _refusal(status: int, cause: str) -> web.Response:
    return json_response(status, dump(error_reply(None, REFUSED, cause)))
