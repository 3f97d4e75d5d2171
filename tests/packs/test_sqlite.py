"""The sqlite pack against the real mcp-server-sqlite."""

import json
import shlex
import sqlite3
import sys
import time
from pathlib import Path

import pytest

from effectcheck_observers.sql.sqlite import opening
from tests.packs.sql_rig import (
    OVERTAKEN,
    SqliteFile,
    check_last_digit,
    check_overreach,
    check_overtaken,
    check_stamps,
    check_variant,
    sqlite_server,
    variants,
)
from tests.support import cases
from tests.support.stdio import Proxy, effectcheck

PRINT_ROWS = (
    "import sqlite3, sys; print(*('|'.join(map(str, r)) for r in sqlite3.connect('t.db').execute(sys.argv[1])))"
)
PRELUDE = f'sql() {{ {shlex.join([sys.executable, "-c", PRINT_ROWS])} "$1"; }}'


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    return SqliteFile(tmp_path_factory.mktemp("sqlite") / "t.db")


@pytest.fixture(scope="module")
def real(database, tmp_path_factory):
    with database.proxy(tmp_path_factory.mktemp("real"), real=True) as proxy:
        yield proxy


@pytest.fixture(scope="module")
def reference(database, tmp_path_factory):
    with database.proxy(tmp_path_factory.mktemp("reference"), real=False) as proxy:
        yield proxy


@pytest.mark.parametrize("case", cases.load(Path(__file__).with_name("sqlite_cases.yaml")), ids=str)
def test_case_gets_its_verdict(case, database, real):
    database.start_afresh()
    cases.play(case, real, database.path.parent, PRELUDE)


@pytest.mark.parametrize("variant", variants("sqlite"), ids=str)
def test_variant_gets_its_verdict(variant, database, real, reference):
    check_variant(variant, database, real, reference)


def test_a_time_must_be_that_of_the_call(database, reference):
    check_stamps(database, reference)


def test_a_write_that_reaches_too_far_in_a_large_table_is_not_verified(database, reference):
    check_overreach(database, reference)


def test_a_number_that_is_only_close_is_not_verified(database, reference):
    check_last_digit(database, reference)


@pytest.mark.parametrize("case", OVERTAKEN)
def test_the_passing_of_time_is_no_write(case, database, reference):
    check_overtaken(case, database, reference)


def test_a_key_that_defaults_to_the_time_raises_no_alarm(database, reference):
    database.start_afresh("CREATE TABLE log (n, day DEFAULT CURRENT_DATE UNIQUE); INSERT INTO log (n) VALUES (1)")
    after_midnight = "INSERT INTO log VALUES (2, date('now', '+1 day'))"
    assert database.call(reference, "REPLACE INTO log (n) VALUES (2)", instead=[after_midnight]).reason == "undecidable"


def test_a_column_that_holds_the_word_now_raises_no_alarm(database, reference):
    database.start_afresh("CREATE TABLE log (due, at); INSERT INTO log VALUES ('now', NULL)")
    asked = "UPDATE log SET at = julianday(due)"
    assert database.call(reference, asked, instead=[f"{asked} + 1e-5"]).reason == "undecidable"  # a second later


def test_the_claim_goes_and_the_count_stays(database, real):
    database.start_afresh()
    created = real.call("create_table", query="CREATE TABLE t (a)")
    updated = real.call("write_query", query="UPDATE acct SET bal = 1")
    assert (created.status, updated.status) == ("VERIFIED", "VERIFIED")
    assert b"successfully" not in created.raw
    assert updated.texts[0] == "[{'affected_rows': 2}]"


def test_parallel_increments_are_each_verified(database, real):
    database.start_afresh()
    started = [real.start_call("write_query", query="UPDATE acct SET bal = bal + 1 WHERE id = 1") for _ in range(8)]
    assert {real.reply_to(request).status for request in started} == {"VERIFIED"}
    assert database.rows("SELECT bal FROM acct WHERE id = 1") == [(108,)]


def test_looks_that_overlap_leave_no_file_behind(database):
    database.start_afresh("PRAGMA journal_mode = WAL")
    first = sqlite3.connect(f"{database.path.as_uri()}?mode=ro", uri=True)
    first.execute("SELECT * FROM acct").fetchall()

    def outlast_the_first(connection):
        connection.execute("SELECT * FROM acct").fetchall()
        first.close()

    opening.read(database.path, outlast_the_first, time.monotonic() + 60)
    assert not list(database.path.parent.glob("*-wal"))


def test_a_look_leaves_the_folder_as_it_was(database, reference):
    database.start_afresh("PRAGMA journal_mode = WAL")
    folder = database.path.parent

    def files():
        return {path.name: path.read_bytes() for path in folder.iterdir()}

    before = files()
    for statement in (
        "DROP TABLE acct",
        "UPDATE main.acct SET bal = 0",
        "CREATE TABLE main.t AS SELECT * FROM acct",
        f"VACUUM INTO '{folder}/copy.db'",
        f"ATTACH '{folder}/new.db' AS other",
        "PRAGMA journal_mode = DELETE",
    ):
        assert database.call(reference, statement, instead=[]).status in ("FAILED", "UNKNOWN")
    assert files() == before


@pytest.mark.parametrize(
    "asked", ["UPDATE acct SET bal = 1 WHERE id = 1", "UPDATE acct SET bal = 1", "ALTER TABLE acct ADD note"]
)
def test_another_writer_raises_no_alarm(asked, database, reference):
    database.start_afresh()
    reply = database.call(reference, asked, instead=[asked, "UPDATE acct SET bal = 2 WHERE id = 2"])
    assert (reply.status, reply.reason) == ("UNKNOWN", "undecidable")
    assert "another writer" in reply.verdict["summary"]


def test_a_wrong_value_and_a_missing_row_are_failed_and_named(database, reference):
    database.start_afresh()
    wrong = database.call(reference, "UPDATE acct SET bal = 1 WHERE id = 1", ["UPDATE acct SET bal = 2 WHERE id = 1"])
    short = database.call(reference, "INSERT INTO acct (bal) VALUES (5), (6)", ["INSERT INTO acct (bal) VALUES (5)"])
    assert "FAILED: acct lacks the row (id=1, bal=1). It gained the row (id=1, bal=2)." in wrong.texts[0]
    assert "FAILED: acct lacks the row (bal=6)." in short.texts[0]


def test_the_gate_lists_a_failed_write_until_it_is_made_good(database, tmp_path):
    def failed_writes():
        return json.loads(effectcheck("gate", "--json", "--ledger", proxy.ledger).stdout)["failed_writes"]

    database.start_afresh()
    with database.proxy(tmp_path, real=False) as proxy:
        database.call(proxy, "UPDATE acct SET bal = bal + 1", instead=[])
        assert database.call(proxy, "ALTER TABLE acct ADD note").status == "VERIFIED"
    assert [write["status"] for write in failed_writes()] == ["FAILED"]
    database.run("UPDATE acct SET bal = 101")
    assert [write["status"] for write in failed_writes()] == ["UNKNOWN"], "the new column leaves it open"
    database.run("ALTER TABLE acct DROP note")
    assert failed_writes() == []


def test_the_ledger_holds_no_value_of_a_secret_column(database, reference):
    database.start_afresh("ALTER TABLE acct ADD api_key; UPDATE acct SET api_key = 'Zq81hunter' || id")
    dropped = database.call(reference, "UPDATE acct SET api_key = upper(api_key) WHERE id = 1", instead=[])
    renamed = database.call(reference, "ALTER TABLE acct RENAME api_key TO secret")
    assert (dropped.status, renamed.status) == ("FAILED", "VERIFIED")
    files = [path for path in reference.ledger.parent.glob("ledger.db*") if path.is_file()]
    assert b"zq81hunter" not in b"".join(path.read_bytes() for path in files).lower()


def test_a_missing_file_is_unavailable_and_is_not_made(database, reference):
    database.clear()
    assert database.call(reference, "CREATE TABLE t (a)", instead=[]).reason == "unavailable"
    assert not database.path.exists()


def test_a_utf16_database_is_read(database, reference):
    database.clear()
    database.run("PRAGMA encoding = 'UTF-16'; CREATE TABLE t (a TEXT)")
    assert database.call(reference, "INSERT INTO t VALUES ('é😀')").status == "VERIFIED"


@pytest.mark.parametrize(("option", "name"), [("", "sqlite_mcp_server.db"), ("--db='a b?#%.db'", "a b?#%.db")])
def test_the_file_is_the_one_that_the_server_opens_behind_a_script(option, name, tmp_path):
    (tmp_path / "data").mkdir()
    SqliteFile(tmp_path / name).start_afresh()  # a decoy, where the proxy stands
    argv = ["sh", "-c", f"cd data && {sqlite_server()} {option}"]
    with Proxy(argv, ledger=tmp_path / "ledger.db", options=cases.PATIENT, cwd=tmp_path) as proxy:
        proxy.initialize()
        assert proxy.call("create_table", query="CREATE TABLE t (a)").reason == "observed"
    assert SqliteFile(tmp_path / "data" / name).rows("SELECT * FROM t") == []


WIDE = """CREATE TABLE t (id INTEGER PRIMARY KEY, a, b, c, d, e, f, g, h, i);
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {}) INSERT INTO t (a) SELECT i FROM n"""


@pytest.mark.parametrize("rows", [1000, 1001, 3000], ids=["grows-past-listing", "shrinks-to-listing", "digests"])
@pytest.mark.parametrize(
    "statement", ["UPDATE t SET b = 1 WHERE id = 5", "INSERT INTO t (a) VALUES (0), (0)", "DELETE FROM t WHERE id = 5"]
)
def test_a_change_to_any_other_row_is_seen_in_a_table_that_is_too_wide_to_list(rows, statement, database, reference):
    for more in (None, "UPDATE t SET i = 1 WHERE id = 700", "DELETE FROM t WHERE id = 990"):
        database.start_afresh(WIDE.format(rows))
        reply = database.call(reference, statement, [statement, more] if more else None)
        assert reply.status == ("UNKNOWN" if more else "VERIFIED"), more


def test_a_wide_table_may_hold_text_that_is_not_utf_8(database, reference):
    database.start_afresh(WIDE.format(2000) + "; UPDATE t SET c = CAST(x'ff' AS TEXT) WHERE id = 700")
    statement, more = "UPDATE t SET b = a WHERE id = {}", "UPDATE t SET c = CAST(x'fe' AS TEXT) WHERE id = 700"
    assert database.call(reference, statement.format(5)).status == "VERIFIED"
    assert database.call(reference, statement.format(6), [statement.format(6), more]).status == "UNKNOWN"


def test_a_delete_that_empties_a_large_table_is_not_verified(database, reference):
    database.start_afresh(WIDE.format(10_100))
    assert database.call(reference, "DELETE FROM t WHERE id = 500", ["DELETE FROM t"]).status == "UNKNOWN"
