"""The `effectcheck` command, with its CPU time sampled from the first SIGURG to the next, into samples.json."""

import json
import signal
import sys
import time
from collections import Counter
from pathlib import Path

from effectcheck.cli.main import main

stacks = Counter()
began = last = None


def sample(_, frame):
    global last
    stack = []
    while frame:
        stack.append(f"{frame.f_globals.get('__name__')}:{frame.f_code.co_qualname}:{frame.f_lineno}")
        frame = frame.f_back
    stacks[" ".join(stack)] += time.thread_time() - last
    last = time.thread_time()


def switch(*_):
    global began, last
    if began is None:
        began, last = time.process_time() - time.thread_time(), time.thread_time()
        signal.setitimer(signal.ITIMER_PROF, 0.002, 0.002)
    else:
        signal.setitimer(signal.ITIMER_PROF, 0)
        stacks["threads"] = time.process_time() - time.thread_time() - began
        Path("samples.part").write_text(json.dumps(stacks))
        Path("samples.part").rename("samples.json")


if __name__ == "__main__":
    signal.signal(signal.SIGPROF, sample)
    signal.signal(signal.SIGURG, switch)
    sys.exit(main())
