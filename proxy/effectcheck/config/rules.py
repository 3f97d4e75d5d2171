"""Sources, postconditions and rules, compiled."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import msgspec
from msgspec import Struct

from effectcheck.config.cel.expression import Data, Expression
from effectcheck.config.cel.reads import Path, Trie
from effectcheck.config.match import Match
from effectcheck.config.template import Template, fill
from effectcheck.core.claims import Shape
from effectcheck.core.observation import Undecidable
from effectcheck.core.observer import Observer
from effectcheck.core.seconds import Seconds
from effectcheck.core.verdict import Mode


class Source(Struct, frozen=True, kw_only=True):
    name: str
    kind: str
    plugin: type[Observer]
    observer: Observer | None = None
    """None in a pack, for a source that is located when the pack meets its server."""
    reveal: bool = False
    eventual: bool = False
    digest: str = ""
    """In a user's pack, of what it leads to. Those of a config's sources are in `Config.source_digests`."""


class Probe(Struct, frozen=True, kw_only=True, eq=False):
    """One entry of `observe`."""

    name: str
    source: Source
    parameters: Mapping[str, Any]
    query_type: type[Any]
    known_fields: frozenset[str]
    """The fields that expressions may read."""
    needs_result: bool
    """Its query uses `result`, so it cannot be looked at before the call."""
    read_before: bool
    """Whether an expression reads it in `before`."""
    fields_before: frozenset[str]
    fields_after: frozenset[str]
    paths: frozenset[Path]
    """What the expressions read of it, before or after."""
    compared: Trie | None
    """What the conditions read of it in `after`. The verdict's `changed` compares only these parts."""

    def query(self, data: Data) -> Any:
        """The observer's query for one call. Raises `Undecidable`."""
        plugin = self.source.plugin
        filled = {key: fill(value, data, plugin.escapes.get(key)) for key, value in self.parameters.items()}
        try:
            return msgspec.convert(filled, self.query_type, dec_hook=lambda _, value: Seconds.parse(value))
        except msgspec.ValidationError as error:
            raise Undecidable(f"the call gives no valid query for {self.source.name}: {error}") from None


class Expectation(Struct, frozen=True):
    that: Expression
    otherwise: Template | None
    preserves: bool


class Witness(Struct, frozen=True, eq=False, dict=True):
    probes: tuple[Probe, ...]
    expectations: tuple[Expectation, ...]

    @cached_property
    def reveal(self) -> bool:
        return all(probe.source.reveal for probe in self.probes)


class Postcondition(Struct, frozen=True, kw_only=True, eq=False, dict=True):
    name: str
    witnesses: tuple[Witness, ...]
    reads_before: bool
    reads_changes: bool = False
    relative: bool = False
    """Whether `expect`, and not only `preserve`, reads `before`."""
    settle: float = 0
    budget: float | None = None
    target: Expression | None = None
    """Evaluated on the first witness."""
    warnings: tuple[tuple[Expression, Template], ...] = ()
    """When to say what. Also evaluated on the first witness."""
    subject: Template | None = None
    obligation: bool = False
    describe: str = ""

    @cached_property
    def works_on_rows(self) -> bool:
        return any(each.that.works_on_rows for witness in self.witnesses for each in witness.expectations)

    @cached_property
    def watched_names(self) -> set[str]:
        """The sources that its conditions ask `changes` about by name."""
        conditions = (expectation.that for witness in self.witnesses for expectation in witness.expectations)
        return {name for condition in conditions for name in condition.reads.watched_names}


class Rule(Struct, frozen=True, kw_only=True, eq=False):
    name: str
    match: Match
    postcondition: Postcondition | None = None
    reads: bool = False
    mode: Mode | None = None
    shape: Shape | None = None
    error_when: Expression | None = None
    retry_guard: bool = False
    has_block: bool = False
    """Whether it has an `effect`."""
    pack: str | None = None


class Obligation(Struct, frozen=True, kw_only=True, eq=False):
    name: str
    match: Match
    postcondition: Postcondition
    definition: dict[str, Any]
    """Its keys as they were written, to be recorded with a run."""
    digest: str
