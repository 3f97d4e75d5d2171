"""What `Verifier.tool` puts in a function's place. It is of the same kind, since frameworks ask which that is."""

import inspect
from collections.abc import AsyncIterator, Callable, Generator
from contextlib import aclosing, closing
from functools import wraps
from typing import Any

from effectcheck.core.failed import Failed
from effectcheck.entrances.python.calls import ToolCall, outer_call
from effectcheck.entrances.python.functions import Arguments, Function, Functions
from effectcheck.entrances.python.host import Host
from effectcheck.entrances.python.looks import is_looking
from effectcheck.protocols.python.replies import Judged


def wrapper_of(marked: Function, host: Host, functions: Functions) -> Callable[..., Any]:
    function = marked.function

    def call_of(args: tuple[Any, ...], kwargs: dict[str, Any]) -> ToolCall | None:
        """None if the function is only to be run."""
        if is_looking():
            if not marked.reads:
                raise RuntimeError(f"{marked.name} writes, so it does not run as part of a look")
            return None
        if (outer := outer_call(host)) and outer.by_adapter and outer.name == marked.name:
            return None
        arguments = Arguments(marked, args, kwargs)
        return ToolCall(host, marked.name, arguments.data, functions.beside(marked, arguments))

    def plain(*args: Any, **kwargs: Any) -> Any:
        if (call := call_of(args, kwargs)) is None:
            return function(*args, **kwargs)
        with call:
            call.begin().wait()
            try:
                value = function(*args, **kwargs) if call.may_run() else None
            except Exception as error:
                call.end(error=error).wait()
                raise
            return _unless_failed(value, call.end(value).wait())

    async def coroutine(*args: Any, **kwargs: Any) -> Any:
        if (call := call_of(args, kwargs)) is None:
            return await function(*args, **kwargs)
        with call:
            await call.begin()
            try:
                value = await function(*args, **kwargs) if call.may_run() else None
            except Exception as error:
                await call.end(error=error)
                raise
            return _unless_failed(value, await call.end(value))

    # A generator's call lasts until its last item. It is not entered, since the caller's code runs between the items.

    def generator(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        if (call := call_of(args, kwargs)) is None:
            return (yield from function(*args, **kwargs))
        with closing(call):
            call.begin().wait()
            try:
                value = (yield from function(*args, **kwargs)) if call.may_run() else None
            except Exception as error:
                call.end(error=error).wait()
                raise
            return _unless_failed(value, call.end(value).wait())

    async def async_generator(*args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        call, item = call_of(args, kwargs), None
        try:
            if call:
                await call.begin()
            try:
                if call is None or call.may_run():
                    async with aclosing(function(*args, **kwargs)) as items:
                        async for item in items:
                            yield item
            except Exception as error:
                if call:
                    await call.end(error=error)
                raise
            if call:
                _unless_failed(item, await call.end(item))
        finally:
            if call:
                call.close()

    kinds: dict[Callable[[Any], bool], Callable[..., Any]] = {
        inspect.iscoroutinefunction: coroutine,
        inspect.isgeneratorfunction: generator,
        inspect.isasyncgenfunction: async_generator,
    }
    wrapper = wraps(function)(next((each for is_kind, each in kinds.items() if is_kind(function)), plain))
    wrapper.__name__ = marked.name  # a partial has none
    return wrapper


def _unless_failed(value: Any, judged: Judged) -> Any:
    if judged.fails and judged.verdict:
        raise Failed(judged.verdict, judged.value)
    return value
