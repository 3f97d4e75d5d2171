"""The log: one short line a verdict, and whatever the proxy and its libraries have to say.

On stderr every line is redacted, and only the proxy's own words can start a line.
"""

import json
import logging
import os
import re
import time
import traceback
from datetime import UTC, datetime
from urllib.parse import unquote

from effectcheck.config.load import Config
from effectcheck.core.call import Call
from effectcheck.core.records import Entry
from effectcheck.engine.listener import CallListener, Listener
from effectcheck.telemetry.stderr import StderrHandler

log = logging.getLogger("effectcheck")

# W3C's format. It is matched here so that the log needs no import of OpenTelemetry.
_TRACEPARENT = r"(?!ff|00.{54})[0-9a-f]{2}-(?!0{32})([0-9a-f]{32})-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}(?:-.*)?"
_PLAIN_NAME = re.compile(r"(?:[A-Z]+ (?=/))?[\w./{}*:@%~+-]+")
_MAX_NAME_CHARS = 200
_LIBRARY_PAUSE_SECONDS = 60


class VerdictLog(Listener):
    """Gives each verdict to the logger `effectcheck`, whoever has set that up."""

    def __init__(self, config: Config) -> None:
        self._values = config.settings.trace_values

    def for_call(self, call: Call, route: str, *, mutation: bool) -> CallListener:
        return _CallLog(call, route, self._values) if mutation else CallListener()


class _CallLog(CallListener):
    def __init__(self, call: Call, route: str, values: bool) -> None:
        if call.trace and (found := re.fullmatch(_TRACEPARENT, call.trace.get("traceparent", "").strip(" \t"))):
            self.trace_id = found[1]
        self._route = route if route != call.tool and not values else ""  # a path's parameters are arguments
        self._values = values

    def judged(self, entry: Entry) -> None:
        verdict, trace_id = entry.verdict, entry.intent.trace_id
        level = logging.WARNING if verdict.status.is_failure else logging.INFO
        if not log.isEnabledFor(level):
            return
        tool = self._route or verdict.tool
        if len(tool) > _MAX_NAME_CHARS:
            tool = tool[:_MAX_NAME_CHARS] + "…"
        name = tool if _PLAIN_NAME.fullmatch(tool) else json.dumps(tool, ensure_ascii=False)
        message = f"{verdict.status} {name} ({verdict.reason}) id={verdict.id}"
        fields = {
            "verdict_id": verdict.id,
            "trace_id": trace_id or None,
            "tool": tool,
            "run": verdict.run,
            "status": verdict.status,
            "scope": verdict.scope,
            "reason": verdict.reason,
            "basis": verdict.basis,
            "revision": verdict.revision,
        }
        if verdict.revision:
            message += f" revision={verdict.revision}"
        if trace_id:
            message += f" trace={trace_id}"
        if self._values:
            message += f" {json.dumps(verdict.summary, ensure_ascii=False)}"
            fields["summary"] = verdict.summary
        # As `log.log` does, but with no search of the stack for the caller's line, which is always this one.
        log.handle(log.makeRecord(log.name, level, __file__, 0, message, (), None, extra={"verdict": fields}))


class ProcessLog(Listener):
    """Sends all of the process's logging to stderr. This is the only part of telemetry that changes global settings.

    It is never undone, since a library's thread may still log while the process exits.
    """

    def __init__(self, config: Config) -> None:
        root, level = logging.getLogger(), config.settings.log_level.upper()
        handler = next((handler for handler in root.handlers if isinstance(handler, StderrHandler)), None)
        if handler is None:
            handler = StderrHandler()
            handler.addFilter(_RepeatFilter())
            root.addHandler(handler)
        self._handler = handler
        self._as_json = config.settings.log_format == "json"
        self.reloaded(config)
        handler.setLevel(level)
        log.setLevel(level)
        logging.captureWarnings(True)
        logging.logThreads = logging.logProcesses = logging.logMultiprocessing = False  # no line shows them

    def reloaded(self, config: Config | None) -> None:
        if config:
            self._handler.setFormatter(_RedactingFormatter(config, self._as_json))

    def flush(self) -> None:
        self._handler.flush()


class _RepeatFilter(logging.Filter):
    """Passes each of OpenTelemetry's complaints once a minute. With the collector down, it has one for every span."""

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


class _RedactingFormatter(logging.Formatter):
    def __init__(self, config: Config, as_json: bool) -> None:
        super().__init__()
        # The collector's headers are secrets too, and an exporter quotes them when it cannot parse them.
        headers = [text for name, text in os.environ.items() if name.startswith("OTEL_") and name.endswith("_HEADERS")]
        values = [header.partition("=")[2] or header for text in headers for header in text.split(",")]
        self._redact = config.redactor.knowing({"secret": [*values, *map(unquote, values)]}).text
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        message, error = self._redact(record.getMessage()), record.exc_info[1] if record.exc_info else None
        # Frame by frame, since the redactor cuts a long text and the end matters most.
        frames = "".join(map(self._redact, traceback.format_exception(error))).rstrip() if error else ""
        if self._as_json:
            return self._json(record, message, frames)
        library = "" if record.name.startswith("effectcheck") else f"{record.name.partition('.')[0]}: "
        lines = f"{library}{message}\n{frames}".rstrip("\n").split("\n")
        return "effectcheck: " + "\n    ".join(map(_printable, lines))

    def _json(self, record: logging.LogRecord, message: str, frames: str) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": message,
        }
        for key, value in getattr(record, "verdict", {}).items():
            line[key] = self._redact(value) if isinstance(value, str) else value
        return json.dumps({**line, "traceback": frames} if frames else line)


def _printable(text: str) -> str:
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
