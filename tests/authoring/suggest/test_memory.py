"""The draft for the memory server, with its pack off."""

import sys

from tests.authoring.suggest import lossy
from tests.authoring.suggest.trials import WHOLE, Write, measure, suggest
from tests.support import install
from tests.support.stdio import Proxy


def scenes(client):
    def entity(name, *observations):
        return {"name": name, "entityType": "service", "observations": list(observations)}

    def relations(name):
        return [{"from": name, "to": other, "relationType": "uses"} for other in ("Db", "Cache")]

    def known(name):
        client.call(
            "create_entities", entities=[entity(one, "tls", "port 80") for one in (name, name + "b", "Db", "Cache")]
        )
        return name

    def related(name):
        client.call("create_relations", relations=relations(known(name)))
        return relations(name)

    return [
        lambda name: Write(
            "create_entities",
            {"entities": [entity(name, "tls", "Zoë"), entity(name + "b")]},
            ["entities.1", "entities.0.observations.1"],
        ),
        lambda name: Write("create_relations", {"relations": relations(known(name))}, ["relations.1"]),
        lambda name: Write("delete_entities", {"entityNames": [known(name), name + "b"]}, ["entityNames.1"]),
        lambda name: Write("delete_relations", {"relations": related(name)}, ["relations.0"]),
    ]


def test_honest_writes_are_verified_and_lost_ones_fail(tmp_path):
    server = install.npm("@modelcontextprotocol/server-memory@2026.8.31") / "node_modules/.bin/mcp-server-memory"
    file = tmp_path / "memory.jsonl"
    env = {"MEMORY_FILE_PATH": str(file)}
    draft = suggest("--", server, env=env)
    assert not file.exists()
    (tmp_path / "c.yaml").write_text(draft + "packs: false\n")
    options = ["-c", tmp_path / "c.yaml", "--budget", "20s"]

    def send(write, fault):
        told = (
            {"lossy/claim": {"content": []}}
            if fault == WHOLE
            else {"lossy/body": write.with_fault(fault)}
            if fault
            else {}
        )
        reply = client.request("tools/call", {"name": write.target, "arguments": write.body, "_meta": told})
        return reply.status, reply.reason

    with Proxy([sys.executable, lossy.__file__, server], ledger=tmp_path / "l.db", options=options, env=env) as client:
        client.initialize()
        measure("Memory server", draft, scenes(client), send, workers=1)
