"""A verdict with no rule: where to look for the effect of a call, and what the looks show together."""

from effectcheck.engine.inference.inference import Inference
from effectcheck.engine.inference.memory import Memory

__all__ = ["Inference", "Memory"]
