"""The duckdb source, on a file that this process holds open and locked."""

import os
import subprocess
import sys
import time

import duckdb
import pytest

from effectcheck import Look, Unavailable, Undecidable
from effectcheck.compare.rows import statement_fault
from effectcheck_observers.sql import SqlQuery, StatementQuery, sql_only_reads
from effectcheck_observers.sql.database import CannotLook
from effectcheck_observers.sql.duckdb import DuckdbObserver, DuckdbSource, copies


@pytest.fixture
def tool(tmp_path):
    with duckdb.connect(tmp_path / "shop.duckdb") as connection:
        yield connection.execute("CREATE TABLE t (n INT, s TEXT); INSERT INTO t VALUES (1, 'a'), (2, 'b')")


@pytest.fixture
def source(tmp_path, tool):
    (tmp_path / "files").mkdir()
    return DuckdbObserver(DuckdbSource(tmp_path / "shop.duckdb", files=tmp_path / "files"), tmp_path)


async def look(source, statement, field="prediction"):
    return (await source.observe(StatementQuery(statement), Look(frozenset({field}), time.monotonic() + 60))).fields


@pytest.mark.parametrize(
    ("sent", "ran", "said"),
    [
        ("UPDATE t SET s = 'x' WHERE n = 1", "UPDATE t SET s = 'y' WHERE n = 1", "t lacks the row (n=1, s=x)"),
        ("INSERT INTO t VALUES (3, 'x')", "INSERT INTO t VALUES (3, 'y')", "t lacks the row (n=3, s=x)"),
        ("INSERT INTO t VALUES (3, uuid())", "INSERT INTO t VALUES (4, uuid())", "UNKNOWN"),
        ("INSERT INTO t SELECT n + 2, s FROM t LIMIT 1", "INSERT INTO t VALUES (4, 'b')", "UNKNOWN"),
        ("CREATE OR REPLACE TABLE t AS FROM t LIMIT 1", "CREATE OR REPLACE TABLE t AS FROM t", "UNKNOWN"),
        ("DELETE FROM t WHERE n > 1 AND random() < 0.999999", "SELECT 1", "UNKNOWN"),
        ("DELETE FROM t WHERE n = 1", "DELETE FROM t", "UNKNOWN"),
    ],
)
async def test_another_outcome_than_the_statement_is_not_verified(source, tool, sent, ran, said):
    before = await look(source, sent)
    tool.execute(ran)
    try:
        fault = statement_fault(before["state"], before["prediction"], (await look(source, sent, "state"))["state"])
    except Undecidable:
        fault = "UNKNOWN"
    assert fault.startswith(said)


async def test_look_writes_nothing_and_leaves_the_lock(source, tmp_path):
    def disk():
        return {path: path.read_bytes() if "files" in path.parts else path.stat().st_mtime_ns for path in files()}

    def files():
        return [path for path in tmp_path.rglob("*") if path.is_file()]

    (tmp_path / "files" / "out.csv").write_text("old")
    had = disk()
    assert "files/out.csv" in (await look(source, "DELETE FROM t; COPY t TO 'files/out.csv'"))["prediction"]
    assert disk() == had
    second = [sys.executable, "-c", "import duckdb; duckdb.connect('shop.duckdb', read_only=True)"]
    assert "lock" in subprocess.run(second, cwd=tmp_path, capture_output=True, text=True).stderr


async def test_statement_reaches_only_the_allowed_files(source, tmp_path):
    (tmp_path / "private.csv").write_text("n,s\n9,unseen\n")
    assert "unseen" not in (await look(source, "INSERT INTO t FROM 'private.csv'"))["prediction"]
    os.mkfifo(tmp_path / "files" / "pipe")
    for statement, cause in [
        ("COPY t TO 'private.csv'", "may not read"),
        ("COPY t FROM 'files/pipe'", "a pipe"),
        ("CREATE TABLE u AS FROM enable_logging(storage_path = 'files/log')", "cannot be predicted"),
    ]:
        with pytest.raises(Undecidable, match=cause):
            await look(source, statement)


async def test_query_sees_only_what_was_committed(source, tool):
    async def rows(query, **params):
        return await source.observe(SqlQuery(query, params), Look(frozenset({"rows"}), time.monotonic() + 60))

    tool.execute("BEGIN; INSERT INTO t VALUES (3, 'c')")
    assert (await rows("SELECT n, [s] AS s FROM t WHERE n > $least", least=1)).fields["rows"] == [{"n": 2, "s": ["b"]}]
    assert await rows("DELETE FROM t") == Unavailable("a look may only read: write one SELECT")


def test_database_that_is_too_large_is_not_copied(tmp_path):
    with open(tmp_path / "big.duckdb", "wb") as file:
        file.truncate(copies.MAX_FILE_BYTES + 1)
    with pytest.raises(CannotLook, match="too large"):
        copies.copy_of(tmp_path / "big.duckdb", str(tmp_path))


@pytest.mark.parametrize(
    ("script", "reads"),
    [
        ("from t; (select 1) union (select 2); describe t; PRAGMA table_info('t')", True),
        ("WITH u AS (FROM t) PIVOT u ON s; EXPLAIN DELETE FROM t; EXPLAIN ANALYZE FROM t", True),
        ("SELECT 1; DELETE FROM t", False),
        ("WITH u AS (FROM t) INSERT INTO t FROM u", False),
        ("EXPLAIN ANALYZE DELETE FROM t", False),
        ("EXPLAIN (ANALYZE) DELETE FROM t", False),
        ("SELECT nextval('ids')", False),
        ("COPY t TO 'out.csv'", False),
    ],
)
def test_text_tells_a_read(script, reads):
    assert sql_only_reads(script, "duckdb") is reads
