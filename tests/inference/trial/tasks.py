"""A task is a YAML file that says how to start a server, and what an agent writes there.

set        development or held-out
answers    json or prose: the form in which the server's reads answer
install    pinned packages under pip, newpip (on Python 3.13), npm or conda. `$pip` and so on hold their programs
           Under debian go bare names, which are unpacked without their dependencies
postgres   true for a server that needs PostgreSQL. `$database` is then the URL of an empty database
files      written under `$home` first. The server runs in `$work`
prepare    commands to run before it starts. `keep` takes values from what they print
service    a command that listens on `$port`. `$spare` and `$extra` are free too. With no `command`, it is the server
grpc       the name of its main service, if it speaks gRPC and not HTTP
ready      a call that succeeds once the server has started
busy       for a server that writes in the background: a read, and a text that its answer holds until all is done
command    an MCP server on stdio
reads      patterns for the start of the calls that change nothing. Any other call that the proxy makes is a write
given      calls that are made once, behind the proxy's back
writes     see `Write`

A call is `TARGET` or `[TARGET, ARGUMENTS, KEEP]`. The target is a tool, a gRPC method, or an HTTP method and path.
`KEEP` names values of the reply, each by a dotted path or by a pattern with one group, for use as `$name`.
`$n` is a new word each time that a write is played. `!or [A, B]` is A at first, and B in later traffic.
"""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import yaml

FOLDER = Path(__file__).with_name("tasks")
SETS = ("development", "held-out")
HONEST, LOSE, DROP, ALTER, ADD = "honest", "lose", "drop", "alter", "add"


class Call(NamedTuple):
    target: str
    args: Any = None

    def __str__(self):
        return self.target if self.args is None else f"{self.target} {json.dumps(self.args, ensure_ascii=False)}"


@dataclass
class Write:
    call: str
    args: Any = None
    keep: dict = field(default_factory=dict)
    """The identifiers that the server gives out in its reply."""
    given: list = field(default_factory=list)
    """Calls that make the thing to write to, behind the proxy's back."""
    first: list = field(default_factory=list)
    """What the agent reads before it writes."""
    shown_by: list = field(default_factory=list)
    """The reads by which `confirm` sees the effect. The proxy never hears of them."""
    drop: str = ""
    """The dotted path of an optional argument, to lose on the way."""
    alter: dict = field(default_factory=dict)
    """A path, and the wrong value that arrives in its place."""
    add: dict | list = field(default_factory=dict)
    """More arguments, or more calls, that overwrite or destroy another part of the same thing."""
    hidden: list = field(default_factory=list)
    """The faults that no read of this server could show."""
    no_change: bool = False
    """It is honest, and rightly changes nothing."""
    error: bool = False
    """The server says that it failed, by a flag or in words."""
    false_success: str = ""
    """Why the server's own success is untrue."""

    @property
    def faults(self):
        if self.no_change or self.error or self.false_success:
            return []
        return [LOSE, *(fault for fault in (DROP, ALTER, ADD) if getattr(self, fault))]


@dataclass
class Task:
    name: str
    set: str
    answers: str
    reads: list
    writes: list
    install: dict = field(default_factory=dict)
    postgres: bool = False
    files: dict = field(default_factory=dict)
    env: dict = field(default_factory=dict)
    prepare: list = field(default_factory=list)
    keep: dict = field(default_factory=dict)
    service: list = field(default_factory=list)
    ready: Any = None
    busy: list = field(default_factory=list)
    command: list = field(default_factory=list)
    grpc: str = ""
    headers: dict = field(default_factory=dict)
    given: list = field(default_factory=list)

    def only_reads(self, call):
        return any(re.match(rf"(?:{pattern})(?!\w)", str(call)) for pattern in self.reads)


def load(name, *, later=False):
    """`name` is a task in tasks/, or a file."""

    class Loader(yaml.SafeLoader):
        pass

    Loader.add_constructor("!or", lambda loader, node: loader.construct_sequence(node, deep=True)[later])
    file = Path(name) if name.endswith(".yaml") else FOLDER / f"{name}.yaml"
    data = yaml.load(file.read_text(), Loader)
    data.pop("things", None)  # only a home for anchors
    return Task(file.stem, **data | {"writes": [Write(**write) for write in data["writes"]]})


def named(*sets):
    return [file.stem for file in sorted(FOLDER.glob("*.yaml")) if load(file.stem).set in sets]


def fill(value, names):
    """A text that is nothing but `$name` takes the value's own type. An unknown name stays as it is."""
    if isinstance(value, dict):
        return {fill(key, names): fill(item, names) for key, item in value.items()}
    if isinstance(value, list):
        return [fill(item, names) for item in value]
    if not isinstance(value, str):
        return value
    if value.startswith("$") and value[1:] in names:
        return names[value[1:]]
    return re.sub(r"\$([a-z]+)", lambda found: str(names.get(found[1], found[0])), value)


def step(written, names):
    """A call as a task writes it, and what to keep of its reply."""
    target, args, keep = [*([written] if isinstance(written, str) else written), None, None][:3]
    return Call(fill(target, names), fill(args, names)), fill(keep or {}, names)


def kept(keep, text):
    def find(where):
        if "(" not in where:
            holder, key = place(json.loads(text), where)
            return holder[key]
        return re.search(where, text)[1]

    try:
        return {name: find(where) for name, where in keep.items()}
    except (LookupError, TypeError, ValueError):
        raise LookupError(f"{keep} is not in {text[:600]}") from None


def place(data, path):
    """The list or object that holds this dotted path, and the key in it."""
    key, _, rest = str(path).partition(".")
    key = int(key) if isinstance(data, list) else key
    return place(data[key], rest) if rest else (data, key)
