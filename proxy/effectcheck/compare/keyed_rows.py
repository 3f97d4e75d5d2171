"""Compares two lists of rows by a key. The work goes column by column, and grows in step with the rows."""

import itertools
import json
from collections import Counter
from collections.abc import Iterator
from operator import itemgetter
from typing import Any

from effectcheck.compare.cells import compare_cells, with_numbers
from effectcheck.compare.likeness import letters
from effectcheck.core.observation import Unavailable, Undecidable
from effectcheck.core.redact import REDACTED, Redactor, is_secret_name

MAX_NAMED = 5
"""Differences that are put in words."""
MAX_COUNTED = 1000
"""Further ones that are counted."""

_MAX_CELL_CHARS = 60
_MAX_PAIRED = 30  # missing keys, and as many extra ones, that are tried for being the same in another spelling
_SPELLING = (
    "a cell of {} may be right, but is written another way, "
    "such as with padding, a unit, an unclear 1,234 or a local date; write both sides alike"
)

_Columns = dict[str, list[Any]]


def column(rows: list[Any], name: str) -> list[Any]:
    try:
        cells = list(map(itemgetter(name), rows))
    except (KeyError, TypeError):
        raise Undecidable("a row lacks a column that the expression names") from None
    if Unavailable in set(map(type, cells)):
        raise Undecidable(next(cell.cause for cell in cells if isinstance(cell, Unavailable)))
    return cells


def row_differences(expected: list[Any], seen: list[Any], key: str | list[Any], columns: list[Any]) -> list[str]:
    """Sentences on the first rows that differ. Raises `Undecidable` if none surely does, but some may."""
    keys = [key] if isinstance(key, str) else key
    if not keys or not all(isinstance(name, str) for name in (*keys, *columns)):
        raise Undecidable("row_differences() takes the name of a key or a list of them, and a list of column names")
    wanted = {name: column(expected, name) for name in (*keys, *columns)}
    if set(map(type, seen)) == {dict}:
        lacking = [name for name in wanted if not any(name in row for row in seen)]
        spellings = {letters(str(name)) for name in seen[0]}
        if missing := [name for name in lacking if letters(name) not in spellings]:
            return [f"the column {name} is missing" for name in missing]
        if lacking:
            raise Undecidable(f"the column {lacking[0]} is there only in another case or spelling; rename it")
    return _Comparison(wanted, {name: column(seen, name) for name in wanted}, keys).sentences()


class _Comparison:
    def __init__(self, expected: _Columns, seen: _Columns, keys: list[str]) -> None:
        self._expected = expected
        self._seen = seen
        self._keys = keys
        self._doubt = ""

    def sentences(self) -> list[str]:
        found = self._differences()
        named = [self._words(*difference) for difference in itertools.islice(found, MAX_NAMED)]
        if more := sum(1 for _ in itertools.islice(found, MAX_COUNTED)):
            named.append(f"and {'at least ' * (more == MAX_COUNTED)}{more:,} more")
        if self._doubt and not named:
            raise Undecidable(self._doubt)
        return named

    def _differences(self) -> Iterator[tuple[int | None, int | None, str]]:
        """Each as the index of the expected row, that of the seen row, and a column or else what is wrong."""
        parts = [_alike(self._expected[name], self._seen[name]) for name in self._keys]
        wanted, has = (
            side[0] if len(side) == 1 else list(zip(*side, strict=True)) for side in zip(*parts, strict=True)
        )
        try:
            wanted_at, has_at = (dict(zip(keys, range(len(keys)), strict=True)) for keys in (wanted, has))
        except TypeError:
            raise Undecidable("the key of row_differences() holds a list or a map") from None
        missing = [index for key, index in wanted_at.items() if key not in has_at]
        extra = [index for key, index in has_at.items() if key not in wanted_at]
        if self._may_be_respelt(missing, extra):
            self._doubt = _SPELLING.format("the key")
        else:
            # In turns, so that the first few show a key that was written wrongly from both sides.
            for lost, gained in itertools.zip_longest(missing, extra):
                yield from [(lost, None, "is missing")] if lost is not None else ()
                yield from [(None, gained, "is extra")] if gained is not None else ()
        if len(wanted_at) < len(wanted) or len(has_at) < len(has):
            wanted_times, has_times = Counter(wanted), Counter(has)
            for key, times in has_times.items():
                if key in wanted_at and times != wanted_times[key]:
                    yield None, has_at[key], f"is there {_times(times)}, not {_times(wanted_times[key])}"
                if wanted_times[key] > 1:
                    self._doubt = "the key of row_differences() repeats in the expected rows; give a list of keys"
                    del wanted_at[key]
        pairs = [(index, has_at[key]) for key, index in wanted_at.items() if key in has_at]
        for name in self._expected:
            if name not in self._keys:
                yield from self._cells(name, pairs)

    def _cells(self, name: str, pairs: list[tuple[int, int]]) -> Iterator[tuple[int, int, str]]:
        expected, seen = self._expected[name], self._seen[name]
        # Two texts are never compared as numbers, and a column with both kinds goes cell by cell.
        mixed = str in map(type, expected) and str in map(type, seen)
        one, other = (expected, seen) if mixed else _alike(expected, seen)
        for i, j in [pair for pair in pairs if one[pair[0]] != other[pair[1]]]:
            same = compare_cells(expected[i], seen[j])
            if same is None:
                self._doubt = _SPELLING.format(f"the column {name}")
            elif not same:
                yield i, j, name

    def _may_be_respelt(self, missing: list[int], extra: list[int]) -> bool:
        """Whether the keys that found no match may be the same keys, as "7 " and 7 may."""

        def may_match(i: int, j: int) -> bool:
            return all(compare_cells(self._expected[key][i], self._seen[key][j]) is not False for key in self._keys)

        if not missing or len(missing) != len(extra):
            return False
        # Of many, the first few tell whether a whole column is written another way.
        tried = missing if len(missing) <= _MAX_PAIRED else missing[:1]
        return all(any(may_match(i, j) for j in extra) for i in tried)

    def _words(self, i: int | None, j: int | None, what: str) -> str:
        table, index = (self._expected, i) if i is not None else (self._seen, j or 0)
        row = ", ".join(f"{key}={_shown(key, table[key][index])}" for key in self._keys)
        if i is None or j is None:
            return f"the row with {row} {what}"
        seen, expected = _shown(what, self._seen[what][j]), _shown(what, self._expected[what][i])
        return f"the row with {row} has {what} {seen}, not {expected}"


def _alike(expected: list[Any], seen: list[Any]) -> tuple[list[Any], list[Any]]:
    """Two columns, with most cells that are the same made equal. Texts become numbers only beside numbers."""
    types = {*map(type, expected), *map(type, seen)}
    if not types.isdisjoint((int, float, bool)):
        expected, seen = with_numbers(expected), with_numbers(seen)
    if type(None) in types:
        expected, seen = (["" if cell is None else cell for cell in cells] for cells in (expected, seen))
    return expected, seen


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count:,} times"


def _shown(name: str, cell: Any) -> str:
    # A secret is recognised only while it is whole.
    text = REDACTED if is_secret_name(name) else Redactor().text(json.dumps(cell, ensure_ascii=False, default=repr))
    return text if len(text) <= _MAX_CELL_CHARS else text[: _MAX_CELL_CHARS - 1] + "…"
