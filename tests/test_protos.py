"""The protos follow buf's rules, and the code that is generated from them is current."""

import shutil
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest

from effectcheck.core import verdict
from effectcheck.v1 import verdict_pb2
from tests.support import install

ROOT = Path(__file__).parent.parent


def run(*argv):
    return subprocess.run(argv, capture_output=True, text=True)


def test_buf_finds_no_fault():
    buf = install.conda("buf=1.66.0", provides="buf") / "bin" / "buf"
    linted = run(buf, "lint", ROOT / "protos")
    assert (linted.returncode, linted.stdout + linted.stderr) == (0, "")


def test_generated_code_is_current():
    checked = run(sys.executable, ROOT / "protos/generate", "--check")
    assert (checked.returncode, checked.stderr) == (0, "")


def test_a_changed_proto_makes_its_code_stale(tmp_path):
    for folder in ("protos", "proxy/effectcheck/v1"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    with open(tmp_path / "protos/effectcheck/v1/verdict.proto", "a") as proto:
        proto.write("message Added {}\n")
    checked = run(sys.executable, tmp_path / "protos/generate", "--check")
    assert checked.returncode == 1
    assert "verdict_pb2.py is stale" in checked.stderr


@pytest.mark.parametrize("name", ["Verdict", "Watched", "Layers", "Evidence", "Looked", "Check"])
def test_a_message_has_the_fields_of_its_struct(name):
    fields = [field.name for field in getattr(verdict_pb2, name).DESCRIPTOR.fields]
    assert fields == [field.name for field in msgspec.structs.fields(getattr(verdict, name))]
