"""These run in the frameworks' own environment, started by ../test_frameworks.py."""

import os
import shutil
import sys
from pathlib import Path

import pytest

import effectcheck

ROOT = Path(__file__).parents[4]
sys.path.append(str(ROOT / "examples/python"))
os.environ.update(
    ADK_SUPPRESS_EXPERIMENTAL_FEATURE_WARNINGS="1",
    DO_NOT_TRACK="1",
    LANGSMITH_TRACING="false",
    OPENAI_AGENTS_DISABLE_TRACING="1",
    PYDANTIC_AI_NO_VERSION_CHECK="1",
)


@pytest.fixture
def open_shop(tmp_path, monkeypatch):
    """Order 7 came back, and 130 are owed."""
    import shop

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EFFECTCHECK_BUDGET", "20s")
    shutil.copy(ROOT / "examples/python/effectcheck.yaml", tmp_path)
    shop.open_shop()


@pytest.fixture
def verifier(open_shop):
    with effectcheck.Verifier("effectcheck.yaml", ledger="ledger.db") as made:
        yield made


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """Makes verifiers whose one rule looks through the agent's own tool `ticket`."""
    monkeypatch.chdir(tmp_path)
    Path("desk.yaml").write_text("""\
version: 1
budget: 20s
rules:
  - name: rename
    match: {tool: rename}
    observe: {ticket: {from: upstream, tool: ticket, arguments: {id: "{{ args.id }}"}}}
    expect: [after.ticket.json.title == args.title]
""")
    made = []

    def make(config="desk.yaml", **settings):
        made.append(effectcheck.Verifier(config, ledger="ledger.db", **settings))
        return made[-1]

    yield make
    for each in made:
        each.close()
