"""How the filesystem pack finds the server's folders, and what it tells the agent."""

import json
import os
import shlex
import shutil
import sys
import time
from pathlib import Path

import pytest

from effectcheck_observers.file.traits import lost_traits
from tests.packs import filesystem_reference as reference
from tests.support import servers
from tests.support.stdio import Proxy, effectcheck


@pytest.fixture
def folders(tmp_path):
    made = [tmp_path.resolve() / name for name in ("one", "two")]
    for folder in made:
        folder.mkdir()
    return made


def behind_proxy(server, cwd, env=None):
    env = {**(env or {}), "EFFECTCHECK_INFER": "false"}  # inference would judge the calls that the pack declines
    return Proxy(server, ledger=cwd.parent / "ledger.db", options=["--budget", "30s"], cwd=cwd, env=env)


def edit(proxy, path, old, new):
    return proxy.call("edit_file", path=str(path), edits=[{"oldText": old, "newText": new}])


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """One release that still has most of the faults."""
    root = tmp_path_factory.mktemp("shared").resolve() / "allowed"
    root.mkdir()
    with behind_proxy(servers.filesystem(root, version="2026.7.10"), root) as proxy:
        proxy.initialize()
        yield proxy, root


def test_a_receipt_loses_the_claim_and_keeps_the_data(shared):
    proxy, root = shared
    written = proxy.call("write_file", path="note", content="Successfully a\n")
    assert written.texts[0] == written.result["structuredContent"]["content"] == "Wrote to note"

    edited = edit(proxy, root / "note", "a", "b")
    assert "-Successfully a\n+Successfully b" in edited.texts[0]
    assert edited.result["structuredContent"]["content"] == edited.texts[0]


def test_the_agent_is_told_the_damage_in_plain_words(shared):
    proxy, root = shared
    (root / "app.ini").write_bytes(b"a=1\r\nb=2\r\nc=3\r\n")
    (root / "run.sh").write_text("a")
    (root / "run.sh").chmod(0o750)
    (root / "link").symlink_to("run.sh")

    assert edit(proxy, "app.ini", "b=2", "b=9").texts[0] == (
        "[effectcheck] FAILED: app.ini has your edit, but its 3 CRLF line ends became LF."
        " The call ran: do not repeat it. Repair the damage, or tell the user."
    )
    assert "run.sh was written, but its mode changed from 750 to" in edit(proxy, "run.sh", "a", "b").texts[0]
    assert "the link is now broken." in proxy.call("move_file", source="link", destination="moved").texts[0]
    moved = proxy.call("move_file", source="moved", destination="app.ini")
    assert (moved.reason, "app.ini was already there" in moved.texts[0]) == ("collateral", True)


def test_the_agent_is_told_of_an_edit_that_fits_several_places(shared):
    proxy, root = shared
    (root / "sections.ini").write_text("[a]\nn=1\n[b]\nn=1\n")

    several, one = (edit(proxy, "sections.ini", "n=1", "n=2") for _ in range(2))

    assert (several.status, one.status) == ("VERIFIED", "VERIFIED")
    assert "fits several places in sections.ini" in several.texts[-1]
    assert "several" not in one.texts[-1]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux offers extended attributes to Python")
def test_the_agent_is_told_of_a_lost_extended_attribute(shared):
    proxy, root = shared
    (root / "tagged").write_text("a")
    os.setxattr(root / "tagged", "user.team", b"billing")

    losing, later = (proxy.call("write_file", path="tagged", content=text) for text in "bc")

    assert "user.team" not in os.listxattr(root / "tagged")
    assert "tagged lost an access control list or another extended attribute." in losing.texts[-1]
    assert (losing.status, "lost" in later.texts[-1]) == ("VERIFIED", False)


def test_a_name_in_another_unicode_form_is_not_blamed_on_another_disk(folders):
    root = folders[0]
    (root / "cafe\u0301").write_text("x")
    with behind_proxy(servers.filesystem(root), root) as proxy:
        proxy.initialize()
        reply = proxy.call("move_file", source="caf\u00e9", destination="moved")
    assert (root / "moved").exists()
    assert (reply.reason, "another Unicode form" in reply.texts[-1]) == ("undecidable", True)


@pytest.mark.parametrize(("version", "lands_in"), [("2026.8.31", 0), ("2026.1.14", 1)])
def test_a_relative_path_is_looked_for_where_this_release_puts_it(folders, version, lands_in):
    (folders[1 - lands_in] / "f").write_text("a decoy")
    with behind_proxy(servers.filesystem(*folders, version=version), cwd=folders[1]) as proxy:
        proxy.initialize()
        assert proxy.call("write_file", path="f", content="x").reason == "observed"
        assert proxy.call("move_file", source="./f", destination=str(folders[0] / "g")).reason == "observed"
        assert (folders[1 - lands_in] / "f").read_text() == "a decoy"


def test_the_home_folder_and_an_allowed_folder_that_is_a_link_are_understood(folders):
    home, real = folders
    (home / "link").symlink_to(real)
    with behind_proxy(servers.filesystem("~/link"), cwd=home, env={"HOME": str(home)}) as proxy:
        proxy.initialize()
        for n, path in enumerate(["~/link/f", "f", f"{home}/link/f", f"{real}/f"]):
            assert proxy.call("write_file", path=path, content=str(n)).reason == "observed"
            assert (real / "f").read_text() == str(n)


def test_the_pack_follows_the_clients_roots_as_they_change(folders):
    with behind_proxy(servers.filesystem(), cwd=folders[0]) as proxy:
        proxy.initialize(roots=folders[:1])
        for folder in folders:
            proxy.answers["roots/list"] = {"roots": [{"uri": folder.as_uri()}]}
            proxy.notify("notifications/roots/list_changed")
            while str(folder) not in proxy.call("list_allowed_directories").texts[0]:
                time.sleep(0.01)
            assert proxy.call("write_file", path="f", content=folder.name).reason == "observed"
            assert (folder / "f").read_text() == folder.name


@pytest.mark.parametrize("ours", ["missing", "different", "a faithful copy"])
def test_a_server_on_another_disk_gets_unknown_and_no_false_verdict(folders, ours):
    seen, real = folders
    (real / "f").write_text("old")
    os.utime(real, (1e9, 1e9))
    seen.rmdir()
    if ours == "different":
        seen.mkdir()
    elif ours == "a faithful copy":
        shutil.copytree(real, seen)
    # As in a container, the server's folder goes by a path at which the proxy finds something else.
    inside = f"sed -u 's,{seen},{real},g' | {shlex.join(servers.filesystem(real))} | sed -u 's,{real},{seen},g'"
    with behind_proxy(["sh", "-c", inside], cwd=real) as proxy:
        proxy.initialize()
        replies = [
            edit(proxy, seen / "f", "old", "newer"),
            proxy.call("write_file", path=str(seen / "f"), content="old"),
            proxy.call("write_file", path=str(seen / "g"), content="x"),
            proxy.call("move_file", source=str(seen / "f"), destination=str(seen / "h")),
        ]
    assert [(reply.status, reply.reason) for reply in replies] == [("UNKNOWN", "unavailable")] * 4
    assert "same disk" in replies[0].texts[-1]


def test_a_namesake_of_another_shape_gets_unknown(folders):
    shapes = {"SHAPES": json.dumps({"write_file": ["path", "content", "append"]})}
    with behind_proxy([sys.executable, Path(reference.__file__), folders[0]], folders[0], shapes) as proxy:
        proxy.initialize()
        assert proxy.call("write_file", path=str(folders[0] / "f"), content="x").reason == "no_rule"
        assert proxy.call("create_directory", path=str(folders[0] / "d")).status == "VERIFIED"


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    """Makes a call on the reference server, with a fault."""
    root = tmp_path_factory.mktemp("faulty").resolve() / "allowed"
    root.mkdir()

    def call(fault, tool, **arguments):
        proxy.meta["fault"] = fault
        return proxy.call(tool, **arguments)

    with behind_proxy([sys.executable, Path(reference.__file__), root], root) as proxy:
        proxy.initialize()
        yield call, root


def test_a_success_that_did_nothing_is_caught_unless_there_was_nothing_to_work_on(faulty):
    call, _ = faulty
    assert call("does nothing", "edit_file", path="missing", edits=[]).reason == "no_match"
    assert call("does nothing", "move_file", source="missing", destination="b").reason == "no_match"
    assert "f does not exist." in call("does nothing", "write_file", path="f", content="x").texts[0]
    assert "d does not exist." in call("does nothing", "create_directory", path="d").texts[0]
    assert "expected 4 bytes, observed 2." in call("truncates", "write_file", path="f", content="abé").texts[0]


def test_a_folder_that_was_there_must_keep_its_entries(faulty):
    call, root = faulty
    (root / "full/inside").mkdir(parents=True)
    assert call("empties", "create_directory", path="full").reason == "collateral"


def test_what_cannot_be_read_back_or_compared_is_unknown(faulty):
    call, root = faulty
    os.mkfifo(root / "pipe")
    with open(root / "pipe", "r+b", buffering=0) as reader:
        assert call(None, "write_file", path="pipe", content="x").reason == "unavailable"
        assert reader.read(1) == b"x"
    with open(root / "large", "wb") as file:
        file.truncate(17 * 2**20)
    assert call("flips a bit", "move_file", source="large", destination="moved").reason == "undecidable"
    assert call(None, "move_file", source="moved", destination="moved").reason == "undecidable"


def test_a_new_owner_is_damage():
    before, after = ([None, "file", "644", owner, 1] for owner in ("1000:1000", "0:0"))
    assert lost_traits(before, after) == "its owner changed from 1000:1000 to 0:0"


def test_the_gate_lists_a_damaged_file_until_it_is_repaired(folders):
    root = folders[0]
    (root / "f").write_bytes(b"a\r\n")
    with behind_proxy(servers.filesystem(root), root) as proxy:
        proxy.initialize()
        assert edit(proxy, "f", "a", "b").reason == "collateral"

    def failed_writes():
        return json.loads(effectcheck("gate", "--json", "--ledger", proxy.ledger, cwd=root).stdout)["failed_writes"]

    assert len(failed_writes()) == 1
    (root / "f").write_bytes(b"b\r\n")
    assert failed_writes() == []
