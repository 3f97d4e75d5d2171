"""effectcheck: a proxy that checks each claimed success against the world.

The names in `__all__` are the whole Python API. Every other module is private.
"""

import importlib

TYPE_CHECKING = False  # even `typing` could be shadowed by a wrapped server's module, under `python -m effectcheck`
if TYPE_CHECKING:
    from effectcheck.control.client import ControlClient, ControlError
    from effectcheck.control.replies import BriefVerdict, read_verdict
    from effectcheck.core.failed import Failed
    from effectcheck.core.gate_answer import Gate
    from effectcheck.core.observation import Absent, Found, Observation, Unavailable, Undecidable
    from effectcheck.core.observer import Look, Observer
    from effectcheck.core.verdict import Status, Verdict
    from effectcheck.entrances.python.verifier import Verifier

__all__ = [
    "Absent",
    "BriefVerdict",
    "ControlClient",
    "ControlError",
    "Failed",
    "Found",
    "Gate",
    "Look",
    "Observation",
    "Observer",
    "Status",
    "Unavailable",
    "Undecidable",
    "Verdict",
    "Verifier",
    "read_verdict",
]

_MODULES = (  # the lightest first
    "core.observation",
    "core.observer",
    "core.verdict",
    "core.failed",
    "control.replies",
    "control.client",
    "entrances.python.verifier",
)


def __getattr__(name: str) -> object:
    """A name is imported when it is first used."""
    for module in _MODULES if name in __all__ else ():
        if found := getattr(importlib.import_module(f"{__name__}.{module}"), name, None):
            globals()[name] = found
            return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
