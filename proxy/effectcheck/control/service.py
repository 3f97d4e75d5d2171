"""What the control API does, in plain data. The requests mirror the messages of control.proto."""

import hmac
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import UNSET, Meta, Struct

from effectcheck.config.reader import ConfigError
from effectcheck.control.following import Follower
from effectcheck.core.errors import Refused
from effectcheck.core.pack import OutOfReach
from effectcheck.core.records import Submission
from effectcheck.core.seconds import Seconds
from effectcheck.core.verdict import Status
from effectcheck.engine.ledger import LedgerError
from effectcheck.engine.runs import RUN_NAME
from effectcheck.engine.verifier import Verifier
from effectcheck.ledger import Filter, Store

MAX_REQUEST_BYTES = 2**20

T = TypeVar("T")
Code = Literal["UNAUTHENTICATED", "INVALID_ARGUMENT", "ALREADY_EXISTS", "NOT_FOUND", "UNAVAILABLE"]


class Rejected(Exception):
    """The request changed nothing."""

    def __init__(self, code: Code, message: str) -> None:
        super().__init__(message)
        self.code = code


class _Request(Struct, kw_only=True, forbid_unknown_fields=True):
    run: str = ""


class _Declare(_Request, kw_only=True):
    obligation: dict[str, Any]


class _Submit(_Request, kw_only=True):
    witness: Annotated[str, Meta(min_length=1, max_length=128)]
    json: Any = UNSET
    text: str | None = None
    absent: bool = False
    ttl: Seconds = Seconds(300)


class _Check(_Request, kw_only=True):
    strict: bool = False
    wait: Seconds = Seconds(0)


class _List(_Request, kw_only=True):
    status: Literal["", "VERIFIED", "FAILED", "UNKNOWN", "CONFLICT"] = ""
    tool: str = ""
    page_size: Annotated[int, Meta(ge=0)] = 0
    page_token: str = ""


class Service:
    """Each method raises `Rejected`."""

    def __init__(self, verifier: Verifier, store: Store) -> None:
        self._verifier = verifier
        self._store = store

    def authenticate(self, authorization: str) -> None:
        scheme, _, token = authorization.encode(errors="replace").partition(b" ")
        wanted = self._verifier.config.settings.control_token.strip().encode()
        if not (wanted and scheme.lower() == b"bearer" and hmac.compare_digest(token.strip(), wanted)):
            raise Rejected("UNAUTHENTICATED", "send the control token as `Authorization: Bearer TOKEN`")

    async def declare_obligation(self, data: Any) -> dict[str, Any]:
        request = _read(data, _Declare)
        run = self._run(request)
        with _rejecting():
            declaration = await self._verifier.declare(run, request.obligation)
        return {"run": run, "name": declaration.name}

    async def submit_observation(self, data: Any) -> dict[str, Any]:
        request = _read(data, _Submit)
        given = (("json", request.json), ("text", UNSET if request.text is None else request.text))
        fields = {name: value for name, value in given if value is not UNSET}
        if request.absent == bool(fields):
            raise Rejected("INVALID_ARGUMENT", "give `json` or `text`, or else `absent`")
        if not self._verifier.config.redactor.leaves_alone(fields):
            raise Rejected("INVALID_ARGUMENT", "`json` or `text` looks like it holds a secret, and would be stored")
        now = time.time()
        submission = Submission(witness=request.witness, fields=fields or None, at=now, expires=now + request.ttl)
        with _rejecting():
            await self._store.submit(self._run(request), submission)
        return {}

    async def check_gate(self, data: Any) -> dict[str, Any]:
        request = _read(data, _Check)
        return (await self._verifier.gate(self._run(request), strict=request.strict, wait=request.wait)).as_data()

    async def get_verdict(self, data: Any) -> dict[str, Any]:
        with _rejecting():
            revisions = await self._store.revisions(data["id"])
        if not revisions:
            raise Rejected("NOT_FOUND", "there is no verdict with this id")
        return {"verdict": msgspec.to_builtins(revisions[-1].verdict)}

    async def list_verdicts(self, data: Any) -> dict[str, Any]:
        request = _read(data, _List)
        status = Status(request.status) if request.status else None
        where = Filter(run=self._run(request), status=status, tool=request.tool or None)
        try:
            with _rejecting():
                limit = min(request.page_size or 100, 1000)
                page = await self._store.entries(where, limit=limit, after=request.page_token or None)
        except ValueError:
            raise Rejected("INVALID_ARGUMENT", "`page_token` is not one that was given out") from None
        verdicts = [msgspec.to_builtins(entry.verdict) for entry in page.entries]
        return {"verdicts": verdicts, "next_page_token": page.next or ""}

    def follow_verdicts(self, data: Any) -> AsyncIterator[list[dict[str, Any]]]:
        """Follows from this moment. A batch may be empty, which lets a transport notice that its client has left."""
        follower = Follower(self._store, self._run(_read(data, _Request)), self._verifier.config)

        async def batches() -> AsyncIterator[list[dict[str, Any]]]:
            while True:
                with _rejecting():
                    verdicts = await follower.next()
                yield [{"verdict": msgspec.to_builtins(verdict)} for verdict in verdicts]

        return batches()

    def _run(self, request: _Request) -> str:
        own = self._verifier.config.settings.run
        if request.run not in ("", own) and not RUN_NAME.fullmatch(request.run):
            raise Rejected("INVALID_ARGUMENT", "`run` is up to 128 letters, digits and . : @ / + = - _")
        return request.run or own


def _read(data: Any, kind: type[T]) -> T:
    try:  # not strict, since a query gives only text
        return msgspec.convert(data, kind, strict=False, dec_hook=lambda _, value: Seconds.parse(value))
    except msgspec.ValidationError as error:
        raise Rejected("INVALID_ARGUMENT", str(error).replace("`$.", "`")) from None


@contextmanager
def _rejecting() -> Iterator[None]:
    try:
        yield
    except ConfigError as error:
        raise Rejected("INVALID_ARGUMENT", "\n".join(f"{p.cause} (fix: {p.fix})" for p in error.problems)) from None
    except Refused as error:
        raise Rejected("ALREADY_EXISTS", str(error)) from None
    except (LedgerError, OutOfReach) as error:
        raise Rejected("UNAVAILABLE", str(error)) from None
