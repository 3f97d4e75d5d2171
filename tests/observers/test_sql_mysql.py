"""What the MySQL source decides with no server. tests/packs/test_mysql.py has the real one."""

from pathlib import Path

import pytest

from effectcheck_observers.sql import SqlObserver, SqlSource, sql_only_reads


@pytest.mark.parametrize(
    ("statement", "reads"),
    [
        ("SELECT DATE_FORMAT(NOW(), '%Y'), @@version FROM t WHERE a IN (1) # ; DELETE FROM t", True),
        ("(SELECT 'it\\'s; DELETE FROM t') UNION (SELECT 2);", True),
        ("SHOW FULL COLUMNS FROM t", True),
        ("EXPLAIN UPDATE t SET a = 1", True),
        ("SELECT 1--1; DELETE FROM t", False),
        ("SELECT 1 /*!, refund() */", False),
        ("SELECT refund(7)", False),
        ("SELECT shop.sum(7)", False),
        ("SELECT NEXT VALUE FOR tickets", False),
        ("SELECT * FROM t INTO OUTFILE 't.csv'", False),
        ("WITH a AS (SELECT 1) DELETE FROM t", False),
        ("EXPLAIN ANALYZE UPDATE t, u SET a = 1", False),
        ("CALL tidy()", False),
    ],
)
def test_a_statement_is_a_read_only_if_its_text_shows_that(statement, reads):
    assert sql_only_reads(statement, "mysql") == reads


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("mysql:///shop", "names no server"),
        ("mysql://app:se/cret@db/shop", "percent-encoded"),
        ("mysql://db/shop?autocommit=1", "option that is not known"),
        ("mariadb://db/shop?ssl_mode=on", "verify_identity"),
    ],
)
def test_a_bad_url_is_named(url, cause):
    with pytest.raises(ValueError, match=cause):
        SqlObserver(SqlSource(url), Path())
