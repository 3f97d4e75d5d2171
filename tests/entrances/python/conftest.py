import sqlite3

import pytest

import effectcheck

CONFIG = """\
version: 1
budget: 20s
sources:
  upstream: {kind: tool, reveal: true}
rules:
  - name: save
    match: {tool: save}
    observe: {note: {from: upstream, tool: fetch, arguments: {key: "{{ args.key }}"}}}
    expect: [after.note.text == args.text]
"""


@pytest.fixture
def verifier_of(tmp_path, monkeypatch):
    """Makes verifiers in the test's folder, and closes them."""
    monkeypatch.chdir(tmp_path)
    made = []

    def make(config=CONFIG, **settings):
        if config:
            (tmp_path / "effectcheck.yaml").write_text(config)
        made.append(effectcheck.Verifier(config and "effectcheck.yaml", **settings))
        return made[-1]

    yield make
    for verifier in made:
        verifier.close()


@pytest.fixture
def verifier(verifier_of):
    return verifier_of()


@pytest.fixture
def said():
    return lambda verifier: [f"{verdict.status} {verdict.reason}" for verdict in verifier.verdicts()]


@pytest.fixture
def notes(verifier):
    """A read of notes that are kept in a dict."""
    kept = {}

    @verifier.tool(reads=True)
    def fetch(key):
        return kept.get(key)

    return kept


@pytest.fixture
def db():
    """It belongs to the thread that made it."""
    connection = sqlite3.connect(":memory:")
    connection.execute("CREATE TABLE notes (key PRIMARY KEY, text)")
    yield connection
    connection.close()
