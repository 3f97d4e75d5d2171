"""How a Python function ended, as a receipt, and as what its caller and the model get."""

import json
import re
from concurrent.futures import Future
from contextlib import suppress
from types import AsyncGeneratorType, GeneratorType
from typing import Any

from msgspec import Struct

from effectcheck.core.call import Receipt, Reply
from effectcheck.core.claims import Claims, defuse_all
from effectcheck.core.delivery import Delivery
from effectcheck.core.observation import Unavailable, is_whole
from effectcheck.core.verdict import Verdict
from effectcheck.protocols.exact_json import dump, parse_object
from effectcheck.protocols.mcp.forgery import KEY
from effectcheck.protocols.python.values import to_data

_NO_REPLY = re.compile("Timeout|DeadlineExceeded|ConnectionReset|Disconnected|RemoteProtocol")


class Judged(Struct, frozen=True):
    """A function's result. A read has no verdict, and neither has a call in shadow mode."""

    value: Any
    """Without its claims, and with nothing that could pass for a verdict. If it had neither, the very same object."""
    verdict: Verdict | None = None
    fails: bool = False
    line: str = ""
    """The verdict as the model is told it."""

    def as_text(self) -> str:
        text = "" if self.value is None else str(self.value)
        return "\n".join(filter(None, (self.line, text) if self.fails else (text, self.line)))

    def as_object(self) -> dict[str, Any]:
        body = self.value if isinstance(self.value, dict) else {} if self.value is None else {"result": self.value}
        return {KEY: self.line, **body} if self.fails else {**body, KEY: self.line}


class Ending:
    """What a function returned or raised. It is a `ToolReply`, and copies the value at once."""

    def __init__(self, value: Any = None, error: BaseException | None = None, *, reply: Reply | None = None) -> None:
        """`reply` overrides what the value says of itself, where a framework knows better."""
        self.value = value
        self._data = to_data(value)
        self._error = "" if error is None else _words(error)
        self._reply = reply or _reply(value, error)

    def receipt(self) -> Receipt:
        data = self._data
        if self._error:
            return Receipt(reply=self._reply, text=self._error)
        if isinstance(data, str):
            return Receipt(reply=self._reply, text=data, json=_json_in(data))
        text = data if isinstance(data, Unavailable) else json.dumps(data, ensure_ascii=False, default=str)
        return Receipt(reply=self._reply, text=text, json=data, is_nothing=data is None and self._reply is Reply.OK)

    def marked(self, delivery: Delivery) -> Judged:
        value = self._cleaned(delivery.claims if delivery.strips else None)
        return Judged(value, delivery.verdict, delivery.fails, delivery.line)

    def unmarked(self) -> Judged:
        return Judged(self._cleaned(None))

    def _cleaned(self, claims: Claims | None) -> Any:
        data = self._data
        if isinstance(data, str) and (body := parse_object(data)) is not None:
            return self.value if (kept := _without(body, claims)) == body else dump(kept).decode()
        kept = _without(data, claims)
        return self.value if kept == data else kept if is_whole(kept) else _with_objects(kept, self.value)


def _without(data: Any, claims: Claims | None) -> Any:
    data = defuse_all(data)
    if isinstance(data, dict):
        data.pop(KEY, None)
        return claims.strip_object(data) if claims else data
    return claims.strip(data) if claims and isinstance(data, str) else data


def _with_objects(data: Any, original: Any) -> Any:
    """The data, with the original's objects back where they could not be made data."""
    if isinstance(data, dict):
        by_name = {str(key): item for key, item in original.items()} if isinstance(original, dict) else {}
        return {key: _with_objects(item, by_name.get(key, getattr(original, key, None))) for key, item in data.items()}
    if isinstance(data, list) and isinstance(original, list | tuple):
        return [_with_objects(*pair) for pair in zip(data, original, strict=False)]
    return data if is_whole(data) else original


def _reply(value: Any, error: BaseException | None) -> Reply:
    if error is not None:
        return Reply.NONE if _lost_its_reply(error) else Reply.ERROR
    is_to_come = hasattr(type(value), "__await__") or isinstance(value, (Future, GeneratorType, AsyncGeneratorType))
    return Reply.ACCEPTED if is_to_come else Reply.OK


def _lost_its_reply(error: BaseException, depth: int = 8) -> bool:
    """The function gave up on a server or lost it, where the work may go on. Clients wrap that in their errors."""
    if any(_NO_REPLY.search(kind.__name__) for kind in type(error).__mro__):
        return True
    causes = (error.__cause__, *error.args) if depth else ()
    return any(isinstance(cause, BaseException) and _lost_its_reply(cause, depth - 1) for cause in causes)


def _words(error: BaseException) -> str:
    with suppress(Exception):
        return f"{type(error).__name__}: {error}"
    return type(error).__name__


def _json_in(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text) if text.lstrip()[:1] in ("{", "[") else None
    return None
