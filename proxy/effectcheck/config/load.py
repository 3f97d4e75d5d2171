"""Loads a config file. The proxy, a reload and `check` all come through here."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct, structs

from effectcheck.config import watch
from effectcheck.config.compiler import Compiler
from effectcheck.config.keys import ConfigKeys, ServerKeys
from effectcheck.config.obligations import compile_obligations
from effectcheck.config.packs import installed
from effectcheck.config.packs.choice import choose_packs
from effectcheck.config.packs.load import Pack
from effectcheck.config.reader import Reader, read_document
from effectcheck.config.rules import Obligation, Rule, Source
from effectcheck.config.settings import Settings
from effectcheck.config.source_digests import source_digests
from effectcheck.config.sources import UPSTREAM, read_source, secrets_in
from effectcheck.config.watch import Watch
from effectcheck.core.observer import Observer
from effectcheck.core.redact import Redactor, is_secret_name

_PACK_BY_PATH = "`packs: {NAME: ./FILE.yaml}`"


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
    own_packs: Mapping[str, Pack] = {}
    """Those that it names by path. One takes the place of a built-in pack of its name."""
    redactor: Redactor = Redactor()
    source_digests: Mapping[str, str] = {}

    def uses(self, pack_or_rule: str) -> bool:
        return self.packs if isinstance(self.packs, bool) else self.packs.get(pack_or_rule, True)

    def pack(self, name: str) -> Pack | None:
        return self.own_packs.get(name) or (installed.pack(name) if name in installed.names() else None)

    def observers(self) -> list[Observer]:
        """Those of its sources, and of its own packs'. They are closed when the config is done with."""
        groups = (self.sources, *(pack.sources for pack in self.own_packs.values()))
        return [source.observer for sources in groups for source in sources.values() if source.observer]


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
    if upstream := (overrides or {}).get("upstream"):  # so a source that names the variable follows the flag too
        environ = {**environ, "EFFECTCHECK_UPSTREAM": upstream}
    reader, written = read_document(path, environ)
    keys = _keys(reader, written)
    sources = {name: read_source(reader, name, entry) for name, entry in keys.sources.items()}
    if keys.rules or keys.obligations:
        sources.setdefault(UPSTREAM, read_source(reader, UPSTREAM, {"kind": "tool"}))
    rules = Compiler(reader, sources).rules(keys.rules)
    obligations = compile_obligations(reader, sources, keys.obligations)
    switches, own_packs = choose_packs(reader, keys.packs, environ)
    watch.check_names(reader, keys.watch, sources)
    reader.check()
    secrets += secrets_in(
        {"sources": keys.sources, "ledger": keys.ledger, "token": keys.control_token}, reader.variables
    )
    secrets += [secret for pack in own_packs.values() for secret in pack.secrets]
    settings = Settings(**{name: getattr(keys, name) for name in Settings.__struct_fields__})
    config = Config(
        settings=_settings(settings, overrides, reader.folder, environ),
        sources=sources,
        rules=rules,
        obligations=obligations,
        path=path,
        target=target,
        packs=switches,
        own_packs=own_packs,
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
    placed = [read_source(reader, name, entry) for name, entry in keys.items()]
    watch.check_names(reader, [*keys], dict(zip(keys, placed, strict=True)))
    reader.check()
    named = [config.sources[name] for name in [*names, *sources]]
    return structs.replace(
        config,
        watch=watch.watches(named, placed, config.sources.values(), own_files(config.settings, environ)),
        redactor=Redactor([*secrets, *secrets_in(keys, {})]),
        source_digests={**config.source_digests, **(source_digests(keys, Path.cwd(), environ) if keys else {})},
    )


def state_folder(environ: Mapping[str, str] = os.environ) -> Path:
    return Path(environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")) / "effectcheck"


def default_run(folder: Path) -> str:
    """It is named after the folder. The hash keeps two folders of the same name apart."""
    name = f"{folder.name or 'root'}-{hashlib.sha256(os.fsencode(folder)).hexdigest()[:6]}"
    return os.fsencode(name).decode(errors="replace")


def own_files(settings: Settings, environ: Mapping[str, str] = os.environ) -> list[Path]:
    """What effectcheck itself writes to, and a watched folder leaves out."""
    ledger = settings.ledger
    return [state_folder(environ), *([] if "://" in ledger else [Path(os.path.expanduser(ledger)).absolute()])]


def _keys(reader: Reader, written: dict[str, Any]) -> ConfigKeys:
    data = dict(written)
    if isinstance(server := data.get("server"), dict) and server.keys() & ServerKeys.__struct_fields__:
        reader.report(("server",), "this file is a pack, not a config", f"name it in a config, as in {_PACK_BY_PATH}")
        reader.check()
    if isinstance(packs := data.get("packs"), list) or str(packs).endswith((".yaml", ".yml")):
        reader.report(("packs",), "expected a mapping from names to paths, or false", f"write {_PACK_BY_PATH}")
        del data["packs"]
    for key in data.keys() & {*Settings.__struct_fields__, "sources"}:
        data[key] = reader.expand(data[key], (key,))
    keys: ConfigKeys = reader.read(data, ConfigKeys, ())
    return keys


def _settings(
    written: Settings, overrides: Mapping[str, Any] | None, folder: Path, environ: Mapping[str, str]
) -> Settings:
    if written.ledger and "://" not in written.ledger:
        written = structs.replace(written, ledger=str(folder / os.path.expanduser(written.ledger)))
    settings = structs.replace(written, **(overrides or {}))
    return structs.replace(
        settings,
        run=settings.run or default_run(folder),
        ledger=settings.ledger or str(state_folder(environ) / "ledger.db"),
    )
