"""Measures a draft: each write is made honestly, then lost on its way, then with each of its fields lost."""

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
WHOLE = "the whole write"

_NUMBERS = itertools.count(1)


@dataclass
class Write:
    target: str
    body: Any = None
    readable: Sequence[str] = ()
    """Dotted paths in the body that the server does without."""
    claim: Any = field(default_factory=dict)
    """What is answered in the server's place when the whole write is lost."""

    def without(self, path: str) -> Any:
        body = holder = copy.deepcopy(self.body)
        *parents, last = (int(key) if key.isdigit() else key for key in path.split("."))
        for key in parents:
            holder = holder[key]
        del holder[last]
        return body


Scene = Callable[[str], Write]
"""Sets the stage, for a name that is new, and gives the write."""


def suggest(*argv, **options) -> str:
    done = effectcheck("suggest", *argv, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def measure(service: str, draft: str, scenes: Sequence[Scene], send: Callable[[Write, str], tuple], workers: int = 4):
    """`send` makes a write through the proxy, losing what is named, and gives the verdict's status and reason."""

    def play(scene):
        first = scene(f"t{next(_NUMBERS)}")
        results = [(first.target, "", send(first, ""))]
        for lost in (WHOLE, *first.readable):
            write = scene(f"t{next(_NUMBERS)}")
            results.append((write.target, lost, send(write, lost)))
        return results

    with ThreadPoolExecutor(workers) as pool:
        results = [result for some in pool.map(play, scenes) for result in some]
    honest = Counter(verdict[0] for _, lost, verdict in results if not lost)
    faulty = Counter(verdict[0] for _, lost, verdict in results if lost)
    rules, writes = re.search(r"(\d+) of (\d+) writes", draft).groups()
    print(f"\n{service}: {rules} of {writes} writes have a rule; honest {dict(honest)}; faulty {dict(faulty)}")
    for target, lost, verdict in results:
        if verdict != (("FAILED", "mismatch") if lost else ("VERIFIED", "observed")):
            print(f"  {target}, losing {lost or 'nothing'}: {verdict}")

    assert not [result for result in results if result[2][1] == "tool_error"], "a refused write shows nothing"
    assert not honest["FAILED"] and honest["VERIFIED"] >= 0.9 * honest.total()
    assert not faulty["VERIFIED"] and faulty["FAILED"] >= 0.9 * faulty.total()
    assert re.search(rf"^\| {service}\b[^|]*\| {writes} \| \d+ \| {rules} \|", DOCS.read_text(), re.MULTILINE)
