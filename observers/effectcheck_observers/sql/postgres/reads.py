"""Tells a read from a write by the text alone. In doubt it is a write, whose verdict is then UNKNOWN."""

import logging
import re
from functools import lru_cache

from effectcheck import Undecidable
from effectcheck_observers.sql.parse import TokenReader, is_query
from effectcheck_observers.sql.tokens import Tokens, split, text, tokenize

logging.getLogger("sqlglot").setLevel(logging.ERROR)  # its warnings quote the statement

_ONLY_READS = re.compile(
    r"""
      jsonb?_(agg|array_\w+|build_(array|object)|each(_text)?|extract_path(_text)?|object(_agg|_keys)?|path_\w+)
    | jsonb?_(populate_record(set)?|pretty|set|insert|strip_nulls|to_record(set)?|typeof)
    | array_(cat|dims|fill|lower|ndims|positions?|prepend|replace|to_json|to_string|upper) | cardinality
    | regexp_(count|instr|match(es)?|split_to_(array|table)|substr) | string_to_(array|table) | generate_subscripts
    | to_(ascii|hex|jsonb?|reg\w+|tsquery|tsvector) | (plain|phrase|websearch_)to_tsquery | ts_(headline|rank(_cd)?)
    | make_(date|time|timestamp(tz)?) | justify_(days|hours|interval) | (clock|statement|transaction)_timestamp
    | age | isfinite | timezone | btrim | (bit|octet)_length | quote_(ident|literal|nullable) | sha(224|256|384|512)
    | row(_to_json)? | every | all | any | some | num_(non)?nulls | scale | trunc | gcd | lcm | host | enum_range
    | (int4|int8|num|date|ts|tstz)range | currval | lastval | version | format_type | (obj|col|shobj)_description
    | current_(database|schemas?|setting) | has_\w+_privilege | inet_(client|server)_(addr|port)
    | pg_(get|is|stat_get)_\w+ | pg_\w+_(size|is_visible)
    | pg_(size_pretty|size_bytes|typeof|backend_pid|blocking_pids|has_role|postmaster_start_time|sleep)
    """,
    re.VERBOSE,
)
"""PostgreSQL's own functions that change nothing, and that sqlglot has no class for."""
_HARMLESS_SETTING = re.compile(r"\w+_timeout|\w*work_mem|application_name|client_min_messages|constraints|transaction")


@lru_cache(maxsize=1)  # each rule asks again for the same call
def only_reads(source: str) -> bool:
    try:
        return all(is_inert(statement) or _reads(statement) for statement in split(tokenize(source, "postgres"), ";"))
    except Undecidable:
        return False


def is_inert(statement: Tokens) -> bool:
    """Whether it neither reads nor writes a table."""
    if statement[0].is_("begin", "start", "commit", "end", "show"):
        return not any(token.is_("prepared") for token in statement)
    reader = TokenReader(statement)
    if not reader.takes("set"):
        return False
    _ = reader.takes("local") or reader.takes("session")
    return bool(reader and _HARMLESS_SETTING.fullmatch(reader.next().value))


def _reads(statement: Tokens) -> bool:
    reader = TokenReader(statement)
    if reader.takes("explain"):
        options = [] if not reader or is_query(reader.peek().inner) else [*(reader.group() or ())]
        while reader.sees("analyze", "analyse", "verbose"):
            options.append(reader.next())
        if not any(token.is_name and token.value in ("analyze", "analyse") for token in options):
            return True
        statement = reader.until()
    if len(statement) in (2, 4) and statement[0].is_("table"):
        return True
    return bool(statement) and (is_query(statement) or statement[0].kind == "(") and _is_plain_query(text(statement))


def _is_plain_query(source: str) -> bool:
    import sqlglot
    from sqlglot import exp

    try:
        tree = sqlglot.parse_one(source, "postgres")
    except (sqlglot.errors.SqlglotError, RecursionError):
        return False
    for node in tree.walk():
        if isinstance(node, exp.DML | exp.Into | exp.Command):
            return False
        if isinstance(node, exp.Anonymous) and not _ONLY_READS.fullmatch(node.name.lower()):
            return False
    return True
