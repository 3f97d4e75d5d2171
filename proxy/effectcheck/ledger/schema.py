"""The stored format. It is kept for good: to change it, append a migration, and never edit an old one.

A record is stored whole, as JSON. The other columns repeat what queries need of it. Times are Unix seconds.
"""

from effectcheck.engine.ledger import LedgerError

_FIRST = """
CREATE TABLE runs (
    id {serial},
    name TEXT NOT NULL,
    owner TEXT,
    opened DOUBLE PRECISION NOT NULL,
    closed DOUBLE PRECISION,
    last_call TEXT
);
CREATE UNIQUE INDEX runs_open ON runs (name) WHERE closed IS NULL;
CREATE INDEX runs_by_name ON runs (name, id);
CREATE INDEX runs_closed ON runs (closed) WHERE closed IS NOT NULL;

-- Calls that have no verdict yet. Those of a dead proxy are interrupted.
CREATE TABLE flights (
    id TEXT NOT NULL PRIMARY KEY,
    run BIGINT NOT NULL,
    proxy TEXT NOT NULL,
    started DOUBLE PRECISION NOT NULL,
    intent TEXT NOT NULL
){clustered};

-- Calls, each with its latest verdict.
CREATE TABLE calls (
    id TEXT NOT NULL PRIMARY KEY,
    run BIGINT NOT NULL,
    proxy TEXT NOT NULL,
    tool TEXT NOT NULL,
    started DOUBLE PRECISION NOT NULL,
    -- When it ended or, if it is pending, when it stops being looked at.
    busy_until DOUBLE PRECISION NOT NULL,
    pending INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    status TEXT NOT NULL,
    reason TEXT NOT NULL,
    fingerprint TEXT,
    subjects TEXT NOT NULL,
    intent TEXT NOT NULL,
    judgement TEXT NOT NULL
);
CREATE INDEX calls_by_time ON calls (started);
CREATE INDEX calls_by_run ON calls (run, started);
CREATE INDEX calls_by_tool ON calls (tool, started);
CREATE INDEX calls_by_status ON calls (status, started);
CREATE INDEX calls_by_reason ON calls (reason, started);
CREATE INDEX calls_busy ON calls (busy_until);
CREATE INDEX calls_alike ON calls (run, fingerprint, started) WHERE fingerprint IS NOT NULL;

-- The verdicts that later ones replaced.
CREATE TABLE revisions (
    call TEXT NOT NULL,
    revision INTEGER NOT NULL,
    judgement TEXT NOT NULL,
    PRIMARY KEY (call, revision)
);

-- A row for each subject of a call that left it wrong. It is mended once a later call on it is VERIFIED.
CREATE TABLE failures (
    call TEXT NOT NULL,
    subject TEXT NOT NULL,
    run BIGINT NOT NULL,
    started DOUBLE PRECISION NOT NULL,
    mended INTEGER NOT NULL,
    PRIMARY KEY (call, subject)
);
CREATE INDEX failures_by_subject ON failures (run, subject, mended);

-- Running counts of latest verdicts, so that no overview has to count calls.
CREATE TABLE hourly (
    hour BIGINT NOT NULL,
    run BIGINT NOT NULL,
    status TEXT NOT NULL,
    calls BIGINT NOT NULL,
    PRIMARY KEY (run, hour, status)
){clustered};
CREATE INDEX hourly_by_time ON hourly (hour);
CREATE TABLE totals (
    run BIGINT NOT NULL,
    tool TEXT NOT NULL,
    status TEXT NOT NULL,
    reason TEXT NOT NULL,
    calls BIGINT NOT NULL,
    PRIMARY KEY (run, tool, status, reason)
){clustered};

CREATE TABLE declarations (
    position {serial},
    run BIGINT NOT NULL,
    name TEXT NOT NULL,
    digest TEXT NOT NULL,
    declaration TEXT NOT NULL,
    UNIQUE (run, name, digest)
);
CREATE TABLE standings (
    position {serial},
    run BIGINT NOT NULL,
    name TEXT NOT NULL,
    digest TEXT NOT NULL,
    standing TEXT NOT NULL
);
CREATE INDEX standings_by_obligation ON standings (run, name, digest, position);
CREATE TABLE submissions (
    run BIGINT NOT NULL,
    witness TEXT NOT NULL,
    -- The run's last call at the time, and whether any was unfinished.
    last_call TEXT,
    busy INTEGER NOT NULL,
    submission TEXT NOT NULL,
    PRIMARY KEY (run, witness)
);
CREATE TABLE gaps (
    run BIGINT NOT NULL,
    since DOUBLE PRECISION NOT NULL,
    proxy TEXT NOT NULL,
    gap TEXT NOT NULL,
    PRIMARY KEY (run, since, proxy)
);

-- One row, which is written to learn whether the ledger can be.
CREATE TABLE probe (at DOUBLE PRECISION NOT NULL);
INSERT INTO probe VALUES (0)
"""

MIGRATIONS = [_FIRST]
"""The first makes format 1 from nothing, the second would make format 2 from that, and so on."""


def current() -> int:
    return len(MIGRATIONS)


def upgrade(found: int, *, serial: str, clustered: str = "") -> list[str]:
    """The statements that bring a ledger to the current format.

    `serial` is the type of a key that counts up, and `clustered` ends a table that is best stored by its key.
    """
    scripts = [script.format(serial=serial, clustered=clustered) for script in MIGRATIONS[found:]]
    return [statement for script in scripts for statement in script.split(";\n")]


def refuse_newer(found: int, location: str) -> None:
    if found > current():
        raise LedgerError(
            f"the ledger {location} has format {found}, and this effectcheck knows formats up to {current()}. "
            "It was left untouched: upgrade effectcheck, or choose another --ledger"
        )
