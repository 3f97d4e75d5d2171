"""Compiles obligations, from a config, the control API or the ledger. Any process must be able to check one."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from effectcheck.config.compiler import Compiler, reads_before, reads_changes
from effectcheck.config.keys import ObligationKeys
from effectcheck.config.match import Match
from effectcheck.config.reader import INVALID, Reader
from effectcheck.config.rules import Obligation, Postcondition, Source
from effectcheck.core.documents import Place
from effectcheck.core.redact import is_secret_name
from effectcheck.core.submitted import SubmittedObserver, SubmittedSource

SUBMITTED = Source(
    name="submitted", kind="submitted", plugin=SubmittedObserver, observer=SubmittedObserver(SubmittedSource(), Path())
)


def compile_obligations(
    reader: Reader, sources: Mapping[str, Source], listed: list[ObligationKeys]
) -> tuple[Obligation, ...]:
    compiler = Compiler(reader, {SUBMITTED.name: SUBMITTED, **sources})
    return tuple(_compile(compiler, keys, place) for place, keys in compiler.named(listed, "obligations"))


def compile_definition(definition: Any, sources: Mapping[str, Source]) -> Obligation:
    """One obligation from plain data, in which `${NAME}` is only text. Raises `ConfigError`."""
    reader = Reader("obligation", Path(), {}, None)
    keys = reader.read(definition, ObligationKeys, ())
    if keys is INVALID:
        reader.check()
    obligation = _compile(Compiler(reader, {SUBMITTED.name: SUBMITTED, **sources}), keys, ())
    reader.check()
    return obligation


def _compile(compiler: Compiler, keys: ObligationKeys, place: Place) -> Obligation:
    reader = compiler.reader
    witnesses = compiler.witnesses(keys, place, ("before", "after", "changes"), [])
    if keys.name == "":
        reader.report((*place, "name"), "it is empty", "give the obligation a name")
    if not witnesses and not reader.is_faulty(place):
        reader.report(place, "it checks nothing", "add `observe` and `expect`")
    for probe in (probe for witness in witnesses for probe in witness.probes):
        if probe.source.observer and probe.source.observer.needs_caller:
            cause = f"{probe.source.name} is reached through a caller, and the gate has none"
            reader.report((*place, "observe", probe.name), cause, "use a source with credentials of its own")
    match = compiler.match(keys.match, (*place, "match")) if keys.match else Match(())
    postcondition = Postcondition(
        name=keys.name,
        witnesses=witnesses,
        reads_before=reads_before(witnesses),
        reads_changes=reads_changes(witnesses),
        settle=keys.settle,
        budget=keys.budget,
        obligation=True,
        describe=keys.describe,
    )
    definition = {} if reader.is_faulty(place) else _definition(reader, keys)
    for name, value in reader.variables.items():
        if is_secret_name(name) and value and value in str(definition):
            reader.report(place, f"it holds ${{{name}}}, and is stored in the ledger", "move the secret to a source")
    digest = hashlib.sha256(msgspec.json.encode(definition, order="sorted")).hexdigest()[:16]
    return Obligation(name=keys.name, match=match, postcondition=postcondition, definition=definition, digest=digest)


def _definition(reader: Reader, keys: ObligationKeys) -> dict[str, Any]:
    """With its variables filled in, so that a process with another environment checks the same thing."""
    definition: dict[str, Any] = msgspec.to_builtins(keys, enc_hook=float)
    for witness in (definition, *definition.get("witnesses", ())):
        if "observe" in witness:
            witness["observe"] = reader.expand(witness["observe"], ())
    return definition
