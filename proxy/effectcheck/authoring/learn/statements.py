"""A rule for a tool that runs SQL on a watched database. It is the building block `sql_statement`."""

import os
from collections.abc import Sequence

from effectcheck.authoring.learn import scope
from effectcheck.authoring.learn.arguments import arguments_of
from effectcheck.authoring.learn.draft import Draft, calls, slug
from effectcheck.authoring.learn.recorded import Recorded, Tool
from effectcheck.authoring.quoting import cel, has, hole, literal, select
from effectcheck.engine.intentions import sql_arguments


def statement_rule_for(tool: Tool, recorded: Sequence[Recorded]) -> Draft | None:
    """None unless its statements were seen to change just one database."""
    changing = [call for call in recorded if len(sql_arguments(call.args)) == 1 and _databases(call)]
    databases = {place for call in changing for place in _databases(call)}
    if len(databases) != 1:
        return None
    call, place = changing[0], databases.pop()
    notes = [f"The database changed in {calls(len(changing))}. The block could not be tried on them."]
    if os.path.isfile(place):
        dialect, url = "sqlite", literal(f"sqlite:///{place}")
    elif not place.startswith("/"):  # a server's address, as HOST/NAME
        dialect, url = "postgres", "${EFFECTCHECK_DATABASE}"
        notes += [f"REVIEW: the ledger keeps no login. Set EFFECTCHECK_DATABASE to postgresql://USER:PASSWORD@{place}."]
    else:
        return None
    (name,), sent = sql_arguments(call.args), arguments_of(call)
    statement = select("args", [name])
    when = [has("args", name), scope.only(sent, call.args), f"!sql_only_reads({statement}, {cel(dialect)})"]
    # Any other argument may choose the database, or fill the statement.
    for other in (argument for argument in sent.children if argument.name != name):
        if not scope.as_recorded([other]):
            return None
        when.append(f"{has('args', other.name)} && {other.expression} == {cel(other.value)}")
    keys = {"effect": {"is": "sql_statement", "from": "db", "statement": hole(statement)}}
    return Draft(slug(tool.name), tool.match, "db", {"kind": "sql", "url": url}, when, keys, notes=notes)


def _databases(call: Recorded) -> set[str]:
    """Where the databases are that the call changed."""
    changed = {change["source"] for change in call.entry.verdict.changes or () if "table" in change}
    return {place for source, place in call.entry.roots.items() if source in changed}
