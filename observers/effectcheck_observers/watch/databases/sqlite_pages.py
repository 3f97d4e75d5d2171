"""Finds the pages that hold a table's rows, as https://sqlite.org/fileformat2.html#b_tree_pages lays them out.

The rows themselves are always read through SQLite. The pages only tell which of them need not be read again.
"""

import struct
from collections.abc import Iterator

from effectcheck.core.watcher import CannotWatch

_INTERIOR, _LEAF = 5, 13
"""The kinds of page of a table that has row ids."""


class Pages:
    def __init__(self, image: bytearray, page_size: int) -> None:
        self._image = memoryview(image)
        self._page_size = page_size
        self._max_row_bytes = page_size - image[20] - 35

    def has_row_ids(self, root: int) -> bool:
        return root > 0 and self._page(root)[0] in (_INTERIOR, _LEAF)

    def leaves(self, root: int) -> Iterator[memoryview]:
        """The leaf pages that have rows, in the order of row ids."""
        waiting, seen = [root], set()
        while waiting:
            page = self._page(number := waiting.pop())
            if number in seen or not page or page[0] not in (_INTERIOR, _LEAF):
                raise CannotWatch("the database is damaged")
            seen.add(number)
            if page[0] == _INTERIOR:
                waiting += [int.from_bytes(page[at : at + 4]) for at in (8, *reversed(_cells(page)))]
            elif _row_count(page):
                yield page

    def holds_whole_rows(self, leaf: memoryview) -> bool:
        """A long row goes on in other pages, which can change while the leaf does not."""
        return all(leaf[at] < 0x80 or _varint(leaf, at)[0] <= self._max_row_bytes for at in _cells(leaf))

    def _page(self, number: int) -> memoryview:
        return self._image[(number - 1) * self._page_size : number * self._page_size]


def _row_count(page: memoryview) -> int:
    return int.from_bytes(page[3:5])


def row_id_range(leaf: memoryview) -> list[int]:
    """The first and the last."""
    cells = _cells(leaf)
    unsigned = [_varint(leaf, _varint(leaf, at)[1])[0] for at in (cells[0], cells[-1])]
    return [number - 2**64 if number >= 2**63 else number for number in unsigned]


def _cells(page: memoryview) -> tuple[int, ...]:
    """Where each begins."""
    return struct.unpack_from(f">{_row_count(page)}H", page, 12 if page[0] == _INTERIOR else 8)


def _varint(page: memoryview, start: int) -> tuple[int, int]:
    """The number, and where it ends."""
    number = 0
    for at in range(start, start + 8):
        number = number << 7 | page[at] & 0x7F
        if page[at] < 0x80:
            return number, at + 1
    return number << 8 | page[start + 8], start + 9
