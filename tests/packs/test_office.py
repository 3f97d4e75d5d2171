"""The word and excel packs against the real office-word-mcp-server and excel-mcp-server."""

import base64

import pytest

from tests.packs.steps import play, tasks
from tests.support import install
from tests.support.losing import Losing

pytestmark = pytest.mark.slow

WORD, EXCEL = tasks("word_tasks.yaml"), tasks("excel_tasks.yaml")
QUIET = {"FASTMCP_CHECK_FOR_UPDATES": "off", "FASTMCP_SHOW_SERVER_BANNER": "false"}
DOT = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    import docx
    from docx.oxml import parse_xml
    from docx.oxml.ns import nsdecls

    folder = tmp_path_factory.mktemp("office")
    (folder / "dot.png").write_bytes(base64.b64decode(DOT))
    letter = docx.Document()
    letter.sections[0].header.paragraphs[0].text = "Acme letterhead"
    letter.add_paragraph("Dear Acme,")
    link = f'<w:hyperlink {nsdecls("w")} w:anchor="top"><w:r><w:t>our site</w:t></w:r></w:hyperlink>'
    letter.add_paragraph("See ")._p.append(parse_xml(link))
    letter.add_comment(letter.add_paragraph("The price is 900.").runs, "Too low?")
    dated = letter.add_paragraph("Printed on ")
    for part in ('fldChar w:fldCharType="begin"/', "instrText>DATE</w:instrText", 'fldChar w:fldCharType="end"/'):
        dated._p.append(parse_xml(f"<w:r {nsdecls('w')}><w:{part}></w:r>"))
    letter.add_paragraph().add_run("Yours truly").font.small_caps = True
    letter.add_paragraph("Our logo: ").runs[0].add_picture(str(folder / "dot.png"))
    (folder / "in.csv").write_text('id;name;sum;day\n007;"Lee; A";1,200.50;2026-01-02\n2;=x;5%;\n\n3;true\n')
    letter.save(folder / "letter.docx")
    return folder


@pytest.fixture(scope="module")
def word(folder, tmp_path_factory):
    server = install.venv("office-word-mcp-server==1.1.11", precompiled=False) / "bin" / "word_mcp_server"
    with Losing([server], tmp_path_factory.mktemp("word"), cwd=folder, env=QUIET) as proxy:
        yield proxy


@pytest.fixture(scope="module")
def excel(folder, tmp_path_factory):
    server = install.venv("excel-mcp-server==2.2.2", precompiled=False) / "bin" / "excel-mcp-server"
    with Losing([server, "stdio", "--allow-dir", folder], tmp_path_factory.mktemp("excel"), env=QUIET) as proxy:
        yield proxy


@pytest.mark.parametrize("task", WORD)
def test_word_task_gets_its_verdicts(word, task):
    play(word, WORD[task], filename=f"{task}.docx")


@pytest.mark.parametrize("task", EXCEL)
def test_excel_task_gets_its_verdicts(excel, task):
    play(excel, EXCEL[task], path=f"{task}.xlsx", sheet="Data")


def test_text_that_excel_cuts_is_failed(excel):
    excel.lost_then_sent("create_workbook", path="long.xlsx")
    reply = excel.call("write_range", path="long.xlsx", sheet="Sheet1", at="A1", rows=[["x" * 40_000]])
    assert reply.status == "FAILED"
    assert "cut from 40,000 characters to 32,767" in reply.verdict["summary"]
