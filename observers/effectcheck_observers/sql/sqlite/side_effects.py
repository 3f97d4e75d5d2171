"""What a statement does to rows that it does not name: those that REPLACE deletes, and those that foreign keys link.

Whether the tool's connection has foreign keys on cannot be seen from outside, so each sentence allows for both.
"""

from contextlib import suppress

from effectcheck_observers.sql.database import Rejected, count_of
from effectcheck_observers.sql.parse import Write
from effectcheck_observers.sql.sqlite.memory_copy import MemoryCopy
from effectcheck_observers.sql.sqlite.schema import Definition, ForeignKey
from effectcheck_observers.sql.tokens import listed, names, quote

_MAY_COME_BACK = "if foreign keys are on, they carry the change on to other rows, which may change this table again"


def log_changes(copy: MemoryCopy, table: Definition) -> None:
    """Log the old and the new form of each row that is written in the copy, and each attempt at an update."""

    def log(event: str, row: str) -> str:
        return f"INSERT INTO effectcheck_log VALUES ('{event}', {', '.join(f'{row}.{quote(c)}' for c in table.names)});"

    copy.run("DROP TABLE IF EXISTS temp.effectcheck_log")
    copy.run(
        f"CREATE TEMP TABLE effectcheck_log AS SELECT '' effectcheck_event, * FROM temp.{quote(table.name)} LIMIT 0"
    )
    copy.trigger(table, "BEFORE UPDATE", log("attempt", "OLD"))
    copy.trigger(table, "AFTER UPDATE", log("old", "OLD") + log("new", "NEW"))
    copy.trigger(table, "AFTER INSERT", log("new", "NEW"))
    copy.trigger(table, "AFTER DELETE", log("deleted", "OLD"))


def logged(*events: str) -> str:
    return f"(SELECT * FROM effectcheck_log WHERE effectcheck_event IN {listed(map(repr, events))})"


def of_write(copy: MemoryCopy, table: Definition, write: Write) -> tuple[list[str], str]:
    """The side effects of the statement that has just run on the copy, and why they put its outcome in doubt."""
    replaced = copy.count(logged("deleted")) if write.verb != "delete" else 0
    sentences, doubt = [], ""
    if replaced and not _replaces_whole_rows(copy, table, write):
        sentences.append(
            f"REPLACE deletes {count_of(replaced)} of {table.name} that stood in the way, with all values."
        )
    if replaced and copy.real.attached("trigger", table.name):
        doubt = "a row that REPLACE deletes may fire a trigger"
    for key in copy.real.foreign_keys():
        with suppress(Rejected):  # SQLite allows a foreign key to a table or a column that does not exist
            if key.parent == table.name and (found := _lose_their_parent(copy, table, key, replaced=bool(replaced))):
                sentences += found
                if key.acts and (key.child == table.name or any(e.kind == "trigger" for e in copy.real.entries)):
                    doubt = _MAY_COME_BACK
            if key.child == table.name and (orphans := _new_orphans(copy, key)):
                sentences.append(f"It writes {count_of(orphans)} whose foreign key refers to no row of {key.parent}.")
    return sentences, doubt


def of_drop(copy: MemoryCopy, name: str) -> list[str]:
    keys = [key for key in copy.real.foreign_keys() if key.parent == name != key.child]
    counts = [(key, copy.count(f"main.{quote(key.child)} WHERE {_not_null(key.columns)}")) for key in keys]
    views = [e.name for e in copy.real.entries if e.kind == "view" and e.name != name and name in names(e.tokens)]
    broken = [f"The view {view} names {name}, and may no longer work." for view in views]
    return [_orphaned(key, count) for key, count in counts if count] + broken


def _replaces_whole_rows(copy: MemoryCopy, table: Definition, write: Write) -> bool:
    """Whether REPLACE did only what it is written for: it gave every column a value, under the same primary key."""
    omitted = write.columns and {column.name for column in table.columns if not column.generated} - {*write.columns}
    if (write.verb, write.resolution) != ("insert", "replace") or omitted or not table.primary_key:
        return False
    key = ", ".join(map(quote, table.primary_key))
    if copy.count(f"(SELECT 1 FROM {logged('new')} GROUP BY {key} HAVING count(*) > 1)"):
        return False  # one of the statement's own rows replaced another
    return not copy.count(f"(SELECT {key} FROM {logged('deleted')} EXCEPT SELECT {key} FROM {logged('new')})")


def _lose_their_parent(copy: MemoryCopy, table: Definition, key: ForeignKey, *, replaced: bool) -> list[str]:
    # A foreign key compares by the parent's collation and affinity. `+` drops the child's affinity, and its index too.
    collations = next((one.collations for one in table.keys if {*one.collations} == {*key.parent_columns}), {})
    affinity, child_affinity = (
        {c.name: c.affinity for c in one.columns} for one in (table, copy.real.definition(key.child))
    )
    referring, referred = [], []
    for child, parent in zip(key.columns, key.parent_columns, strict=False):
        collate = f"COLLATE {quote(collations.get(parent, 'binary'))}"
        referring.append(f"{'+' * (child_affinity.get(child) != affinity.get(parent))}{quote(child)} {collate}")
        referred.append(f"{quote(parent)} {collate}")

    def children(parents: str) -> int:
        if not copy.count(f"({parents})"):
            return 0  # and the child table need not be searched
        refer = f"WHERE {listed(referring)} IN ({parents})"
        count = copy.count(f"main.{quote(key.child)} {refer}")
        if key.child == key.parent:  # the rows that the statement wrote count as it leaves them
            count += copy.count(f"{logged('new')} {refer}") - copy.count(f"{logged('old', 'deleted')} {refer}")
        return count

    select = f"SELECT {', '.join(referred)} FROM"
    sentences = []
    if count := children(f"{select} {logged('old', 'deleted')} EXCEPT {select} {logged('new')}"):
        sentences.append(_orphaned(key, count))
    if (
        replaced
        and key.acts
        and (count := children(f"{select} {logged('deleted')} INTERSECT {select} {logged('new')}"))
    ):
        sentences.append(f"If foreign keys are on, REPLACE also deletes or changes {count_of(count)} of {key.child}.")
    return sentences


def _new_orphans(copy: MemoryCopy, key: ForeignKey) -> int:
    select = f"SELECT {', '.join(map(quote, key.columns))} FROM"
    new_values = f"{select} {logged('new')} EXCEPT {select} {logged('old', 'deleted')}"
    same = " AND ".join(f"p.{quote(p)} = +c.{quote(c)}" for p, c in zip(key.parent_columns, key.columns, strict=False))
    parents = [f"main.{quote(key.parent)}", *[f"temp.{quote(key.parent)}"] * (key.parent == key.child)]
    missing = " AND ".join(f"NOT EXISTS (SELECT 1 FROM {parent} p WHERE {same})" for parent in parents)
    return copy.count(f"{logged('new')} c WHERE {listed(map(quote, key.columns))} IN ({new_values}) AND {missing}")


def _orphaned(key: ForeignKey, count: int) -> str:
    sentence = f"It takes the parent away from {count_of(count)} of {key.child}"
    if key.acts:
        return f"{sentence}: if foreign keys are on, such a row is deleted or changed, and otherwise it is an orphan."
    return f"{sentence}: such a row is now an orphan."


def _not_null(columns: list[str]) -> str:
    return " AND ".join(f"{quote(column)} NOT NULL" for column in columns)
