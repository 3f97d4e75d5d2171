"""The manual stays true: its links lead somewhere, its configs load, and its examples run."""

import dbm.dumb
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from effectcheck import Absent, Found, Look, Unavailable
from effectcheck.cli.main import main
from effectcheck.config.settings import Settings
from effectcheck.core.judge import TABLE

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.M | re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    prose = re.sub(r"^```.*?^```|`[^`\n]*`", "", page.read_text(), flags=re.M | re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []


def test_every_config_in_the_manual_loads_with_no_warning(tmp_path, monkeypatch, capsys):
    for name in ("TICKETS_TOKEN", "SHOP_TOKEN", "KINTO_URL"):
        monkeypatch.setenv(name, "http://127.0.0.1:9000")
    texts = [text for page in PAGES for text in blocks(page, "yaml") if re.match(r"version: 1\n(?!cases:)", text)]
    assert len(texts) > 20
    for text in texts:
        if "\nserver:" in text:  # a pack, which the next config names
            (tmp_path / "notes.yaml").write_text(text)
            continue
        (tmp_path / "c.yaml").write_text(text)
        assert (main(["check", "-c", str(tmp_path / "c.yaml")]), capsys.readouterr().err) == (0, ""), text


def test_the_obligation_is_the_one_that_the_example_runs():
    assert blocks("obligations.md", "yaml") == [(ROOT / "examples/agent/effectcheck.yaml").read_text()]


def test_the_first_python_example_prints_what_is_shown_with_no_set_up(tmp_path, monkeypatch):
    monkeypatch.setenv("EFFECTCHECK_BUDGET", "20s")
    folder = shutil.copytree(ROOT / "examples/python", tmp_path / "shop", ignore=shutil.ignore_patterns("*.db*"))
    program = blocks("python.md", "python")[0]

    done = subprocess.run([sys.executable, "-c", program], cwd=folder, capture_output=True, text=True)

    assert done.stdout == blocks("python.md", "text")[0], done.stderr


def test_the_verdict_table_is_the_judge_s():
    rows = re.findall(r"\| (VERIFIED|FAILED|UNKNOWN|CONFLICT) \| `(\w+)` \|", (ROOT / "docs/verdicts.md").read_text())
    assert rows == [(status, reason) for _, status, reason in TABLE]


def test_every_setting_is_documented():
    page = (ROOT / "docs/config.md").read_text()
    assert [name for name in Settings.__struct_fields__ if f"`{name}`" not in page] == []


async def test_the_example_observer_works(tmp_path):
    example = {}
    exec(blocks("observers.md", "python")[0], example)
    observer = example["ShelfObserver"](example["Shelf"](tmp_path / "shelf"), tmp_path)

    async def look(key):
        return await observer.observe(example["Key"](key), Look(frozenset({"text"}), 0))

    assert isinstance(await look("a"), Unavailable)
    with dbm.dumb.open(str(tmp_path / "shelf"), "c") as shelf:
        shelf["a"] = "1"
    assert (await look("a"), await look("b")) == (Found({"text": "1"}), Absent())
