"""What differs between two states of a database.

Rows are compared as multisets, in the columns that both sides have. So their order does not matter, and what an added
or removed column holds belongs to the one change of the table's definition. A row that is only before and one that is
only after are one changed row if they have the same key.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from effectcheck.core.watcher import MAX_CHANGES, CannotWatch, Change
from effectcheck_observers.sql.database import count_of
from effectcheck_observers.watch.databases.cells import encode, hide, value_of
from effectcheck_observers.watch.databases.state import Block, Row, State, Table, salted


def changes_between(before: State, after: State) -> list[Change]:
    """The changes, table by table: first the definition, and then the rows in the order of their keys."""
    changes: list[Change] = []
    for name in sorted(before.tables.keys() | after.tables.keys()):
        old, new = before.tables.get(name), after.tables.get(name)
        if old and new and old is not new:
            changes += _table_changes(name, _Side(old, new), _Side(new, old))
        elif old and not new:
            changes += [_whole_table(name, "removed", old, before, after), *_all_rows(name, "removed", old)]
        elif new and not old:
            changes += [_whole_table(name, "added", new, after, before), *_all_rows(name, "added", new)]
        _check_count(len(changes))
    return changes


class _Side:
    """One state of a table, made comparable with another. What either of them hides is compared by its digest."""

    def __init__(self, table: Table, other: Table) -> None:
        if table.salt and other.salt and table.salt != other.salt:
            raise CannotWatch("two baselines cannot be compared with each other")
        self.table = table
        self._salt = table.salt or other.salt
        self._missing_salt = b"" if table.salt else other.salt
        self._hidden = {*table.hidden, *other.hidden}
        self._positions = {column: position for position, column in enumerate(table.columns)}
        self._shared = sorted({*table.columns} & {*other.columns})
        self.same_columns = table.columns == other.columns
        self.parts = {label: salted(digest, self._missing_salt) for label, digest in table.parts.items()}
        self.digests = [salted(block.digest, self._missing_salt) for block in table.blocks]

    def blocks_not_in(self, other: "_Side") -> list[Block]:
        spare = Counter(other.digests if self.same_columns else ())
        blocks = zip(self.table.blocks, self.digests, strict=True)
        return [block for block, digest in blocks if not _take(spare, digest)]

    def rows(self, blocks: list[Block]) -> Iterator[tuple[bytes, Row]]:
        """Each row, after the form in which it is compared."""
        as_it_is = self.same_columns and not self._hidden
        for block in blocks:
            for row in block.rows():
                yield encode(row) if as_it_is else self.form(row, self._shared), row

    def form(self, row: Row, columns: list[str]) -> bytes:
        at, hidden = self._positions, self._hidden
        return encode([hide(row[at[name]], self._salt, name) if name in hidden else row[at[name]] for name in columns])

    def values(self, row: Row) -> dict[str, Any]:
        return dict(zip(self.table.columns, map(value_of, row), strict=True))


def _table_changes(name: str, old: _Side, new: _Side) -> list[Change]:
    removed, added = _rows_on_one_side(old, new)
    key = new.table.key if {*old.table.key} == {*new.table.key} else []
    by_key: dict[bytes, tuple[list[Row], list[Row]]] = defaultdict(lambda: ([], []))
    for index, (side, rows) in enumerate([(old, removed), (new, added)]):
        for row in rows:
            by_key[side.form(row, key)][index].append(row)
    changes = []
    for before, after in by_key.values():
        if key and len(before) == len(after) == 1:  # in SQLite, several rows can have the key NULL
            changes.append(_changed_row(name, old, before[0], new, after[0]))
        else:
            changes += [_whole_row(name, "removed", old, row) for row in before]
            changes += [_whole_row(name, "added", new, row) for row in after]
    return [*_changed_definition(name, old, new), *sorted(changes, key=_place)]


def _all_rows(name: str, kind: str, table: Table) -> list[Change]:
    _check_count(table.row_count)
    side = _Side(table, table)
    return sorted((_whole_row(name, kind, side, row) for block in table.blocks for row in block.rows()), key=_place)


def _rows_on_one_side(old: _Side, new: _Side) -> tuple[list[Row], list[Row]]:
    """The rows that are there only before, and those that are there only after."""
    _check_count(abs(old.table.row_count - new.table.row_count))
    old_blocks = old.blocks_not_in(new)
    unmatched = Counter(form for form, _ in old.rows(old_blocks))
    added = []
    for form, row in new.rows(new.blocks_not_in(old)):
        if not _take(unmatched, form):
            added.append(row)
            _check_count(len(added))
    _check_count(unmatched.total())
    return [row for form, row in old.rows(old_blocks if unmatched else []) if _take(unmatched, form)], added


def _take(counts: Counter[bytes], item: bytes) -> bool:
    """Take one out, if there is one."""
    count = counts.pop(item, 0)
    if count > 1:
        counts[item] = count - 1
    return count > 0


def _check_count(count: int) -> None:
    if count > MAX_CHANGES:
        raise CannotWatch(f"there are over {MAX_CHANGES:,} changes")


def _changed_row(name: str, old: _Side, before: Row, new: _Side, after: Row) -> Change:
    shared = [column for column in new.table.columns if column in old.table.columns]
    columns = [column for column in shared if old.form(before, [column]) != new.form(after, [column])]
    return {
        **_whole_row(name, "added", new, after),
        "kind": "changed",
        "before": old.values(before),
        "columns": columns,
    }


def _whole_row(name: str, kind: str, side: _Side, row: Row) -> Change:
    values = side.values(row)
    return {
        "kind": kind,
        "table": name,
        "key": {column: values[column] for column in side.table.key},
        "before": values if kind == "removed" else None,
        "after": values if kind == "added" else None,
        "columns": list(values),
    }


def _place(change: Change) -> Any:
    """Numbers go by size, and all else by its text."""
    key = [(0, v) if isinstance(v, int | float) and v == v else (1, str(v)) for v in change["key"].values()]
    return key, change["before"] is None, repr(change["before"] or change["after"])


def _changed_definition(name: str, old: _Side, new: _Side) -> list[Change]:
    """The change to a table's definition. Its detail has only names, since a default may hold a value."""
    differing = {
        label: "added" if label not in old.parts else "removed" if label not in new.parts else "changed"
        for label in sorted(old.parts | new.parts)
        if old.parts.get(label) != new.parts.get(label)
    }
    facts = [f"{label} {kind}" for label, kind in differing.items()]
    was, now = old.table, new.table
    if was.kind != now.kind:
        facts.insert(0, f"{was.kind} replaced by {now.kind}")
    if [c for c in was.columns if c in now.columns] != [c for c in now.columns if c in was.columns]:
        facts.append("order of columns changed")
    columns = [column for column in dict.fromkeys(now.columns + was.columns) if f"column {column}" in differing]
    return [_definition(name, "changed", columns, "; ".join(facts))] if facts else []


def _whole_table(name: str, kind: str, table: Table, here: State, there: State) -> Change:
    """A renamed table is one that is removed and one that is added, so that a rule about either name sees it."""
    detail = f"{table.kind} {kind}"
    if table.blocks:
        detail += f", with {count_of(table.row_count)}"
        for other in sorted(there.tables.keys() - here.tables.keys()):
            twin = there.tables[other]
            if twin.columns == table.columns and _Side(table, twin).digests == _Side(twin, table).digests:
                detail += f", {'now' if kind == 'removed' else 'formerly'} in {other}"
                break
    return _definition(name, kind, list(table.columns), detail)


def _definition(name: str, kind: str, columns: list[str], detail: str) -> Change:
    return {
        "kind": kind,
        "table": name,
        "key": None,
        "before": None,
        "after": None,
        "columns": columns,
        "detail": detail,
    }
