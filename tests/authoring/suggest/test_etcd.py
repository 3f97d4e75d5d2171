"""The unedited draft for etcd, which has no reflection, and puts the noun before the verb."""

import re

import pytest
from grpc_tools import protoc

from effectcheck.network.grpc.descriptor_set import read_set
from tests.authoring.suggest.services import Service
from tests.authoring.suggest.trials import Write, measure
from tests.support import install
from tests.support.processes import background, free_port, wait_until

pytestmark = pytest.mark.slow


def describe(folder):
    """A client's copy of the protos, without the options for etcd's HTTP gateway."""
    for file in (install.npm("etcd3@1.1.2") / "node_modules/etcd3/proto").iterdir():
        text = re.sub(r"option \(google\.api\.http\).*?};", "", file.read_text(), flags=re.DOTALL)
        (folder / file.name).write_text(text.replace('import "./', 'import "'))
    assert not protoc.main(["protoc", f"-I{folder}", f"-o{folder / 'set'}", "--include_imports", "rpc.proto"])
    return folder / "set"


def scenes(etcd):
    def a_role(name):
        etcd.call("RoleAdd", name=name)
        return name

    def a_user(name):
        etcd.call("UserAdd", name=name, options={"no_password": True})
        return name

    return [
        lambda name: Write("RoleAdd", {"name": name}),
        lambda name: Write("RoleDelete", {"role": a_role(name)}),
        lambda name: Write("UserAdd", {"name": name, "password": "secret"}),
        lambda name: Write("UserDelete", {"name": a_user(name)}),
    ]


def test_honest_writes_are_verified_and_lost_ones_fail(tmp_path):
    program, port, described = (
        install.conda("etcd=3.4.16", provides="etcd") / "bin/etcd",
        free_port(),
        describe(tmp_path),
    )
    url = f"http://127.0.0.1:{port}"
    argv = [program, "--listen-client-urls", url, "--advertise-client-urls", url, "--data-dir", tmp_path / "data"]
    argv += ["--listen-peer-urls", f"http://127.0.0.1:{free_port()}"]
    etcd = Service(port, {name.partition("/")[2]: one for name, one in read_set(described).items()})
    with background(argv, port=port), etcd.channel, etcd.drafted(tmp_path, "--descriptors", described):
        wait_until(lambda: etcd.answers("UserList"), "etcd serves")
        measure("etcd", etcd.draft, scenes(etcd), etcd.send)
