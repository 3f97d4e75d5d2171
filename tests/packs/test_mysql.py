"""The two MySQL packs and the source, against both real servers and a real MySQL."""

import random
import re
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import msgspec
import pytest
from ruamel.yaml import YAML

from effectcheck import Absent, Look, Unavailable, Undecidable
from effectcheck_observers.sql import SqlObserver, SqlQuery, SqlSource, StatementQuery
from tests.packs.sql_generator import Table
from tests.packs.sql_rig import MySqlDatabase, Variant
from tests.support import install, servers
from tests.support.losing import Losing
from tests.support.processes import wait_until

VARIANTS = msgspec.convert(YAML(typ="safe").load(Path(__file__).with_name("mysql_variants.yaml")), list[Variant])
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    with servers.mysql(tmp_path_factory.mktemp("mysql")) as port, closing(MySqlDatabase(port)) as database:
        yield database


@pytest.fixture(scope="module")
def proxy(database, tmp_path_factory):
    argv, env = database.launch()
    with Losing(argv, tmp_path_factory.mktemp("proxy"), env=env) as proxy:
        yield proxy


@pytest.mark.parametrize("variant", VARIANTS, ids=str)
def test_variant_gets_its_verdict(variant, database, proxy):
    database.start_afresh(variant.setup)
    before = database.dump()
    lost = proxy.lost("execute_sql", query=variant.sql)
    assert database.dump() == before, "a look wrote"
    if variant.want == "observed":
        assert lost.status == variant.undone, lost.verdict["summary"]

    reply = proxy.call("execute_sql", query=variant.sql)

    summary = reply.verdict["summary"] if reply.verdict else ""
    assert (reply.reason or "read") == variant.want, reply.texts
    assert variant.says in summary and variant.warns in summary, summary
    assert ("more, or less" in summary) == bool(variant.warns), summary
    if variant.want in ("observed", "already_so", "no_match", "read") and not variant.warns:
        assert (database.dump() != before) == (variant.want == "observed")


def in_mysql(statement):
    statement = re.sub(r'"(order|My Col|größe|Odd; name)"', r"`\1`", statement).replace(";", ",").rstrip(",")
    statement = re.sub(r"(\S+) IS DISTINCT FROM", r"NOT \1 <=>", statement)
    statement = re.sub(r"excluded\.(`[^`]*`|\w+)", r"VALUES(\1)", statement)
    statement = statement.replace("ON CONFLICT (id) DO UPDATE SET", "ON DUPLICATE KEY UPDATE")
    return re.sub("INSERT (?:OR IGNORE (.*)|(.*) ON CONFLICT DO NOTHING)", r"INSERT IGNORE \1\2", statement)


def test_no_seeded_statement_is_failed_when_it_lands_or_verified_when_it_is_lost(database, proxy):
    counts = Counter()
    for seed in range(25):
        table = Table(random.Random(seed), database.key, 0)
        database.start_afresh(";".join(map(in_mysql, table.setup().split(";\n")[:9])))
        for statement in map(in_mysql, [*(table.statement() for _ in range(7)), table.reshape()]):
            before, lost = database.dump(), proxy.lost("execute_sql", query=statement)
            reply = proxy.call("execute_sql", query=statement)
            if reply.reason == "tool_error":
                continue
            assert reply.status != "FAILED", (seed, statement, reply.verdict["summary"])
            if database.dump() != before:
                assert lost.status != "VERIFIED", (seed, statement)
                counts[lost.status, reply.status] += 1
    print(counts)
    assert counts["FAILED", "VERIFIED"] >= max(75, 0.9 * counts.total())


def test_a_look_runs_no_function_and_alters_no_real_table(database, proxy):
    database.start_afresh("""CREATE FUNCTION spy() RETURNS INT DETERMINISTIC RETURN GET_LOCK('spy', 0);
        CREATE FUNCTION `lower`() RETURNS INT DETERMINISTIC RETURN spy();
        CREATE VIEW v AS SELECT spy() AS n; CREATE VIEW w AS SELECT n FROM v; CREATE TABLE fee SELECT 1 who""")
    before = database.dump()
    for statement in (
        "DELETE FROM acct WHERE id = spy /* */ ()",
        "DELETE FROM acct WHERE id = shop.lower()",
        "DELETE FROM acct WHERE id = `lower`()",
        "DELETE FROM acct WHERE id = (SELECT n FROM w)",
        "DELETE FROM acct WHERE id = 1 /*! + spy() */",
        "DELETE FROM acct WHERE id = 1--spy()",
        "DELETE FROM acct ORDER BY spy() LIMIT 1",
        "DELETE fee FROM acct JOIN fee",
        "DELETE FROM acct, fee USING acct JOIN fee",
        "UPDATE acct, (fee) SET who = 2",
        "INSERT INTO acct VALUES (1, 1) ON DUPLICATE KEY UPDATE bal = spy()",
        "INSERT INTO acct (bal) VALUES (UUID()), (spy())",
        "CREATE TABLE t AS SELECT spy()",
        "CREATE INDEX i ON acct (bal), RENAME TO fee",
        "ALTER TABLE acct ADD n INT, RENAME TO fee",
        "ALTER TABLE acct EXCHANGE PARTITION p WITH TABLE fee",
    ):
        assert proxy.lost("execute_sql", query=statement).reason == "undecidable", statement
        assert database.rows("SELECT IS_FREE_LOCK('spy')") == [(1,)], statement
    assert database.dump() == before
    assert database.rows("SELECT spy(), IS_FREE_LOCK('spy'), RELEASE_LOCK('spy')") == [(1, 0, 1)]


def test_the_node_server_is_judged_and_its_rolled_back_write_is_caught(database, tmp_path):
    database.start_afresh()
    script = install.npm("@benborla29/mcp-server-mysql@2.0.9") / "node_modules/.bin/mcp-server-mysql"
    env = {"MYSQL_HOST": "127.0.0.1", "MYSQL_PORT": str(database.port), "MYSQL_DB": "shop", "MYSQL_USER": "app"}
    env |= {"MYSQL_PASS": database.password, "MYSQL_DISABLE_READ_ONLY_TRANSACTIONS": "true"}
    env |= {f"ALLOW_{verb}_OPERATION": "true" for verb in ("INSERT", "UPDATE", "DDL")}
    with Losing([script], tmp_path, cwd=tmp_path, env=env) as proxy:
        proxy.lost_then_sent("mysql_query", sql="INSERT INTO acct (bal) VALUES (7)")
        proxy.lost_then_sent("mysql_query", sql="ALTER TABLE acct ADD note TEXT")
        assert proxy.call("mysql_query", sql="SELECT * FROM acct").verdict is None
        assert proxy.call("mysql_query", sql="DELETE FROM acct").reason == "tool_error"
        replaced = proxy.call("mysql_query", sql="REPLACE INTO acct VALUES (1, 5, 'a')")
        assert (replaced.reason, "not committed" in replaced.verdict["summary"]) == ("mismatch", True)
        proxy.call("mysql_query", sql="SET time_zone = '+02:00'")
        assert proxy.lost("mysql_query", sql="UPDATE acct SET bal = 0").reason == "undecidable"
    assert not any(b"sesame" in file.read_bytes() for file in tmp_path.glob("ledger.db*") if file.is_file())


async def look(database, query, login=None, seconds=60, options=""):
    login = login or f"app:{quote(database.password, safe='')}"
    observer = SqlObserver(SqlSource(f"mysql://{login}@127.0.0.1:{database.port}/shop?{options}"), Path())
    try:
        return await observer.observe(query, Look(frozenset({"rows", "prediction"}), time.monotonic() + seconds))
    finally:
        await observer.close()


async def test_a_query_gives_plain_data_and_its_parameters_stay_data(database):
    database.start_afresh("""CREATE TABLE t (s TEXT, d DECIMAL(8,2), at DATETIME, j JSON, b BIT(2), l BLOB);
        INSERT INTO t VALUES ('it''s \\\\ :s %s', 1.50, '2020-01-02 03:04:05', '{"a": [1]}', 2, x'ff')""")
    seen = await look(database, SqlQuery("SELECT * FROM t WHERE s = :s AND s LIKE '%:s%'", {"s": "it's \\ :s %s"}))
    row = {"s": "it's \\ :s %s", "d": 1.5, "at": "2020-01-02T03:04:05", "j": {"a": [1]}, "b": 2, "l": b"\xff"}
    assert seen.fields["rows"] == [row]
    by_ids = "SELECT id FROM acct WHERE id IN :ids"
    assert (await look(database, SqlQuery(by_ids, {"ids": ["2", 9.0]}))).fields["rows"] == [{"id": 2}]
    assert isinstance(await look(database, SqlQuery(by_ids, {"ids": []}), options="ssl_mode=required"), Absent)
    with pytest.raises(Undecidable, match="only guess"):
        await look(database, SqlQuery(by_ids, {"ids": ["1 OR 1"]}))


@pytest.mark.parametrize(
    ("query", "more", "cause"),
    [
        (SqlQuery("DELETE FROM acct"), {}, "may only read"),
        (SqlQuery("SELECT GET_LOCK('a', 0)"), {}, "may only read"),
        (SqlQuery("SELECT * FROM acct FOR UPDATE"), {}, "may only read"),
        (SqlQuery("SELECT * FROM none"), {}, "doesn't exist"),
        (SqlQuery("SELECT 1"), {"login": "app:wrong"}, "refused the login"),
        (SqlQuery("SELECT 1"), {"options": "ssl_mode=verify_ca"}, "cannot be reached"),
        (StatementQuery("DELETE FROM acct"), {"login": "reader"}, "CREATE TEMPORARY TABLES"),
    ],
)
async def test_a_look_that_cannot_be_made_says_why(database, query, more, cause):
    database.start_afresh("CREATE USER IF NOT EXISTS reader@localhost; GRANT SELECT ON shop.* TO reader@localhost")
    assert cause in (await look(database, query, **more)).cause


async def test_a_look_that_runs_out_of_time_is_ended_on_the_server(database):
    database.start_afresh()
    endless = ", ".join(f"acct a{number}" for number in range(40))
    statement = StatementQuery(f"INSERT INTO acct (bal) SELECT SUM(a0.bal + a39.bal) FROM {endless}")
    assert await look(database, statement, seconds=1) == Unavailable("the database did not answer in time")
    busy = "SELECT id FROM information_schema.processlist WHERE user = 'app' AND info IS NOT NULL"
    wait_until(lambda: not database.rows(busy), "the look has ended")
