"""Many failed writes, and large ones, on the real filesystem server."""

from effectcheck.engine.gate_report import MAX_WRITES_TOLD
from tests.support import cases, servers
from tests.support.stdio import Proxy

CONFIG = """\
version: 1
sources: {work: {kind: file, root: work}}
obligations: [{name: there, observe: {folder: {from: work, path: .}}, expect: [after.folder.exists]}]
"""


def test_a_model_is_told_of_the_latest_and_a_large_one_is_still_seen_repaired(tmp_path):
    (work := tmp_path / "work").mkdir()
    (tmp_path / "c.yaml").write_text(CONFIG)
    rest, options = b"\r\n" + b"1, " * 50_000, [*cases.PATIENT, "-c", tmp_path / "c.yaml"]

    def call(name, **arguments):
        return proxy.request("tools/call", {"name": name, "arguments": arguments})

    with Proxy(servers.filesystem(work), ledger=tmp_path / "ledger.db", options=options) as proxy:
        proxy.initialize()
        failed = []
        for number in range(MAX_WRITES_TOLD + 2):  # the server turns CRLF into LF
            (path := work / f"{number}.cs").write_bytes(b"first" + rest)
            failed.append(call("edit_file", path=str(path), edits=[{"oldText": "first", "newText": "one"}]).verdict)
        path.write_bytes(b"one" + rest)
        told = call("effectcheck_status").result["structuredContent"]

    assert {verdict["status"] for verdict in failed} == {"FAILED"}
    assert [write["id"] for write in told["failed_writes"]] == [verdict["id"] for verdict in failed[1:-1]]
    assert told["summary"].endswith("Of 11 open writes, the latest 10 are listed.")
