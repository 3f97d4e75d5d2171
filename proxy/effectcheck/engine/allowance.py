"""A bound on the processor time of work that runs on the event loop, and that Python can interrupt."""

import signal
import threading
import time


def _interrupt(*_: object) -> None:
    if Allowance.in_use:  # the signal may come just after the block has ended
        raise TimeoutError


class Allowance:
    """All its `with` blocks share `seconds`, and raise `TimeoutError` once those are spent.

    `re` has no time limit and holds the interpreter's lock, but it does heed signals.
    """

    in_use = False

    def __init__(self, seconds: float) -> None:
        self._left = seconds
        self._started = 0.0

    def __enter__(self) -> None:
        if self._left <= 0:
            raise TimeoutError
        self._started = time.process_time()
        if threading.current_thread() is threading.main_thread():
            if signal.getsignal(signal.SIGVTALRM) is not _interrupt:
                signal.signal(signal.SIGVTALRM, _interrupt)
            Allowance.in_use = True
            signal.setitimer(signal.ITIMER_VIRTUAL, self._left)

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        Allowance.in_use = False
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        self._left = 0 if kind is TimeoutError else self._left - (time.process_time() - self._started)
