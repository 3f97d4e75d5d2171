"""Reads one key of a Redis server. Only `value` costs more as the key grows."""

from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from msgspec import Struct

from effectcheck import Look, Observation, Observer, Unavailable
from effectcheck.core import extras
from effectcheck.core.observer import Blocks, Subject


class RedisSource(Struct):
    url: str
    username: str | None = None
    password: str | None = None


class RedisQuery(Struct):
    key: str
    item: str | int | float | None = None
    """A field of a hash, a member of a set, a value in a list, or the id of an entry in a stream."""
    group: str | None = None
    """The consumer group of a stream that `pending` is about."""


def _block_functions() -> Mapping[str, Callable[..., Any]]:
    from effectcheck_observers.redis.functions import FUNCTIONS

    return FUNCTIONS


class RedisObserver(Observer):
    Source = RedisSource
    Query = RedisQuery
    fields = frozenset({"type", "size", "value", "item", "first", "last", "groups", "pending", "ttl", "expires_at"})
    blocks = Blocks(Path(__file__).with_name("blocks.yaml"), _block_functions, counters=frozenset({"now", "writes"}))

    def __init__(self, source: RedisSource, folder: Path) -> None:
        super().__init__(source, folder)
        try:
            client = import_module("redis.asyncio")
        except ImportError:
            raise ValueError(extras.not_installed("redis")) from None
        try:
            self._client = client.from_url(source.url, username=source.username, password=source.password, protocol=2)
            parts = urlsplit(source.url)
        except ValueError:
            raise ValueError("url names no Redis server; write one such as redis://127.0.0.1:6379/0") from None
        if parts.scheme != "unix" and not f"0{parts.path.strip('/')}".isdigit():  # the library would take it for 0
            raise ValueError("the path of url is not the number of a database; write one such as /0")
        where = self._client.connection_pool.connection_kwargs
        host = where.get("path") or where.get("host", "localhost").replace("localhost", "127.0.0.1")
        self._database = ("redis", f"{host}:{where.get('port', 6379)}", str(where.get("db", 0)))

    def subject(self, query: RedisQuery) -> Subject:
        return (*self._database, query.key)

    async def observe(self, query: RedisQuery, look: Look) -> Observation:
        from redis import exceptions

        from effectcheck_observers.redis.keys import read_key

        try:
            return await read_key(self._client, query, look.fields)
        except (exceptions.AuthenticationError, exceptions.NoPermissionError):
            return Unavailable("Redis refused the login, or does not let it read this key")
        except (exceptions.ConnectionError, exceptions.TimeoutError):
            return Unavailable("Redis cannot be reached")
        except exceptions.ResponseError:
            return Unavailable("Redis answered with an error, as a node of a cluster does for another node's key")

    async def close(self) -> None:
        await self._client.aclose()
