"""Loads a config file. The proxy, `check` and the packs all come through here."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct, structs
from msgspec import inspect as types

from effectcheck.config import plugins, watch
from effectcheck.config.compiler import Compiler
from effectcheck.config.keys import FORMAT_VERSION, ConfigKeys, SourceKeys
from effectcheck.config.obligations import compile_obligations
from effectcheck.config.reader import INVALID, ConfigError, Problem, Reader, choose
from effectcheck.config.rules import Obligation, Rule, Source
from effectcheck.config.settings import Settings
from effectcheck.config.source_digests import source_digests
from effectcheck.config.watch import Watch
from effectcheck.core import documents
from effectcheck.core.documents import Place
from effectcheck.core.pack import Pack
from effectcheck.core.redact import Redactor, is_secret_name, secrets_in_url

UPSTREAM = "upstream"
"""The built-in source: the wrapped server's own read tools."""


class Config(Struct, frozen=True, kw_only=True):
    settings: Settings
    sources: Mapping[str, Source] = {}
    rules: tuple[Rule, ...] = ()
    obligations: tuple[Obligation, ...] = ()
    watch: tuple[Watch, ...] = ()
    path: Path | None = None
    target: str = ""
    """The real path of the file when it was read, to notice a link that is swapped later."""
    packs: bool | Mapping[str, bool] = True
    redactor: Redactor = Redactor()
    source_digests: Mapping[str, str] = {}

    def uses(self, pack_or_rule: str) -> bool:
        return self.packs if isinstance(self.packs, bool) else self.packs.get(pack_or_rule, True)


def load(
    path: Path | None,
    overrides: Mapping[str, Any] | None = None,
    environ: Mapping[str, str] = os.environ,
    *,
    judges: bool = True,
) -> Config:
    """`overrides` are settings from flags and variables. Raises `ConfigError` with every problem.

    A command that `judges` nothing, such as `log`, does not need the `--watch` that the config's conditions rely on.
    """
    secrets = [value for name, value in environ.items() if is_secret_name(name) and not os.path.isabs(value)]
    places = (overrides or {}).get("watch", [])
    if path is None:
        config = Config(settings=_settings(Settings(), overrides, Path.cwd(), environ))
        return _watching(config, [], places, secrets, environ)
    target = os.path.realpath(path)
    reader, written = read_document(path, environ)
    keys = _keys(reader, written)
    sources = {name: _source(reader, name, entry) for name, entry in keys.sources.items()}
    if keys.rules or keys.obligations:
        sources.setdefault(UPSTREAM, _source(reader, UPSTREAM, {"kind": "tool"}))
    rules = Compiler(reader, sources).rules(keys.rules)
    obligations = compile_obligations(reader, sources, keys.obligations)
    _check_packs(reader, keys.packs)
    watch.check_names(reader, keys.watch, sources)
    reader.check()
    secrets += _secrets({"sources": keys.sources, "ledger": keys.ledger, "token": keys.control_token}, reader.variables)
    settings = Settings(**{name: getattr(keys, name) for name in Settings.__struct_fields__})
    config = Config(
        settings=_settings(settings, overrides, reader.folder, environ),
        sources=sources,
        rules=rules,
        obligations=obligations,
        path=path,
        target=target,
        packs=keys.packs,
        source_digests=source_digests(written.get("sources") or {}, reader.folder, environ),
    )
    config = _watching(config, keys.watch, places, secrets, environ)
    if judges:
        watched = [each.name for each in config.watch]
        watch.report_unwatched(reader, "rules", rules, watched)
        watch.report_unwatched(reader, "obligations", obligations, watched)
        reader.check()
    return config


def _watching(
    config: Config, names: list[str], places: list[str], secrets: list[str], environ: Mapping[str, str]
) -> Config:
    """`--watch` adds to the config's `watch`, and may name a source too."""
    reader = Reader("--watch", Path.cwd(), {}, None)
    sources = [place for place in places if place in config.sources]
    watch.check_names(reader, sources, config.sources)
    keys = watch.keys_of_places(reader, [place for place in places if place not in sources], config.sources)
    placed = [_source(reader, name, entry) for name, entry in keys.items()]
    reader.check()
    ledger = config.settings.ledger
    own_files = [state_folder(environ), *([] if "://" in ledger else [Path(os.path.expanduser(ledger)).absolute()])]
    named = [config.sources[name] for name in [*names, *sources]]
    return structs.replace(
        config,
        watch=watch.watches(named, placed, config.sources.values(), own_files),
        redactor=Redactor([*secrets, *_secrets(keys, {})]),
        source_digests={**config.source_digests, **(source_digests(keys, Path.cwd(), environ) if keys else {})},
    )


def state_folder(environ: Mapping[str, str] = os.environ) -> Path:
    return Path(environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")) / "effectcheck"


def load_pack(name: str, pack: Pack) -> tuple[Rule, ...]:
    reader, written = read_document(pack.rules, {})
    keys = _keys(reader, written)
    sources = {
        source: Source(name=source, kind=kind, plugin=plugins.observer(kind), reveal=True)
        if isinstance(kind, str)
        else Source(name=source, kind=name, plugin=kind, reveal=True)
        for source, kind in pack.sources.items()
    }
    rules = Compiler(reader, sources, pack.functions()).rules(keys.rules, name)
    reader.check()
    return rules


def read_document(path: Path, environ: Mapping[str, str] | None) -> tuple[Reader, dict[str, Any]]:
    """A YAML file of ours, with a reader that knows its lines. Raises `ConfigError`."""

    def fail(line: int, cause: str, fix: str) -> ConfigError:
        return ConfigError([Problem(str(path), line, cause, fix)])

    lines: dict[Place, int] = {}
    try:
        found = [document for document in documents.parse_yaml(path.read_bytes(), lines) if document is not None]
    except OSError as error:
        raise fail(0, f"it cannot be read: {error.strerror}", "check the path") from None
    except documents.Malformed as error:
        fix = "correct the YAML: indent with spaces, and quote a value that holds `: `, ` #`, `{{` or `!`"
        cause = error.cause
        if isinstance(error, documents.Unreadable):
            cause, _, fix = cause.partition("; ")
        raise fail(error.line, cause, fix or "correct the file") from None
    if len(found) != 1 or not isinstance(found[0], dict):
        cause = "it is empty" if not found else "it is not one mapping of keys"
        raise fail(1, cause, "write one YAML document that starts with `version: 1`")
    data = found[0]
    if type(data.get("version")) is int and data["version"] > FORMAT_VERSION:
        raise fail(lines["version",], f"version {data['version']} is newer than this effectcheck", "upgrade it")
    # Only the folder is resolved. A mounted config is often a link into a folder that the next update replaces.
    return Reader(str(path), path.absolute().parent.resolve(), lines, environ), data


def _keys(reader: Reader, written: dict[str, Any]) -> ConfigKeys:
    data = dict(written)
    for key in data.keys() & {*Settings.__struct_fields__, "sources"}:
        data[key] = reader.expand(data[key], (key,))
    keys: ConfigKeys = reader.read(data, ConfigKeys, ())
    return keys


def _source(reader: Reader, name: str, entry: dict[str, Any]) -> Any:
    place = ("sources", name)
    if entry is INVALID:
        return INVALID
    kind = entry.get("kind")
    if kind not in plugins.observer_kinds():
        cause = "the key kind is missing" if kind is None else f"there is no observer {kind}"
        return reader.report((*place, "kind"), cause, choose(kind, plugins.observer_kinds()))
    try:
        plugin = plugins.observer(kind)
    except plugins.BrokenPlugin as error:
        return reader.report((*place, "kind"), str(error), "install or repair that observer")
    common = reader.read({k: v for k, v in entry.items() if k in SourceKeys.__struct_fields__}, SourceKeys, place)
    own = {key: value for key, value in entry.items() if key not in SourceKeys.__struct_fields__}
    settings = reader.read_as(own, types.type_info(plugin.Source), place, beside=SourceKeys.__struct_fields__)
    observer = None
    if not reader.is_faulty(place):
        try:
            observer = plugin(settings, reader.folder)
        except ValueError as error:
            cause, _, fix = str(error).partition("; ")
            reader.report(place, cause, fix or "correct the source")
    return Source(
        name=name, kind=kind, plugin=plugin, observer=observer, reveal=common.reveal, eventual=common.eventual
    )


def _check_packs(reader: Reader, switches: bool | Mapping[str, bool]) -> None:
    for key in () if isinstance(switches, bool) else switches:
        name, _, rule = key.partition("/")
        known = plugins.pack_names()
        if rule and name in known:
            known = [rule.name for rule in load_pack(name, plugins.pack(name))]
        if key not in known:
            reader.report(("packs", key), "there is no such pack or rule", choose(key, known))


def _secrets(value: Any, variables: Mapping[str, str], secret: bool = False) -> list[str]:
    """What a source holds under a secret name or in a header, and the variables that went into it."""
    if isinstance(value, dict):
        return [
            found
            for key, item in value.items()
            for found in _secrets(item, variables, secret or is_secret_name(key))
            + (_variables_in(item, variables) if key in ("headers", "metadata", "env") else [])
        ]
    if not isinstance(value, str):
        return []
    if secret:
        return [value, value.rpartition(" ")[2]]
    return secrets_in_url(value)


def _variables_in(value: Any, variables: Mapping[str, str]) -> list[str]:
    return [text for text in variables.values() if text in str(value) and not os.path.isabs(text)]


def _settings(
    written: Settings, overrides: Mapping[str, Any] | None, folder: Path, environ: Mapping[str, str]
) -> Settings:
    if written.ledger and "://" not in written.ledger:
        written = structs.replace(written, ledger=str(folder / os.path.expanduser(written.ledger)))
    settings = structs.replace(written, **(overrides or {}))
    # The default run is named after the folder. The hash keeps two folders of the same name apart.
    run = f"{folder.name or 'root'}-{hashlib.sha256(os.fsencode(folder)).hexdigest()[:6]}"
    return structs.replace(
        settings,
        run=settings.run or os.fsencode(run).decode(errors="replace"),
        ledger=settings.ledger or str(state_folder(environ) / "ledger.db"),
    )
