"""What the text of a DuckDB script tells without the database. DuckDB cuts text into tokens as PostgreSQL does."""

import re
from itertools import pairwise
from typing import Literal

from effectcheck import Undecidable
from effectcheck_observers.sql.parse import TokenReader
from effectcheck_observers.sql.tokens import Token, Tokens, calls, fold, names, split, text, tokenize, walk

Kind = Literal["read", "rows", "shape", "export", "begin", "commit", "rollback", "inert", "setting", "other"]

_KINDS: dict[Kind, str] = {
    "read": "select|from|values|table|describe|desc|show|summarize|pivot|unpivot"
    r"|(pragma|call) (\w+_info|\w+_size|show\w*|database_list|version|duckdb_\w+)",
    "rows": "insert|update|delete|merge|truncate",
    "shape": "create (or replace )?(table|view|(unique )?index|schema|sequence|macro|function|type)"
    "|(drop|alter) (table|view|index|schema|sequence|macro|function|type)|comment on",
    "begin": "begin|start",
    "commit": "commit|end",
    "rollback": "rollback|abort",
    "inert": "(force )?(install|checkpoint)|load|vacuum|analyze"
    r"|(set|reset|pragma) (variable|threads|memory_limit|max_memory|temp_directory|s3_\w+|\w+_progress_bar)",
    "setting": "use|set|reset|pragma",
}
_ACTING = frozenset({"nextval", "setseed", "checkpoint", "force_checkpoint", "dbgen", "dsdgen"})
_TEMPORARY = re.compile(r"create (?:or replace )?(?:local )?temp(?:orary)? \w+ (?:if not exists )?(?:\w+ \. )*(\S+)")


def statements(script: str) -> list[Tokens]:
    return split(tokenize(script, "postgres"), ";")


def opening(statement: Tokens) -> str:
    """The first words, in lower case."""
    return " ".join(fold(token.value) for token in statement[:12])


def kind(statement: Tokens) -> Kind:
    rest = _without_ctes(statement)
    if rest and rest[0].kind == "(":
        return kind(rest[0].inner)
    reader = TokenReader(rest)
    if reader.takes("explain"):  # only with ANALYZE does the statement run
        reader.group()
        runs = reader.takes("analyze") or names(rest) & {"analyze", "analyse"}
        return "other" if runs and kind(reader.until()) != "read" else "read"
    if reader.takes("copy"):
        return "export" if export_target(rest) else "other" if any(token.is_("to") for token in rest) else "rows"
    found = next((name for name, words in _KINDS.items() if re.match(rf"({words})( |\Z)", opening(rest))), None)
    writes_within = any(t.inner and t.inner[0].is_("insert", "update", "delete", "merge") for t, _ in walk(statement))
    return "other" if not found or (found == "read" and (writes_within or calls(statement) & _ACTING)) else found


def _without_ctes(statement: Tokens) -> Tokens:
    if statement and statement[0].is_("with"):
        for index, (token, after) in enumerate(pairwise(statement), 1):
            if token.kind == "(" and not after.is_(",", "as", "using"):
                return statement[index:]
    return statement


def export_target(statement: Tokens) -> Token | None:
    """The string in `COPY ... TO 'file'`."""
    after_to = (after for token, after in pairwise(statement) if token.is_("to"))
    target = next(after_to, None) if statement[0].is_("copy") else None
    return target if target and target.kind == "string" and target.value.startswith("'") else None


def unquoted(string: Token) -> str:
    return string.value[1:-1].replace("''", "'")


def mentions(script: str, name: str) -> bool:
    """Whether the script has this name in it. It errs towards yes, since only what is mentioned is compared."""
    spellings = (name, name.replace('"', '""'), name.replace("'", "''"))
    return any(re.search(rf"(?<!\w){re.escape(spelling)}(?!\w)", script, re.IGNORECASE) for spelling in spellings)


def commits_earlier_calls(script: str) -> bool:
    return next((found for found in map(kind, statements(script)) if found in ("begin", "commit")), "") == "commit"


def only_reads(statement: str) -> bool:
    try:
        return all(kind(each) == "read" for each in statements(statement))
    except Undecidable:
        return False


class Session:
    """What earlier calls left in the tool's session. The file shows none of it."""

    def __init__(self) -> None:
        self._transaction: list[str] | None = None
        self._temporary: set[str] = set()
        self._has_settings = False

    def follow(self, script: str) -> tuple[list[str], str]:
        """Gives the earlier calls that this one commits, and why the file need not show what a copy does."""
        earlier, stays_open = self._transaction, self._transaction is not None
        added: list[str] | None = [] if stays_open else None
        for statement in statements(script):
            found = kind(statement)
            self._has_settings |= found == "setting"
            self._temporary.update(_TEMPORARY.findall(opening(statement)))
            if found in ("commit", "rollback"):
                added, stays_open = None, False
            elif added is not None:
                added.append(text(statement))
            elif found == "begin":
                added = []
        committed = (earlier or []) if commits_earlier_calls(script) else []
        self._transaction = None if added is None else [*(earlier or []) * stays_open, ";".join(added)]
        if any(mentions(call, name) for call in (script, *committed) for name in self._temporary):
            raise Undecidable("the statement names a temporary table or the like, which only the tool can see")
        if stays_open:
            return [], "an earlier call began a transaction, so nothing is stored until you send COMMIT"
        return committed, "a call changed the settings of the tool's session" * self._has_settings
