"""What the text of a statement shows: whether it only reads, and whether a look may evaluate it.

A read-only session stops writes, but not locks, files or a loaded function. So only MySQL's own functions pass.
"""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from effectcheck import Undecidable
from effectcheck_observers.sql.parse import TokenReader, is_query, split_ctes
from effectcheck_observers.sql.tokens import Token, Tokens, names, split, tokenize, walk

if TYPE_CHECKING:
    from effectcheck_observers.sql.mysql.session import Session

_CLOCKS = re.compile(r"now|cur(date|time)|current_(date|time|timestamp)|localtime(stamp)?|utc_(date|time|timestamp)")
_PURE = re.compile(
    r"""
      select | distinct | from | join | straight_join | on | using | where | having | by | union | except | intersect
    | all | any | some | exists | in | not | and | or | xor | is | like | rlike | between | case | when | then | else
    | as | values? | row | set | over | lateral | columns | interval | div | of | index | key | match | against
    | (var)?(char|binary) | decimal | datetime | cast | convert | if(null)? | nullif | isnull | coalesce | greatest
    | least | count | sum | avg | min | max | std(dev)?(_pop|_samp)? | var(iance|_pop|_samp) | group_concat | grouping
    | any_value | row_number | (dense_|percent_)?rank | cume_dist | ntile | lag | lead | (first|last|nth)_value
    | abs | ceil(ing)? | floor | round | truncate | sign | mod | pow(er)? | sqrt | exp | ln | log(2|10)? | pi | conv
    | a?(sin|cos|tan) | atan2 | cot | degrees | radians | bit_(and|or|xor|count|length) | crc32 | md5 | sha[12]?
    | concat(_ws)? | (char_|character_|octet_)?length | lower | upper | [lu]case | [lr]?trim | [lr]pad | left | right
    | mid | substr(ing(_index)?)? | replace | insert | repeat | reverse | space | instr | locate | position | field
    | find_in_set | elt | format | quote | ascii | ord | (un)?hex | bin | oct | strcmp | soundex | (to|from)_base64
    | regexp(_(like|instr|replace|substr))? | charset | collation | uuid_to_bin | bin_to_uuid | inet6?_(aton|ntoa)
    | date(_add|_sub|_format|diff)? | time(_format|_to_sec|diff)? | timestamp(add|diff)? | (add|sub|make)(date|time)
    | year(week)? | quarter | month(name)? | week(day|ofyear)? | day(name|ofmonth|ofweek|ofyear)? | last_day | hour
    | minute | (micro)?second | extract | str_to_date | convert_tz | from_(days|unixtime) | to_(days|seconds)
    | sec_to_time | unix_timestamp | period_(add|diff) | point | database | schema | version
    | json_(array(_append|_insert|agg)?|object(agg)?|contains(_path)?|extract|keys|search|value|table|set|insert)
    | json_(replace|remove|merge(_patch|_preserve)?|(un)?quote|length|depth|type|valid|overlaps|pretty)
    | st_(as(text|geojson|binary)|geomfrom(text|geojson)|distance(_sphere)?|contains|within|srid|x|y)
    """,
    re.VERBOSE,
)
"""Functions that give every session the same value, and the keywords that a parenthesis may follow."""
_VARIES = re.compile(
    r"rand|uuid(_short)?|sysdate|sleep|(last_insert|connection)_id|(found_rows|row_count)|(current_|session_)?user"
)
"""Functions that change nothing, but whose value cannot be predicted."""
_VIEWS = """
SELECT view_definition FROM information_schema.views
WHERE LOWER(table_name) IN %s AND (table_schema = DATABASE() OR LOWER(table_schema) IN %s)
"""
_SESSION_SETTING = re.compile(r"sql_mode|time_zone|timestamp|names|char\w+|collation\w+|auto_increment\w+|role")


def clocks(tokens: Tokens) -> list[Token]:
    def is_clock(token: Token, after: Tokens) -> bool:
        is_call = bool(after) and after[0].kind == "("
        if token.value == "unix_timestamp":
            return is_call and not after[0].inner
        return bool(_CLOCKS.fullmatch(token.value)) and (is_call or token.value.startswith(("current", "local", "utc")))

    return [token for token, after in walk(tokens) if token.kind == "word" and is_clock(token, after)]


def impurities(tokens: Tokens) -> Iterator[str]:
    """The names of all that may act, or may have another value for the tool."""
    for index, token in enumerate(tokens):
        yield from impurities(token.inner)
        before, after = tokens[max(index - 1, 0)], tokens[index + 1 : index + 4]
        if token.is_name and after and after[0].kind == "(":
            # As in `AS new (a, b)` and `WITH n (i) AS (...)`.
            names_columns = before.is_("as") or (len(after) == 3 and after[1].is_("as") and after[2].kind == "(")
            is_own = token.kind == "word" and not before.is_(".")
            if not names_columns and not (is_own and (_PURE.fullmatch(token.value) or _CLOCKS.fullmatch(token.value))):
                yield token.value if is_own else f"`{token.value}`"
        elif token.is_("@", "into", "current_user", "nextval", ";"):
            yield token.value
        elif (before.value, token.value) in (("for", "update"), ("for", "share"), ("lock", "in"), ("value", "for")):
            yield f"{before.value} {token.value}"


def only_reads(statement: str) -> bool:
    try:
        return all(map(_reads, split(tokenize(statement, "mysql"), ";")))
    except Undecidable:
        return False


def _reads(statement: Tokens) -> bool:
    reader = TokenReader(statement)
    if reader.sees("explain", "describe", "desc", "show", "help"):
        # EXPLAIN ANALYZE runs its statement. Any of these may evaluate a subquery, so the calls count all the same.
        if "analyze" in names(statement) and {"update", "delete", "insert", "replace"} & names(statement):
            return False
        return reader.sees("show") or not any(map(_acts, impurities(statement))) or not _has_select(statement)
    rest = split_ctes(statement)[1]
    is_a_query = (is_query(rest) and not rest[0].is_("with")) or rest[0].kind == "("
    return is_a_query and not any(map(_acts, impurities(statement)))


def _has_select(tokens: Tokens) -> bool:
    return any(token.is_("select") for token, _ in walk(tokens))


def _acts(impurity: str) -> bool:
    return not _VARIES.fullmatch(impurity) and impurity not in ("@", "for update", "for share", "lock in")


def changes_session(source: str) -> bool:
    """Whether later statements on the same connection may mean something else."""
    reader = TokenReader(tokenize(source, "mysql"))
    if reader.takes("set"):
        return any(map(_SESSION_SETTING.fullmatch, names(reader.until())))
    return reader.sees("use") or reader.takes("create temporary")


def refuse_impure(session: "Session", tokens: Tokens) -> Tokens:
    """Raise `Undecidable` unless a look may evaluate all of this. Return the views that it reads."""
    views: list[Token] = []
    seen: set[str] = set()
    while tokens:
        for name in impurities(tokens):
            shown = "a view" if views else "a variable" if name == "@" else name.strip("`").upper()
            raise Undecidable(f"the statement uses {shown}, whose value or effect cannot be predicted")
        if {"information_schema", "performance_schema", "sys"} & (used := names(tokens)):
            raise Undecidable("the statement reads a table that may read otherwise for the tool")
        found = session.ask(_VIEWS, [*used - seen], [*used]) if used - seen else []
        if not all(definition for (definition,) in found):
            raise Undecidable("the statement may read a view whose definition the login cannot see")
        tokens = [token for (definition,) in found for token in tokenize(definition, "mysql")]
        views += tokens
        seen |= used
    return views
