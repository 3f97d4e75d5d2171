"""The recipe "A report" of docs/sources/file.md, at its real size."""

import sqlite3
from contextlib import closing

import pytest

from effectcheck import Absent, Found, Undecidable
from effectcheck.config.cel.expression import Lacking, Language
from tests.support import recipes
from tests.support.stdio import effectcheck

ROWS = 100_000
COPY = """
def write_file(path, source):
    open(path, "wb").write(open(source, "rb").read())
"""


def make_shop(folder, rows):
    """Gives the config, and the lines of a right report."""
    refunds = [(number, number * 37 % 100_000 / 100) for number in range(1, rows + 1)]
    with closing(sqlite3.connect(folder / "shop.db")) as db, db:
        db.execute("CREATE TABLE refunds (id INTEGER PRIMARY KEY, amount REAL)")
        db.executemany("INSERT INTO refunds VALUES (?, ?)", refunds)
    lines = ["id,customer,amount\r\n", *(f'{key},"Lee, no. {key}",{amount:.2f}\r\n' for key, amount in refunds[::-1])]
    return recipes.recipe("sources/file.md", "A report", folder), lines


def gate(config, *options):
    return effectcheck("gate", "-c", config, "--ledger", config.with_name("ledger.db"), *options)


def test_the_gate_passes_a_right_report_and_names_the_rows_of_a_wrong_one(tmp_path):
    config, lines = make_shop(tmp_path, ROWS)
    (tmp_path / "report.csv").write_text("".join(lines), encoding="utf-8-sig")
    assert gate(config).returncode == 0

    lines[-3:] = ['3,"Lee",1.11\n', '3,"Lee",1.11\n', '1,"Lee",73.37\n']
    (tmp_path / "report.csv").write_text("".join(lines))
    explained = gate(config, "--explain").stdout
    assert explained.startswith("FAILED")
    for words in ("id=2 is missing", "is there 2 times, not once", "73.37"):
        assert words in explained


def test_without_explain_the_gate_shows_no_row(tmp_path):
    config, lines = make_shop(tmp_path, 3)
    (tmp_path / "report.csv").write_text("".join(lines[:-1]))
    told = gate(config).stdout
    assert told.startswith("FAILED") and "id=" not in told


@pytest.mark.parametrize("rows", [100, pytest.param(ROWS, marks=pytest.mark.slow)])
def test_the_report_is_judged_at_the_call_that_writes_it(tmp_path, rows):
    config, lines = make_shop(tmp_path, rows)
    (tmp_path / "right").write_text("".join(lines))
    (tmp_path / "short").write_text("".join(lines[:-1]))
    with recipes.proxy_for(config, COPY) as proxy:
        proxy.initialize()
        reply = proxy.call("write_file", path="report.csv", source="short")
        assert reply.status == "FAILED" and "id=" not in repr([reply.texts, reply.verdict])
        assert proxy.call("write_file", path="report.csv", source="right").status == "VERIFIED"


def value(text, **after):
    return Language().compile(text).value({"args": {}, "result": {}, "before": {}, "after": after})


def test_rows_that_are_only_counted_or_compared_are_not_copied():
    wide = Found({"rows": [dict.fromkeys("abcdefghijk", 1) | {"id": n} for n in range(ROWS)]})
    assert value('size(after.a.rows) == 100000 && row_differences(after.a.rows, after.a.rows, "id", []) == []', a=wide)
    with pytest.raises(Lacking):
        value('row_differences(after.a.rows, after.b.csv, "id", []) == []', a=wide, b=Absent())


@pytest.mark.parametrize(
    "text",
    [
        'after.a.rows.size() == 2 && column(after.a.rows, "n") == ["0.10", "0,2"]',
        'size(after.a.rows) == 2 && after.a.rows[1].n == "0,2"',
        'size(after.a.rows) == 2 && after.a.rows.all(row, row.n != "")',
        'size(after.a.rows) == 2 && after.a["ro" + "ws"][0].n == "0.10"',
        'has(after.a.rows) && sum(column(after.a.rows, "n")) == 0.3',
        'column(after.a.rows.filter(row, row.n == "0,2"), "n") == ["0,2"]',
        'row_differences([{"n": 0.1}, {"n": 0.2}], after.a.rows, "n", []) == []',
    ],
)
def test_the_functions_for_rows_mix_with_other_reads(text):
    assert value(text, a=Found({"rows": [{"n": "0.10"}, {"n": "0,2"}]})) is True


@pytest.mark.parametrize("cells", [["1,234"], ["007"], [""], ["1.234", "0,5"], [None], [True]])
def test_a_sum_does_not_guess(cells):
    with pytest.raises(Undecidable, match="sum"):
        value("sum(after.a.json)", a=Found({"json": cells}))
