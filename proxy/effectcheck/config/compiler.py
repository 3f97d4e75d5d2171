"""From the keys of a rule to a compiled rule. A rule that could never mean anything is a config error."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

from msgspec import inspect as types

from effectcheck.config.cel.expression import VARIABLES, BadExpression, Expression, Language
from effectcheck.config.cel.reads import Trie, trie_of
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
from effectcheck.config.template import Template, expressions_in, templates_in
from effectcheck.core.call import RECEIPT_FIELDS
from effectcheck.core.claims import Shape
from effectcheck.core.documents import Place

Placed = list[tuple[Place, Expression]]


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
        self._language = Language({**offered, **(functions or {})})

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
        target = self._condition(keys.target, (*place, "target"), ("args", "before"))
        subject = self._template(keys.subject, (*place, "subject"), ("args",)) if keys.subject else None
        also: Placed = [((*place, "target"), target)] if target else []
        warnings = []
        for index, item in enumerate(keys.warn):
            at = (*place, "warn", index)
            if item is not INVALID and item.say is not INVALID:
                when = self._condition(item.when, (*at, "when"), VARIABLES)
                if when and (say := self._template(item.say, (*at, "say"), VARIABLES)):
                    warnings.append((when, say))
                    also += [(at, expression) for expression in (when, *expressions_in(say))]
        witnesses = self.witnesses(keys, place, VARIABLES, also)
        if keys.reads and witnesses:
            self.reader.report((*place, "reads"), "a read gets no verdict", "remove `reads`, or the postcondition")
        if not witnesses and not self.reader.is_faulty(place):
            for key in ("target", "warn", "subject", "settle", "budget", "retry_guard"):
                if getattr(keys, key):
                    self.reader.report((*place, key), "it needs a postcondition", "add `observe` and `expect`")
        if keys.retry_guard and any(map(_needs_result, witnesses)):
            cause = "a lost reply has no `result`, so this rule could not tell whether the call landed"
            self.reader.report((*place, "retry_guard"), cause, "observe something that `args` alone can find")
        postcondition = Postcondition(
            name=name,
            witnesses=witnesses,
            reads_before=target is not None or reads_before(witnesses),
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
            error_when=self._condition(keys.error_when, (*place, "error_when"), ("args", "result")),
            retry_guard=keys.retry_guard,
            pack=pack,
        )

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
        return Match(tuple(patterns), self._condition(keys.when, (*place, "when"), ("args",)))

    def witnesses(
        self, keys: PostconditionKeys, place: Place, variables: Collection[str], also: Placed
    ) -> tuple[Witness, ...]:
        """`also` holds further expressions over the first witness's observations."""
        listed = [((*place, "witnesses", i), w) for i, w in enumerate(keys.witnesses) if w is not INVALID]
        if keys.observe or keys.expect or keys.preserve:
            if listed:
                fix = "move `observe`, `expect` and `preserve` into the list"
                self.reader.report((*place, "witnesses"), "it stands beside a witness of its own", fix)
            listed.insert(0, (place, keys))
        return tuple(self._witness(w, at, variables, [] if i else also) for i, (at, w) in enumerate(listed))

    def _witness(self, keys: WitnessKeys, place: Place, variables: Collection[str], also: Placed) -> Witness:
        expectations, placed, compared = [], list(also), set()
        for section in ("expect", "preserve"):
            for index, item in enumerate(getattr(keys, section)):
                at = (*place, section, index)
                item = item if isinstance(item, ExpectationKeys) else ExpectationKeys(that=item)
                if item.that == "":
                    self.reader.report(at, "it is empty", "write a condition")
                that = self._condition(item.that, at, variables)
                otherwise = self._template(item.otherwise, (*at, "else"), variables) if item.otherwise else None
                if that:
                    expectations.append(Expectation(that, otherwise, section == "preserve"))
                    placed += [(at, expression) for expression in (that, *expressions_in(otherwise))]
                    compared |= that.reads.paths
        read = trie_of({path for _, expression in placed for path in expression.reads.paths})
        probes = {
            name: self._probe(name, entry, (*place, "observe", name), variables, read, trie_of(compared))
            for name, entry in keys.observe.items()
        }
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
        if not probes and not self.reader.is_faulty(place):
            self.reader.report(place, "it observes nothing", "add `observe`")
        return Witness(tuple(probe for probe in probes.values() if probe), tuple(expectations))

    def _probe(
        self,
        name: str,
        entry: dict[str, Any],
        place: Place,
        variables: Collection[str],
        read: Trie,
        compared: Trie,
    ) -> Probe | None:
        if entry is INVALID:
            return None
        given = dict(self.reader.expand(entry, place))
        origin = given.pop("from", None)
        if not isinstance(origin, str) or origin not in self.sources:
            cause = "the key from is missing" if origin is None else f"there is no source {origin}"
            self.reader.report((*place, "from"), cause, choose(origin, self.sources))
            return None
        source = self.sources[origin]
        if source is INVALID:
            return None
        query = types.type_info(source.plugin.Query)
        assert isinstance(query, types.StructType | types.DataclassType)
        known = self.reader.fields(given, query.fields, place)
        allowed = [variable for variable in variables if variable in ("args", "result")]
        parameters = {key: self._templates(given[key], (*place, key), allowed) for key in given if key in known}
        for key, value in parameters.items():
            if not any(expressions_in(value)):
                self.reader.read_as(given[key], known[key].type, (*place, key))
            elif key in source.plugin.fixed:
                fix = "write it out, and pass call data in another key"
                self.reader.report((*place, key), "call data may not fill it", fix)
            elif key in source.plugin.whole and any(len(template.parts) > 1 for template in templates_in(value)):
                fix = "give the expression an item of its own"
                self.reader.report((*place, key), "call data may fill only a whole item", fix)

        def fields(moment: str) -> frozenset[str]:
            below = _below(read, moment, name)
            return source.plugin.fields if below is None else source.plugin.fields.intersection(below)

        return Probe(
            name=name,
            source=source,
            parameters=parameters,
            needs_result=any("result" in e.reads.variables for e in expressions_in(parameters)),
            read_before=_below(read, "before", name) != {},
            fields_before=fields("before") | fields("after"),
            fields_after=fields("after"),
            compared=_below(compared, "after", name),
        )

    def _check_names(self, expression: Expression, place: Place, probes: Mapping[str, Probe | None]) -> None:
        """A misspelt name would read as something absent, and so as a false FAILED."""
        for moment, *path in expression.reads.paths:
            if moment not in ("before", "after") or not path:
                continue
            if path[0] not in probes:
                self.reader.report(place, f"{moment}.{path[0]} is not observed", choose(path[0], probes))
            elif probe := probes[str(path[0])]:
                known = {"exists", *probe.source.plugin.fields}
                if path[1:] and path[1] is not None and path[1] not in known:
                    cause = f"a {probe.source.kind} observation has no field {path[1]}"
                    self.reader.report(place, cause, choose(path[1], known))
                if moment == "before" and probe.needs_result:
                    cause = f"{probe.name} is found through `result`, so there is no look before"
                    self.reader.report(place, cause, "observe something that `args` alone can find")

    def _condition(self, text: str, place: Place, variables: Collection[str]) -> Expression | None:
        if text is INVALID or not text:
            return None
        try:
            expression = self._language.compile(text)
        except BadExpression as error:
            self._bad_expression(error, place, variables)
            return None
        if not expression.may_be_bool:
            self.reader.report(place, "it is not a condition", "compare it with something, as in `a == b`")
        self._check_variables(expression, place, variables)
        return expression

    def _template(self, text: str, place: Place, variables: Collection[str]) -> Template | None:
        try:
            template = Template.compile(text, self._language)
        except BadExpression as error:
            self._bad_expression(error, place, variables)
            return None
        for expression in expressions_in(template):
            self._check_variables(expression, place, variables)
        return template

    def _templates(self, value: Any, place: Place, variables: Collection[str]) -> Any:
        if isinstance(value, dict):
            return {key: self._templates(item, (*place, key), variables) for key, item in value.items()}
        if isinstance(value, list):
            return [self._templates(item, (*place, index), variables) for index, item in enumerate(value)]
        return self._template(value, place, variables) if isinstance(value, str) and "{{" in value else value

    def _bad_expression(self, error: BadExpression, place: Place, variables: Collection[str]) -> None:
        fix = "correct the CEL expression, whose operators are ==, !=, &&, || and !"
        if "undeclared reference" in str(error):
            fix = f"use a known function such as size(), true or false, or {_names(variables)}"
        self.reader.report(place, str(error), fix)

    def _check_variables(self, expression: Expression, place: Place, variables: Collection[str]) -> None:
        for name in expression.reads.variables.difference(variables):
            self.reader.report(place, f"`{name}` cannot be used here", f"use only {_names(variables)}")
        for variable, *path in expression.reads.paths:
            if variable == "result" and path and path[0] not in RECEIPT_FIELDS:
                self.reader.report(place, f"result has no field {path[0]}", choose(path[0], RECEIPT_FIELDS))

    def _shape(self, keys: ReceiptKeys, place: Place) -> Shape:
        if keys.keep is not None and keys.drop:
            self.reader.report(place, "it has both `keep` and `drop`", "use one")
        patterns = []
        for text in _listed(keys.drop_text):
            try:
                patterns.append(re.compile(text))
            except re.error as error:
                self.reader.report((*place, "drop_text"), str(error), "correct the regular expression")
        keep = None if keys.keep is None else frozenset(keys.keep)
        return Shape(keep=keep, drop=frozenset(keys.drop), drop_text=tuple(patterns))


def reads_before(witnesses: tuple[Witness, ...], *, effect_only: bool = False) -> bool:
    expectations = (e for witness in witnesses for e in witness.expectations if not (effect_only and e.preserves))
    return any("before" in expectation.that.reads.variables for expectation in expectations)


def _needs_result(witness: Witness) -> bool:
    return any(probe.needs_result for probe in witness.probes) or any(
        "result" in expectation.that.reads.variables for expectation in witness.expectations
    )


def _below(trie: Trie, moment: str, name: str) -> Trie | None:
    level = trie.get(moment, {})
    return None if level is None else level.get(name, {})


def _listed(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else [item for item in value if item is not INVALID]


def _names(variables: Collection[str]) -> str:
    return ", ".join(f"`{name}`" for name in variables) or "fixed values"
