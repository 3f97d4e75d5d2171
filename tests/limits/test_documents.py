"""Documents that are too large, or that unpack to too much, through a real proxy."""

import io
import os
import struct
import zipfile

import pytest

from tests.limits.caps import capped
from tests.observers.test_file_documents import edited, word, workbook
from tests.support.puppet import staged, text

CONFIG = """\
version: 1
budget: 40s
sources:
  work: {kind: file, root: ., reveal: true}
rules:
  - {name: save, match: {tool: save}, observe: &file {it: {from: work, path: "{{ args.name }}"}},
     expect: [after.it.text == args.text]}
  - {name: csv, match: {tool: put_csv}, observe: *file, expect: [size(after.it.csv) > 0]}
  - {name: toml, match: {tool: put_toml}, observe: *file, expect: [size(after.it.toml) > 0]}
  - {name: xlsx, match: {tool: put_xlsx}, observe: *file, expect: [size(after.it.xlsx.rows.Sheet1) > 0]}
  - {name: docx, match: {tool: put_docx}, observe: *file, expect: [size(after.it.docx.paragraphs) > 0]}
"""


def packed(megabytes, noise=0):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open("[Content_Types].xml", "w") as part:
            for _ in range(megabytes):
                part.write(b" " * 2**20)
        archive.writestr("noise", os.urandom(noise))
    return file.getvalue()


def understated():
    return packed(200).replace(struct.pack("<I", 200 * 2**20), struct.pack("<I", 100))


def many_parts():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for number in range(10_001):
            archive.writestr(str(number), "")
    return file.getvalue()


def one_formula_many_times():
    shared = f'<c r="A2"><f t="shared" si="0">"{"x" * 2**20}"</f></c>' + '<c r="B2"><f t="shared" si="0"/></c>' * 1000
    return edited(workbook([1]), ("</sheetData>", f'<row r="2">{shared}</row></sheetData>'))


def far_corners():
    rows = "".join(f'<row r="{n}"><c r="XFD{n}"><v>1</v></c></row>' for n in range(2, 2000))
    return edited(workbook([1]), ("</sheetData>", rows + "</sheetData>"))


CASES = {
    "lines": ("csv", lambda: b"a\n" * 500_001, "over 500,000 lines"),
    "cells": ("csv", lambda: b"a," * 2**22, "over 2,000,000 cells"),
    "toml": ("toml", lambda: b"#" * (2**20 + 1), "over the limit of 1 MiB"),
    "key": ("toml", lambda: b"a." * 100_000 + b"a = 1", "over 64 parts"),
    "nesting": ("toml", lambda: b"a = " + b"[" * 100_000, "nested too deeply"),
    "ratio": ("xlsx", lambda: packed(50), "over 100 times its size"),
    "size": ("docx", lambda: packed(65, noise=2**20), "over 64 MiB"),
    "parts": ("docx", many_parts, "over 10,000 parts"),
    "tags": ("docx", lambda: edited(word(), ("<w:body>", "<w:body>" + "<w:p/>" * 500_000)), "over 500,000 XML tags"),
    "entities": ("xlsx", lambda: edited(workbook(), ("<worksheet", "<!DOCTYPE a><worksheet")), "document type"),
    "characters": ("xlsx", one_formula_many_times, "32,000,000 characters"),
    "corners": ("xlsx", far_corners, "span over 1,000,000 cells"),
}


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    with staged(folder := tmp_path_factory.mktemp("documents"), config=CONFIG) as (proxy, server):
        yield proxy, server, folder


@pytest.fixture
def put(proxy, server, folder):
    def put(field, data):
        (folder / "it").unlink(missing_ok=True)
        with capped(proxy.process, megabytes=120, cpu_seconds=5):
            sent = proxy.start_call(f"put_{field}", name="it")
            request = server.receive()
            (folder / "it").write_bytes(data)
            server.answer(request, text("Saved."))
            return proxy.reply_to(sent)

    return put


@pytest.mark.parametrize(("field", "make", "cause"), CASES.values(), ids=CASES)
def test_past_a_limit_the_verdict_is_unknown_and_says_why(put, field, make, cause):
    reply = put(field, make())
    assert (reply.status, reply.reason) == ("UNKNOWN", "unavailable")
    assert cause in reply.verdict["summary"]


def test_an_archive_that_understates_its_size_is_not_unpacked(put):
    reply = put("xlsx", understated())
    assert reply.status == "FAILED" and "not valid XLSX" in reply.verdict["summary"]
