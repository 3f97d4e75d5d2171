"""What is to happen: the calls, and how the tool, the source and the caller go wrong in each. A seed fixes it all."""

import itertools
import random
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

SETTLE_SECONDS, FOLLOW_UP_SECONDS = 1, 3
"""As in effectcheck.yaml."""

TOOLS = {"put": 35, "add": 30, "publish": 12, "create": 8, "delete": 8, "enqueue": 4, "replicate": 3}
RACING_TOOLS = {"put": 3, "add": 5, "publish": 1}

FALSE_SUCCESSES = {"drop": 5, "truncate": 4, "corrupt": 4, "misdirect": 4, "duplicate": 8, "damage": 6, "halve": 12}
ERRORS = {"refuse": 1, "err": 1.5, "err_after_writing": 2}
SILENCES = {"hang": 0.5, "hang_after_writing": 0.5, "hang_then_write": 0.5, "reset": 0.7, "reset_after_writing": 0.7}
_ONLY_FOR = {
    "truncate": TOOLS.keys() - {"add", "delete"},
    "corrupt": TOOLS.keys() - {"delete"},
    "duplicate": {"add"},
    "damage": {"put"},
    "halve": {"publish"},
    "delay": {"enqueue"},
    "delay_too_long": {"enqueue"},
}


@dataclass(frozen=True)
class Mix:
    """Weights. The empty name is for nothing going wrong."""

    tool: Mapping[str, float]
    source: Mapping[str, float]
    caller: Mapping[str, float]
    races: float
    seconds: tuple[float, float] = (0, 0)
    """How long the tool works on each call."""
    spread: float = 0
    """The calls of a race start within this many seconds."""
    tools: Collection[str] = tuple(TOOLS)


STORM = Mix(
    tool={"": 60, "slow": 6, "delay": 60, "delay_too_long": 10, **FALSE_SUCCESSES, **ERRORS, **SILENCES},
    source={"": 94, "down": 2, "reset": 1, "break_off": 1, "flap": 1.5, "stall": 0.5},
    caller={"": 96, "cancel": 2, "disconnect": 2},
    races=0.1,
)
UNRULED = replace(STORM, tools=("put", "add", "create", "delete"))
"""The other tools write where, or when, only a rule could know."""
RACES = Mix(
    tool={"": 6, "slow": 1, "drop": 4, "duplicate": 1, "err": 1, "reset": 1, "reset_and_write_in_another": 4},
    source={"": 1},
    caller={"": 9, "cancel": 1},
    races=1,
    spread=0.7,
)
"""The worst for turns: a call that lost its reply lands between the two looks of a later one."""


@dataclass(frozen=True, slots=True)
class Call:
    name: str
    tool: str
    key: str
    amount: int
    fault: str
    source: str
    """How the source answers for this key."""
    caller: str
    racing: bool
    seconds: float
    chance: float
    """From 0 to 1. It scales this call's delays."""
    pause: float
    """Before it starts."""

    @property
    def value(self) -> str:
        return f"the value of {self.name}"

    @property
    def args(self) -> dict:
        return {"call": self.name, "key": self.key, "value": self.value, "amount": self.amount}


def episodes(seed: str, mix: Mix = STORM) -> Iterator[list[Call]]:
    """Each has a key of its own, and one call or several that race for it."""
    dice, numbers = random.Random(seed), itertools.count(1)

    def pick(weights: Mapping[str, float]) -> str:
        return dice.choices(list(weights), list(weights.values()))[0]

    def draw(key: str, source: str, racing: bool) -> Call:
        weights = RACING_TOOLS if racing else TOOLS
        tool = pick({name: weight for name, weight in weights.items() if name in mix.tools})
        return Call(
            name=f"{seed}.{next(numbers)}",
            tool=tool,
            key=key,
            amount=dice.randint(1, 2),  # so that one call's effect can pass for another's
            fault=pick({name: weight for name, weight in mix.tool.items() if tool in _ONLY_FOR.get(name, TOOLS)}),
            source=source or ("lag" if tool == "replicate" else ""),
            caller=pick(mix.caller),
            racing=racing,
            seconds=dice.uniform(*mix.seconds),
            chance=dice.random(),
            pause=max(0, dice.uniform(-mix.spread, mix.spread)) if mix.spread else 0,
        )

    for number in itertools.count(1):
        source, racing = pick(mix.source), dice.random() < mix.races
        yield [draw(f"{seed}.k{number}", source, racing) for _ in range(dice.randint(2, 4) if racing else 1)]


def first(calls: int, endless: Iterator[list[Call]]) -> Iterator[list[Call]]:
    while calls > 0:
        episode = next(endless)[:calls]
        calls -= len(episode)
        yield episode
