"""The page as one text, with its styles and scripts inside. Its policy lets nothing else load or run."""

import base64
import hashlib
import json
from collections.abc import Awaitable, Callable
from importlib.resources import files
from string import Template
from typing import Any

from effectcheck.ledger.reader import Reader

Lessons = Callable[[Reader, str | None, str | None], Awaitable[list[Any]]]
"""What `effectcheck learn` makes of a ledger or of one run, as plain data for the tool that is named, or for each."""

_STYLES = ("page", "calls", "subjects")
_SCRIPTS = ("elements", "ledger", "chart", "subjects", "overview", "evidence", "panel", "timeline", "notices", "main")


def encode(data: Any) -> str:
    """JSON that is ASCII, and that cannot end the element which holds it."""
    return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")


def render(snapshot: Any | None) -> str:
    """Without a snapshot, the page asks the server that it came from."""
    style = "\n".join(_asset(f"{name}.css") for name in _STYLES)
    script = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    connect = "'none'" if snapshot else "'self'"
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; img-src data:; "
        f"connect-src {connect}; base-uri 'none'; form-action 'none'"
    )
    return Template(_asset("page.html")).substitute(policy=policy, style=style, script=script, data=encode(snapshot))


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
