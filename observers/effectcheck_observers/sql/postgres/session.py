"""Where the tool's session may read a statement otherwise than a look's does. Each such case is a doubt."""

import re
from collections.abc import Collection

from effectcheck import Undecidable
from effectcheck_observers.sql.postgres.catalog import Relation
from effectcheck_observers.sql.postgres.reads import is_inert
from effectcheck_observers.sql.tokens import Tokens, names, split, text, tokenize, walk

OF_THE_ROLE = frozenset({"current_user", "session_user", "current_role", "system_user", "current_schema", "user"})

_SESSION_STATE = re.compile(r"search_path|set_config|\btemp(?:orary)?\s+(?:table|view)|pg_temp", re.IGNORECASE)
_SETS = re.compile(r"\bset\s+(?:session\s+|local\s+)?(?:time\s*zone|\w+style|standard_conforming|role)", re.IGNORECASE)
_AMBIGUOUS = re.compile(r"'\s*(?:\d{1,2}[/.-]\d{1,2}[/.-]\d{2,4}\b|-\d[^']* \d)")
"""A date such as 01/02/2024, which DateStyle decides, or an interval such as -1 2:03, which IntervalStyle does."""
_WITHOUT_OFFSET = re.compile(
    r"'(?!.*:\d\d(?:\.\d+)? ?(?:z|utc|[+-]\d))\s*"
    r"(?:\d{4}[-/]\d|\d{8}\b|\d\d?:\d\d|(?:\d\d?[ -])?(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]*[ -]\d)",
    re.IGNORECASE,
)
"""A date or a time that names no time zone."""
_ZONED = "with time zone"


def changes_session(source: str) -> bool:
    """Whether names or values could mean something else to the server's connection from now on."""
    try:
        statements = split(tokenize(source, "postgres"), ";")
    except Undecidable:
        statements = []
    # A DO block or a function can hold a SET. After ALTER ROLE ... SET, old and new connections differ.
    return bool(_SESSION_STATE.search(source)) or any(
        not is_inert(s) if s[0].is_("set") else s[0].is_("do", "create", "alter") and _SETS.search(text(s))
        for s in statements
    )


def session_doubt(script: Tokens, reads: Tokens, relations: Collection[Relation], *, same_login: bool) -> str:
    """`reads` are the script's expressions. `same_login` says that the tool has the look's URL and environment."""
    strings = [token.value for token, _ in walk(script) if token.kind == "string"]
    columns = [column for relation in relations for column in relation.columns]
    if any(map(_AMBIGUOUS.match, strings)) and any(c.base.startswith(("date", "time", "interval")) for c in columns):
        return "the settings of the tool's session decide how a date or an interval in the statement is read"
    if same_login:
        return ""
    zoned = {column.name for column in columns if _ZONED in column.base}
    has_zone = zoned or names(script) & {"timestamptz", "timetz", "zone"}
    if zoned & names(reads) or (has_zone and any(map(_WITHOUT_OFFSET.match, strings))):
        return "the time zone of the tool's session decides how a time in the statement is read"
    if any(string.startswith("'") and "\\" in string for string in strings):
        return "the settings of the tool's session decide how a backslash in the statement is read"
    if any(token.is_(*OF_THE_ROLE) for token, _ in walk(script)) or any(r.has_row_security for r in relations):
        return "the statement's effect depends on the role that runs it"
    if any(relation.has_namesake for relation in relations):
        return "another schema has a table of the same name, which the tool's search path may find"
    return ""
