"""A config in the making, and its text."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from effectcheck.authoring.quoting import as_yaml, comment
from effectcheck.config.keys import FORMAT_VERSION

Looks = dict[str, dict[str, Any]]


class BadDescription(Exception):
    """The service's description cannot be had, or is broken. The text names the place."""


class Unpaired(Exception):
    """Why a write gets no rule."""


@dataclass
class Rule:
    why: str
    unchecked: list[str]
    observe: Looks
    expect: list[str]
    match: dict[str, str] = field(default_factory=dict)
    when: list[str] = field(default_factory=list)
    target: str = ""
    otherwise: str = ""
    """What the agent is told, where the expression would not say it plainly."""
    also: dict[str, str] = field(default_factory=dict)
    """Further expectations, each with what the agent is told."""
    may_change: list[str] = field(default_factory=list)
    """The fields of the thing that hold the state which the call is named after."""
    accounts_for: list[str] = field(default_factory=list)
    """Arguments whose parts it compares."""
    settle: str = "1s"  # a read may trail its write, and the usual budget has room for this


@dataclass
class Draft:
    origin: str
    sources: dict[str, dict[str, Any]]
    settings: dict[str, str] = field(default_factory=dict)
    rules: dict[str, Rule] = field(default_factory=dict)
    unpaired: list[tuple[str, str]] = field(default_factory=list)
    _names: Counter[str] = field(default_factory=Counter)

    def add(self, write: str, name: str, pair: Callable[[], Rule]) -> None:
        """`pair` raises `Unpaired`."""
        try:
            rule = pair()
        except Unpaired as reason:
            self.unpaired.append((write, str(reason)))
            return
        name = re.sub("[^a-z0-9]+", "-", re.sub(r"\bv (?=\d)", "v", name.lower())).strip("-") or "write"
        self._names[name] += 1
        self.rules[name if self._names[name] == 1 else f"{name}.{self._names[name]}"] = rule

    @property
    def tally(self) -> str:
        return f"{len(self.rules)} of {len(self.rules) + len(self.unpaired)} writes have a rule"

    def text(self) -> str:
        lines = [comment(f"Drafted by `effectcheck suggest` from {self.origin}. {self.tally}.")]
        lines += [as_yaml({"version": FORMAT_VERSION, **self.settings, "sources": self.sources})]
        lines += ["rules:" if self.rules else "rules: []"]
        for name, rule in self.rules.items():
            unchecked = f" Not checked: {'; '.join(rule.unchecked)}." if rule.unchecked else ""
            lines += ["  " + comment(rule.why + unchecked), as_yaml([_keys(name, rule)])]
        if self.unpaired:
            lines += ["# These writes have no rule:", *(comment(f"  {w}: {why}") for w, why in self.unpaired)]
        return "\n".join(lines).rstrip("\n") + "\n"


def _keys(name: str, rule: Rule) -> dict[str, Any]:
    when = [f"({one})" if "||" in one and len(rule.when) > 1 else one for one in rule.when]
    told = [*((one, rule.otherwise) for one in rule.expect), *rule.also.items()]
    keys = {
        "name": name,
        "match": {**rule.match, "when": " && ".join(when)} if when else rule.match,
        "settle": rule.settle,
        "observe": rule.observe,
        "target": rule.target,
        "expect": [{"that": one, "else": otherwise} if otherwise else one for one, otherwise in told],
    }
    return {key: value for key, value in keys.items() if value}
