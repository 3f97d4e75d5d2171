"""The log on stderr: one short line a verdict, and whatever the proxy and its libraries have to say.

Every line is redacted, and only the proxy's own words start a line.
"""

import json
import logging
import os
import re
import time
import traceback
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from effectcheck.config.load import Config
from effectcheck.core.call import Call
from effectcheck.core.records import Entry
from effectcheck.core.redact import Redactor
from effectcheck.core.verdict import Reason, Status
from effectcheck.engine.listener import CallListener
from effectcheck.telemetry.signals import Signal
from effectcheck.telemetry.stderr import StderrHandler

log = logging.getLogger("effectcheck")

_TRACEPARENT = r"(?!ff|00.{54})[0-9a-f]{2}-(?!0{32})([0-9a-f]{32})-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}(?:-.*)?"
_PLAIN_NAME = r"(?:[A-Z]+ (?=/))?[\w./{}*:@%~+-]+"
_MAX_NAME_CHARS = 200
_LIBRARY_PAUSE_SECONDS = 60


class Logs(Signal):
    """Takes over the process's logging, for good: a library's thread may still speak while the process exits."""

    def __init__(self, config: Config) -> None:
        settings, root = config.settings, logging.getLogger()
        self.values = settings.trace_values
        redactor = _redactor(config)
        self.formatter = _Json(redactor) if settings.log_format == "json" else _Text(redactor)
        handler = next((handler for handler in root.handlers if isinstance(handler, StderrHandler)), None)
        if handler is None:
            handler = StderrHandler()
            handler.addFilter(_Seldom())
            root.addHandler(handler)
        handler.setFormatter(self.formatter)
        handler.setLevel(settings.log_level.upper())
        log.setLevel(settings.log_level.upper())
        logging.captureWarnings(True)
        logging.logThreads = logging.logProcesses = logging.logMultiprocessing = False  # no line shows them
        self.handler = handler

    def for_call(self, call: Call, route: str, *, mutation: bool) -> CallListener:
        return _VerdictLines(self, call, route) if mutation else CallListener()

    def reloaded(self, config: Config | None) -> None:
        if config:
            self.formatter.redactor = _redactor(config)

    def close(self) -> None:
        self.handler.flush()


class _VerdictLines(CallListener):
    def __init__(self, logs: Logs, call: Call, route: str) -> None:
        if call.trace and (found := re.fullmatch(_TRACEPARENT, call.trace.get("traceparent", "").strip(" \t"))):
            self.trace_id = found[1]
        self._route = route if route != call.tool and not logs.values else ""  # a path's parameters are arguments
        self._logs = logs

    def judged(self, entry: Entry) -> None:
        logs, verdict = self._logs, entry.verdict
        level = logging.WARNING if verdict.status.is_failure else logging.INFO
        if not log.isEnabledFor(level):
            return
        tool = self._route or verdict.tool
        if len(tool) > _MAX_NAME_CHARS:
            tool = tool[:_MAX_NAME_CHARS] + "…"
        message = _headline(verdict.status, tool, verdict.reason) + verdict.id
        if verdict.revision:
            message += f" revision={verdict.revision}"
        if entry.intent.trace_id:
            message += f" trace={entry.intent.trace_id}"
        if logs.values:
            message += f" {_quoted(verdict.summary)}"
        # A LogRecord and its way through `logging` would cost more than all the rest.
        line = logs.formatter.of_verdict(message, level, entry, tool, logs.values)
        logs.handler.put(f"{line}\n".encode())


@lru_cache(maxsize=256)
def _headline(status: Status, tool: str, reason: Reason) -> str:
    return f"{status} {tool if re.fullmatch(_PLAIN_NAME, tool) else _quoted(tool)} ({reason}) id="


class _Seldom(logging.Filter):
    """A collector that is down makes OpenTelemetry complain at every span."""

    def __init__(self) -> None:
        super().__init__()
        self._quiet_until: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if not record.name.startswith("opentelemetry"):
            return True
        place, now = (record.pathname, record.lineno), time.monotonic()
        if now < self._quiet_until.get(place, 0):
            return False
        self._quiet_until[place] = now + _LIBRARY_PAUSE_SECONDS
        return True


class _Redacting(logging.Formatter):
    def __init__(self, redactor: Redactor) -> None:
        super().__init__()
        self.redactor = redactor

    def traceback(self, record: logging.LogRecord) -> str:
        error = record.exc_info[1] if record.exc_info else None
        # Frame by frame, since the redactor cuts a long text and the end matters most.
        return "".join(map(self.redactor.text, traceback.format_exception(error))).rstrip() if error else ""


class _Text(_Redacting):
    def format(self, record: logging.LogRecord) -> str:
        text = self.redactor.text(record.getMessage())
        if not record.name.startswith("effectcheck"):
            text = f"{record.name.partition('.')[0]}: {text}"
        if record.exc_info:
            text += "\n" + self.traceback(record)
        return "effectcheck: " + "\n    ".join(map(_printable, text.rstrip("\n").split("\n")))

    def of_verdict(self, message: str, level: int, entry: Entry, tool: str, values: bool) -> str:
        return "effectcheck: " + _printable(self.redactor.text(message))


class _Json(_Redacting):
    def format(self, record: logging.LogRecord) -> str:
        line = self._start(record.created, record.levelname, record.name, record.getMessage())
        if record.exc_info:
            line["traceback"] = self.traceback(record)
        return json.dumps(line)

    def of_verdict(self, message: str, level: int, entry: Entry, tool: str, values: bool) -> str:
        verdict, redacted = entry.verdict, self.redactor.text
        line = self._start(time.time(), logging.getLevelName(level), log.name, message) | {
            "verdict_id": verdict.id,
            "trace_id": redacted(entry.intent.trace_id) or None,
            "run": redacted(verdict.run),
            "tool": redacted(tool),
            "status": verdict.status,
            "scope": verdict.scope,
            "reason": verdict.reason,
            "revision": verdict.revision,
        }
        if values:
            line["summary"] = redacted(verdict.summary)
        return json.dumps(line)

    def _start(self, created: float, level: str, logger: str, message: str) -> dict[str, Any]:
        return {
            "time": datetime.fromtimestamp(created, UTC).isoformat(timespec="milliseconds"),
            "level": level.lower(),
            "logger": logger,
            "message": self.redactor.text(message),
        }


def _redactor(config: Config) -> Redactor:
    """It also knows the collector's headers, which an exporter quotes when it cannot parse them."""
    headers = [value for name, value in os.environ.items() if name.startswith("OTEL_") and name.endswith("_HEADERS")]
    values = [header.partition("=")[2] or header for text in headers for header in text.split(",")]
    return config.redactor.knowing({"secret": [*values, *map(unquote, values)]})


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _printable(text: str) -> str:
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
