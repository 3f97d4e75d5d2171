"""Real servers that more than one group of tests starts."""

import getpass
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.support import install
from tests.support.processes import background, free_port

FILESYSTEM_VERSION = "2026.8.31"


def filesystem(*folders: str | Path, version: str = FILESYSTEM_VERSION) -> list[str]:
    """The command line of the official filesystem server."""
    modules = install.npm(f"@modelcontextprotocol/server-filesystem@{version}") / "node_modules"
    script = modules / "@modelcontextprotocol/server-filesystem/dist/index.js"
    return [install.node(), str(script), *map(str, folders)]


@contextmanager
def kinto(folder: Path) -> Iterator[str]:
    """Gives its URL. It keeps its data in memory."""
    program, port = install.venv("kinto==26.5.0") / "bin" / "kinto", free_port()
    memory = ["--backend", "memory", "--cache-backend", "memory", "--host", "127.0.0.1"]
    install.run(program, "init", *memory, "--ini", "kinto.ini", cwd=folder)
    with background([program, "start", "--ini", "kinto.ini", "--port", str(port)], port=port, cwd=folder):
        yield f"http://127.0.0.1:{port}"


@contextmanager
def redis(folder: Path, *options: str) -> Iterator[int]:
    """Gives its port. It saves nothing."""
    program, port = install.conda("redis-server=8.8.0", provides="redis-server") / "bin" / "redis-server", free_port()
    with background(
        [program, "--bind", "127.0.0.1", "--port", str(port), "--save", "", *options], port=port, cwd=folder
    ):
        yield port


@contextmanager
def mysql(folder: Path) -> Iterator[int]:
    """Gives its port. `root` has no password."""
    program, port = install.conda("mysql-server=8.4.2", provides="mysqld") / "bin" / "mysqld", free_port()
    quick = ["--innodb-flush-method=nosync", "--skip-innodb-doublewrite", "--innodb-redo-log-capacity=8M"]
    argv = [program, "--no-defaults", f"--user={getpass.getuser()}", f"--datadir={folder / 'data'}", *quick]
    install.run(*argv, "--initialize-insecure")
    local = ["--bind-address=127.0.0.1", f"--port={port}", "--socket=mysql.sock", "--mysqlx=OFF", "--sync-binlog=0"]
    with background([*argv, *local, "--performance-schema=OFF"], port=port):
        yield port
