"""Loads a pack's file, which is a config's `sources` and `rules`, and the way to know their server."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from effectcheck.config.compiler import Compiler
from effectcheck.config.keys import PackKeys, ServerKeys
from effectcheck.config.packs.locate import Locator
from effectcheck.config.reader import INVALID, Reader, choose, read_document
from effectcheck.config.rules import Rule, Source
from effectcheck.config.source_digests import source_digests
from effectcheck.config.sources import UPSTREAM, read_source, secrets_in
from effectcheck.core import extras
from effectcheck.core.pack import Locate, PackCode, Signature, ToolShape

_GLOB = re.compile(r"[*?\[]")


class Pack(Struct, frozen=True, kw_only=True, eq=False):
    name: str
    path: Path
    describe: str
    signature: Signature
    sources: Mapping[str, Source]
    """One that depends on the server has no observer, until `locate` finds it."""
    rules: tuple[Rule, ...]
    locate: Locate
    checks_arguments: bool
    """Whether its rules themselves see to an argument that the tool does not have."""
    fallback: bool
    """Whether its rules stand back from a call that a rule of the config checks."""
    missing_extra: str
    """What to install, if the extra that it needs is not there. Its sources are then out of reach."""
    secrets: Sequence[str]


def load_pack(name: str, path: Path, environ: Mapping[str, str] | None, code: PackCode) -> Pack:
    """A built-in pack has no `environ`, and only it has `code`. Raises `ConfigError` with every problem."""
    reader, written = read_document(path, environ)
    expanded = {key: reader.expand(value, (key,)) if key == "sources" else value for key, value in written.items()}
    keys: PackKeys = reader.read(expanded, PackKeys, ())
    locator = Locator(reader, keys.server)
    sources = {own: Source(name=own, kind=name, plugin=plugin, reveal=True) for own, plugin in code.sources.items()}
    for own, entry in {UPSTREAM: {"kind": "tool"}, **keys.sources}.items():
        sources[own] = locator.add(own, entry) if "{{" in str(entry) else read_source(reader, own, entry)
    if environ is not None and not reader.problems:
        digests = source_digests(written.get("sources") or {}, reader.folder, environ)
        sources = {own: replace(source, digest=digests.get(own, source.kind)) for own, source in sources.items()}
    missing_extra = _missing_extra(reader, keys.extra)
    rules = Compiler(reader, sources, code.functions()).rules(keys.rules, name)
    signature = _signature(reader, keys.server, rules)
    reader.check()
    return Pack(
        name=name,
        path=path,
        describe=keys.describe,
        signature=signature,
        sources=sources,
        rules=rules,
        locate=code.locate or locator.locate,
        checks_arguments=code.locate is not None,
        fallback=keys.fallback,
        missing_extra=missing_extra,
        secrets=secrets_in({own: keys.sources[own] for own in keys.sources if sources[own].observer}, reader.variables),
    )


def _signature(reader: Reader, keys: ServerKeys, rules: Sequence[Rule]) -> Signature:
    """The tools by which the pack's server is known. With no `tools` key, they are those that the rules name."""
    tools: dict[str, ToolShape | None] = {
        tool: ToolShape.of(name for name in arguments if name is not INVALID)
        for tool, arguments in keys.tools.items()
        if arguments is not INVALID
    }
    if not keys.tools:
        patterns = (pattern for rule in rules for pattern in rule.match.patterns if pattern.wire == "mcp")
        tools = {pattern.text: None for pattern in patterns if not _GLOB.search(pattern.text)}
    if keys.min_tools is not None and not 1 <= keys.min_tools <= len(tools) and not reader.is_faulty(("server",)):
        cause = f"the pack knows a server by {len(tools)} tools"
        reader.report(("server", "min_tools"), cause, "write a number from 1 to that, or add to `tools`")
    return Signature(tools, keys.min_tools)


def _missing_extra(reader: Reader, extra: str) -> str:
    if extra and extra not in extras.requirements():
        reader.report(("extra",), f"effectcheck has no extra {extra}", choose(extra, extras.requirements()))
    elif extra and not extras.is_installed(extra):
        return extras.not_installed(extra)
    return ""
