"""CSV, TOML, workbooks and Word documents as fields of the file observer, and their changes in words."""

import csv
import datetime
import io
import sys
import time
import zipfile

import docx
import msgspec
import openpyxl
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from hypothesis import given, settings
from hypothesis import strategies as st

from effectcheck import Absent, Look, Unavailable
from effectcheck_observers.file import FileObserver, FileQuery, FileSource
from effectcheck_observers.file.descriptions import describe, is_document
from effectcheck_observers.file.formats.delimited import read_csv

ROWS = [{"id": "1", "name": "Zoë, A"}, {"id": "2", "name": "Bo"}]
PLAIN = 'id,name\n1,"Zoë, A"\n2,Bo\n'


@pytest.fixture
def field(tmp_path):
    async def field(name, data, **query):
        (tmp_path / "f").write_bytes(data.encode() if isinstance(data, str) else data)
        look = Look(frozenset({name}), time.monotonic() + 60)
        return (await FileObserver(FileSource("."), tmp_path).observe(FileQuery("f", **query), look)).fields[name]

    return field


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def workbook(*rows):
    book = openpyxl.Workbook()
    book.active.title = "Sheet1"
    for row in rows:
        book.active.append(row)
    return saved(book)


def word(*paragraphs):
    """A paragraph that starts with `<` is XML for the body."""
    document = docx.Document()
    for text in paragraphs:
        if text.startswith("<"):
            names = f'{nsdecls("w")} xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
            document.element.body[-1].addprevious(parse_xml(f"<w:body {names}>{text}</w:body>")[0])
        else:
            document.add_paragraph(text)
    return saved(document)


def edited(data, *replacements):
    """The archive with these texts replaced in its parts."""
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(file := io.BytesIO(), "w") as new:
        parts = {name: old.read(name) for name in old.namelist()}
        for was, now in replacements:
            assert any(was.encode() in part for part in parts.values()), was
            parts = {name: part.replace(was.encode(), now.encode()) for name, part in parts.items()}
        for name, part in parts.items():
            new.writestr(name, part)
    return file.getvalue()


def run(text):
    return f"<w:r><w:t>{text}</w:t></w:r>"


@pytest.mark.parametrize(
    "data",
    [
        PLAIN,
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.rstrip() + "\x1a",
        "id;name\n1;Zoë, A\n2;Bo",
        "id\tname\n1\tZoë, A\n2\tBo",
        '"id"|"name"\n"1"|"Zoë, A"\n"2"|"Bo"',
        "sep=:\nid:name\n1:Zoë, A\n2:Bo",
        '\n,\nid,name\n\n1,"Zoë, A"\n , \n2,Bo\n\n',
        'id, name\n1, "Zoë, A"\n2, Bo',
        ' id ,name ,,\n1,"Zoë, A",,\n2,Bo',
    ],
)
async def test_a_csv_file_gives_the_same_rows_however_it_was_saved(field, data):
    assert await field("csv", data) == ROWS


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("Refunds\n" + PLAIN, "line 2 has more cells than the header in line 1"),
        ("Refunds,,\nid,name,day\n1,a,b", "set header_line"),
        ("Refunds\nid;name\n1;a", "set header_line or delimiter"),
        ('id,name\n1,"a\nb"\n2\n', "line 4 has fewer cells"),
        ("id,amount\n1,12,50\n", "line 2 has more cells"),
        (PLAIN + PLAIN, "line 4 repeats the header"),
        ("id,name,id\n1,a,2", "two columns have the same name"),
        ("id,,name\n1,a,2", "a column has no name"),
        ("a,b;c\n1,2;3", "set delimiter"),
        ('id,name\n1,"a" b', "after its closing quote"),
        ("id\n" + "x" * 200_000, "over 131,072 characters"),
        (PLAIN.encode("cp1252"), "save it as UTF-8"),
    ],
    ids=lambda value: ascii(value[:20]),
)
async def test_a_csv_file_that_could_be_misread_is_unavailable_with_the_cause(field, data, cause):
    seen = await field("csv", data)
    assert isinstance(seen, Unavailable) and cause in seen.cause


async def test_a_query_can_say_how_a_table_is_laid_out(field):
    assert await field("csv", 'The "best, refunds\n\n' + PLAIN, header_line=3) == ROWS
    assert await field("csv", "a,b;c\n1,2;3", delimiter=";") == [{"a,b": "1,2", "c": "3"}]
    titled = workbook(["Refunds"], ["id", "name"], [1, None])
    assert "header_line" in (await field("xlsx", titled))["rows"]["Sheet1"].cause
    assert (await field("xlsx", titled, header_line=2))["rows"] == {"Sheet1": [{"id": 1, "name": None}]}


def test_a_query_without_the_layout_is_stored_as_it_always_was():
    assert msgspec.to_builtins(FileQuery("f")) == {"path": "f", "follow": True}


@settings(max_examples=150, deadline=None)
@given(st.lists(st.text(' ,;\t|"\r\naé', max_size=5), max_size=5), st.sampled_from(",;\t|"))
def test_any_cells_that_a_csv_writer_saves_are_read_back(cells, delimiter):
    csv.writer(file := io.StringIO(newline=""), delimiter=delimiter).writerows([("id", "note"), *enumerate(cells)])
    assert read_csv(file.getvalue().encode()) == [{"id": str(n), "note": cell} for n, cell in enumerate(cells)]


async def test_toml_is_plain_data_with_dates_as_text(field):
    text = "[db]\npool = 20\nsince = 2024-01-31\nat = [1979-05-27T07:32:00Z]"
    assert await field("toml", text) == {"db": {"pool": 20, "since": "2024-01-31", "at": ["1979-05-27T07:32:00Z"]}}


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("csv", 'id\n1\n"private\n', "CSV (line 3)"),
        ("csv", "", "CSV (it is empty)"),
        ("toml", "private = 1\nprivate = 2\n", "TOML (line 2)"),
        ("xlsx", "private,text", "XLSX (it is not a whole ZIP archive)"),
        ("xlsx", edited(workbook(["private"]), ("</row>", "")), "XLSX (a part of it is not XML)"),
        ("docx", word("private")[:-100], "DOCX (it is not a whole ZIP archive)"),
    ],
    ids=lambda value: ascii(value[:4]),
)
async def test_a_malformed_file_is_named_so_with_none_of_its_content(field, name, data, cause):
    assert await field(name, data) == Absent(f"it is not valid {cause}")


@pytest.mark.parametrize(("name", "module"), [("xlsx", "openpyxl.reader.excel"), ("docx", "docx")])
async def test_a_missing_extra_is_named(field, monkeypatch, name, module):
    data = workbook() if name == "xlsx" else word()
    monkeypatch.setitem(sys.modules, module, None)
    assert f"the extra `{name}` is not installed; run `" in (await field(name, data)).cause


async def test_a_file_with_a_password_is_not_called_malformed(field):
    seen = await field("xlsx", b"\xd0\xcf\x11\xe0" + bytes(100))
    assert isinstance(seen, Unavailable) and "password" in seen.cause


async def test_a_workbook_gives_each_kind_of_cell(field):
    day, moment = datetime.date(2024, 1, 31), datetime.datetime(2024, 1, 31, 9, 30)
    data = workbook([12, 0.5, True, "007", day, moment, moment.time(), datetime.timedelta(hours=25), None, "#N/A"])
    book = await field("xlsx", data)
    shown = [12, 0.5, True, "007", "2024-01-31", "2024-01-31T09:30:00", "09:30:00", "90000s", "#N/A"]
    assert book["sheets"] == ["Sheet1"]
    assert book["cells"] == book["values"] == {"Sheet1": {f"{c}1": v for c, v in zip("ABCDEFGHJ", shown, strict=True)}}


async def test_a_formula_has_a_value_only_if_a_current_one_is_stored(field):
    data = workbook(["n", "twice"], [6, "=A2*2"])
    with_value, calculated = ("<f>A2*2</f><v></v>", "<f>A2*2</f><v>12</v>"), ('fullCalcOnLoad="1"', "")
    for doubtful in (data, edited(data, with_value), edited(data, calculated)):
        book = await field("xlsx", doubtful)
        assert book["cells"]["Sheet1"]["B2"] == "=A2*2"
        assert "no stored value" in book["values"]["Sheet1"]["B2"].cause
    assert (await field("xlsx", edited(data, with_value, calculated)))["rows"]["Sheet1"] == [{"n": 6, "twice": 12}]


async def test_the_cells_that_an_array_formula_has_yet_to_fill_have_no_value(field):
    book = await field("xlsx", edited(workbook(["=C1:C2"], [0]), ("<f>", '<f t="array" ref="A1:A2">')))
    assert book["cells"]["Sheet1"]["A1"] == "{=C1:C2}"
    assert isinstance(book["values"]["Sheet1"], Unavailable)


async def test_a_text_is_never_taken_for_a_formula_and_a_shared_formula_is_spelt_out(field):
    data = edited(
        workbook(["x=1", "=A1"], [2, "=A2"]),
        ("x=1", "=1"),
        ("<f>A1</f>", '<f t="shared" ref="B1:B2" si="0">A1</f>'),
        ("<f>A2</f>", '<f t="shared" si="0"/>'),
    )
    assert (await field("xlsx", data))["cells"]["Sheet1"] == {"A1": "'=1", "B1": "=A1", "A2": 2, "B2": "=A2"}


async def test_no_cell_is_lost_under_a_merge_or_outside_the_stated_size(field):
    merge = ("</sheetData>", '</sheetData><mergeCells><mergeCell ref="A2:B2"/></mergeCells>')
    book = await field("xlsx", edited(workbook(["a", "b"], [1, 2]), merge, ('"A1:B2"', '"A1"')))
    assert book["cells"]["Sheet1"] == {"A1": "a", "B1": "b", "A2": 1, "B2": 2}
    assert book["merged"] == {"Sheet1": ["A2:B2"]}
    assert "merged cells" in book["rows"]["Sheet1"].cause


async def test_a_sheet_whose_part_is_missing_is_not_passed_over(field):
    assert isinstance(await field("xlsx", edited(workbook([1]), ("sheet1.xml", "other.xml"))), Unavailable)


async def test_a_word_document_gives_its_text_wherever_it_is(field):
    box = f"<w:txbxContent><w:p>{run('Boxed')}</w:p></w:txbxContent>"
    twice = f"<mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></mc:AlternateContent>"
    controlled = (
        f"<w:sdt><w:sdtContent><w:p>{run('In a ')}<w:hyperlink>{run('link')}</w:hyperlink></w:p></w:sdtContent></w:sdt>"
    )
    document = docx.Document(io.BytesIO(word(controlled, f"<w:p>{run('Beside')}<w:r>{twice}</w:r></w:p>")))
    document.add_comment(document.add_heading("Tab\tbed").runs, "Remark")
    table = document.add_table(2, 3)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "Wide"
    table.cell(1, 2).text = "Last"
    document.sections[0].header.paragraphs[0].text = "Top"
    document.sections[0].footer.paragraphs[0].text = "Bottom"
    seen = await field("docx", saved(document))
    assert seen.pop("text").split() == "In a link Beside Tab bed Wide Last Boxed Top Bottom Remark".split()  # noqa: SIM905
    assert seen == {
        "paragraphs": ["In a link", "Beside", "Tab\tbed"],
        "styles": ["Normal", "Normal", "Heading 1"],
        "tables": [[["Wide", "", ""], ["", "", "Last"]]],
        "text_boxes": ["Boxed"],
        "headers": ["Top"],
        "footers": ["Bottom"],
        "notes": [],
        "comments": ["Remark"],
    }


@pytest.mark.parametrize(
    ("xml", "cause"),
    [
        (f"<w:p><w:ins>{run('new')}</w:ins></w:p>", "tracked changes"),
        ("<w:p><w:del><w:r><w:delText>old</w:delText></w:r></w:del></w:p>", "tracked changes"),
        ("<w:altChunk/>", "another document"),
    ],
)
async def test_a_word_document_with_no_one_text_is_unavailable(field, xml, cause):
    seen = await field("docx", word("kept", xml))
    assert isinstance(seen, Unavailable) and cause in seen.cause


@pytest.mark.parametrize(
    ("path", "old", "new", "words"),
    [
        ("a.XLSX", workbook([1, 12]), workbook([1, 14, "=B1"]), 'Sheet1!B1: 12 to 14; Sheet1!C1: added "=B1"'),
        ("a.xlsx", workbook(["Password", "a"]), workbook(["Password", "b"]), "Sheet1!B1: changed"),
        ("a.xlsx", workbook([1]), edited(workbook([1])), "the same cells; formatting and charts were not compared"),
        ("a.docx", word("a", "c"), word("a", "b", "c"), 'paragraph 2: added "b"'),
        ("a.csv", PLAIN, PLAIN.replace("Bo", "Cy"), 'row 2, name: "Bo" to "Cy"'),
        ("a.csv", PLAIN, "id,name\n2,Bo", 'row 1: removed {"id": "1", "name": "Zoë, A"}'),
        ("a.csv", PLAIN, PLAIN.replace("\n", "\r\n"), "the same rows, written differently"),
        ("a.csv", "a,b\n", "a,c\n", ""),
        ("a.csv", "id,token\n1,a", "id,token\n1,b\n2,c", "row 1, token: changed; row 2: added"),
        ("a.toml", "[db]\npool = 1\nx = 2", "[db]\npool = true", "db.pool: 1 to true; db.x: removed 2"),
        ("a.toml", "[secrets]\na = 'x'", "[secrets]\na = 'y'", "secrets.a: changed"),
        ("a.json", '{"a": 1, "b": [2]}', '{"b":[2],"a":1}', "the same data, written differently"),
        ("a.json", "[1, 2, 3, 4, 5]", "[6, 7, 8, 9, 0]", "[0]: 1 to 6; [1]: 2 to 7; [2]: 3 to 8; and 2 more"),
        ("a.yml", "- {name: API_KEY, value: a}", "- {name: API_KEY, value: b}", "[0].value: changed"),
        ("a.yml", "url: x://u:hunter2@h", "url: x://u:hunter3@h", "url: changed"),
        ("a.json", "{}", "{", ""),
        ("a.docx", word(), b"PK", ""),
        ("a.json", "1", " " * 2**20 + "2", ""),
    ],
    ids=lambda value: ascii(value[:8]),
)
def test_a_change_is_told_in_the_documents_own_terms(path, old, new, words):
    assert is_document(path)
    assert describe(path, *(data.encode() if isinstance(data, str) else data for data in (old, new))) == words


def test_other_files_are_not_described():
    assert not is_document("csv/notes.txt") and describe("notes.txt", b"1", b"2") == ""
