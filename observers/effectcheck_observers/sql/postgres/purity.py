"""Which expressions a look may evaluate: those with no side effect, and the same value for the tool.

A read-only transaction stops `nextval` and writes, but not locks, signals or a connection to elsewhere. So every
function is looked up before anything runs, through views too.
"""

import re
from collections.abc import Iterable, Sequence

from effectcheck import Undecidable
from effectcheck_observers.sql.postgres.catalog import Snapshot
from effectcheck_observers.sql.tokens import Token, Tokens, calls, names, tokenize, walk

_OF_THE_SESSION = re.compile(r"current_(?:setting|query)|(?:pg|txid|inet)_\w+|\w+_to_xml\w*")
"""Functions that are STABLE, but give another session another value."""

# A function of the user's own may be declared IMMUTABLE and not be so. An extension's is believed.
_IS_USER_DEFINED = """(p.pronamespace <> 'pg_catalog'::regnamespace AND NOT (p.provolatile = 'i' AND EXISTS (
    SELECT FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = p.oid AND deptype = 'e')))"""
_FUNCTIONS = f"""
SELECT proname::text || '()', provolatile = 'v', {_IS_USER_DEFINED} FROM pg_proc p
WHERE proname = ANY($1::name[])
   OR (proname = ANY($2::name[]) AND pronargs > 0 AND {_IS_USER_DEFINED}  -- `t.f` calls f(t)
       AND (SELECT typtype IN ('c', 'p') FROM pg_type WHERE oid = proargtypes[0]))
UNION ALL
SELECT 'the operator ' || oprname, true, true FROM pg_operator o JOIN pg_proc p ON p.oid = oprcode
WHERE o.oid >= 16384 AND strpos($3, oprname::text) > 0 AND {_IS_USER_DEFINED}
  AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_operator'::regclass AND objid = o.oid AND deptype = 'e')
"""
_RELATIONS = """
SELECT CASE relkind WHEN 'v' THEN pg_get_viewdef(c.oid) END,
       relkind IN ('f', 'S') OR row_security_active(c.oid) OR nspname IN ('pg_catalog', 'information_schema')
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
WHERE relname = ANY($1::name[]) AND relkind IN ('r', 'p', 'v', 'm', 'f', 'S')
  AND (nspname = ANY($1::name[]) OR pg_table_is_visible(c.oid))
"""


async def _functions(snapshot: Snapshot, tokens: Tokens) -> Sequence[tuple[str, bool, bool]]:
    """The functions that the tokens may call: each name, whether it is volatile, and whether it is user-defined."""
    operators = "".join(token.value if token.kind == "symbol" else " " for token, _ in walk(tokens))
    if not operators.strip(" :,") and not calls(tokens):
        return []
    fields = [after[0].value for token, after in walk(tokens) if token.is_(".") and after]
    return await snapshot.ask(_FUNCTIONS, _sorted(calls(tokens)), _sorted(fields), " ".join(_sorted(operators.split())))


def _sorted(words: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(words)))


async def impurity(snapshot: Snapshot, tokens: Tokens) -> str | None:
    """The name of something in an expression that a look must not evaluate."""
    for name, volatile, user_defined in await _functions(snapshot, tokens):
        if volatile or user_defined or _OF_THE_SESSION.fullmatch(name.removesuffix("()")):
            return name
    return None


async def may_be_planned(snapshot: Snapshot, tokens: Tokens) -> bool:
    """Planning calls the functions that are declared IMMUTABLE, so none may be user-defined."""
    return not any(user_defined for _, _, user_defined in await _functions(snapshot, tokens))


async def refuse_impure(snapshot: Snapshot, tokens: Tokens) -> Tokens:
    """Raise `Undecidable` unless a look may evaluate all of this. Return the views that it reads."""
    seen: set[str] = set()
    views: list[Token] = []
    while tokens:
        if name := await impurity(snapshot, tokens):
            raise Undecidable(
                f"the statement uses {'a view' if views else name}, whose value or effect cannot be predicted"
            )
        used, tokens = names(tokens), []
        for view, unsafe in await snapshot.ask(_RELATIONS, _sorted(used)):
            if unsafe:
                raise Undecidable("the statement reads a table that may read otherwise for the tool")
            if view and view not in seen:
                seen.add(view)
                tokens = [*tokens, *tokenize(view, "postgres")]
        views += tokens
    return views
