"""Plays model-labelled tasks on real servers through `effectcheck proxy`, with no config and no packs."""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

from tests.inference.trial.table import table
from tests.inference.trial.tasks import SETS, named
from tests.inference.trial.trial import run


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.inference.trial", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="A task in tasks/, or a file. Default: a whole set.")
    parser.add_argument("--set", action="append", choices=SETS, help="It can be repeated. Default: development.")
    parser.add_argument("--learn", action="store_true", help="Learn in shadow mode, then play under that config.")
    parser.add_argument("--honest", action="store_true", help="Apply no faults.")
    parser.add_argument("--direct", action="store_true", help="Use no proxy, and only check the tasks' labels.")
    parser.add_argument("-j", "--jobs", type=int, default=1, help="How many servers to play at once.")
    parser.add_argument("-v", "--verbose", action="store_true", help="Print each call.")
    options = parser.parse_args()
    names, results = options.names or named(*options.set or ["development"]), {}
    # Forked workers would all pick the same ports.
    with ProcessPoolExecutor(options.jobs, get_context("spawn")) as pool:
        for name, (result, lines) in zip(names, pool.map(partial(run, options), names), strict=True):
            if options.direct and result is not None:
                lines += [f"{name}: {problem}" for problem in dict.fromkeys(result) or ["every label holds"]]
            print("".join(f"{line}\n" for line in lines), end="", flush=True)
            if result is not None:
                results[name] = result
    if not options.direct:
        print(table(results, learned=options.learn))
    return len(results) < len(names) or (options.direct and any(results.values()))


if __name__ == "__main__":
    sys.exit(main())
