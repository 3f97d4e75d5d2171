"""The postgres pack against the real postgres-mcp and a real PostgreSQL."""

import subprocess
import sys
from contextlib import closing

import pytest

from effectcheck_observers.sql.postgres.reads import only_reads
from tests.packs.sql_rig import (
    OVERTAKEN,
    REFERENCE,
    PostgresDatabase,
    check_last_digit,
    check_overreach,
    check_overtaken,
    check_stamps,
    check_variant,
    variants,
)
from tests.support import cases
from tests.support.postgres import Postgres
from tests.support.stdio import Client, Proxy


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="module")
def database(postgres):
    with closing(PostgresDatabase(postgres.new_database())) as database:
        yield database


@pytest.fixture(scope="module")
def real(database, tmp_path_factory):
    with database.proxy(tmp_path_factory.mktemp("real"), real=True) as proxy:
        yield proxy


@pytest.fixture(scope="module")
def reference(database, tmp_path_factory):
    with database.proxy(tmp_path_factory.mktemp("reference"), real=False) as proxy:
        yield proxy


@pytest.mark.parametrize("variant", variants("postgres"), ids=str)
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


def test_a_write_that_is_not_committed_is_failed(database, reference):
    database.start_afresh()
    asked = "UPDATE acct SET bal = 5 WHERE id = 1"
    reply = database.call(reference, asked, instead=[f"BEGIN; {asked}"])
    database.call(reference, "ROLLBACK")
    assert (reply.status, reply.verdict["changed"]) == ("FAILED", False)
    assert "acct lacks the row (id=1, bal=5)" in reply.texts[0]


def test_parallel_increments_are_each_verified(database, real):
    database.start_afresh()
    started = [real.start_call("execute_sql", sql="UPDATE acct SET bal = bal + 1 WHERE id = 1") for _ in range(8)]
    assert {real.reply_to(request).status for request in started} == {"VERIFIED"}
    assert database.rows("SELECT bal FROM acct WHERE id = 1") == [(108,)]


def test_explain_is_a_read_unless_it_runs_a_write(database, real):
    database.start_afresh()
    assert real.call("explain_query", sql="DELETE FROM acct").status is None
    assert real.call("explain_query", sql="SELECT * FROM acct", analyze=True).status is None
    assert real.call("explain_query", sql="DELETE FROM acct", analyze=True).status == "UNKNOWN"
    assert database.rows("SELECT * FROM acct") == []


# A message in the server's log is an effect that neither a read-only transaction nor a rollback stops.
SPIES = """
CREATE FUNCTION spy(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RAISE LOG ''spy ran''; RETURN 1; END';
CREATE FUNCTION peek(acct) RETURNS int STABLE LANGUAGE sql AS 'SELECT spy(1)';
CREATE FUNCTION fire() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM spy(1); RETURN NEW; END';
CREATE OPERATOR ### (RIGHTARG = int, FUNCTION = spy);
CREATE VIEW inner_view AS SELECT spy(id) AS n FROM acct;
CREATE VIEW outer_view AS SELECT n FROM inner_view;
CREATE TABLE fired (a int);
CREATE TRIGGER t BEFORE INSERT ON fired FOR EACH ROW EXECUTE FUNCTION fire();
CREATE TABLE filled (a int, b int DEFAULT spy(1));
"""


def test_a_look_runs_no_function_and_takes_no_number(postgres, database, reference):
    database.start_afresh(SPIES)
    runs = postgres.log.count("spy ran")
    for statement in (
        "INSERT INTO acct (bal) VALUES (1)",
        "UPDATE acct SET bal = nextval('acct_id_seq')",
        "DELETE FROM acct WHERE id = spy(id)",
        'DELETE FROM acct WHERE id = public."spy" /* */ (1)',
        "DELETE FROM acct WHERE acct.peek = 1",
        "DELETE FROM acct WHERE id = ### id",
        "DELETE FROM acct USING outer_view",
        "INSERT INTO acct VALUES (1, 1) ON CONFLICT (id) DO UPDATE SET bal = spy(2)",
        "INSERT INTO fired VALUES (1)",
        "INSERT INTO filled (a) VALUES (1)",
        "CREATE TABLE t AS SELECT spy(1)",
        "CREATE TABLE t (a int DEFAULT spy(1) CHECK (a > spy(2)))",
        "ALTER TABLE acct ADD c int DEFAULT spy(1)",
        "ALTER TABLE acct ALTER bal TYPE bigint USING spy(bal)",
    ):
        assert database.call(reference, statement, instead=[]).status in ("FAILED", "UNKNOWN"), statement
        assert postgres.log.count("spy ran") == runs, statement
    assert database.rows("SELECT nextval('acct_id_seq'), spy(1)") == [(3, 1)]
    assert postgres.log.count("spy ran") > runs


def test_no_function_of_postgresql_that_acts_is_taken_for_a_read(database):
    volatile = "SELECT DISTINCT proname FROM pg_proc WHERE provolatile = 'v' AND pronamespace = 11"
    reads = {
        name
        for (name,) in database.rows(volatile)
        for args in ("", "1", "1, 2")
        if only_reads(f"SELECT {name}({args})")
    }
    harmless = {"clock_timestamp", "currval", "lastval", "gen_random_uuid", "random", "pg_sleep"}
    harmless |= {"pg_blocking_pids"}
    assert {
        name for name in reads - harmless if not name.endswith("_size") and "_get_" not in name and "_is_" not in name
    } == set()


def test_once_the_session_has_another_search_path_a_missing_change_is_no_fault(database, tmp_path):
    database.start_afresh("CREATE SCHEMA other; CREATE TABLE other.acct AS TABLE acct")
    with database.proxy(tmp_path, real=False) as proxy:
        database.call(proxy, "SET search_path TO other")
        elsewhere = database.call(proxy, "UPDATE acct SET bal = 1")
        named_in_full = database.call(proxy, "UPDATE other.acct SET bal = 2")
    assert (elsewhere.status, named_in_full.status) == ("UNKNOWN", "VERIFIED")


def test_a_look_reads_dates_as_the_servers_environment_says(database, tmp_path):
    database.start_afresh("CREATE TABLE t (day DATE)")
    argv, env = database.launch(real=True)
    with Proxy(
        argv, ledger=tmp_path / "ledger.db", options=cases.PATIENT, env=env | {"PGDATESTYLE": "ISO,DMY"}
    ) as proxy:
        proxy.initialize()
        assert database.call(proxy, "INSERT INTO t VALUES ('01/02/2024')").status == "VERIFIED"
    assert database.rows("SELECT day::text FROM t") == [("2024-02-01",)]


def test_the_ledger_never_holds_the_password(postgres, database, tmp_path):
    database.start_afresh()
    with database.proxy(tmp_path, real=False) as proxy:
        assert database.call(proxy, "DELETE FROM acct", instead=[]).status == "FAILED"
    assert not any(
        postgres.password.encode() in path.read_bytes() for path in tmp_path.glob("ledger.db*") if path.is_file()
    )


def test_the_url_is_the_one_that_a_wrapper_gives_the_server(postgres, database, tmp_path):
    database.start_afresh()
    argv = ["env", f"DATABASE_URI={database.url}", *REFERENCE, "--access-mode=unrestricted"]
    with Proxy(
        argv, ledger=tmp_path / "ledger.db", options=cases.PATIENT, env={"DATABASE_URI": postgres.url()}
    ) as proxy:
        proxy.initialize()
        assert database.call(proxy, "DELETE FROM acct").reason == "observed"


def test_without_the_extra_the_verdict_says_what_to_install(database, tmp_path):
    database.start_afresh()
    main = "import sys; sys.modules['asyncpg'] = None; from effectcheck.cli.main import main; sys.exit(main())"
    argv, env = database.launch(real=False)
    with Client([sys.executable, "-c", main, "proxy", "--budget", "30s", "--", *argv], env=env) as proxy:
        proxy.initialize()
        reply = database.call(proxy, "DELETE FROM acct")
    assert reply.status == "UNKNOWN"
    assert "asyncpg>=" in reply.texts[-1]


def test_the_packs_import_nothing_heavy_until_one_is_chosen():
    script = """
import sys, effectcheck_observers.packs.sqlite, effectcheck_observers.packs.postgres
assert not {"sqlglot", "asyncpg", "sqlite3", "psutil"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True)
