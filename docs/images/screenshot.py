"""Makes report.png: scripted calls go through the real proxy, and Chromium opens the report of their ledger.

    .venv/bin/python -m docs.images.screenshot

The files are written by the official filesystem server. The tools without a rule are a stand-in's.
"""

import json
import os
import random
import shutil
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.page.workshop import desk
from tests.support import servers
from tests.support.chromium import QUIET, chromium
from tests.support.stdio import Proxy, effectcheck
from tests.telemetry import debian

CONFIG = """
version: 1
sources:
  work: {kind: file, root: work}
obligations:
  - name: summary
    describe: summary.json holds the total of orders.json
    match: {tool: write_file, when: 'args.path.endsWith("summary.json")'}
    observe:
      orders: {from: work, path: orders.json}
      summary: {from: work, path: summary.json}
    expect:
      - after.summary.json.total == sum(after.orders.json.map(o, o.amount))
  - name: orders-intact
    describe: orders.json is as it was
    match: {tool: write_file, when: 'args.path.endsWith("summary.json")'}
    observe:
      orders: {from: work, path: orders.json}
    expect:
      - after.orders.sha256 == before.orders.sha256
"""
REGIONS = ["austria", "belgium", "denmark", "france", "ireland", "norway", "poland", "spain", "sweden"]


def record(folder: Path) -> Path:
    """Nine runs each close a region's books. The last makes two mistakes, and repairs them."""
    work, ledger, chance = folder / "work", folder / "ledger.db", random.Random(4)
    work.mkdir()
    (folder / "effectcheck.yaml").write_text(CONFIG)
    options = ("-c", folder / "effectcheck.yaml", "--caller-runs", "--budget", "20s", "--log-level", "error")
    options += ("--run", f"close-books-{REGIONS[0]}")
    orders = {region: [chance.randrange(40, 900) for _ in range(6)] for region in REGIONS}

    def hand_over(region: str) -> None:
        (work / "orders.json").write_text(json.dumps([{"amount": amount} for amount in orders[region]]))

    hand_over(REGIONS[0])
    with (
        Proxy(servers.filesystem(work), ledger=ledger, options=options, cwd=work) as files,
        desk(folder, ledger, *options) as others,
    ):
        files.initialize()
        for region, amounts in orders.items():
            if region != REGIONS[0]:
                files.meta = others.meta = {"effectcheck/run": f"close-books-{region}"}
                hand_over(region)
            files.call("create_directory", path=region)
            for number in range(chance.randrange(9, 22)):
                files.call("write_file", path=f"{region}/invoice-{number + 1:03}.txt", content=f"Invoice {number}\n")
                if chance.random() < 0.15:
                    others.call("send_email", to=f"{region}@example.com")
                time.sleep(chance.uniform(0.02, 0.45))
            line_end = "\r\n" if region in ("belgium", "ireland", "sweden") else "\n"
            books = f"{region}/books.ini"
            files.call("write_file", path=books, content=f"[books]{line_end}open=yes{line_end}")
            files.call("edit_file", path=books, edits=[{"oldText": "yes", "newText": "no"}])
            urgent = {"priority": "high"} if region in ("denmark", "norway", "spain") else {}
            others.call("update_ticket", id=REGIONS.index(region) + 41, title=f"Closed {region}", **urgent)
            if region == REGIONS[-1]:
                time.sleep(1)
                files.call("write_file", path=books, content="[books]\r\nopen=no\r\n")
                files.call("write_file", path="summary.json", content=json.dumps({"total": sum(amounts[:-1])}))
                time.sleep(1)
            files.call("write_file", path="summary.json", content=json.dumps({"total": sum(amounts)}))
        others.call("send_email", to="finance@example.com")
    return ledger


def with_fonts(folder: Path) -> dict[str, str]:
    """An environment that has the fonts which the page asks for first."""
    fonts = debian.unpacked("fonts-inter", "fonts-jetbrains-mono")
    (folder / "fonts.conf").write_text(
        f"<fontconfig><include>/etc/fonts/fonts.conf</include><dir>{fonts}/usr/share/fonts</dir></fontconfig>"
    )
    return {**os.environ, "FONTCONFIG_FILE": str(folder / "fonts.conf")}


def photograph(folder: Path, ledger: Path) -> Path:
    report, picture = folder / "report.html", folder / "report.png"
    effectcheck("report", "--ledger", ledger, "--out", report).check_returncode()
    with sync_playwright() as playwright:
        flags = [*QUIET, "--font-render-hinting=none"]
        browser = playwright.chromium.launch(executable_path=chromium(), args=flags, env=with_fonts(folder))
        page = browser.new_page(viewport={"width": 1360, "height": 1570}, device_scale_factor=1.5)
        page.goto(f"{report.as_uri()}#subject={folder}/work/sweden/books.ini")
        page.locator(".call > summary", has_text="collateral").click()
        page.locator(".call .diff").first.wait_for()
        page.mouse.move(0, 0)
        page.evaluate("scrollTo(0, 0)")
        page.screenshot(path=picture)
    return picture


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="books-") as scratch:
        folder = Path(scratch).resolve()
        shutil.copy(photograph(folder, record(folder)), Path(__file__).with_name("report.png"))
