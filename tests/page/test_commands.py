import json
import re
import socket

import pytest

from tests.page.ledgers import report, ui
from tests.support.http import request
from tests.support.stdio import effectcheck
from tests.telemetry.rig import notes


@pytest.fixture(scope="module")
def url(recorded):
    with ui(recorded, "--allow-host", "Evidence.example", "--run", "repaired") as address:
        yield address


def snapshot_in(page):
    return json.loads(re.search(r'id="snapshot">(.*?)</script>', page)[1])


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:7433", 200),
        ("[::1]:7433", 200),
        ("evidence.example:443", 200),
        ("shop.example", 403),
        ("localhost.shop.example", 403),
        ("127.0.0.1.shop.example:7433", 403),
        ("0.0.0.0:7433", 403),
    ],
)
def test_a_foreign_host_is_refused(url, host, status):
    for path in ("/", "/overview", "/calls"):
        assert request(url, "GET", path, headers={"Host": host}).status == status


def test_the_server_only_reads_and_only_its_own_run(url, recorded):
    other = json.loads(effectcheck("log", "--json", "--ledger", recorded, "--run", "clean").stdout)

    assert {request(url, method, "/calls").status for method in ("POST", "PUT", "DELETE")} == {405}
    assert {call["run"] for call in request(url, "GET", "/calls").json["calls"]} == {"repaired"}
    assert request(url, "GET", "/calls?run=clean").json["calls"] == []
    assert request(url, "GET", f"/calls/{other['id']}").status == 404


@pytest.mark.parametrize("query", ["status=GREEN", "reason=%00", "after=x", "after=x_y"])
def test_a_bad_filter_is_named(url, query):
    response = request(url, "GET", f"/calls?{query}")
    assert (response.status, response.body[:23]) == (400, b"The filter is not valid")


def test_a_report_of_one_run_holds_nothing_of_the_others(recorded):
    done = effectcheck("report", "--ledger", recorded, "--run", "repaired", "--out", "/dev/stdout")

    data = snapshot_in(done.stdout)
    assert [run["name"] for run in data["overview"]["runs"]] == ["repaired"]
    assert (len(data["calls"]), data["overview"]["false_successes"]) == (2, 1)
    assert "send_mail" not in done.stdout and str(recorded) not in done.stdout


def test_a_ledger_of_digests_gives_a_private_report_without_values(tmp_path):
    with notes(tmp_path, "--record", "digests") as proxy:
        proxy.call("save_note", title="marmalade", body="quince", fault="shout")

    out = report(proxy.ledger)

    assert not re.search("marmalade|quince", out.read_text(), re.IGNORECASE)
    (details,) = snapshot_in(out.read_text())["details"].values()
    assert details["claim"].startswith("sha256:")
    assert out.stat().st_mode & 0o077 == 0


def test_mistakes_are_named_and_nothing_is_lost(recorded, tmp_path):
    earlier, broken = tmp_path / "report.html", tmp_path / "broken.db"
    earlier.write_text("an earlier report")
    broken.write_text("not a ledger\n" * 100)
    with socket.create_server(("127.0.0.1", 0)) as holder:
        taken = f"127.0.0.1:{holder.getsockname()[1]}"
        for argv, words in [
            (["report", "--ledger", broken, "--out", broken], "is the ledger"),
            (["report", "--ledger", broken, "--out", earlier], "broken.db"),
            (["report", "--ledger", recorded, "--out", earlier, "--run", "typo"], "there is no run typo"),
            (["report", "--ledger", recorded, "--out", tmp_path / "no/page.html"], "No such file or directory"),
            (["ui", "--ledger", recorded, "--listen", "7433"], "--listen: expected HOST:PORT"),
            (["ui", "--ledger", recorded, "--listen", taken], "Address already in use"),
        ]:
            done = effectcheck(*argv)
            assert (done.returncode, words in done.stderr, "Traceback" in done.stderr) == (2, True, False), done.stderr

    assert (earlier.read_text(), broken.read_text()) == ("an earlier report", "not a ledger\n" * 100)
