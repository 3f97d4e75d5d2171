"""What loads as a config, but is very likely a slip. `check` warns of these, and nothing refuses them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from effectcheck.config.load import Config
from effectcheck.config.packs.load import Pack
from effectcheck.config.reader import Problem, choose, read_document
from effectcheck.config.rules import Obligation, Probe, Rule
from effectcheck.config.template import Template, expressions_in
from effectcheck.core.documents import Place
from effectcheck.engine.evaluation import own_observer
from effectcheck.engine.looks import LookPair

# In single braces, or in none. A file may well be called args.json.
_BARE_DATA = re.compile(r"\{\s*((?:args|result)\.[\w.]+)\s*\}|^(args\.(?!(?:json|ya?ml|txt)$)\w+)$")
_EXPRESSION = re.compile(r"\{\{.*\}\}", re.DOTALL)
_FOREIGN_PARAMETER = re.compile(r"/(:\w+|<[\w:]+>)(?=/|$)")
_CLOSE = 0.8

Slip = tuple[Place, str, str]


def slips(config: Config, path: Path) -> list[Problem]:
    """Those of the config, and of the packs that it names."""
    found = _in_file(path, {"rules": config.rules, "obligations": config.obligations})
    for pack in config.own_packs.values():
        found += _in_file(pack.path, {"rules": pack.rules}, pack)
    return found


def _in_file(
    path: Path, sections: Mapping[str, Sequence[Rule | Obligation]], pack: Pack | None = None
) -> list[Problem]:
    reader, written = read_document(path, None)
    for section, entries in sections.items():
        for index, entry in enumerate(entries):
            names = _misspelt(entry, pack) if pack else ()
            for place, cause, fix in (*_slips(entry, written[section][index]), *names):
                reader.report((section, index, *place), cause, fix)
    return sorted(set(reader.problems))


def _slips(entry: Rule | Obligation, written: Mapping[str, Any]) -> Iterator[Slip]:
    for pattern in entry.match.patterns:
        if pattern.wire == "http" and (found := _FOREIGN_PARAMETER.search(pattern.text)):
            name = found[1].strip("<>").rpartition(":")[2]
            yield ("match", "http"), f"{found[1]} matches only itself", f"for a parameter, write {{{name}}}"
    for key, value in (written.get("effect") or {}).items():
        for text in _literals(value):
            yield from _bare_data(("effect", key), _EXPRESSION.sub("{{}}", text))
    has_witnesses = bool(written.get("witnesses"))
    for number, witness in enumerate(entry.postcondition.witnesses if entry.postcondition else ()):
        for probe in witness.probes:
            place = (*(("witnesses", number) if has_witnesses else ()), "observe", probe.name)
            of_effect = not has_witnesses and probe.name not in (written.get("observe") or {})
            if obstacle := _obstacle(probe):
                cause = f"it can never be looked at: {obstacle}"
                yield ("effect",) if of_effect else place, cause, "correct it, or its source"
            for key, value in () if of_effect else probe.parameters.items():
                # Where call data is not allowed, as in SQL, braces are the text's own.
                for text in () if key in probe.source.plugin.fixed else _literals(value):
                    yield from _bare_data((*place, key), text)


def _bare_data(place: Place, text: str) -> Iterator[Slip]:
    if found := _BARE_DATA.search(text):
        yield place, f"{found[0]} is taken as plain text", f'for call data, write "{{{{ {found[1] or found[2]} }}}}"'


def _misspelt(rule: Rule | Obligation, pack: Pack) -> Iterator[Slip]:
    """Where a rule and its pack's `server.tools` disagree about a name."""
    tools = pack.signature.tools
    without_rule = [tool for tool in tools if not any(each.match.names("mcp", tool) for each in pack.rules)]
    for pattern in rule.match.patterns:
        if pattern.wire == "mcp" and (close := get_close_matches(pattern.text, without_rule, n=1, cutoff=_CLOSE)):
            cause = f"{pattern.text} is not in server.tools, where {close[0]} has no rule"
            yield ("match", "tool"), cause, "use the server's spelling in both places"
    shapes = [tools.get(pattern.text) for pattern in rule.match.patterns]
    if all(shapes):
        known = {name for shape in shapes if shape for name in (*shape.required, *shape.optional)}
        for name, needed in _arguments_read(rule):
            # Rules may share a part that allows for an argument which only some of their tools have.
            if name not in known and (needed or get_close_matches(name, known, cutoff=_CLOSE)):
                yield (), f"args.{name} is not an argument of its tool in server.tools", choose(name, known)


def _arguments_read(rule: Rule | Obligation) -> Iterator[tuple[str, bool]]:
    """Each name, and whether the rule takes it for granted."""
    expressions = [rule.match.when] if rule.match.when else []
    for witness in rule.postcondition.witnesses if rule.postcondition else ():
        expressions += [expectation.that for expectation in witness.expectations]
        expressions += expressions_in([probe.parameters for probe in witness.probes])
    for reads in (expression.reads for expression in expressions):
        for path in reads.paths:
            if path[0] == "args" and path[1:] and isinstance(path[1], str):
                yield path[1], reads.trips_without(path[:2])


def _obstacle(probe: Probe) -> str:
    """Why a query that needs no call data names nothing. Nothing is looked at."""
    if probe.source.observer is None or any(expressions_in(probe.parameters)):
        return ""
    pair = LookPair(probe, own_observer(probe.source))
    pair.aim({})
    pair.subject()
    return str(pair.obstacle or "")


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
