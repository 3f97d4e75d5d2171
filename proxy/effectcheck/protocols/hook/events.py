"""A hook's payload, in the same terms for every client."""

import json
import os
import re
from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from effectcheck.core.call import Call, Caller, Receipt, Reply
from effectcheck.protocols.hook.clients import Client, Shell, Tool, client_of
from effectcheck_launcher.hook import session_of


class Event(Struct, frozen=True, kw_only=True):
    client: Client
    name: str
    session: str
    folder: str
    """Where relative paths start."""
    roots: list[str]
    """The folders of the workspace."""
    tool: str
    args: Mapping[str, Any]
    call_id: str
    payload: Mapping[str, Any]

    @classmethod
    def of(cls, payload: Mapping[str, Any], client: str | None, cwd: str) -> "Event":
        """It takes any payload. `cwd` stands in for a folder that it does not give."""
        listed = payload.get("workspace_roots")
        roots = _folders(*(listed if isinstance(listed, list) else ()), payload.get("workspace_cwd"))
        folder = [*_folders(payload.get("cwd")), *roots, cwd][0]
        return cls(
            client=client_of(payload, client),
            name=text_in(payload, "hook_event_name") or text_in(payload, "hookEventName"),
            session=session_of(payload),
            folder=folder,
            roots=roots or [folder],
            tool=text_in(payload, "tool_name"),
            args=_as_object(payload.get("tool_input")),
            call_id=text_in(payload, "tool_use_id"),
            payload=payload,
        )

    @property
    def kind(self) -> Tool | None:
        """None also for a tool that runs on another machine."""
        return None if self.payload.get("tool_target_is_remote") else self.client.tools.get(self.tool)

    @property
    def is_mcp(self) -> bool:
        return self.tool not in self.client.tools and bool(re.match(self.client.mcp_prefix, self.tool))

    @property
    def is_from_script(self) -> bool:
        prefix = self.client.script_call_prefix
        return bool(prefix) and self.call_id.startswith(prefix)

    @property
    def was_changed_by_user(self) -> bool:
        """The user may rewrite an edit that they are asked about."""
        return bool(self._response.get("userModified") or self.args.get("modified_by_user"))

    @property
    def _response(self) -> Mapping[str, Any]:
        return _as_object(self.payload.get("tool_response", self.payload.get("tool_output")))

    def call(self, roots: list[str]) -> Call:
        """A tool that the table does not know counts as a read, unless a rule of the config names it."""
        caller, mutates = Caller(roots=roots), self.kind is not None
        return Call(wire="mcp", tool=self.tool, args=self.args, mutates=mutates, caller=caller, client=self.client.name)

    def receipt(self) -> Receipt:
        payload, response = self.payload, self._response
        has_failed = bool(self.name and self.name == self.client.failure_event) or bool(response.get("error"))
        texts = (payload.get(key) for key in ("tool_response", "tool_output", "error", "error_message"))
        text = next((text for text in (response.get("llmContent"), *texts) if isinstance(text, str)), "")
        # A command that exits with an error has run all the same.
        is_error = has_failed and not isinstance(self.kind, Shell)
        return Receipt(reply=Reply.ERROR if is_error else Reply.OK, text=text, json=dict(response) or None)


def read_payload(data: bytes) -> dict[str, Any]:
    """Raises `ValueError`."""
    try:
        payload = json.loads(data)
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise ValueError("its input is not a JSON object")
    return payload


def text_in(values: Mapping[str, Any], key: str) -> str:
    return value if isinstance(value := values.get(key), str) else ""


def _folders(*values: Any) -> list[str]:
    return [os.path.normpath(each) for each in values if isinstance(each, str) and each[:1] == "/" and "\0" not in each]


def _as_object(value: Any) -> Mapping[str, Any]:
    """Some clients put JSON in a text."""
    if isinstance(value, str) and value.startswith("{"):
        try:
            return read_payload(value.encode())
        except ValueError:
            return {}
    return value if isinstance(value, dict) else {}
