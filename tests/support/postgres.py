"""A real PostgreSQL from conda-forge, on loopback.

    @pytest.fixture(scope="module")
    def postgres():
        with Postgres() as server:
            yield server

    def test_something(postgres):
        url = postgres.new_database()
        postgres.sql(url, "CREATE TABLE t (id int)")

`stop` and `start` keep the port and the data.
"""

import itertools
import os
import pwd
import re
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from tests.support import install
from tests.support.processes import PATIENCE_SECONDS, end, free_port, wait_until

VERSION = "17"


def prefix() -> Path:
    """The installation, with `psql` in `bin`."""
    return install.conda(f"postgresql={VERSION}", provides="postgres")


class Postgres:
    def __init__(self, standby_of: "Postgres | None" = None) -> None:
        self._primary = standby_of
        self.port = free_port()
        self.password = standby_of.password if standby_of else secrets.token_hex(12)
        self._databases = itertools.count(1)
        self._process: subprocess.Popen | None = None

    def __enter__(self) -> Self:
        with ExitStack() as cleanup:
            self._folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="effectcheck-pg-")))
            self._prefix = prefix()
            self._run_as: dict[str, Any] = {"cwd": self._folder, "env": {"PATH": os.defpath, "TZ": "UTC"}}
            if os.geteuid() == 0:
                # PostgreSQL refuses to run as root, and nobody else can enter root's cache.
                nobody = pwd.getpwnam("nobody")
                os.chown(self._folder, nobody.pw_uid, nobody.pw_gid)
                self._prefix = _relocate(self._prefix, self._folder / "prefix")
                self._run_as |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            self._create()
            cleanup.callback(self.stop)
            self.start()
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def url(self, database: str = "postgres") -> str:
        return f"postgresql://postgres:{self.password}@127.0.0.1:{self.port}/{database}"

    @property
    def log(self) -> str:
        return (self._folder / "log").read_text(errors="replace")

    def new_database(self) -> str:
        """The URL of an empty database."""
        name = f"test_{next(self._databases)}"
        self.sql(self.url(), f"CREATE DATABASE {name}")
        return self.url(name)

    def sql(self, url: str, script: str) -> list[str]:
        """Run statements through psql, and return the rows as `1|100`."""
        done = subprocess.run([*psql(url), "-c", script], capture_output=True, text=True, timeout=PATIENCE_SECONDS)
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()

    def start(self) -> None:
        settings = ["listen_addresses=127.0.0.1", f"port={self.port}", "unix_socket_directories=", "fsync=off"]
        with (self._folder / "log").open("ab") as output:
            process = self._process = subprocess.Popen(
                [self._prefix / "bin/postgres", "-D", "data", *(f"--{setting}" for setting in settings)],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                **self._run_as,
            )
        ready = [prefix() / "bin/pg_isready", "-q", "-d", self.url()]
        wait_until(lambda: process.poll() is not None or subprocess.call(ready) == 0, "PostgreSQL is ready")
        assert process.poll() is None, self.log[-4000:]

    def stop(self) -> None:
        """Drop every connection, and shut down."""
        if process := self._process:
            self._process = None
            process.send_signal(signal.SIGINT)
            try:
                process.wait(PATIENCE_SECONDS)
            finally:
                end(process)

    def _create(self) -> None:
        (self._folder / "password").write_text(self.password)
        (self._folder / "password").chmod(0o644)
        options = ["--username=postgres", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C"]
        initdb = [self._prefix / "bin/initdb", "--no-sync", *options, "data"]
        if self._primary:
            initdb = [self._prefix / "bin/pg_basebackup", "-RNc", "fast", "-D", "data", "-d", self._primary.url()]
        done = subprocess.run(initdb, capture_output=True, text=True, **self._run_as)
        assert done.returncode == 0, done.stdout + done.stderr


def psql(url: str) -> list[str]:
    """A command line that prints bare rows, and stops at the first error."""
    return [str(prefix() / "bin/psql"), "-X", "-q", "-A", "-t", "-v", "ON_ERROR_STOP=1", "-d", url]


def _relocate(source: Path, target: Path) -> Path:
    def link(old: str, new: str) -> None:
        try:
            os.link(old, new)
        except OSError:
            shutil.copy2(old, new)

    unused = shutil.ignore_patterns("include", "man", "doc", "terminfo", "conda-meta")
    shutil.copytree(source, target, symlinks=True, copy_function=link, ignore=unused)
    # The programs hold the paths of their data files. conda pads each with NULs, so there is room for another.
    old, new = os.fsencode(source), os.fsencode(target)
    path = re.compile(re.escape(old) + rb"(/[\w/]*)\0+")
    for program in (target / "bin/postgres", target / "bin/initdb"):
        moved = path.sub(lambda found: (new + found[1]).ljust(len(found[0]), b"\0"), program.read_bytes())
        program.unlink()
        program.write_bytes(moved)
        program.chmod(0o755)
    return target
