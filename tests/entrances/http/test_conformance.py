"""The official conformance suite scores through the proxy what its reference server scores alone."""

import re
import subprocess
import sys
import tarfile

import pytest

from tests.support import install
from tests.support.http import network_proxy
from tests.support.processes import background, free_port

SDK = "mcp==2.4.1"
SUITE = "@modelcontextprotocol/conformance"


def fetch_reference_server(folder):
    """It ships only in the SDK's source archive."""
    pip = install.venv("pip", "hatchling", "uv-dynamic-versioning") / "bin" / "pip"  # pip reads metadata with these
    install.run(pip, "download", "--no-deps", "--no-build-isolation", "--no-binary", "mcp", "--dest", folder, SDK)
    with tarfile.open(next(folder.glob("*.tar.gz"))) as archive:
        archive.extractall(folder, [item for item in archive if "/everything-server/" in item.name], filter="data")


@pytest.fixture(scope="module")
def enforcing(tmp_path_factory):
    source = next(install.cached("sdist", [SDK], fetch_reference_server).glob("*/examples/servers/everything-server"))
    port = free_port()
    with (
        background([sys.executable, "-m", "mcp_everything_server", "--port", str(port)], port=port, cwd=source),
        network_proxy(f"http://127.0.0.1:{port}", tmp_path_factory.mktemp("p"), options=["--mode", "enforce"]) as proxy,
    ):
        yield proxy


@pytest.mark.parametrize(("revision", "scenarios"), [("2025-11-25", 30), ("2026-07-28", 37)])
def test_every_scored_scenario_passes(enforcing, tmp_path, revision, scenarios):
    node = install.conda("nodejs=22", provides="node") / "bin" / "node"
    suite = install.npm(f"{SUITE}@0.2.0-alpha.12") / "node_modules" / SUITE / "dist/index.js"
    verdicts = len(enforcing.log())

    argv = [node, suite, "server", "--url", f"{enforcing.url}/mcp", "--requirements", revision]
    done = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True)

    summary = done.stdout.rpartition("=== SUMMARY")[2]
    scored = set(re.findall(r"^[✓✗] ([\w-]+):", summary, re.M)) - set(re.findall(r"^  [✓✗] ([\w-]+) ", summary, re.M))
    passed = scored.intersection(re.findall(r"^✓ ([\w-]+): \d+ passed, 0 failed", summary, re.M))
    assert (len(passed), len(scored), done.returncode) == (scenarios, scenarios, 0), summary + done.stderr
    assert len(enforcing.log()) > verdicts
