"""One way to drive both browser servers, on pages that a test serves on loopback."""

import os
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from tests.support import install
from tests.support.chromium import on_loopback
from tests.support.losing import Losing
from tests.support.stdio import Message

_QUIET = {"CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS": "1", "CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS": "1"}
_LIBRARIES = ("react@18.3.1", "react-dom@18.3.1", "imask@7.6.1")
_HEAD = '<!doctype html><meta charset=utf-8><title>Case</title><link rel=icon href="data:,">'


class Site(ThreadingHTTPServer):
    """`/` is `page`. Any address takes `status`, `wait`, `to` (a redirect) and `say` (its text) in its query."""

    page = ""

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_port}/"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        time.sleep(float(query.get("wait", 0)))
        page = self.server.page if url.path == "/" else ""
        body, kind = (_HEAD + query.get("say", "") + page).encode(), "text/html"
        if url.path.startswith("/node_modules/"):
            body, kind = (install.npm(*_LIBRARIES) / url.path[1:]).read_bytes(), "text/javascript"
        self.send_response(303 if "to" in query else int(query.get("status", 200)))
        self.send_header("Location", query.get("to", ""))
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_DELETE = do_GET

    def log_message(self, *_: Any) -> None:
        pass


@contextmanager
def site() -> Iterator[Site]:
    with Site(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


class Browser(Losing):
    """Elements are named as in a snapshot, and reach the server as its references."""

    def __init__(self, scratch: Path, *options: str | Path) -> None:
        super().__init__(self.command(on_loopback(scratch)), scratch, options=options, cwd=scratch, env=_QUIET)
        self.snapshot = ""

    def command(self, chromium: Path) -> list[Any]:
        raise NotImplementedError

    def find(self, name: str) -> str:
        lines = [line for line in self.snapshot.splitlines() if f'"{name}"' in line or line.endswith(f": {name}")]
        assert lines, f"no {name} in {self.snapshot}"
        line = min(lines, key=lambda line: bool(re.search(r"StaticText|generic|text:|heading|cell|RootWeb", line)))
        return re.search(r"(?:ref|uid)=(\w+)", line)[1]

    def do(self, action: str, *given: Any) -> Message:
        tool, arguments = self.call_for(action, *given)
        return self.call(tool, **arguments)

    def call_for(self, action: str, *given: Any) -> tuple[str, dict[str, Any]]:
        raise NotImplementedError

    def look(self) -> None:
        self.snapshot = self.do("snapshot").texts[0]


class Playwright(Browser):
    def command(self, chromium: Path) -> list[Any]:
        program = install.npm("@playwright/mcp@0.0.86") / "node_modules/.bin/playwright-mcp"
        return [program, "--headless", "--isolated", "--executable-path", chromium, *["--no-sandbox"] * _is_root()]

    def call_for(self, action: str, *given: Any) -> tuple[str, dict[str, Any]]:
        match action, *given:
            case "open", url:
                return "browser_navigate", {"url": url}
            case ("snapshot",):
                return "browser_snapshot", {}
            case "run", function:
                return "browser_evaluate", {"function": function}
            case (("fill" | "type" | "enter"), name, text):
                how = {"type": {"slowly": True}, "enter": {"submit": True}}.get(action, {})
                return "browser_type", {"target": self.find(name), "text": text, **how}
            case "select", name, *values:
                return "browser_select_option", {"target": self.find(name), "values": values}
            case "form", *fields:
                keys = [{"name": n, "target": self.find(n), "type": kind, "value": value} for n, kind, value in fields]
                return "browser_fill_form", {"fields": keys}
            case (("click" | "double"), name):
                return "browser_click", {"target": self.find(name), "doubleClick": action == "double"}
            case "press", key:
                return "browser_press_key", {"key": key}
            case "drag", start, end:
                return "browser_drag", {"startTarget": self.find(start), "endTarget": self.find(end)}
            case "upload", _, path:
                return "browser_file_upload", {"paths": [path]}
            case "answer", accept, *text:
                return "browser_handle_dialog", {"accept": accept, **({"promptText": text[0]} if text else {})}
        raise AssertionError(action)


class ChromeDevTools(Browser):
    def command(self, chromium: Path) -> list[Any]:
        program = install.npm("chrome-devtools-mcp@1.13.0") / "node_modules/.bin/chrome-devtools-mcp"
        flags = ["--headless", "--isolated", "--no-usage-statistics", "--no-performance-crux"]
        return [program, *flags, "--executablePath", chromium, *["--chromeArg=--no-sandbox"] * _is_root()]

    def call_for(self, action: str, *given: Any) -> tuple[str, dict[str, Any]]:
        tool, arguments = self._call_for(action, *given)
        return tool, {"pageId": 1, **arguments}

    def _call_for(self, action: str, *given: Any) -> tuple[str, dict[str, Any]]:
        match action, *given:
            case "open", url:
                return "navigate_page", {"url": url}
            case ("snapshot",):
                return "take_snapshot", {}
            case "run", function:
                return "evaluate_script", {"function": function}
            case (("fill" | "select"), name, value):
                return "fill", {"uid": self.find(name), "value": value}
            case (("type" | "enter"), _, text):  # into whatever has the focus
                return "type_text", {"text": text, **({"submitKey": "Enter"} if action == "enter" else {})}
            case "form", *fields:
                elements = [{"uid": self.find(name), "value": value} for name, _, value in fields]
                return "fill_form", {"elements": elements}
            case (("click" | "double"), name):
                return "click", {"uid": self.find(name), "dblClick": action == "double"}
            case "press", key:
                return "press_key", {"key": key}
            case "drag", start, end:
                return "drag", {"from_uid": self.find(start), "to_uid": self.find(end)}
            case "upload", name, path:
                return "upload_file", {"uid": self.find(name), "filePaths": [path]}
            case "answer", accept, *text:
                action = "accept" if accept else "dismiss"
                return "handle_dialog", {"action": action, **({"promptText": text[0]} if text else {})}
        raise AssertionError(action)


def _is_root() -> bool:
    return os.geteuid() == 0


BROWSERS = {"playwright": Playwright, "chrome-devtools": ChromeDevTools}
