"""CSV files, with commas, semicolons, tabs or bars. What could be read in two ways is not read."""

import csv
import io
import itertools
import math
import re
from collections.abc import Iterator

from effectcheck.core.documents import Malformed, Unreadable, decode
from effectcheck_observers.file.content import OverLimit, check_time
from effectcheck_observers.file.formats.header import Line, is_blank, keyed_rows

MAX_LINES = 500_000
MAX_CELLS = 2_000_000

_DELIMITERS = ",;\t|"
_DECLARED = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*(?:\r\n?|\n)', re.IGNORECASE)


def read_csv(
    data: bytes, deadline: float = math.inf, delimiter: str | None = None, header_line: int = 1
) -> list[dict[str, str]]:
    text = decode(data).removesuffix("\x1a")  # DOS ends a text file with this character
    if max(text.count("\n"), text.count("\r")) > MAX_LINES:
        raise OverLimit(f"the file has over {MAX_LINES:,} lines")
    if declared := _DECLARED.match(text):
        delimiter, header_line = delimiter or declared[1], max(header_line, 2)
    if delimiter:
        return _rows(text, delimiter, header_line, deadline)
    widths = {mark: _header_width(text, mark, header_line) for mark in _DELIMITERS}
    candidates = sorted((mark for mark in widths if widths[mark] > 1), key=lambda mark: -widths[mark])
    if not candidates:
        return _one_column(_rows(text, ",", header_line, deadline))
    readings, errors = [], []
    for mark in candidates:
        try:
            readings.append(_rows(text, mark, header_line, deadline))
        except Malformed as error:
            errors.append(error)
    if not readings:
        raise errors[0]
    if len(readings) > 1:
        raise Unreadable("more than one character could be what separates its cells; set delimiter")
    return readings[0]


def _rows(text: str, delimiter: str, header_line: int, deadline: float) -> list[dict[str, str]]:
    if text.count(delimiter) + max(text.count("\n"), text.count("\r")) > MAX_CELLS:
        raise OverLimit(f"the file has over {MAX_CELLS:,} cells")
    _, header = next(_lines(text, delimiter, header_line, spaced=False), (0, []))
    if not header:
        raise Malformed("it has no header", header_line)
    # A header such as `id, name` shows that a space after the delimiter is no part of a cell.
    spaced = len(header) > 1 and all(name.startswith(" ") for name in header[1:])
    return keyed_rows(_lines(text, delimiter, header_line, spaced=spaced, deadline=deadline))


def _lines(text: str, delimiter: str, first: int, *, spaced: bool, deadline: float = math.inf) -> Iterator[Line]:
    """The lines that are not blank, each with its number."""
    source = itertools.islice(io.StringIO(text, newline=""), first - 1, None)
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=spaced, strict=True)
    number = first
    try:
        for count, cells in enumerate(reader):
            if not count % 1024:
                check_time(deadline)
            if not is_blank(cells):
                yield number, cells
            number = first + reader.line_num
    except csv.Error as error:
        if "field limit" in str(error):
            raise Unreadable(f"a cell in line {number} has over {csv.field_size_limit():,} characters") from None
        if "end of data" in str(error):
            raise Malformed("a quote is never closed", number) from None
        raise Unreadable(f"in line {number}, a quoted cell goes on after its closing quote") from None


def _header_width(text: str, delimiter: str, header_line: int) -> int:
    if text.count(delimiter) > MAX_CELLS:
        raise OverLimit(f"the file has over {MAX_CELLS:,} cells")
    try:
        return len(next(_lines(text, delimiter, header_line, spaced=True), (0, []))[1]) if delimiter in text else 1
    except Malformed:
        return 0


def _one_column(rows: list[dict[str, str]]) -> list[dict[str, str]]:
    """A title above a table with semicolons also reads as one column."""
    cells = [cell for row in rows for cell in row.values()]
    if any(2 * sum(mark in cell for cell in cells) > len(cells) for mark in _DELIMITERS[1:]):
        raise Unreadable("its first line has one cell and the others seem to have more; set header_line or delimiter")
    return rows
