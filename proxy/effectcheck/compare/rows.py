"""Compares the tables after a SQL statement with their prediction.

A difference is a fault only where the statement was to make a change. Elsewhere it may be the work of another
writer, so it is a doubt, which leaves the call undecidable. The agent reads a doubt even where the source does not
reveal, so a doubt names only the statement's own tables.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import msgspec
from msgspec.structs import replace

from effectcheck.compare.tables import ANY, DEPENDS_ON_TIME, Cell, Prediction, Row, Table, Tables
from effectcheck.compare.timestamps import aligned, without_times
from effectcheck.core.observation import Undecidable

_MAX_SHOWN_COLUMNS = 12
_UNCHANGED = "Nothing changed, so the statement was not committed or did not run."
_FRACTION = re.compile(r"-?[0-9]+(?:\.[0-9]+(?:e[+-][0-9]+)?|e[+-][0-9]+)")


def statement_fault(before: str, prediction: str, after: str) -> str:
    """What is wrong in words, or nothing. The arguments are JSON. Raises `Undecidable`."""
    predicted = msgspec.json.decode(prediction, type=Prediction)
    if predicted.unknown:
        raise Undecidable(predicted.unknown)
    old, new = (msgspec.json.decode(tables, type=Tables) for tables in (before, after))
    doubts: list[str] = []
    faults = [
        found
        for name, asked in predicted.tables.items()
        if (found := _table_fault(name, old.get(name), asked, new.get(name), name in predicted.written, doubts))
    ]
    if predicted.doubt and (faults or doubts or old == new):
        raise Undecidable(predicted.doubt)
    if predicted.other_change and faults and old != new:
        raise Undecidable(predicted.other_change)
    if not predicted.matches and old != new:
        raise Undecidable("the statement matched nothing, yet something changed, perhaps by another writer")
    if doubts and not faults:
        raise Undecidable(doubts[0])
    return " ".join(faults[:2]) or predicted.loss


def _table_fault(
    name: str, old: Table | None, asked: Table | None, new: Table | None, written: bool, doubts: list[str]
) -> str:
    if asked is None or new is None:
        return "" if asked is new else f"{name} still exists." if new else f"{name} does not exist."
    if lacking := [fact for fact in asked.shape if fact not in new.shape]:
        return f"{name} was left in another shape than was asked for: it lacks {_and(lacking)}."
    extra = [fact for fact in new.shape if fact not in asked.shape]
    if kept := [fact for fact in extra if old and fact in old.shape and not asked.if_absent]:
        return f"{name} still has {_and(kept)}."
    # Older ledgers hold details even for a statement that only writes rows. A look no longer reads those.
    outdated = written and old and old.details == asked.details and not new.details
    if extra or (asked.details != new.details and not outdated) or asked.columns != new.columns:
        unasked = "it has more than that" if extra else "its defaults, checks or order differ, if only in form"
        doubts.append(f"{name} has the columns and keys that were asked for, but {unasked}")
        width = len(asked.columns)
        if not (written and new.rows is not None and new.columns[:width] == asked.columns != new.columns):
            return ""
        # Columns were added since. Compare the others, so that a missing row is still a fault.
        new = replace(new, columns=asked.columns, rows=[row[:width] for row in new.rows], affected=None)

    def compare(view: Callable[[Table], Table], doubts: list[str]) -> str:
        return _rows_fault(name, old and view(old), view(asked), view(new), written, doubts)

    found = compare(lambda table: aligned(table, asked.timestamps, new.timestamps), doubts)
    # A wrong time alone is no fault: the tool may be in another time zone, or in a transaction that began earlier.
    if found and asked.timestamps and old != new and not compare(lambda t: without_times(t, asked.timestamps), []):
        doubts.insert(0, f"the statement's rows are in {name}, but their time is not known to be that of the call")
        return ""
    # Nor is a last digit, in which another version of the database, or another order of adding, may differ.
    if found and not compare(lambda table: _rounded(aligned(table, asked.timestamps, new.timestamps)), []):
        doubts.insert(0, f"a number in {name} is not the one that was predicted, but agrees with it in 15 digits")
        return ""
    if old and _others_differ(old, asked, new):
        doubts.append(f"{name} changed in rows that the statement does not concern, perhaps by another writer")
    if old and old != new == replace(old, timestamps=new.timestamps):
        doubts.append(DEPENDS_ON_TIME)  # nothing was written, but a stored time that was in the future has come
    return found


def _others_differ(old: Table, asked: Table, new: Table) -> bool:
    if asked.rows is not None and new.rows is not None:
        return False  # they were compared with the rest
    if old.row_digests is None or new.row_digests is None:
        return None not in (old.sample, new.sample) and old.sample != new.sample
    # The affected rows of an INSERT with new ids are the newest few, so the look after has lost sight of some.
    left = asked.affected if any(ANY in row for row in asked.affected or ()) else new.affected
    if left is None:
        return False  # too many are affected, which is a doubt already
    return _gone_and_new(old.row_digests, new.row_digests) != _gone_and_new(old.affected or [], left)


def _gone_and_new(before: Sequence[object], after: Sequence[object]) -> tuple[int, int]:
    gone = (Counter(before) - Counter(after)).total()
    return gone, len(after) - len(before) + gone


def _rows_fault(name: str, old: Table | None, asked: Table, new: Table, written: bool, doubts: list[str]) -> str:
    if asked.rows is not None and new.rows is not None:
        had, wanted, has = old.rows if old else [], asked.rows, new.rows
    elif asked.affected is not None and new.affected is not None:
        had, wanted, has = old.affected if old else [], asked.affected, new.affected
    elif asked.digest is not None and new.digest is not None:
        if old and new.digest == old.digest != asked.digest:
            return f"The rows of {name} are as before. {_UNCHANGED}"
        if new.digest != asked.digest:
            doubts.append(f"the rows of {name} are not as predicted, and too many to tell whose change that is")
        return ""
    else:
        if written:
            doubts.append(f"the statement concerns more rows of {name} than can be compared")
        return ""
    if wanted == has:
        return ""
    # Where the earlier rows were too many to read, no difference can be put down to the statement.
    before, expected, observed = Counter(wanted if had is None else had), Counter(wanted), Counter(has)
    missing, surplus, unclear = _difference(expected, observed)
    stayed = surplus & (before - expected)
    absent = missing & (expected - before)
    # If all old rows are gone and some new ones are there, the statement ran, and another writer changed the rest.
    overwritten = not stayed and before - expected and absent.total() < (expected - before).total()
    if (absent or stayed) and (overwritten or not written):
        doubts.append(f"the statement ran, but some rows of {name} are not as it left them, perhaps by another writer")
        return ""
    faults = []
    if absent:
        faults.append(f"{name} lacks {_rows(absent, asked.columns)}.")
    if stayed:
        faults.append(f"{name} still has {_rows(stayed, new.columns)}.")
    if faults and old == new:
        faults.append(_UNCHANGED)
    elif absent and (instead := surplus - before):
        faults.append(f"It gained {_rows(instead, new.columns)}.")
    # The affected rows of an INSERT with new ids may be the newest few, of which the oldest then drop out.
    has_wildcards = any(ANY in row for row in wanted)
    if surplus or unclear or (missing and not (wanted is asked.affected and has_wildcards)):
        doubts.append(f"the statement's rows are there, but {name} has other changes too, perhaps by another writer")
    elif old == new and has_wildcards:
        doubts.append(f"nothing changed in {name}, and whether something should have cannot be told")
    return " ".join(faults)


def _rounded(table: Table) -> Table:
    def cell(value: Cell) -> Cell:
        return f"{float(value):.15g}" if value and _FRACTION.fullmatch(value) else value

    rows, affected = (rows and [tuple(map(cell, row)) for row in rows] for rows in (table.rows, table.affected))
    return replace(table, rows=rows, affected=affected)


def _difference(expected: Counter[Row], observed: Counter[Row]) -> tuple[Counter[Row], Counter[Row], bool]:
    """The rows that are surely missing, those left over, and whether several rows with ANY compete for one match."""
    missing, unmatched = expected - observed, observed - expected
    by_wildcards: dict[tuple[bool, ...], Counter[Row]] = defaultdict(Counter)
    for row in [row for row in missing if ANY in row]:
        by_wildcards[tuple(cell == ANY for cell in row)][row] = missing.pop(row)
    surplus, unclear = unmatched.copy(), False
    for wildcards, patterns in sorted(by_wildcards.items(), key=lambda item: sum(item[0])):
        candidates: Counter[Row] = Counter()
        waiting = patterns.copy()
        for row, count in unmatched.items():
            pattern = tuple(ANY if wild else cell for wild, cell in zip(wildcards, row, strict=True))
            candidates[pattern] += count
            taken = min(waiting[pattern], surplus[row])
            waiting[pattern] -= taken
            surplus[row] -= taken
        missing += patterns - candidates
        unclear |= waiting.total() > 0
    return missing, +surplus, unclear


def _rows(rows: Counter[Row], columns: Sequence[str]) -> str:
    pairs = [(column, cell) for column, cell in zip(columns, next(iter(rows)), strict=False) if cell != ANY]
    cells = [f"{column}={'NULL' if cell is None else cell}" for column, cell in pairs[:_MAX_SHOWN_COLUMNS]]
    shown = ", ".join(cells + ["…"] * (len(pairs) > len(cells)))
    more = f" and {rows.total() - 1:,} more" if rows.total() > 1 else ""
    return f"the row ({shown}){more}" if shown else f"a new row{more}"


def _and(facts: list[str]) -> str:
    return " and ".join(facts[:3]) + (f" and {len(facts) - 3} more" if len(facts) > 3 else "")
