"""The PostgreSQL ledger behind a real PgBouncer."""

import os
import shutil
from contextlib import contextmanager

import pytest

from effectcheck.engine.ledger import LedgerError
from tests.ledger.records import entry, reasons
from tests.support import install
from tests.support.processes import background, free_port
from tests.telemetry import debian

A = ("file", "work", "a.txt")
pytestmark = pytest.mark.parametrize("location", ["postgres"], indirect=True)


@contextmanager
def pgbouncer(postgres, folder, mode):
    program, env, port = shutil.which("pgbouncer"), {}, free_port()
    if not program:  # Debian's names for the libraries differ between its releases
        program = debian.unpacked("pgbouncer") / "usr/sbin/pgbouncer"
        env = {"LD_LIBRARY_PATH": str(install.conda("libevent=2.1.12", "c-ares=1") / "lib")}
    (folder / "pgbouncer.ini").write_text(
        f"[databases]\npostgres = host=127.0.0.1 port={postgres.port} user=postgres password={postgres.password}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        f"auth_type = any\npool_mode = {mode}\n"
    )
    as_user = ["--user", "nobody"] if os.geteuid() == 0 else []
    with background([program, *as_user, folder / "pgbouncer.ini"], port=port, env=env):
        yield f"postgresql://postgres@127.0.0.1:{port}/postgres"


async def test_session_mode_keeps_records_and_turns(store, connect, postgres, tmp_path):
    with pgbouncer(postgres, tmp_path, "session") as url:
        pooled = connect(url)
        await pooled.finish(entry())
        assert await pooled.take_turn("call", [A], 0)

        assert await reasons(store) == await reasons(connect(url, create=False)) == ["observed"]
        assert not await store.take_turn("direct", [A], 0)
        assert not await connect(url).take_turn("pooled", [A], 0)


async def test_transaction_mode_is_refused_before_any_setting_is_changed(connect, postgres, tmp_path):
    with pgbouncer(postgres, tmp_path, "transaction") as url:
        for _ in range(2):
            with pytest.raises(LedgerError, match="Use session mode"):
                await connect(url, create=False).entries(limit=1)

        assert postgres.sql(url, "SHOW search_path") == ['"$user", public']
        assert postgres.sql(url, "SELECT count(*) FROM pg_prepared_statements") == ["0"]
