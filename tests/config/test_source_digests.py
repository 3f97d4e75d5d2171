"""A source's digest follows what it leads to, and not its credentials."""

from pathlib import Path

import pytest

from effectcheck.config.source_digests import source_digests


def digest(entry, folder="/task", **environ):
    return source_digests({"it": {"kind": "any", **entry}}, Path(folder), environ)["it"]


@pytest.mark.parametrize(
    "entry, variable, old, new",
    [
        ({"url": "${DB}"}, "DB", "postgresql://v1:one@db/app", "postgresql://v2:two@db/app"),
        ({"url": "https://api/?access_token=${IT}"}, "IT", "one", "two"),
        ({"url": "https://api/bot${BOT_TOKEN}/"}, "BOT_TOKEN", "one", "two"),
        ({"url": "https://api", "headers": {"X-Shop": "${IT}"}}, "IT", "one", "two"),
        ({"url": "https://api", "cert": "${IT}"}, "IT", "one.pem", "two.pem"),
        ({"argv": ["check", "--password", "${IT}"]}, "IT", "one", "two"),
        ({"argv": ["check"], "env": {"DB_PASS": "${IT}"}}, "IT", "one", "two"),
    ],
)
def test_a_rotated_credential_is_no_swap(entry, variable, old, new):
    assert digest(entry, **{variable: old}) == digest(entry, **{variable: new})


def test_neither_is_another_spelling_or_a_moved_config_that_leads_to_the_same():
    assert digest({"root": "./data"}) == digest({"root": "/task/data", "reveal": True}, "/elsewhere")
    assert digest({"url": "https://api"}) == digest({"url": "https://api"}, "/elsewhere")


def test_nor_is_a_config_that_is_reached_through_a_link(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path)
    assert digest({"root": "data"}, tmp_path) == digest({"root": "data"}, tmp_path / "link")


def test_whatever_leads_elsewhere_has_another_digest():
    digests = [
        *(digest({"argv": argv}) for argv in (["pytest"], ["true"], ["pytest", "-k", "none"])),
        *(digest({"argv": ["sh", "-c", "x" * 9000 + ending]}) for ending in ("a", "b")),
        digest({"argv": ["pytest"], "env": {"PYTEST_ADDOPTS": "--co"}}),
        *(digest({"argv": ["nox", flag, name]}) for flag in ("--session", "--no-auth", "--key") for name in "ab"),
        digest({"argv": ["pytest"], "cwd": "empty"}),
        *(digest({"root": "data"}, folder) for folder in ("/task", "/copy")),
        *(digest({"url": "sqlite:///app.db"}, folder) for folder in ("/task", "/copy")),
        *(digest({"url": "${DB}"}, DB=f"postgresql://me:pw@db/{name}") for name in ("app", "staging")),
        *(digest({"url": "https://api", "headers": {"X-Tenant": name}}) for name in ("a", "b")),
    ]
    assert len(set(digests)) == len(digests)
