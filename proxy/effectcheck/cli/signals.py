"""What a running proxy does on each signal. One that it has no use for goes to the server that it wraps."""

import asyncio
import logging
import signal

from effectcheck.entrances.stdio.child import Child

log = logging.getLogger(__name__)

_STOPPING = (signal.SIGTERM, signal.SIGINT)
_PASSED_ON = (signal.SIGHUP, signal.SIGQUIT, signal.SIGUSR1, signal.SIGUSR2, signal.SIGALRM, signal.SIGWINCH)


def defer_signals() -> None:
    """Keep signals pending until `handle_signals`. Call it after the server has started, which inherits the mask."""
    signal.pthread_sigmask(signal.SIG_BLOCK, (*_STOPPING, *_PASSED_ON))


def handle_signals(child: Child | None, reload: asyncio.Event | None) -> "asyncio.Future[int]":
    """HUP sets `reload`, if there is one. The result is the first signal that asks the proxy to stop."""
    loop = asyncio.get_running_loop()
    stop: asyncio.Future[int] = loop.create_future()

    def on_stop(number: int) -> None:
        if not stop.done():
            stop.set_result(number)
        elif child:
            child.pass_on(number)

    for number in _STOPPING:
        if child and signal.getsignal(number) is signal.SIG_IGN:  # the server inherited that, so let it decide
            loop.add_signal_handler(number, child.pass_on, number)
        else:
            loop.add_signal_handler(number, on_stop, number)
    if child:
        for number in _PASSED_ON:
            loop.add_signal_handler(number, child.pass_on, number)
    if reload:
        loop.add_signal_handler(signal.SIGHUP, reload.set)
    elif not child:
        loop.add_signal_handler(signal.SIGHUP, log.warning, "HUP was ignored, since there is no config to reload")
    signal.pthread_sigmask(signal.SIG_UNBLOCK, (*_STOPPING, *_PASSED_ON))
    return stop
