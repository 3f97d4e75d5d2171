"""effectcheck: a proxy that checks each claimed success against the world.

The names in `__all__` are the whole Python API. Every other module is private.
"""

from effectcheck.control.client import ControlClient, ControlError, Gate
from effectcheck.control.replies import BriefVerdict, read_verdict
from effectcheck.core.observation import Absent, Found, Observation, Unavailable, Undecidable
from effectcheck.core.observer import Look, Observer
from effectcheck.core.verdict import Status, Verdict

__all__ = [
    "Absent",
    "BriefVerdict",
    "ControlClient",
    "ControlError",
    "Found",
    "Gate",
    "Look",
    "Observation",
    "Observer",
    "Status",
    "Unavailable",
    "Undecidable",
    "Verdict",
    "read_verdict",
]
