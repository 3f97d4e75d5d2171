"""Which rules cover a call, and whether it is a mutation at all."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from effectcheck.config.load import Config
from effectcheck.config.match import Args
from effectcheck.config.rules import Obligation, Rule
from effectcheck.config.watch import Watch
from effectcheck.core.call import Call, Receipt, Reply, WireName
from effectcheck.core.claims import Shape
from effectcheck.core.error_words import is_unflagged_error
from effectcheck.core.observation import Unavailable
from effectcheck.core.verdict import Mode
from effectcheck.engine.checks import CANNOT_SAY
from effectcheck.engine.intentions import Intention, intention_of, only_queries
from effectcheck.engine.packs import MatchedPack

RulesFor = Callable[[str], Sequence[tuple[Rule, MatchedPack | None]]]


class MatchedRule(Struct, frozen=True):
    """A rule that matches a call."""

    rule: Rule
    args: Args
    """The call's own, and the parameters of the rule's route."""
    doubt: str = ""
    """Why the rule cannot be evaluated for this call."""
    fit: MatchedPack | None = None


class Plan(Struct, frozen=True, kw_only=True, dict=True):
    """A mutation that is yet to begin. It keeps the config that it was planned under."""

    call: Call
    config: Config
    rules: Sequence[MatchedRule]
    route: str
    mode: Mode
    shape: Shape | None
    watch: Sequence[Watch] | None = None
    """What is compared whole around this call, where that is not the config's `watch`."""
    rules_for: RulesFor
    """Those that name another tool of the same server."""

    @cached_property
    def intention(self) -> Intention:
        return intention_of(self.call)

    def reads_by_rule(self, tool: str) -> bool | None:
        """True if a rule says that all its calls read, and None if one says that some may write."""
        rules = [rule for rule, _ in self.rules_for(tool)]
        is_read = any(rule.reads and not rule.match.when for rule in rules)
        return is_read or (None if rules else False)

    @property
    def args(self) -> Args:
        return self.rules[0].args if self.rules else self.call.args

    @property
    def is_known_write(self) -> bool:
        """Any other call may be a read that nothing marks as one, whose reply is all data."""
        return any(not matched.doubt for matched in self.rules) or self.intention.writes

    def understand(self, receipt: Receipt) -> Receipt:
        """The receipt, as an error if a rule knows it for one. Where no rule says how errors look, its words decide."""
        if receipt.reply not in (Reply.OK, Reply.ACCEPTED):
            return receipt
        if ruled := [matched for matched in self.rules if matched.rule.error_when]:
            is_error = any(_is_error(matched, receipt) for matched in ruled)
        elif self.call.wire == "grpc" or isinstance(self.args, Unavailable):
            is_error = False  # in protobuf, a `success` that was never set reads as false
        else:
            is_error = is_unflagged_error(receipt, self.call.tool, self.args) and self.is_known_write
        return replace(receipt, reply=Reply.ERROR, error_by_words=not ruled) if is_error else receipt


def _is_error(matched: MatchedRule, receipt: Receipt) -> bool:
    if matched.rule.error_when and not matched.doubt:
        with suppress(*CANNOT_SAY):
            return matched.rule.error_when.holds({"args": matched.args, "result": receipt.as_data()})
    return False


def concerns(obligation: Obligation, call: Call) -> bool:
    found, when = obligation.match.find(call), obligation.match.when
    try:
        return found is not None and (when is None or when.holds({"args": found[1]}))
    except CANNOT_SAY:
        return False  # the gate still asks, and an unrelated call must not be blamed


def candidates(
    config: Config, fits: Sequence[MatchedPack], wire: WireName, tool: str
) -> Iterator[tuple[Rule, MatchedPack | None]]:
    """The rules that name this call, whatever its arguments."""
    for rule in config.rules:
        if rule.match.names(wire, tool):
            yield rule, None
    for pack in config.own_packs.values() if wire != "mcp" else ():  # there is no server to recognise
        yield from ((rule, None) for rule in pack.rules if rule.match.names(wire, tool) and config.uses(rule.name))
    for fit in fits:
        if tool in fit.known:
            for rule in fit.pack.rules:
                if rule.match.names(wire, tool) and config.uses(rule.name):
                    yield rule, fit


def make_plan(config: Config, rules_for: RulesFor, call: Call) -> Plan | None:
    """None for a read."""
    rules: list[MatchedRule] = []
    route = call.tool
    for rule, fit in rules_for(call.tool):
        if fit and fit.pack.fallback and any(not each.fit and each.rule.postcondition for each in rules):
            continue
        found = rule.match.find(call)
        assert found
        pattern, args = found
        doubt = call.doubt or (fit.misfit(call.tool, args) if fit and not isinstance(args, Unavailable) else "")
        try:
            if rule.match.when and not doubt and not rule.match.when.holds({"args": args}):
                continue
        except CANNOT_SAY as error:
            doubt = str(error)
        if not rule.reads:
            rules.append(MatchedRule(rule, args, doubt, fit))
            route = pattern.text if call.wire == "http" else route
        elif not doubt:
            return None
    if not rules and not call.doubt and (not call.mutates or only_queries(call)):
        return None
    sure = [matched.rule for matched in rules if not (matched.doubt and matched.rule.match.when)]
    modes = {rule.mode for rule in sure if rule.mode}
    return Plan(
        call=call,
        config=config,
        rules=rules,
        route=route,
        mode=next(mode for mode in Mode if mode in modes) if modes else config.settings.mode,
        rules_for=rules_for,
        shape=next((rule.shape for rule in sure if rule.shape), None),
    )
