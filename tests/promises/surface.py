"""The public surface, one fact a line. `python -m tests.promises.surface` adds what is new to surface.txt."""

import argparse
import enum
import inspect
import re
from pathlib import Path
from unittest.mock import Mock

from msgspec import inspect as types
from msgspec.structs import fields

import effectcheck
from effectcheck.authoring.cases.keys import CaseFile
from effectcheck.cli.main import _parsers
from effectcheck.config import plugins
from effectcheck.config.blocks import installed_blocks
from effectcheck.config.cel.expression import VARIABLES
from effectcheck.config.cel.functions import FUNCTIONS
from effectcheck.config.keys import AskKeys, ConfigKeys, PackKeys, SourceKeys
from effectcheck.config.packs import installed, locate
from effectcheck.control import http as control
from effectcheck.core.call import Receipt, Reply
from effectcheck.entrances.mcp import status
from effectcheck.protocols.grpc import ending, metadata
from effectcheck.protocols.http.replies import verdict_headers
from effectcheck.protocols.mcp import forgery, messages
from effectcheck.v1 import control_pb2, observer_pb2, verdict_pb2

SNAPSHOT = Path(__file__).with_name("surface.txt")
SOURCE = Path(effectcheck.__file__).parent


def surface():
    parts = (_python(), _commands(), _config(), _wires(), _protos(), _telemetry())
    return {line for part in parts for line in part}


def keys(name, kind):
    """Each key below a type, with its choices. `optional` is a fact too, since a key may not become required."""
    match kind:
        case types.Metadata():
            yield from keys(name, kind.type)
        case types.StructType() | types.DataclassType():
            for field in kind.fields:
                yield (key := f"{name}.{field.encode_name}")
                yield from [] if field.required else [f"{key} optional"]
                yield from keys(key, field.type)
        case types.UnionType():
            for member in kind.types:
                yield from keys(name, member)
        case types.ListType() | types.VarTupleType():
            yield from keys(name, kind.item_type)
        case types.EnumType():
            yield from (f"{name} = {member.value}" for member in kind.cls)
        case types.LiteralType():
            yield from (f"{name} = {value}" for value in kind.values)


def _parameters(name, function):
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        yield f"{name}({parameter.name})"
        if parameter.kind is not parameter.KEYWORD_ONLY:
            yield f"{name}({parameter.name}) at {place}"
        if parameter.default is not parameter.empty:
            yield f"{name}({parameter.name}) optional"


def _python():
    for name in effectcheck.__all__:
        thing = getattr(effectcheck, name)
        yield (name := f"python {name}")
        if isinstance(thing, enum.EnumType):
            yield from (f"{name}.{member.name} = {member.value}" for member in thing)
        elif inspect.isfunction(thing) or hasattr(thing, "__struct_fields__"):
            yield from _parameters(name, thing)
        members = {**dict.fromkeys(inspect.get_annotations(thing)), **vars(thing)} if inspect.isclass(thing) else {}
        for key, member in members.items():
            if not key.startswith("_") or (key in ("__init__", "__bool__") and inspect.isfunction(member)):
                yield f"{name}.{key}"
                if inspect.isfunction(member):
                    yield from _parameters(f"{name}.{key}", member)


def _commands(name="command effectcheck", parser=None):
    yield name
    for action in (parser or _parsers("")[0])._actions:
        if isinstance(action, argparse._SubParsersAction):
            for word, command in action.choices.items():
                yield from _commands(f"{name} {word}", command)
            continue
        for flag in action.option_strings or [action.dest.upper()]:
            yield f"{name} {flag}"
            yield from (f"{name} {flag} = {choice}" for choice in action.choices or ())


def _config():
    yield from keys("key config", types.type_info(ConfigKeys))
    yield from (line for line in keys("key pack", types.type_info(PackKeys)) if "pack.rules." not in line)
    yield from keys("key ask", types.type_info(AskKeys))
    yield from (f"variable server.{name}" for name in locate.FIELDS)
    yield from keys("key source", types.type_info(SourceKeys))
    yield from keys("key cases", types.type_info(CaseFile))
    yield from (f"variable {name}" for name in VARIABLES)
    yield from (f"variable result.{name}" for name in Receipt(reply=Reply.OK).as_data())
    functions = FUNCTIONS | locate.FUNCTIONS
    for kind in plugins.observer_kinds():
        observer = plugins.observer(kind)
        yield from keys(f"key source.{kind}", types.type_info(observer.Source))
        yield from keys(f"key query.{kind}", types.type_info(observer.Query))
        yield from (f"field {kind}.{name}" for name in observer.fields)
        functions |= observer.functions
    yield from (f"function {name}/{len(inspect.signature(code).parameters)}" for name, code in functions.items())
    for kind, name, block in installed_blocks():
        yield f"block {kind} {name}"
        yield from (f"block {kind} {name}({key})" for key in (*block.required, *block.optional))
        yield from (f"block {kind} {name}({key}) optional" for key in block.optional)
        yield from (
            f"block {kind} {name}({key}) = {value}" for key, values in block.choices.items() for value in values
        )
    for name in installed.names():  # a config switches their rules off by name
        yield from (f"pack {name} {rule.name}" for rule in installed.load(name).rules)


def _wires():
    yield from (line for line in keys("verdict", types.type_info(effectcheck.Verdict)) if "optional" not in line)
    verdict = dict.fromkeys((field.name for field in fields(effectcheck.Verdict)), "")
    yield from (f"header {name}" for name in verdict_headers(verdict))
    yield from (f"trailer {name}" for name, _ in ending.marked(ending.Ending(ending.StatusCode.OK), verdict).trailers)
    yield f"metadata {metadata.RUN}"
    yield from (f"header {name}" for name in _written("*/http/*.py", r'"(Effectcheck-\w+)"'))
    yield from (f"mcp key {name}" for name in (forgery.KEY, forgery.VERDICT_KEY, messages.RUN_KEY))
    yield from (f"mcp error {code}" for code in (messages.NO_REPLY, messages.REFUSED))
    yield f"mcp tool {status.NAME}"
    for route in control.application(Mock()).router.routes():
        yield f"route {route.method} {route.resource.canonical}"
    yield from (f"route GET {path}" for path in _written("telemetry/health.py", r'web\.get\("([^"]+)"'))


def _protos():
    def messages_in(kinds):
        for kind in kinds:
            for field in kind.fields:
                type_name = (field.message_type or field.enum_type or Mock(full_name=field.type)).full_name
                yield f"proto {field.full_name} = {field.number}, {'repeated ' * field.is_repeated}type {type_name}"
            yield f"proto {kind.full_name}"
            yield from messages_in(kind.nested_types)

    for file in (control_pb2.DESCRIPTOR, observer_pb2.DESCRIPTOR, verdict_pb2.DESCRIPTOR):
        yield from messages_in(file.message_types_by_name.values())
        for kind in file.enum_types_by_name.values():
            yield from (f"proto {kind.full_name}.{value.name} = {value.number}" for value in kind.values)
        for service in file.services_by_name.values():
            for rpc in service.methods:
                returns = "stream " * rpc.server_streaming + rpc.output_type.full_name
                yield f"proto {rpc.full_name}({rpc.input_type.full_name}) returns {returns}"


def _telemetry():
    counters = _written("telemetry/metrics.py", r'_Count\(\s*meter, "([\w.]+)"')
    others = _written("telemetry/metrics.py", r'"effectcheck\.([\w.]+)"')
    yield from (f"metric effectcheck.{name}" for name in (*counters, *others))
    for file in ("telemetry/conventions.py", "telemetry/traces.py"):
        yield from (f"attribute {name}" for name in _written(file, r'"(effectcheck\.[\w.]+)"'))


def _written(files, pattern):
    """Names that only a running proxy would show are read from the source."""
    return [name for path in SOURCE.glob(files) for name in re.findall(pattern, path.read_text())]


def promised():
    return set(SNAPSHOT.read_text().splitlines())


if __name__ == "__main__":
    kept = promised()
    new = surface() - kept
    SNAPSHOT.write_text("".join(f"{line}\n" for line in sorted(kept | new)))
    print(f"{len(new)} lines were added to {SNAPSHOT.name}.")
