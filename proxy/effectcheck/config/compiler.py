"""From the keys of a rule to a compiled rule. A rule that could never mean anything is a config error."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import product
from typing import Any, NamedTuple

from msgspec import inspect as types

from effectcheck.config.blocks import expand
from effectcheck.config.cel.expression import VARIABLES, Expression, Language
from effectcheck.config.cel.reads import Path, Trie, trie_of
from effectcheck.config.expressions import ExpressionCompiler
from effectcheck.config.keys import (
    ExpectationKeys,
    MatchKeys,
    PostconditionKeys,
    ReceiptKeys,
    RuleKeys,
    WitnessKeys,
)
from effectcheck.config.match import Match, Pattern
from effectcheck.config.reader import INVALID, Reader, choose
from effectcheck.config.rules import Expectation, Postcondition, Probe, Rule, Source, Witness
from effectcheck.config.template import as_text, expressions_in, templates_in
from effectcheck.core.claims import Shape
from effectcheck.core.documents import Place
from effectcheck.core.observer import Blocks

Placed = list[tuple[Place, Expression]]


class _Part(NamedTuple):
    """Keys that go into one witness: those that a rule wrote itself, or those that its `effect` stands for."""

    keys: WitnessKeys
    place: Place
    expressions: ExpressionCompiler
    blocks: Blocks | None = None


class Compiler:
    def __init__(
        self,
        reader: Reader,
        sources: Mapping[str, Source],
        functions: Mapping[str, Callable[..., Any]] | None = None,
    ) -> None:
        """A source whose own keys were faulty is INVALID in `sources`."""
        self.reader = reader
        self.sources = sources
        offered = {
            name: function
            for source in sources.values()
            if source is not INVALID
            for name, function in source.plugin.functions.items()
        }
        self._functions = {**offered, **(functions or {})}
        self._expressions = ExpressionCompiler(reader, Language(self._functions))
        self._block_expressions: dict[Blocks, ExpressionCompiler] = {}

    def rules(self, rules: list[RuleKeys], pack: str | None = None) -> tuple[Rule, ...]:
        return tuple(self._rule(keys, place, pack) for place, keys in self.named(rules, "rules"))

    def named(self, items: list[Any], section: str) -> Iterator[tuple[Place, Any]]:
        """The readable items of a section, whose names must differ."""
        seen = set()
        for index, keys in enumerate(items):
            if keys is INVALID:
                continue
            if keys.name in seen and keys.name is not INVALID:
                self.reader.report((section, index, "name"), f"{keys.name} is used twice", "rename one")
            seen.add(keys.name)
            yield (section, index), keys

    def _rule(self, keys: RuleKeys, place: Place, pack: str | None) -> Rule:
        name = f"{pack}/{keys.name}" if pack else keys.name
        subject = self._expressions.template(keys.subject, (*place, "subject"), ("args",))
        block = self._block(keys, (*place, "effect"))
        target, warnings = None, []
        also: Placed = []
        for part in filter(None, (block, _Part(keys, place, self._expressions))):
            assert isinstance(part.keys, RuleKeys)
            at = (*part.place, "target")
            if condition := part.expressions.condition(part.keys.target, at, ("args", "before")):
                target = condition  # the rule's own takes the place of its block's
                also.append((at, target))
            for index, item in enumerate(part.keys.warn):
                if item is INVALID:
                    continue
                at = (*part.place, "warn", index)
                when = part.expressions.condition(item.when, (*at, "when"), VARIABLES)
                say = part.expressions.template(item.say, (*at, "say"), VARIABLES)
                if when and say:
                    warnings.append((when, say))
                    also += [(at, expression) for expression in (when, *expressions_in(say))]
        # Without its block's observations, a rule's own conditions would only repeat the block's problem.
        broken = keys.effect is not None and block is None
        witnesses = () if broken else self.witnesses(keys, place, VARIABLES, also, block)
        if keys.reads and witnesses:
            self.reader.report((*place, "reads"), "a read gets no verdict", "remove `reads`, or the postcondition")
        if not witnesses and not broken and not self.reader.is_faulty(place):
            for key in ("target", "warn", "subject", "settle", "budget", "retry_guard"):
                if getattr(keys, key):
                    self.reader.report((*place, key), "it needs a postcondition", "add `observe` and `expect`")
        if keys.retry_guard and any(map(_needs_result, witnesses)):
            cause = "a lost reply has no `result`, so this rule could not tell whether the call landed"
            self.reader.report((*place, "retry_guard"), cause, "observe something that `args` alone can find")
        if keys.retry_guard and reads_changes(witnesses):
            cause = "`changes` is not kept for a lost call, so this rule could not tell whether it landed"
            self.reader.report(
                (*place, "retry_guard"), cause, "move the conditions on `changes` to a rule of their own"
            )
        postcondition = Postcondition(
            name=name,
            witnesses=witnesses,
            reads_before=target is not None or reads_before(witnesses),
            reads_changes=reads_changes(witnesses, (expression for _, expression in also)),
            relative=reads_before(witnesses, effect_only=True),
            settle=keys.settle,
            budget=keys.budget,
            target=target,
            warnings=tuple(warnings),
            subject=subject,
        )
        return Rule(
            name=name,
            match=self.match(keys.match, (*place, "match")),
            postcondition=postcondition if witnesses else None,
            reads=keys.reads,
            mode=keys.mode,
            shape=self._shape(keys.receipt, (*place, "receipt")) if keys.receipt else None,
            error_when=self._expressions.condition(keys.error_when, (*place, "error_when"), ("args", "result")),
            retry_guard=keys.retry_guard,
            has_block=block is not None,
            pack=pack,
        )

    def _block(self, keys: RuleKeys, place: Place) -> _Part | None:
        source = None if keys.effect is None else self._source(keys.effect.get("from"), place)
        if source is None:
            return None
        expanded = expand(self.reader, self._expressions, source, keys, place)
        if expanded is INVALID:
            return None
        blocks = source.plugin.blocks
        assert blocks
        if blocks not in self._block_expressions:
            language = Language({**self._functions, **blocks.functions(), "as_text": as_text})
            self._block_expressions[blocks] = ExpressionCompiler(self.reader, language)
        return _Part(expanded, place, self._block_expressions[blocks], blocks)

    def _source(self, name: Any, place: Place) -> Source | None:
        if not isinstance(name, str) or name not in self.sources:
            cause = "the key from is missing" if name is None else f"there is no source {name}"
            self.reader.report((*place, "from"), cause, choose(name, self.sources))
            return None
        return None if self.sources[name] is INVALID else self.sources[name]

    def match(self, keys: MatchKeys, place: Place) -> Match:
        if keys is INVALID:
            return Match(())
        patterns = [Pattern.name("mcp", name) for name in _listed(keys.tool)]
        patterns += [Pattern.name("grpc", name) for name in _listed(keys.grpc)]
        for route in _listed(keys.http):
            try:
                patterns.append(Pattern.route(route))
            except ValueError as error:
                self.reader.report((*place, "http"), str(error), "write a route such as POST /tickets/{id}/close")
        if not patterns and not self.reader.is_faulty(place):
            self.reader.report(place, "it names no call", "add `tool`, `http` or `grpc`")
        return Match(tuple(patterns), self._expressions.condition(keys.when, (*place, "when"), ("args",)))

    def witnesses(
        self,
        keys: PostconditionKeys,
        place: Place,
        variables: Collection[str],
        also: Placed,
        block: _Part | None = None,
    ) -> tuple[Witness, ...]:
        """`also` holds further expressions over the first witness's observations."""
        listed = [
            [_Part(witness, (*place, "witnesses", index), self._expressions)]
            for index, witness in enumerate(keys.witnesses)
            if witness is not INVALID
        ]
        if block or keys.observe or keys.expect or keys.preserve:
            if listed:
                fix = "move `observe`, `expect` and `preserve` into the list, and `effect` into a rule of its own"
                self.reader.report((*place, "witnesses"), "it stands beside a witness of its own", fix)
            own = _Part(keys, place, self._expressions)
            listed.insert(0, [block, own] if block else [own])
        return tuple(self._witness(parts, variables, [] if index else also) for index, parts in enumerate(listed))

    def _witness(self, parts: list[_Part], variables: Collection[str], also: Placed) -> Witness:
        expectations, placed, compared = [], list(also), set()
        for section, (keys, place, expressions, _) in product(("expect", "preserve"), parts):
            for index, item in enumerate(getattr(keys, section)):
                at = (*place, section, index)
                item = item if isinstance(item, ExpectationKeys) else ExpectationKeys(that=item)
                if item.that == "":
                    self.reader.report(at, "it is empty", "write a condition")
                that = expressions.condition(item.that, at, variables)
                otherwise = expressions.template(item.otherwise, (*at, "else"), variables)
                if that:
                    expectations.append(Expectation(that, otherwise, section == "preserve"))
                    placed += [(at, expression) for expression in (that, *expressions_in(otherwise))]
                    compared |= that.reads.paths
        paths = {path for _, expression in placed for path in expression.reads.paths}
        probes: dict[str, Probe | None] = {}
        for part in parts:
            for name in part.keys.observe:
                if name in probes:
                    self.reader.report((*part.place, "observe", name), "the effect uses this name", "rename it")
                probes[name] = probes.get(name) or self._probe(name, part, variables, paths, trie_of(compared))
        place = parts[-1].place
        for at, expression in placed:
            self._check_names(expression, at, probes)
        effect = [e.that.reads for e in expectations if not e.preserves]
        if not any(reads.independent for reads in effect) and not self.reader.is_faulty(place):
            if any("after" in reads.compared for reads in effect):
                cause, fix = "it compares `after` only with `result`, the tool's own word", "compare it with `args`"
            elif any("after" in reads.variables for reads in effect):
                cause, fix = "it uses `after` only as a key or an index", "add a condition on after.NAME itself"
            else:
                cause, fix = "it never reads `after`, so it checks nothing", "add a condition on after.NAME"
            self.reader.report((*place, "expect"), cause, fix)
        if not probes and ("changes",) not in {path[:1] for path in paths} and not self.reader.is_faulty(place):
            self.reader.report(place, "it observes nothing", "add `observe`")
        return Witness(tuple(probe for probe in probes.values() if probe), tuple(expectations))

    def _probe(
        self, name: str, part: _Part, variables: Collection[str], paths: set[Path], compared: Trie
    ) -> Probe | None:
        entry, place = part.keys.observe[name], (*part.place, "observe", name)
        if entry is INVALID:
            return None
        given = dict(self.reader.expand(entry, place))
        source = self._source(given.pop("from", None), place)
        if source is None:
            return None
        query_type = (part.blocks and part.blocks.Query) or source.plugin.Query
        counters = part.blocks.counters if part.blocks else frozenset()
        known_fields = source.plugin.fields.union(part.blocks.fields if part.blocks else (), counters)
        query = types.type_info(query_type)
        assert isinstance(query, types.StructType | types.DataclassType)
        known = self.reader.fields(given, query.fields, place)
        allowed = [variable for variable in variables if variable in ("args", "result")]
        parameters = part.expressions.templates({key: given[key] for key in given if key in known}, place, allowed)
        for key, value in parameters.items():
            if not any(expressions_in(value)):
                self.reader.read_as(given[key], known[key].type, (*place, key))
            elif key in source.plugin.fixed:
                fix = "write it out, and pass call data in another key"
                self.reader.report((*place, key), "call data may not fill it", fix)
            elif key in source.plugin.whole and any(len(template.parts) > 1 for template in templates_in(value)):
                fix = "give the expression an item of its own"
                self.reader.report((*place, key), "call data may fill only a whole item", fix)
        read, in_after = trie_of(paths), _below(compared, "after", name)
        observed = (path for path in paths if path[0] in ("before", "after") and path[1:2] in ((), (name,)))

        def fields(moment: str) -> frozenset[str]:
            below = _below(read, moment, name)
            return known_fields if below is None else known_fields.intersection(below)

        return Probe(
            name=name,
            source=source,
            parameters=parameters,
            query_type=query_type,
            known_fields=known_fields,
            needs_result=any("result" in e.reads.variables for e in expressions_in(parameters)),
            read_before=_below(read, "before", name) != {},
            fields_before=fields("before") | fields("after"),
            fields_after=fields("after"),
            paths=frozenset(path[2:] for path in observed),
            compared=in_after and {field: below for field, below in in_after.items() if field not in counters},
        )

    def _check_names(self, expression: Expression, place: Place, probes: Mapping[str, Probe | None]) -> None:
        """A misspelt name would read as something absent, and so as a false FAILED."""
        for moment, *path in expression.reads.paths:
            if moment not in ("before", "after") or not path:
                continue
            if path[0] not in probes:
                self.reader.report(place, f"{moment}.{path[0]} is not observed", choose(path[0], probes))
            elif probe := probes[str(path[0])]:
                known = {"exists", *probe.known_fields}
                if path[1:] and path[1] is not None and path[1] not in known:
                    cause = f"a {probe.source.kind} observation has no field {path[1]}"
                    self.reader.report(place, cause, choose(path[1], known))
                if moment == "before" and probe.needs_result:
                    cause = f"{probe.name} is found through `result`, so there is no look before"
                    self.reader.report(place, cause, "observe something that `args` alone can find")

    def _shape(self, keys: ReceiptKeys, place: Place) -> Shape:
        if keys.keep is not None and keys.drop:
            self.reader.report(place, "it has both `keep` and `drop`", "use one")
        patterns = []
        for text in _listed(keys.drop_text):
            import regex

            try:
                patterns.append(regex.compile(text))
            except regex.error as error:
                self.reader.report((*place, "drop_text"), str(error), "correct the regular expression")
        keep = None if keys.keep is None else frozenset(keys.keep)
        return Shape(keep=keep, drop=frozenset(keys.drop), drop_text=tuple(patterns))


def reads_before(witnesses: tuple[Witness, ...], *, effect_only: bool = False) -> bool:
    expectations = (e for witness in witnesses for e in witness.expectations if not (effect_only and e.preserves))
    return any(expectation.that.reads.variables & {"before", "changes"} for expectation in expectations)


def reads_changes(witnesses: tuple[Witness, ...], also: Iterable[Expression] = ()) -> bool:
    conditions = (expectation.that for witness in witnesses for expectation in witness.expectations)
    return any("changes" in expression.reads.variables for expression in (*conditions, *also))


def _needs_result(witness: Witness) -> bool:
    return any(probe.needs_result for probe in witness.probes) or any(
        "result" in expectation.that.reads.variables for expectation in witness.expectations
    )


def _below(trie: Trie, moment: str, name: str) -> Trie | None:
    level = trie.get(moment, {})
    return None if level is None else level.get(name, {})


def _listed(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else [item for item in value if item is not INVALID]
