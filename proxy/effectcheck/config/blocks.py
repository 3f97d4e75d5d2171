"""Building blocks: a rule's `effect` is expanded into the `observe`, `expect` and other keys that it stands for.

A block is YAML that lies beside its kind of source. In its expressions, `$name` is replaced by the CEL for that input.
A query's value that is only `$name` gets the input as the rule wrote it, so that the source's own checks apply.
"""

import json
import re
import string
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from effectcheck.config import plugins
from effectcheck.config.expressions import ExpressionCompiler
from effectcheck.config.keys import ExpectationKeys, Keys, RuleKeys, WarningKeys
from effectcheck.config.reader import INVALID, Reader, choose
from effectcheck.config.rules import Source
from effectcheck.config.template import Template
from effectcheck.core.documents import Place, parse_yaml
from effectcheck.core.observer import Observer

_DOTTED_NAME = re.compile(r"[\w.]+")


class BlockCheck(ExpectationKeys, kw_only=True):
    else_if_hidden: str = ""
    """Takes the place of `else` where the source does not reveal. It may not use `before` or `after`."""


class BlockWarning(WarningKeys, kw_only=True):
    say_if_hidden: str = ""
    """The same for `say`."""


class Block(Keys, kw_only=True):
    describe: str
    required: list[str]
    optional: list[str] = []
    choices: dict[str, list[str]] = {}
    """The values that an input may have, where there are only a few."""
    from_result: list[str] = []
    """The inputs that may read `result` too."""
    let: dict[str, list[str]] = {}
    """Further names. Each stands for the first of its expressions whose inputs were all given."""
    observe: dict[str, dict[str, Any]]
    target: str = ""
    expect: list[BlockCheck]
    preserve: list[BlockCheck] = []
    warn: list[BlockWarning] = []


def blocks_of(plugin: type[Observer]) -> Mapping[str, Block]:
    return _read(plugin.blocks.file) if plugin.blocks else {}


@cache
def _read(file: Path) -> dict[str, Block]:
    try:
        (blocks,) = parse_yaml(file.read_bytes())
        return msgspec.convert(blocks, dict[str, Block])
    except (OSError, ValueError, msgspec.ValidationError) as error:
        raise plugins.BrokenPlugin(f"the blocks in {file} cannot be read: {error}") from None


def installed_blocks() -> Iterator[tuple[str, str, Block]]:
    """The kind of source, the name and the definition of each."""
    for kind in plugins.observer_kinds():
        with suppress(plugins.BrokenPlugin):  # a config that uses this kind is told the cause
            yield from ((kind, name, block) for name, block in blocks_of(plugins.observer(kind)).items())


def expand(reader: Reader, compiler: ExpressionCompiler, source: Source, rule: RuleKeys, place: Place) -> Any:
    """The `RuleKeys` that the rule's `effect` stands for, or INVALID."""
    inputs = {key: value for key, value in (rule.effect or {}).items() if key != "from"}
    block = _find(reader, source, inputs.pop("is", None), place)
    if block is INVALID:
        return INVALID
    reader.check_keys(inputs, block.required, block.optional, place)
    compiled = {
        name: compiler.templates(value, (*place, name), ("args", "result") if name in block.from_result else ("args",))
        for name, value in inputs.items()
    }
    for name, allowed in block.choices.items():
        if name in inputs and not isinstance(compiled[name], Template) and inputs[name] not in allowed:
            reader.report((*place, name), f"{inputs[name]!r} is not allowed", choose(inputs[name], allowed))
    names = {} if reader.is_faulty(place) else _names(reader, block, compiled, place)
    if reader.is_faulty(place):
        return INVALID

    def fill(text: str) -> str:
        return string.Template(text).safe_substitute(names)  # a name that is left is a syntax error at this rule

    def sentence(usual: str, if_hidden: str) -> str:
        return fill(usual if source.reveal else if_hidden or usual)

    def check(item: BlockCheck) -> ExpectationKeys:
        return ExpectationKeys(that=fill(item.that), otherwise=sentence(item.otherwise, item.else_if_hidden))

    return RuleKeys(
        name=rule.name,
        match=rule.match,
        observe={name: {"from": source.name, **_query(query, inputs)} for name, query in block.observe.items()},
        target=fill(block.target),
        expect=[check(item) for item in block.expect],
        preserve=[check(item) for item in block.preserve],
        warn=[WarningKeys(when=fill(item.when), say=sentence(item.say, item.say_if_hidden)) for item in block.warn],
    )


def _find(reader: Reader, source: Source, name: Any, place: Place) -> Any:
    try:
        offered = blocks_of(source.plugin)
    except plugins.BrokenPlugin as error:
        return reader.report(place, str(error), "repair that observer")
    if isinstance(name, str) and name in offered:
        return offered[name]
    kinds = {known: kind for kind, known, _ in installed_blocks()}
    if isinstance(name, str) and name in kinds:
        cause = f"{name} cannot look at {source.name}, which is of the kind {source.kind}"
        return reader.report((*place, "from"), cause, f"name a source with `kind: {kinds[name]}`")
    cause = "the key is, which names the block, is missing" if name is None else f"there is no block {name}"
    return reader.report((*place, "is"), cause, choose(name, offered or kinds))


def _names(reader: Reader, block: Block, inputs: Mapping[str, Any], place: Place) -> dict[str, str]:
    """The CEL that each `$name` stands for."""
    names = {name: _as_cel(value) for name, value in inputs.items()}
    for name, texts in block.let.items():
        needs = [string.Template(text).get_identifiers() for text in texts]
        ways = "give " + ", or ".join(" and ".join(f"`{each}`" for each in needed) for needed in needs)
        chosen = next((index for index, needed in enumerate(needs) if names.keys() >= set(needed)), None)
        if chosen is None:
            reader.report(place, "an input is missing", ways)
            break
        for unused in (inputs.keys() & set().union(*needs)).difference(needs[chosen], block.required):
            reader.report((*place, unused), "it does not go with the other inputs", ways)
        names[name] = string.Template(texts[chosen]).substitute(names)
    return names


def _as_cel(value: Any) -> str:
    """An expression that gives what filling in this data's templates would."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_as_cel(key)}: {_as_cel(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_as_cel, value)) + "]"
    if not isinstance(value, Template):
        return json.dumps(value, ensure_ascii=False)
    if len(value.parts) == 1:
        (source,) = value.sources
        return source if _DOTTED_NAME.fullmatch(source) else f"({source})"
    texts = (f"as_text({source}, {_as_cel(source)})" for source in value.sources)
    parts = [_as_cel(part) if isinstance(part, str) else next(texts) for part in value.parts]
    return f"({' + '.join(parts)})"


def _query(query: Mapping[str, Any], inputs: Mapping[str, Any]) -> dict[str, Any]:
    """A key whose optional input was not given is left out."""
    named = {key: value[1:] for key, value in query.items() if isinstance(value, str) and value.startswith("$")}
    fixed = {key: value for key, value in query.items() if key not in named}
    return fixed | {key: inputs[name] for key, name in named.items() if name in inputs}
