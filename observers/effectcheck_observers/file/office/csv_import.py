"""The edit of the block `xlsx_imported`, which puts the fields of a CSV file into cells."""

import csv
import datetime
import io
import re
from contextlib import suppress
from typing import Any

from openpyxl.utils.datetime import to_excel

from effectcheck import Undecidable
from effectcheck_observers.file.office.cell_edits import Edit, put, refuse_filled
from effectcheck_observers.file.office.facts import OTHERS, Likely, Open
from effectcheck_observers.file.office.references import Area, address, area
from effectcheck_observers.file.office.workbook import Book, Sheet

_NUMBER = re.compile(r"-?(?!0\d)(\d*|\d{1,3}(,\d{3})+)(\.\d*)?([eE][+-]?\d+)?%?")


class Import(Edit, tag="import"):
    text: str
    at: str
    delimiter: str
    """Of several characters, the one that the first line has most often."""

    def apply(self, book: Book, after: Book) -> None:
        sheet = book.sheets.setdefault(self.sheet, Sheet(layout={OTHERS: Open.ANY}))
        made, start, rows = after.sheets.get(self.sheet, Sheet()).cells, area(self.at), self._rows()
        width = max([1, *map(len, rows)])
        refuse_filled(sheet, Area(start.left, start.top, start.left + width - 1, start.top + len(rows) - 1))
        for row, fields in enumerate(rows, start.top):
            for column, field in enumerate(fields, start.left):
                place = address(row, column)
                value = _value(re.sub(r"\r\n?", "\n", field), made.get(place, {}).get("value"), book)
                put(sheet, place, {"value": value, "number_format": Open.ANY} if field else {})

    def _rows(self) -> list[list[str]]:
        text = self.text.removeprefix("\ufeff")
        first = re.sub(r'"[^"]*"', "", text).partition("\n")[0]
        try:
            return list(csv.reader(io.StringIO(text, newline=""), delimiter=max(self.delimiter, key=first.count)))
        except (csv.Error, ValueError):
            raise Undecidable("the file cannot be read as CSV") from None


def _value(field: str, seen: Any, book: Book) -> Any:
    """A field may stay text, or become the number, date or truth value that it spells."""
    word = field.strip()
    readings: list[Any] = [word.upper() == "TRUE"] if word.upper() in ("TRUE", "FALSE") else []
    with suppress(ValueError):
        if _NUMBER.fullmatch(word):
            readings.append(float(word.replace(",", "").removesuffix("%")) / (100 if word.endswith("%") else 1))
        else:
            readings.append(float(to_excel(datetime.datetime.fromisoformat(word).replace(tzinfo=None), book.epoch)))
    return field if not readings or isinstance(seen, str) else Likely(readings[0])
