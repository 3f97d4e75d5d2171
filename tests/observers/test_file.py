"""The file observer, on a real disk."""

import asyncio
import hashlib
import itertools
import json
import math
import os
import socket
import time
import tracemalloc

import pytest

from effectcheck import Absent, Found, Look, Unavailable, Undecidable
from effectcheck_observers.file import FileObserver, FileQuery, FileSource, content, fields


@pytest.fixture
def root(tmp_path):
    (tmp_path / "root").mkdir()
    (tmp_path / "secret").write_text("not for the agent")
    return (tmp_path / "root").resolve()


def observer(root):
    return FileObserver(FileSource(root.name), root.parent)


async def look(root, path, *wanted, follow=True, seconds=60):
    asked = Look(frozenset(wanted or FileObserver.fields), time.monotonic() + seconds)
    return await observer(root).observe(FileQuery(str(path), follow), asked)


async def field(root, data, name):
    (root / "f").write_bytes(data)
    return (await look(root, "f", name)).fields[name]


async def test_a_file_is_found_with_its_content_and_attributes(root):
    data = b'{"a": 1}\r\n'
    (root / "f").write_bytes(data)
    (root / "f").chmod(0o640)
    os.link(root / "f", root / "twin")

    seen = dict((await look(root, "f")).fields)

    assert all(isinstance(seen.pop(name), Absent) for name in ("entries", "toml", "xlsx", "docx"))
    assert seen.pop("fingerprint")
    assert seen == {
        "type": "file",
        "size": 10,
        "mode": "640",
        "owner": f"{os.getuid()}:{(root / 'f').stat().st_gid}",
        "links": 2,
        "link": None,
        "path": str(root / "f"),
        "sha256": hashlib.sha256(data).hexdigest(),
        "bytes": data,
        "text": '{"a": 1}\r\n',
        "json": {"a": 1},
        "yaml": {"a": 1},
        "csv": [],
    }


async def test_only_the_fields_that_rules_read_are_collected(root):
    (root / "f").write_text("x")
    assert await look(root, "f", "size") == Found({"size": 1})


@pytest.mark.parametrize("path", ["missing", "missing/f", "file/below", "dangling", "é"])
async def test_what_is_not_there_is_absent(root, path):
    (root / "file").touch()
    (root / "dangling").symlink_to("nowhere")
    assert isinstance(await look(root, path), Absent)


async def test_a_root_that_is_not_there_is_unavailable_until_it_is(tmp_path):
    root = tmp_path / "later"
    assert "root folder" in (await look(root, "f")).cause
    assert isinstance(await look(root, "f"), Unavailable)
    root.touch()
    assert isinstance(await look(root, "f"), Unavailable)
    root.unlink()
    root.mkdir()
    assert isinstance(await look(root, "f"), Absent)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_what_may_not_be_read_is_unavailable_and_never_absent(root, monkeypatch):
    (root / "closed").mkdir(0o000)
    (root / "private").touch(0o000)
    root.chmod(0o755)
    place = observer(root).place
    hidden, private = place(FileQuery("closed/f")), place(FileQuery("private"))
    reader, writer = os.pipe()
    monkeypatch.chdir(root)  # for a user who cannot enter the folders above
    if (child := os.fork()) == 0:
        try:
            if os.getuid() == 0:
                os.setuid(65534)
            near = [type(p)(".", p.path.replace(str(root), "."), True) for p in (hidden, private)]
            seen = [fields.read(p, frozenset({"size", "text"}), math.inf) for p in near]
            os.write(writer, repr(seen).encode())
        finally:
            os._exit(0)
    os.close(writer)
    os.waitpid(child, 0)
    denied = Unavailable("the path cannot be read: Permission denied")
    assert os.read(reader, 1000).decode() == repr([denied, Found({"size": 0, "text": denied})])


@pytest.mark.parametrize(
    "path", ["../secret", "d/../../secret", "../root-twin/f", "out", "up/secret", "up/missing", "hop", "/etc/passwd"]
)
async def test_no_path_leaves_the_root(root, path):
    (root / "d").mkdir()
    (root / "out").symlink_to(root.parent / "secret")
    (root / "up").symlink_to("..")
    (root / "hop").symlink_to("out")
    with pytest.raises(Undecidable, match="outside"):
        await look(root, path)


@pytest.mark.parametrize("swapped", ["d", "d/secret"])
def test_a_link_swapped_in_during_a_look_is_not_followed(root, swapped):
    (root / "d").mkdir()
    (root / "d/secret").touch()
    place = observer(root).place(FileQuery("d/secret"))
    (root / swapped).rename(root / "old")
    (root / swapped).symlink_to(root.parent / swapped.removeprefix("d").lstrip("/"))

    assert isinstance(fields.read(place, frozenset({"text"}), math.inf), Unavailable)


async def test_a_link_is_followed_inside_the_root_or_looked_at_itself(root):
    (root / "real").write_text("x")
    (root / "link").symlink_to("real")
    wanted = ("type", "link", "path")

    assert await look(root, "link", *wanted) == Found({"type": "file", "link": "real", "path": str(root / "real")})
    assert await look(root, root / "link", *wanted, follow=False) == Found(
        {"type": "symlink", "link": "real", "path": str(root / "link")}
    )


async def test_a_root_that_is_a_link_is_followed_anew_at_each_look(root):
    current = root / "current"
    watching = observer(current)
    for release in "12":
        (root / release).mkdir()
        (root / release / "f").write_text(release)
        current.unlink(missing_ok=True)
        current.symlink_to(release)
        asked = Look(frozenset({"text"}), time.monotonic() + 60)
        assert await watching.observe(FileQuery("f"), asked) == Found({"text": release})
    assert await look(current, ".", "entries") == Found({"entries": ["f"]})


@pytest.mark.parametrize("path", ["a", "a/f"])
async def test_a_circle_of_links_is_unavailable(root, path):
    (root / "a").symlink_to("b")
    (root / "b").symlink_to("a")
    assert isinstance(await look(root, path), Unavailable)


@pytest.mark.parametrize("path", ["link/../f", "a\0b", "caf\u00e9", "caf\u00e9/f"])
async def test_a_path_that_programs_read_in_two_ways_is_undecidable(root, path):
    (root / "cafe\u0301/deep").mkdir(parents=True)
    (root / "link").symlink_to("cafe\u0301/deep")
    with pytest.raises(Undecidable):
        await look(root, path)


def test_every_spelling_of_a_file_has_one_subject_below_that_of_its_folder(root):
    (root / "d").mkdir()
    (root / "link").symlink_to("d")
    subject = observer(root).subject
    spellings = ["d/é", "./d//é/", "link/é", f"{root}/d/é", "x/../d/é", "d/e\u0301"]
    assert {subject(FileQuery(path)) for path in spellings} == {(*subject(FileQuery("d")), "é")}


async def test_pipes_sockets_and_devices_are_never_opened(root, monkeypatch):
    os.mkfifo(root / "pipe")
    monkeypatch.chdir(root)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("socket")
    for folder, name, kind in [(root, "pipe", "fifo"), (root, "socket", "socket"), (root / "/dev", "zero", "device")]:
        seen = (await look(folder, name)).fields
        assert (seen["type"], seen["text"], seen["sha256"]) == (kind, *[Absent(f"it is a {kind}")] * 2)
    assert isinstance((await look(root, ".", "sha256")).fields["sha256"], str)


def test_different_names_never_read_as_the_same_text():
    pieces = [b"", b"a", b"\xe9", b"\xe8", b"\xc3", b"\xa9", b"\xf4\x8f", "\ufffd".encode(), "\U0010fee9".encode()]
    samples = {b"".join(parts) for parts in itertools.product(pieces, repeat=4)}
    assert len({content.exact_text(data).encode() for data in samples}) == len(samples)


@pytest.mark.parametrize("text", ["\ufeffa", "a\0", "\0a\0b", "\0\0\0a", ""])
async def test_text_keeps_a_utf8_mark_and_takes_no_nul_for_utf16(root, text):
    assert await field(root, text.encode(), "text") == text


@pytest.mark.parametrize("data", [b"a\ncaf\xe9", b"a\n\xc3", b"\xff\xfe\n\0a"])
async def test_bytes_that_are_not_text_have_none_and_say_why(root, data):
    seen = await field(root, data, "text")
    assert isinstance(seen, Unavailable)
    assert "line 2: the text is not UTF-" in seen.cause


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
async def test_text_keeps_its_line_ends(root, encoding):
    assert await field(root, "é\r\n🎉\n".encode(encoding), "text") == "é\r\n🎉\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
async def test_documents_read_the_same_however_they_were_saved(root, encoding, line_end):
    value = {"name": "Zoë", "ports": [80, 443]}
    as_json = json.dumps(value, indent="\t", ensure_ascii=False)
    as_yaml = "---\nname:   Zoë\nports:\n    - 80\n    - 443\n---\n"
    assert await field(root, as_json.replace("\n", line_end).encode(encoding), "json") == value
    assert await field(root, as_yaml.replace("\n", line_end).encode(encoding), "yaml") == value


async def test_several_yaml_documents_are_a_list(root):
    assert await field(root, b"a: 1\n---\nb: 2\n", "yaml") == [{"a": 1}, {"b": 2}]


async def test_a_yaml_value_keeps_its_tag_so_that_losing_it_shows(root):
    data = b"a: !Ref x\nb: !Join [y]\nc: !Thing {d: 1}\ne: !!str 5\nf: 2024-01-01\n"
    tagged = {"a": {"!Ref": "x"}, "b": {"!Join": ["y"]}, "c": {"d": 1, "!Thing": None}}
    assert await field(root, data, "yaml") == {**tagged, "e": "5", "f": "2024-01-01"}


async def test_a_broken_document_is_absent_and_an_ambiguous_one_unavailable(root):
    assert await field(root, b'{\n"a": oops}', "json") == Absent("it is not valid JSON (line 2)")
    assert await field(root, b"", "json") == Absent("it is not valid JSON (it is empty)")
    assert await field(root, b"a: 1\nb: *hunter2", "yaml") == Absent("it is not valid YAML (line 2)")
    assert isinstance(await field(root, b'{"a": 1, "a": 2}', "json"), Unavailable)
    assert isinstance(await field(root, b'"caf\xe9"', "json"), Unavailable)


async def test_a_file_over_the_limit_has_a_hash_but_no_text(root):
    size = fields.MAX_CONTENT_BYTES + 1
    with open(root / "f", "wb") as file:
        file.truncate(size)
    seen = (await look(root, "f", "text", "sha256")).fields
    assert seen == {
        "text": Unavailable("the file is over the limit of 32 MiB"),
        "sha256": hashlib.sha256(bytes(size)).hexdigest(),
    }


async def test_a_file_too_large_to_hash_in_time_keeps_its_other_fields(root):
    with open(root / "f", "wb") as file:
        file.truncate(2**40)
    seen = (await look(root, "f", "size", "sha256", seconds=0.2)).fields
    assert seen["size"] == 2**40
    assert isinstance(seen["sha256"], Unavailable)


@pytest.mark.parametrize("size", [2**26, pytest.param(2**30, marks=pytest.mark.slow)])
async def test_a_large_file_is_hashed_in_flat_memory_while_other_looks_go_on(root, size):
    with open(root / "large", "wb") as file:
        file.truncate(size)
    tracemalloc.start()
    try:
        hashing = asyncio.create_task(look(root, "large", "sha256"))
        await asyncio.sleep(0)
        assert isinstance(await look(root, "other"), Absent)
        assert not hashing.done()
        seen = await hashing
        assert tracemalloc.get_traced_memory()[1] < 4 * 2**20
    finally:
        tracemalloc.stop()
    with open(root / "large", "rb") as file:
        assert seen == Found({"sha256": hashlib.file_digest(file, "sha256").hexdigest()})


CHANGES = {
    "content": lambda d: (d / "sub/f").write_text("y"),
    "name": lambda d: (d / "sub/f").rename(d / "sub/g"),
    "place": lambda d: (d / "sub/f").rename(d / "f"),
    "mode": lambda d: (d / "sub/f").chmod(0o700),
    "empty folder": lambda d: (d / "new").mkdir(),
    "link": lambda d: ((d / "link").unlink(), (d / "link").symlink_to("other")),
}


@pytest.mark.parametrize("name", ["sha256", "fingerprint"])
@pytest.mark.parametrize("change", CHANGES)
async def test_a_folders_digest_survives_a_move_but_no_change_below_it(root, name, change):
    (root / "a/sub").mkdir(parents=True)
    (root / "a/sub/f").write_text("x")
    (root / "a/link").symlink_to("sub/f")
    before = await look(root, "a", name)

    (root / "a").rename(root / "b")
    assert await look(root, "b", name) == before
    CHANGES[change](root / "b")
    assert await look(root, "b", name) != before


async def test_entries_are_sorted_text_whatever_their_bytes(root):
    for name in (b"b", b".a", b"caf\xe9"):
        (root / os.fsdecode(name)).touch()
    assert await look(root, ".", "entries") == Found({"entries": [".a", "b", "caf\U0010fee9"]})


async def test_a_root_that_is_a_link_can_itself_be_looked_at(root):
    (alias := root.with_name("alias")).symlink_to(root)

    assert (await look(alias, ".", "type")).fields == {"type": "directory"}


async def test_paths_are_read_as_the_tool_reads_them_and_stay_inside_the_roots(tmp_path):
    for name in ("first", "second", "other"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "a.txt").write_text(name)
    observer = FileObserver(FileSource("first", more_roots=["second"], cwd="second", home="."), tmp_path)

    async def text_of(path):
        seen = await observer.observe(FileQuery(path), Look(frozenset({"text"}), time.monotonic() + 30))
        return seen.fields["text"]

    assert [await text_of(path) for path in ("a.txt", "../first/a.txt", "~/first/a.txt")] == [
        "second",
        "first",
        "first",
    ]
    with pytest.raises(Undecidable, match="outside"):
        await text_of("~/other/a.txt")
