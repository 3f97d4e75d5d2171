"""One task from start to end, on one start of its server."""

import io
import tempfile
import traceback
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path

from tests.inference.trial.confirm import confirm
from tests.inference.trial.play import Stage, learn, play
from tests.inference.trial.servers import running
from tests.inference.trial.table import count, line
from tests.inference.trial.tasks import load


@contextmanager
def _staged(task):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home, running(task, Path(home)) as (wire, names):
        yield Stage(wire, names, task.busy), Path(home)


def measure(name, tell, *, config="version: 1\n", learned=False, faults=True):
    """The counts for one server. `tell` hears of each call."""
    task, shadowed = load(name), []
    with _staged(task) as (stage, home):
        if learned:
            config, shadowed = learn(task, stage, home / "shadow")
            tell(config)
            task = load(name, later=True)
        played = play(task, stage, home / "proxy", config=config, faults=faults)
    for one in played:
        tell(line(task, one))
    counts = count(task, played, learned=learned)
    counts["Writes by a look"] += count(task, shadowed)["Writes by a look"]
    return counts


def wrong_labels(name, tell):
    """Of the first traffic and of the later, with no proxy."""
    with _staged(load(name)) as (stage, _):
        return [*confirm(load(name), stage, tell), *confirm(load(name, later=True), stage, lambda _: None)]


def run(options, name):
    """Do as the command line says. Gives the result, or None if the trial itself broke, and the lines to print."""
    lines, output = [], io.StringIO()
    tell = lines.append if options.verbose else lambda _: None
    try:
        with redirect_stdout(output), redirect_stderr(output):
            if options.direct:
                return wrong_labels(name, tell), lines
            return measure(name, tell, learned=options.learn, faults=not options.honest), lines
    except Exception:
        return None, [*lines, output.getvalue()[-3000:], traceback.format_exc(), f"{name} could not be played."]
