"""What loads as a config, but is very likely a slip. `check` warns of these, and nothing refuses them."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from effectcheck.config.load import Config
from effectcheck.config.reader import Problem, read_document
from effectcheck.config.rules import Obligation, Probe, Rule
from effectcheck.config.template import Template, expressions_in
from effectcheck.core.documents import Place
from effectcheck.engine.evaluation import own_observer
from effectcheck.engine.looks import LookPair

# In single braces, or in none. A file may well be called args.json.
_BARE_DATA = re.compile(r"\{\s*((?:args|result)\.[\w.]+)\s*\}|^(args\.(?!(?:json|ya?ml|txt)$)\w+)$")
_FOREIGN_PARAMETER = re.compile(r"/(:\w+|<[\w:]+>)(?=/|$)")

Slip = tuple[Place, str, str]


def slips(config: Config, path: Path) -> list[Problem]:
    reader, written = read_document(path, None)
    sections: dict[str, Sequence[Rule | Obligation]] = {"rules": config.rules, "obligations": config.obligations}
    for section, entries in sections.items():
        for index, entry in enumerate(entries):
            for place, cause, fix in _slips(entry, "witnesses" in written[section][index]):
                reader.report((section, index, *place), cause, fix)
    return sorted(reader.problems)


def _slips(entry: Rule | Obligation, has_witnesses: bool) -> Iterator[Slip]:
    for pattern in entry.match.patterns:
        if pattern.wire == "http" and (found := _FOREIGN_PARAMETER.search(pattern.text)):
            name = found[1].strip("<>").rpartition(":")[2]
            yield ("match", "http"), f"{found[1]} matches only itself", f"for a parameter, write {{{name}}}"
    for number, witness in enumerate(entry.postcondition.witnesses if entry.postcondition else ()):
        for probe in witness.probes:
            place = (*(("witnesses", number) if has_witnesses else ()), "observe", probe.name)
            if obstacle := _obstacle(probe):
                yield place, f"it can never be looked at: {obstacle}", "correct it, or its source"
            for key, value in probe.parameters.items():
                # Where call data is not allowed, as in SQL, braces are the text's own.
                for text in () if key in probe.source.plugin.fixed else _literals(value):
                    if found := _BARE_DATA.search(text):
                        fix = f'for call data, write "{{{{ {found[1] or found[2]} }}}}"'
                        yield (*place, key), f"{found[0]} is taken as plain text", fix


def _obstacle(probe: Probe) -> str:
    """Why a query that needs no call data names nothing. Nothing is looked at."""
    if any(expressions_in(probe.parameters)):
        return ""
    sight = LookPair(probe, own_observer(probe.source))
    sight.aim({})
    sight.subject()
    return str(sight.obstacle or "")


def _literals(value: Any) -> Iterator[str]:
    match value:
        case str():
            yield value
        case Template():
            yield from _literals(list(value.parts))
        case dict():
            yield from _literals(list(value.values()))
        case list():
            for item in value:
                yield from _literals(item)
