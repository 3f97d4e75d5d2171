"""Durations, as people write them."""

import re
from typing import Any

DURATION = r"(\d+(?:\.\d+)?) ?(ms|s|m|h|d)?"
_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400, None: 1}


class Seconds(float):
    """A duration, written as `500ms`, `2s`, `5m`, `1h`, `30d` or a number of seconds."""

    bare = False
    """Whether it was written with no unit."""

    @classmethod
    def parse(cls, value: Any) -> "Seconds":
        found = re.fullmatch(DURATION, str(value).strip())
        if not found:
            raise ValueError("expected a duration such as 500ms, 2s or 5m")
        seconds = cls(float(found[1]) * _UNITS[found[2]])
        seconds.bare = found[2] is None
        return seconds
