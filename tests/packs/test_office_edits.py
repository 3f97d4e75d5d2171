"""The comparison behind `docx_edited` and `xlsx_edited`, on faults that the real servers do not show."""

import io
import math

import docx
import openpyxl
import pytest

from effectcheck import Undecidable
from effectcheck_observers.file.office import edit_damage, edit_missing
from effectcheck_observers.file.office.document import read_document
from effectcheck_observers.file.office.references import shifted
from effectcheck_observers.file.office.workbook import read_workbook


def saved(document, read):
    document.save(file := io.BytesIO())
    return read(file.getvalue(), math.inf)


def workbook(**cells):
    book = openpyxl.Workbook()
    for address, value in cells.items():
        book.active[address] = value
    return saved(book, read_workbook)


def document(*texts):
    made = docx.Document()
    for text in texts:
        made.add_paragraph(text)
    return saved(made, read_document)


def outcome(*arguments):
    try:
        return "mismatch" if edit_missing(*arguments) else "collateral" if edit_damage(*arguments) else "right"
    except Undecidable:
        return "unknown"


@pytest.mark.parametrize(
    ("sent", "left", "wanted"),
    [
        (1, {"A1": "kept", "B1": 1}, "right"),
        (1, {"A1": "kept", "B1": "1"}, "mismatch"),
        (1, {"A1": "kept", "B1": True}, "mismatch"),
        (1, {"A1": "kept", "B2": 1}, "mismatch"),
        (1, {"B1": 1}, "collateral"),
        (1, {"A1": "kept", "B1": 1, "C1": 1}, "unknown"),
        ("007", {"A1": "kept", "B1": 7}, "mismatch"),
        ("=sum(a2, 1)", {"A1": "kept", "B1": "=SUM(A2,1)"}, "right"),
        ('="a b"', {"A1": "kept", "B1": '="A B"'}, "unknown"),
        ("=A2", {"A1": "kept"}, "mismatch"),
    ],
)
def test_written_cell(sent, left, wanted):
    edit = {"do": "write", "sheet": "Sheet", "at": "B1", "rows": [[sent]]}
    assert outcome("xlsx", workbook(A1="kept"), edit, workbook(**left)) == wanted


@pytest.mark.parametrize(
    ("left", "wanted"),
    [
        (("a", "b", "b"), "right"),
        (("a", "b"), "mismatch"),
        (("b", "a", "b"), "collateral"),
        (("a", "b", "b", "b"), "unknown"),
    ],
)
def test_paragraph_that_repeats_the_last_one(left, wanted):
    assert outcome("docx", document("a", "b"), {"do": "insert", "texts": ["b"]}, document(*left)) == wanted


def test_edit_with_an_unknown_key_is_undecidable():
    with pytest.raises(Undecidable, match="unknown field `text`"):
        edit_missing("docx", document(), {"do": "insert", "texts": [], "text": "b"}, document())


@pytest.mark.parametrize(
    ("count", "moved"),
    [(1, '=SUM(A1:A4)+$A$3+T!A2&"A2"+LOG10(1)'), (-1, '=SUM(A1:A2)+#REF!+T!A2&"A2"+LOG10(1)')],
)
def test_references_follow_their_rows(count, moved):
    assert shifted('=SUM(A1:A3)+$A$2+T!A2&"A2"+LOG10(1)', "S", "S", "rows", 2, count) == moved
