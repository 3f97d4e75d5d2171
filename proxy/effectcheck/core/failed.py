"""How a verified Python function says that its call failed."""

from typing import Any

from effectcheck.core.verdict import Verdict


class Failed(Exception):
    """The function ran and returned, but a rule or an obligation found FAILED or CONFLICT.

    Its text may be shown to the agent. `verdict` also holds the evidence, which may not.
    """

    verdict: Verdict
    receipt: Any
    """What the function returned, without its claims."""

    def __init__(self, verdict: Verdict, receipt: Any) -> None:
        super().__init__(verdict.line)
        self.verdict = verdict
        self.receipt = receipt

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.verdict, self.receipt)
