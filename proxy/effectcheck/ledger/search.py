"""Finds a page of calls by walking one index, so that the time does not depend on how many calls there are.

Words and subjects have no index, which would cost every write. For those the database passes over each record that
cannot match, a stretch of calls at a time, and the rest are read.
"""

import re
from operator import itemgetter
from typing import Any, cast

import msgspec
from msgspec.structs import replace

from effectcheck.core.records import Entry
from effectcheck.ledger import codec, rows, subjects
from effectcheck.ledger.database import Row, Session
from effectcheck.ledger.views import Filter

Place = tuple[float, str]
"""Calls are ordered by their starts, and then by their ids."""

RUN_NAMED = "run IN (SELECT id FROM runs WHERE name = ?)"
_PROBE_ROWS = 5000
_STRETCH_ROWS = 20_000
_READ_ROWS = 500
_MAX_PIECES = 8
_UNINDEXED = {
    "reason = ?": "reason || '' = ?",
    "run = ?": "run + 0 = ?",
    RUN_NAMED: "run + 0 IN (SELECT id FROM runs WHERE name = ?)",
    "tool = ?": "tool || '' = ?",
    "status = ?": "status || '' = ?",
}
"""Each term that has an index, in a form that cannot use it."""
_FIRST_AND_LAST_STARTS = """SELECT (SELECT min(started) FROM calls WHERE run = runs.id),
    (SELECT max(started) FROM calls WHERE run = runs.id), id FROM runs WHERE name = ?"""


class _Intent(msgspec.Struct):
    id: str
    tool: str
    args: Any = None
    touched: dict[str, str] = {}


class _Verdict(msgspec.Struct):
    summary: str
    changes: Any = None
    basis: str = "rule"


class _Entry(msgspec.Struct):
    """The fields that `subjects` reads."""

    verdict: _Verdict
    intent: Any = None
    touched: dict[str, str] = {}
    roots: dict[str, str] = {}


_decode_intent, _decode_entry = msgspec.json.Decoder(_Intent).decode, msgspec.json.Decoder(_Entry).decode


def condition_of(terms: dict[str, Any]) -> tuple[str, list[Any]]:
    """A condition made of the terms that have a value, and those values."""
    given = {term: value for term, value in terms.items() if value is not None}
    return " AND ".join(given) or "1 = 1", list(given.values())


def terms_of(where: Filter) -> dict[str, Any]:
    return {
        "reason = ?": where.reason and where.reason.value,
        "run = ?": where.run_id,
        RUN_NAMED: where.run and codec.key(where.run),
        "tool = ?": where.tool and codec.key(where.tool),
        "status = ?": where.status and where.status.value,
        "started >= ?": where.since,
        "started < ?": where.until,
    }


async def find(session: Session, where: Filter, last_seen: Place | None, limit: int, newest_first: bool) -> list[Entry]:
    """The first `limit` beyond `last_seen`."""
    return await rows.listed(session, (row[1:] for row in await _rows(session, where, last_seen, limit, newest_first)))


async def _rows(session: Session, where: Filter, last_seen: Place | None, limit: int, newest_first: bool) -> list[Row]:
    """Each has its place, its intent and its judgement."""
    beyond, order = ("<", "DESC") if newest_first else (">", "ASC")
    terms = await _best_terms(session, where)
    name = terms.pop(RUN_NAMED, None)
    sieve, patterns = _sieve(session, where)

    async def select(run: int | None) -> list[Row]:
        condition, values = condition_of({**terms, "calls.run = ?": run})
        if last_seen:
            condition += f" AND started {beyond}= ? AND (started {beyond} ? OR id {beyond} ?)"
            values += [last_seen[0], *last_seen]
        sql, values = f"SELECT started, {rows.LISTED_COLUMNS} FROM calls WHERE {condition}{sieve}", values + patterns
        return list(await session.run(f"{sql} ORDER BY started {order}, id {order} LIMIT ?", *values, limit))

    if name is None:
        found = await select(None)
    else:
        # No index is in order across the runs that have had one name, so take them in turn, the nearest first.
        sign, found = -1 if newest_first else 1, []
        spans = [
            (*sorted((sign * a, sign * b)), run)
            for a, b, run in await session.run(_FIRST_AND_LAST_STARTS, name)
            if a is not None
        ]
        for near, far, run in sorted(spans):
            if len(found) == limit and near > sign * found[-1][0]:
                break
            if not last_seen or far >= sign * last_seen[0]:
                found = sorted(found + await select(run), key=itemgetter(0, 1), reverse=newest_first)[:limit]
    return found


async def sift(
    where: Filter, last_seen: Place | None, newest_first: bool, session: Session
) -> tuple[list[Entry], Place | None]:
    """One step of a search by words or subject: what it found, and where the next starts. None if there is no next."""
    beyond, order = ("<", "DESC") if newest_first else (">", "ASC")
    condition, values = condition_of({f"started {beyond} ?": last_seen and last_seen[0]})
    sql = f"SELECT started FROM calls WHERE {condition} ORDER BY started {order} LIMIT 1 OFFSET ?"
    end, stretch = None, where
    for (edge,) in await session.run(sql, *values, _STRETCH_ROWS):
        if newest_first and (where.since is None or where.since < edge):
            end, stretch = (edge, ""), replace(where, since=edge)
        elif not newest_first and (where.until is None or edge < where.until):
            end, stretch = (edge, ""), replace(where, until=edge)
    read = await _rows(session, stretch, last_seen, _READ_ROWS, newest_first)
    likely = await rows.listed(session, (row[1:] for row in read if _may_match(row[2], row[3], where)))
    found = [entry for entry in likely if subjects.matches(entry, where)]
    return found, (read[-1][0], read[-1][1]) if len(read) == _READ_ROWS else end


def _may_match(intent: str | None, judgement: str | None, where: Filter) -> bool:
    """Whether a record may match a search.

    Only the searched fields count, since a word such as `status` is a key in every record.
    """
    try:
        entry = _decode_entry(judgement or "")
        entry.intent = _decode_intent(intent or "")
    except msgspec.DecodeError:  # a large record is not in its row
        return True
    is_named_by_evidence = not (entry.touched or entry.intent.touched) and entry.verdict.basis == "rule"
    return is_named_by_evidence or subjects.matches(cast(Entry, entry), where)


def place_of(entry: Entry) -> Place:
    return entry.intent.started, entry.intent.id


def cursor_of(entry: Entry) -> str:
    """Where the page after this call starts."""
    return "{!r}_{}".format(*place_of(entry))


def _sieve(session: Session, where: Filter) -> tuple[str, list[str]]:
    """More terms, which each record that matches meets. They ask only for what JSON and names spell in one way."""
    text = subjects.folded(f"{where.search or ''} {where.subject or ''}")
    pieces = re.findall(r"[a-z0-9._-]+", text)[::-1][:_MAX_PIECES]  # the end of a path is its rarest part
    terms = [f" AND (intent {session.like} ? OR judgement {session.like} ?)"] * len(pieces)
    if not text.isascii():
        not_ascii = (f"length({name}) < {session.byte_length.format(name)}" for name in ("intent", "judgement"))
        terms.append(f" AND ({' OR '.join(not_ascii)})")
    return "".join(terms), [f"%{piece}%" for piece in pieces for _ in range(2)]


async def _best_terms(session: Session, where: Filter) -> dict[str, Any]:
    """Only the term with the fewest matches can use its index. SQLite keeps no statistics to choose by."""
    terms = terms_of(where)
    indexed = [term for term in _UNINDEXED if terms[term] is not None]
    if len(indexed) > 1:
        sql = "SELECT count(*) FROM (SELECT 1 FROM calls WHERE {} LIMIT ?) AS probed"
        matches = {term: (await session.run(sql.format(term), terms[term], _PROBE_ROWS))[0][0] for term in indexed}
        for term in sorted(indexed, key=matches.__getitem__)[1:]:
            terms[_UNINDEXED[term]] = terms.pop(term)
    return terms
