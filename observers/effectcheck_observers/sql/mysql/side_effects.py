"""What MySQL does beyond what a statement says: triggers, foreign keys, REPLACE and MODIFY."""

import re
from collections import Counter
from collections.abc import Collection

from effectcheck import Undecidable
from effectcheck.compare.tables import Prediction, Row
from effectcheck_observers.sql.database import count_of
from effectcheck_observers.sql.mysql.definition import Definition, TableName, read_definition
from effectcheck_observers.sql.mysql.session import Refused, Session, quote
from effectcheck_observers.sql.mysql.writes import RowChange

_TRIGGERS = """
SELECT LOWER(event_manipulation), action_timing FROM information_schema.triggers
WHERE event_object_schema = %s AND event_object_table = %s
"""
_CHILDREN = """
SELECT DISTINCT constraint_schema, table_name FROM information_schema.referential_constraints
WHERE unique_constraint_schema = %s AND referenced_table_name = %s ORDER BY 2
"""
_GRANT = re.compile(r"GRANT .*\b(?:ALL PRIVILEGES|TRIGGER)\b.* ON (\S+)\.(\S+) TO ")


def of_triggers(session: Session, change: RowChange, prediction: Prediction) -> None:
    """A trigger cannot write its own table, but one that runs before can change the row."""
    table, write = change.table, change.write
    events = {write.verb, *["update"] * bool(change.on_duplicate), *["delete"] * bool(write.resolution)}
    fired = [] if write.tokens[0].is_("truncate") else session.ask(_TRIGGERS, table.schema, table.name)
    fired = [(event, timing) for event, timing in fired if event in events]
    if any(timing == "BEFORE" and event != "delete" for event, timing in fired):
        raise Undecidable(f"{table.label} has a trigger, whose effect cannot be predicted")
    if fired:
        prediction.side_effects.append(f"A trigger of {table.label} also runs.")
    elif write.verb != "delete" and not _sees_triggers(session, table):
        prediction.doubt = (
            prediction.doubt or "the login lacks the privilege TRIGGER, so a trigger may be hidden from it"
        )


def _sees_triggers(session: Session, table: TableName) -> bool:
    try:
        grants = [found for (grant,) in session.ask("SHOW GRANTS") if (found := _GRANT.match(grant))]
    except Refused:  # the server checks no privileges
        return True
    schemas, tables = ("*", quote(table.schema)), ("*", quote(table.name))
    return any(found[1].replace("\\_", "_") in schemas and found[2] in tables for found in grants)


def of_foreign_keys(session: Session, change: RowChange, had: str, copy: str, prediction: Prediction) -> None:
    """Counts the rows whose parent is among those of the query `had`, and is no longer in the copy."""
    parent, replaces = change.table, bool(change.write.resolution)
    event = "delete" if change.write.verb == "delete" or replaces else "update"
    for schema, name in session.ask(_CHILDREN, parent.schema, parent.name):
        child = TableName(schema, name, name)
        definition = read_definition(session, child)
        for key in definition.foreign_keys if definition else ():
            if str(key.parent) != str(parent) or not (action := key.actions.get(event)):
                continue
            own, theirs = (", ".join(map(quote, columns)) for columns in (key.columns, key.parent_columns))
            orphans = f"({own}) IN (SELECT {theirs} FROM ({had}) p) AND ({own}) NOT IN (SELECT {theirs} FROM {copy})"
            # REPLACE deletes a row even where it puts the same key back, which the count would miss.
            count = None if replaces else int(session.ask(f"SELECT COUNT(*) FROM {child} WHERE {orphans}")[0][0])
            if count == 0:
                continue
            verb = "sets a column to NULL in" if action != "cascade" else "deletes" if event == "delete" else "changes"
            amount = f"at least {count_of(count)}" if count else "any dependent rows"
            prediction.side_effects.append(f"A foreign key also {verb} {amount} of {name}.")
            if str(child) == str(parent):
                prediction.doubt = "a foreign key carries the change on to other rows of the statement's table"


def of_replace(
    change: RowChange,
    definition: Definition,
    given: Collection[str],
    lost: Counter[Row],
    gained: Counter[Row],
    prediction: Prediction,
) -> None:
    is_partial = any(column.folded not in given and not column.is_generated for column in definition.columns)
    if change.write.resolution and (is_partial or lost.total() > gained.total()):
        deleted = f"{count_of(lost.total())} of {change.table.label}"
        prediction.side_effects.append(f"REPLACE deletes {deleted}, with the values that the statement does not give.")


def of_new_definitions(old: Definition, new: Definition, redefined: Collection[str], prediction: Prediction) -> None:
    """MODIFY and CHANGE drop whatever of a column's definition they do not repeat."""
    columns = {column.folded: column for column in new.columns}
    for had in old.columns:
        if had.folded in redefined and (has := columns.get(had.folded)):
            parts = {
                "NOT NULL": had.is_required > has.is_required,
                "its default": had.has_default > has.has_default,
                "AUTO_INCREMENT": had.is_counter > has.is_counter,
                "ON UPDATE": had.follows_updates > has.follows_updates,
            }
            if lost := [part for part, is_lost in parts.items() if is_lost]:
                prediction.side_effects.append(f"{had.name} loses {' and '.join(lost)}.")
