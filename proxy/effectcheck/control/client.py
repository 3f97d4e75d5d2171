"""A client of the control API."""

import os
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlencode, urlsplit

import msgspec

from effectcheck.core.gate_answer import Gate
from effectcheck.core.verdict import Verdict

if TYPE_CHECKING:
    from http.client import HTTPResponse
    from ssl import SSLContext


class ControlError(Exception):
    """`code` is a gRPC status name, such as UNAUTHENTICATED, INVALID_ARGUMENT or UNAVAILABLE."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(f"{code}: {message}")
        self.code = code


class ControlClient:
    """Blocking, and safe to share among threads. Each method raises `ControlError`."""

    def __init__(
        self,
        url: str,
        token: str | None = None,
        *,
        run: str = "",
        timeout: float = 600,
        ssl: "SSLContext | None" = None,
    ) -> None:
        """`token` defaults to EFFECTCHECK_CONTROL_TOKEN, and `run` to the proxy's own."""
        self._url = urlsplit(url if "://" in url else f"http://{url}")
        if self._url.scheme not in ("http", "https") or not self._url.hostname:
            raise ValueError("expected the control API's address, such as http://127.0.0.1:8081")
        self._token = (os.environ.get("EFFECTCHECK_CONTROL_TOKEN", "") if token is None else token).strip()
        self._run = run
        self._timeout = timeout
        self._ssl = ssl

    def declare(self, obligation: Mapping[str, Any]) -> None:
        """Add an obligation, with the same keys as in a config."""
        self._ask("/v1/obligations", {"run": self._run, "obligation": dict(obligation)})

    def submit(
        self, witness: str, *, json: Any = None, text: str | None = None, absent: bool = False, ttl: float = 300
    ) -> None:
        """Hand in what a witness saw. It counts for `ttl` seconds, or until the run's next mutation."""
        seen = {name: value for name, value in (("json", json), ("text", text)) if value is not None}
        self._ask(
            "/v1/observations", {"run": self._run, "witness": witness, "absent": absent, "ttl": f"{ttl:f}s", **seen}
        )

    def gate(self, *, strict: bool = False, wait: float = 0) -> Gate:
        """`wait` is how many seconds unfinished writes get."""
        return msgspec.convert(self._ask("/v1/gate", {"run": self._run, "strict": strict, "wait": f"{wait:f}s"}), Gate)

    def verdict(self, id: str) -> Verdict:
        return msgspec.convert(self._ask(f"/v1/verdicts/{quote(id, safe='')}")["verdict"], Verdict)

    def verdicts(self, *, status: str = "", tool: str = "") -> Iterator[Verdict]:
        """The latest verdict on each call of the run, oldest first."""
        query = {"run": self._run, "status": status, "tool": tool, "page_token": ""}
        while True:
            page = self._ask(f"/v1/verdicts?{urlencode(query)}")
            yield from msgspec.convert(page["verdicts"], list[Verdict])
            if not page["next_page_token"]:
                return
            query["page_token"] = page["next_page_token"]

    def follow(self) -> Iterator[Verdict]:
        """Each verdict and revision from this moment on, for as long as it is read."""

        def stream() -> Iterator[Any]:
            with self._open(f"/v1/follow?{urlencode({'run': self._run})}", None, None) as response:
                yield None
                for line in response:
                    yield msgspec.convert(_decoded(line)["verdict"], Verdict)
            raise ControlError("UNAVAILABLE", "the proxy ended the stream")

        verdicts = stream()
        next(verdicts)  # connects now, rather than at the first read
        return verdicts

    def _ask(self, path: str, body: Mapping[str, Any] | None = None) -> Any:
        with self._open(path, body, self._timeout) as response:
            return _decoded(response.read())

    @contextmanager
    def _open(self, path: str, body: Mapping[str, Any] | None, timeout: float | None) -> Iterator["HTTPResponse"]:
        # Not urllib, which would hand the token to a proxy of the environment's, or follow a redirect with it.
        from http.client import HTTPConnection, HTTPException, HTTPSConnection

        host, port = self._url.hostname or "", self._url.port
        connection = (
            HTTPSConnection(host, port, timeout=timeout, context=self._ssl)
            if self._url.scheme == "https"
            else HTTPConnection(host, port, timeout=timeout)
        )
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        try:
            with closing(connection):
                method, data = ("GET", None) if body is None else ("POST", msgspec.json.encode(body))
                connection.request(method, self._url.path.rstrip("/") + path, data, headers)
                response = connection.getresponse()
                if response.status != 200:
                    _decoded(response.read(), f"HTTP {response.status} {response.reason}")
                    raise ControlError("UNKNOWN", f"HTTP {response.status} {response.reason}")
                yield response
        except (OSError, HTTPException) as error:
            raise ControlError("UNAVAILABLE", f"{host}:{port} cannot be reached: {error}") from None


def _decoded(data: bytes, otherwise: str = "the answer is not from a control API") -> Any:
    try:
        answer = msgspec.json.decode(data, type=dict[str, Any])
    except ValueError:
        raise ControlError("UNKNOWN", otherwise) from None
    if isinstance(error := answer.get("error"), dict):
        raise ControlError(str(error.get("code")), str(error.get("message")))
    return answer
