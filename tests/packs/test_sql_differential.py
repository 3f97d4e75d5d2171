"""Seeded statements on generated tables: the database itself raises no alarm, and no injected fault passes."""

import random
import re
from collections import Counter
from contextlib import ExitStack, closing

import pytest

from effectcheck_observers.sql.database import MAX_ROWS
from tests.packs.sql_generator import Table
from tests.packs.sql_rig import PostgresDatabase, SqliteFile
from tests.support.postgres import Postgres

STEPS = 8


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def served(request, tmp_path_factory):
    scratch = tmp_path_factory.mktemp(request.param)
    with ExitStack() as stack:
        if request.param == "sqlite":
            database = SqliteFile(scratch / "t.db")
        else:
            database = stack.enter_context(closing(PostgresDatabase(stack.enter_context(Postgres()).new_database())))
        yield database, stack.enter_context(database.proxy(scratch, real=False))


THOROUGH = pytest.param(range(120), id="thorough", marks=[pytest.mark.slow, pytest.mark.timeout(1800)])
sizes = pytest.mark.parametrize("seeds", [pytest.param(range(4, 12), id="quick"), THOROUGH])


def statements(seed, database):
    """Every twelfth table is too large to be read whole."""
    table = Table(random.Random(seed), database.key, MAX_ROWS * (seed % 12 == 11))
    database.start_afresh(table.setup())
    for _ in range(STEPS - 1):
        yield table, table.statement()
    yield table, table.reshape()


def without_chosen_ids(dump):
    shape, tables = dump
    return shape, {
        name: sorted(re.sub(r"\b7000\d\d\d\b", "", str(row)) for row in rows) for name, rows in tables.items()
    }


def faults(table, statement):
    """What a faulty server might run instead."""
    yield []
    yield [statement, statement]
    yield [re.sub(r"\b\d\b", lambda digit: str(int(digit[0]) + 1), statement, count=1)]
    yield [re.sub(r"\), \(.*?\)(?= ON|;|$)| NOT NULL| UNIQUE|; (UPDATE|INSERT|DELETE).*", _cut, statement, count=1)]
    if not table.size:  # in a large table, only the rows that a statement concerns are compared
        yield [statement.rpartition(" WHERE ")[0] + "; COMMIT" * statement.startswith("BEGIN")]
        yield [table.write()]
        if "fresh" not in statement or statement.startswith("ALTER"):  # and only the tables that it names
            yield [statement, table.write()]


def _cut(found):
    return ")" if found[0].startswith(")") else "; COMMIT" if found[0].startswith(";") else ""


@sizes
def test_what_the_database_itself_does_is_never_failed(seeds, served):
    database, proxy = served
    counts = Counter()
    for seed in seeds:
        for _, statement in statements(seed, database):
            before = database.dump()
            reply = database.call(proxy, statement)
            if reply.reason == "tool_error":
                counts["refused by the database"] += 1
                continue
            assert reply.status != "FAILED", (seed, statement, reply.verdict["summary"])
            counts["changed" if database.dump() != before else "unchanged", reply.status] += 1

    print(counts)
    assert counts["changed", "VERIFIED"] >= max(len(seeds) * STEPS / 2, 9 * counts["changed", "UNKNOWN"])


@sizes
def test_no_injected_fault_is_verified(seeds, served):
    database, proxy = served
    counts = Counter()
    for seed in seeds:
        for table, statement in statements(1200 + seed, database):
            right = database.dump_after(statement)
            instead = table.rng.choice([fault for fault in faults(table, statement) if fault != [statement]])
            # SQLite 3.40 works out a second such subquery after it has begun to delete, so its own result is wrong.
            if right is None or (statement.startswith("DELETE") and statement.count("(SELECT min(") > 1):
                continue
            reply = database.call(proxy, statement, instead)
            if reply.reason != "tool_error" and without_chosen_ids(database.dump()) != without_chosen_ids(right):
                assert reply.status != "VERIFIED", (seed, statement, instead)
                counts[reply.status] += 1

    print(counts)
    assert counts["FAILED"] >= len(seeds) * 2
