"""The commands that read each field, for each type of key. One transaction reads them all at the same moment."""

from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any

from redis.asyncio import Redis
from redis.exceptions import ResponseError

from effectcheck import Absent, Found, Observation, Unavailable
from effectcheck_observers.redis import RedisQuery

MAX_ITEMS = 10_000
MAX_STRING_BYTES = 16 * 2**20

_Read = Callable[[Any, str, RedisQuery], Any]
"""Sends a command, given a client, the key and the query."""

_READS: dict[str, dict[str, _Read]] = {
    "string": {
        "size": lambda redis, key, _: redis.strlen(key),
        "value": lambda redis, key, _: redis.get(key),
    },
    "hash": {
        "size": lambda redis, key, _: redis.hlen(key),
        "value": lambda redis, key, _: redis.hgetall(key),
        "item": lambda redis, key, query: redis.hget(key, query.item),
    },
    "set": {
        "size": lambda redis, key, _: redis.scard(key),
        "value": lambda redis, key, _: redis.smembers(key),
        "item": lambda redis, key, query: redis.sismember(key, query.item),
    },
    "zset": {
        "size": lambda redis, key, _: redis.zcard(key),
        "value": lambda redis, key, _: redis.zrange(key, 0, -1, withscores=True),
        "item": lambda redis, key, query: redis.zscore(key, query.item),
    },
    "list": {
        "size": lambda redis, key, _: redis.llen(key),
        "value": lambda redis, key, _: redis.lrange(key, 0, -1),
        "item": lambda redis, key, query: redis.lpos(key, query.item, count=MAX_ITEMS + 1),
        "first": lambda redis, key, _: redis.lindex(key, 0),
        "last": lambda redis, key, _: redis.lindex(key, -1),
    },
    "stream": {
        "size": lambda redis, key, _: redis.xlen(key),
        "value": lambda redis, key, _: redis.xrange(key),
        "item": lambda redis, key, query: redis.xrange(key, *[_whole_id(query.item)] * 2),
        "first": lambda redis, key, _: redis.xrange(key, count=1),
        "last": lambda redis, key, _: redis.xrevrange(key, count=1),
        "groups": lambda redis, key, _: redis.xinfo_groups(key),
        "pending": lambda redis, key, query: redis.xpending_range(key, query.group or "", "-", "+", MAX_ITEMS + 1),
    },
}
_NOTHING: dict[str, Any] = {"size": 0, "groups": [], "pending": [], **dict.fromkeys(("value", "item", "first", "last"))}


async def read_key(client: Redis, query: RedisQuery, wanted: Collection[str]) -> Observation:
    key = query.key
    kind = _plain(await client.type(key))
    fields = {**_NOTHING, "type": kind, "writes": await _writes(client) if "writes" in wanted else None}
    if kind not in (*_READS, "none"):
        fields |= dict.fromkeys(("size", "value"), Unavailable("the key is of a module's type, which is not read"))
    reads = {name: read for name, read in _READS.get(kind, {}).items() if name in wanted}
    if query.item is None:
        reads.pop("item", None)
    limit = MAX_STRING_BYTES if kind == "string" else MAX_ITEMS
    if "value" in reads and await _READS[kind]["size"](client, key, query) > limit:
        fields["value"] = Unavailable(f"the key holds over {limit:,} {'bytes' if kind == 'string' else 'items'}")
        del reads["value"]

    transaction: Any = client.pipeline()
    transaction.type(key).pttl(key).time()
    for read in reads.values():
        read(transaction, key, query)
    still, left_ms, (seconds, microseconds), *answers = await transaction.execute(raise_on_error=False)
    if _plain(still) != kind:
        return Unavailable("the key changed during the look")
    now = seconds + microseconds / 1e6
    ttl = left_ms / 1000 if left_ms >= 0 else None
    fields |= {"now": now, "ttl": ttl, "expires_at": None if ttl is None else round(now + ttl)}
    fields |= {name: _field(kind, name, answer) for name, answer in zip(reads, answers, strict=True)}
    return Absent("there is no such key", fields) if kind == "none" else Found(fields)


async def _writes(client: Redis) -> int | None:
    """How many changes all clients have made since the last save. Many logins may not ask."""
    with suppress(ResponseError):
        return (await client.info("persistence")).get("rdb_changes_since_last_save")
    return None


def _field(kind: str, name: str, answer: Any) -> Any:
    if isinstance(answer, Exception):
        return Unavailable(f"Redis refused to read the {name}")
    try:
        match kind, name:
            case "set", "value":
                return _plain(sorted(answer))
            case "set", "item":
                return True if answer else None
            case "zset", "value":
                return _plain(dict(answer))
            case "list", "item" if len(answer) > MAX_ITEMS:
                return Unavailable(f"the item is in the list over {MAX_ITEMS:,} times")
            case "list", "item":
                return answer or None
            case "stream", "groups":
                return _plain([group["name"] for group in answer])
            case "stream", "pending" if len(answer) > MAX_ITEMS:
                return Unavailable(f"the group has over {MAX_ITEMS:,} pending entries")
            case "stream", "pending":
                return _plain([entry["message_id"] for entry in answer])
            case "stream", "value":
                return _plain([{"id": entry_id, "fields": fields} for entry_id, fields in answer])
            case "stream", "item" | "first" | "last":
                return _plain(answer[0][1]) if answer else None
        return _plain(answer)
    except UnicodeDecodeError:
        return Unavailable("the name of a field or a member is not UTF-8")


def _plain(value: Any) -> Any:
    """Bytes become text where they are UTF-8."""
    if isinstance(value, dict):
        return {name if isinstance(name, str) else name.decode(): _plain(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    with suppress(UnicodeDecodeError):
        return value.decode() if isinstance(value, bytes) else value
    return value


def _whole_id(entry_id: Any) -> str:
    """XDEL reads `5` as `5-0`, where XRANGE would read it as each entry of that millisecond."""
    return str(entry_id) if "-" in str(entry_id) else f"{entry_id}-0"
