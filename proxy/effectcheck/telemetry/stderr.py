"""A log handler that never makes its caller wait. If nobody reads stderr, lines are dropped and counted.

The descriptor is shared with the wrapped server, so it cannot be made non-blocking. A thread writes instead.
"""

import logging
import os
import select
import threading
import time
from contextlib import suppress

MAX_WAITING_BYTES = 1 << 20
"""When this much waits for a slow stderr, further lines are dropped and counted."""
_GATHER_SECONDS = 0.05  # under load, one wake-up of the thread serves many lines
_FLUSH_SECONDS = 1.0


class StderrHandler(logging.Handler):
    def __init__(self, descriptor: int = 2) -> None:
        super().__init__()
        self._descriptor = descriptor
        self._changed = threading.Condition()
        self._hurry = threading.Event()
        self._waiting: list[bytes] = []
        self._unwritten_bytes = 0
        self._dropped = 0
        self._given_up = False
        threading.Thread(target=self._write, name="log", daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        self.put(self._line(record))

    def put(self, line: bytes) -> None:
        with self._changed:
            if self._unwritten_bytes + len(line) > MAX_WAITING_BYTES:
                self._dropped += 1
            else:
                self._add(line)

    def flush(self) -> None:
        """Waits for a bounded time, and only once for a reader that is stuck."""
        self._hurry.set()
        with self._changed:
            seconds = 0 if self._given_up else _FLUSH_SECONDS
            self._given_up = not self._changed.wait_for(lambda: not self._unwritten_bytes, seconds)
        self._hurry.clear()

    def _line(self, record: logging.LogRecord) -> bytes:
        try:
            text = self.format(record)
        except Exception as error:
            text = self.format(_notice(f"a line of {record.name} could not be logged: {type(error).__name__}"))
        return text.encode(errors="backslashreplace") + b"\n"

    def _add(self, line: bytes) -> None:
        if not self._waiting:
            self._changed.notify_all()
        self._waiting.append(line)
        self._unwritten_bytes += len(line)

    def _write(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting)
                lines, self._waiting = self._waiting, []
            # A pipe keeps a short write whole, so the server's own output cannot land inside a line.
            piece = b""
            for line in lines:
                if len(piece) + len(line) > select.PIPE_BUF:
                    self._write_all(piece)
                    piece = b""
                piece += line
            self._write_all(piece)
            with self._changed:
                self._unwritten_bytes -= sum(map(len, lines))
                if self._dropped:
                    self._add(self._line(_notice(f"{self._dropped} log lines were dropped, as stderr was not read")))
                    self._dropped = 0
                self._changed.notify_all()
            self._hurry.wait(_GATHER_SECONDS)

    def _write_all(self, data: bytes) -> None:
        with suppress(OSError):
            while data:
                try:
                    data = data[os.write(self._descriptor, data) :]
                except BlockingIOError:  # Node.js makes a pipe non-blocking for all who share it
                    time.sleep(_GATHER_SECONDS)


def pass_on(line: bytes) -> None:
    """Write a line of the wrapped server's as it is, whatever the log's level and form."""
    for handler in logging.getLogger().handlers:
        if isinstance(handler, StderrHandler):
            handler.put(line[: MAX_WAITING_BYTES // 2] + b"\n")


def _notice(text: str) -> logging.LogRecord:
    return logging.LogRecord("effectcheck", logging.WARNING, "", 0, text, None, None)
