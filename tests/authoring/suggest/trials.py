"""Measures a draft: each write is made honestly, then lost on its way, then with a field lost, altered or added to."""

import copy
import itertools
import re
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tests.support.stdio import effectcheck

DOCS = Path(__file__).parents[3] / "docs/suggest.md"
WHOLE = "lose everything"

_NUMBERS = itertools.count(1)


@dataclass
class Write:
    target: str
    body: Any = None
    readable: Sequence[str] = ()
    """Dotted paths in the body that the server does without."""
    claim: Any = field(default_factory=dict)
    """What is answered in the server's place when the whole write is lost."""

    def with_fault(self, fault: str) -> Any:
        """The body, after a fault such as `lose tags.0`, `alter title` or `add tags`."""
        kind, path = fault.split()
        body = holder = copy.deepcopy(self.body)
        *parents, last = (int(key) if key.isdigit() else key for key in path.split("."))
        for key in parents:
            holder = holder[key]
        if kind == "lose":
            del holder[last]
        else:
            holder[last] = {"alter": _altered, "add": _added_to}[kind](holder[last])
        return body

    def faults(self) -> list[str]:
        """Each readable field is lost. The first that can be is altered, and the last is added to."""

        def first(kind, paths):
            return [f"{kind} {path}" for path in paths if self.with_fault(f"{kind} {path}") != self.body][:1]

        lost = [f"lose {path}" for path in self.readable]
        return [WHOLE, *lost, *first("alter", self.readable), *first("add", self.readable[::-1])]


def _altered(value):
    if isinstance(value, str):
        return re.sub(r"^[a-zA-Z0-9]", lambda c: str((int(c[0]) + 1) % 10) if c[0].isdigit() else "q", value)
    if isinstance(value, list):
        return [*map(_altered, value[:1]), *value[1:]]
    return not value if isinstance(value, bool) else value + 1 if isinstance(value, int | float) else value


def _added_to(value):
    """Not a key or an id, which a server may ignore, and so store just what the caller sent."""
    if isinstance(value, list):
        return [*value, *(_altered(item) for item in value[:1] if not isinstance(item, int))]
    return value + "x" if isinstance(value, str) else value


Scene = Callable[[str], Write]
"""Sets the stage, for a name that is new, and gives the write."""


def suggest(*argv, **options) -> str:
    done = effectcheck("suggest", *argv, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def measure(service: str, draft: str, scenes: Sequence[Scene], send: Callable[[Write, str], tuple], workers: int = 4):
    """`send` makes a write through the proxy, with the fault that is named, and gives the status and the reason."""

    def play(scene):
        first = scene(f"t{next(_NUMBERS)}")
        results = [(first.target, "", send(first, ""))]
        for fault in first.faults():
            write = scene(f"t{next(_NUMBERS)}")
            results.append((write.target, fault, send(write, fault)))
        return results

    with ThreadPoolExecutor(workers) as pool:
        results = [result for some in pool.map(play, scenes) for result in some]

    def statuses(*kinds):
        """A server may refuse an altered value, which shows nothing of the draft."""
        chosen = (verdict for _, fault, verdict in results if fault.partition(" ")[0] in kinds)
        return Counter(status for status, reason in chosen if reason != "tool_error")

    honest, lost, spoilt = statuses(""), statuses("lose"), statuses("alter", "add")
    rules, writes = re.search(r"(\d+) of (\d+) writes", draft).groups()
    print(f"\n{service}: {rules} of {writes} writes have a rule; honest {dict(honest)}; lost {dict(lost)};", end=" ")
    print(f"altered or added to {dict(spoilt)}")
    for target, fault, verdict in results:
        if verdict[0] != ("FAILED" if fault else "VERIFIED"):
            print(f"  {target}, {fault or 'honest'}: {verdict}")

    assert honest.total() + lost.total() == sum(not fault.startswith(("alter", "add")) for _, fault, _ in results)
    assert not (honest["FAILED"] or lost["VERIFIED"] or spoilt["VERIFIED"])
    row = rf"^\| {service}\b[^|]*\| {rules} of {writes} \| (\d+) of (\d+) \| (\d+) of (\d+)"
    verified, of_honest, failed, of_lost = map(int, re.search(row, DOCS.read_text(), re.MULTILINE).groups())
    assert honest["VERIFIED"] / honest.total() >= 0.9 * verified / of_honest
    assert lost["FAILED"] / lost.total() >= 0.9 * failed / of_lost
