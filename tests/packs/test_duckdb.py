"""The duckdb pack against the real mcp-server-motherduck, which keeps its file locked."""

import pytest

from tests.packs.steps import play, tasks
from tests.support import install
from tests.support.losing import Losing

pytestmark = pytest.mark.slow

TASKS = tasks("duckdb_tasks.yaml")
QUIET = {"FASTMCP_CHECK_FOR_UPDATES": "off", "FASTMCP_SHOW_SERVER_BANNER": "false"}


def served(folder, *options, variables=()):
    server = install.venv("mcp-server-motherduck==1.1.0", precompiled=False) / "bin" / "mcp-server-motherduck"
    return Losing(["env", *variables, server, "--read-write", *options], folder, cwd=folder, env=QUIET)


@pytest.mark.parametrize("task", TASKS)
def test_task_gets_its_verdicts(task, tmp_path):
    (tmp_path / "orders.csv").write_text("id,customer,total,status\n1,Ana,10.5,open\n2,Bo,20,open\n3,Cy,0,test\n")
    zone = ["TZ=Asia/Tokyo"] if "application" in task else []  # not the proxy's
    with served(tmp_path, "--db-path", "shop.duckdb", variables=zone) as proxy:
        proxy.call("list_tables")  # the server creates its file at the first call
        play(proxy, TASKS[task], sql="")


@pytest.mark.parametrize("options", [[], ["--db-path", "a.duckdb", "--init-sql", "ATTACH ':memory:' AS m; USE m"]])
def test_database_that_no_file_shows_is_not_judged(options, tmp_path):
    with served(tmp_path, *options) as proxy:
        assert proxy.call("execute_query", sql="CREATE TABLE t (n INT)").status == "UNKNOWN"
