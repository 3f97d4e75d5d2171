"""A config from one release opens whole in every later one. The ledger's like is tests/ledger/test_formats.py."""

import shutil
from pathlib import Path

import pytest
from msgspec.structs import asdict

from effectcheck.config.keys import FORMAT_VERSION
from effectcheck.config.load import load
from effectcheck.config.reader import ConfigError
from effectcheck.config.settings import Settings
from effectcheck.core.documents import parse_yaml
from tests.promises.surface import promised
from tests.support import certificates
from tests.support.grpc import descriptor_set

FORMATS = Path(__file__).with_name("formats")


def used(name, value):
    for item in value if isinstance(value, list) else ():
        yield from used(name, item)
    for key, item in value.items() if isinstance(value, dict) else ():
        yield f"{name}.{key}"
        yield from used(f"{name}.{key}", item)


def keys_in(path):
    [config] = parse_yaml(path.read_bytes())
    found = set(used("config", config))
    for source in config["sources"].values():
        found |= {*used("source", source), *used(f"source.{source['kind']}", source)}
    for rule in config["rules"]:
        for witness in rule.get("witnesses", [rule]):
            for query in witness.get("observe", {}).values():
                found |= set(used(f"query.{config['sources'].get(query['from'], {'kind': 'tool'})['kind']}", query))
    return found


def test_the_fixtures_of_this_format_use_every_key():
    found = keys_in(FORMATS / f"{FORMAT_VERSION}.yaml") | keys_in(FORMATS / f"{FORMAT_VERSION}-additions.yaml")
    [pack] = parse_yaml((FORMATS / f"{FORMAT_VERSION}-pack.yaml").read_bytes())
    found |= {*used("pack", pack), *used("ask", list(pack["server"]["ask"].values()))}
    every = {line.split()[1] for line in promised() if line.startswith("key ") and not line.startswith("key cases")}
    assert sorted(every - found) == []


def test_a_config_of_format_1_opens_whole(tmp_path):
    issued = certificates.make(tmp_path / "issued")
    for name, path in (("ca", issued.ca), ("cert", issued.client_cert), ("key", issued.client_key)):
        shutil.copy(path, tmp_path / f"{name}.pem")
    (tmp_path / "shop.binpb").write_bytes(descriptor_set())

    config = load(Path(shutil.copy(FORMATS / "1.yaml", tmp_path)), environ={"TOKEN": "a-token"})

    settings, defaults = config.settings, asdict(Settings())
    added = asdict(load(FORMATS / "1-additions.yaml").settings)
    assert [name for name, value in asdict(settings).items() if value == defaults[name] == added[name]] == []
    times = (settings.budget, settings.turn_wait, settings.follow_up, settings.grace, settings.retention)
    assert times == (3, 0.5, 60, 10, 30 * 86400)
    assert (settings.tls_key, settings.control_token) == (tmp_path.resolve() / "key.pem", "a-token")
    assert (config.uses("git"), config.uses("filesystem")) == (False, True)
    assert (config.sources["work"].reveal, config.sources["db"].eventual, len(config.sources)) == (True, True, 13)

    dry_run, save, deploy = config.rules
    assert dry_run.reads and dry_run.match.when
    assert {pattern.wire for pattern in save.match.patterns} == {"mcp", "http", "grpc"}
    assert (save.mode, save.postcondition.settle, save.postcondition.budget) == ("enforce", 0.25, 5)
    assert save.retry_guard and save.error_when and save.postcondition.target and save.postcondition.subject
    assert [each.preserves for each in save.postcondition.witnesses[0].expectations] == [False, False, True]
    assert (save.shape.drop, len(save.shape.drop_text), deploy.shape.keep) == ({"success"}, 1, {"id"})
    assert len({probe.source.kind for probe in deploy.postcondition.witnesses[0].probes}) == 10
    assert [(each.name, each.postcondition.reads_before) for each in config.obligations] == [
        ("summary", True),
        ("committed", True),
    ]


def test_a_config_of_a_newer_format_is_refused(tmp_path):
    (tmp_path / "c.yaml").write_text(f"version: {FORMAT_VERSION + 1}\nnew_key: 1\n")
    with pytest.raises(ConfigError, match="newer than this effectcheck"):
        load(tmp_path / "c.yaml")
