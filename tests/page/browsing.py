"""What the tests do on the page, in any browser."""

from playwright.sync_api import expect

# The contrast of each visible text with the colours behind it, as WCAG defines it.
LEAST_CONTRAST = """() => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const light = (colours) => {
    for (const colour of colours) { pen.fillStyle = colour; pen.fillRect(0, 0, 1, 1); }
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((v) => v / 255)
      .map((v) => (v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const grounds = (e) => (e ? [...grounds(e.parentElement), getComputedStyle(e).backgroundColor] : []);
  return [...document.querySelectorAll("body *")]
    .filter((e) => e.checkVisibility() && [...e.childNodes].some((n) => n.nodeType === 3 && n.data.trim()))
    .map((e) => {
      const ratio = light(grounds(e)) / light([getComputedStyle(e).color]);
      return [Math.max(ratio, 1 / ratio), e.outerHTML.slice(0, 100)];
    })
    .sort((a, b) => a[0] - b[0])[0];
}"""


def opened(page, text):
    call = page.locator(".call", has=page.locator("summary.row", has_text=text)).first
    call.locator("summary.row").click()
    expect(call.locator(".facts")).to_be_visible()
    return call


def open_everything(page):
    page.evaluate("document.querySelectorAll('details').forEach((details) => { details.open = true; })")
    expect(page.locator(".facts")).to_have_count(page.locator(".call").count())
    page.evaluate("document.querySelectorAll('details').forEach((details) => { details.open = true; })")


def names(page):
    """What each listed call is said to be about."""
    return page.locator(".call .name [data-subject]")


def follow_the_main_path(page):
    """From a search to a file's story, its evidence, and back. The ledger is the workshop's."""
    page.get_by_role("searchbox").press_sequentially("APP.ini")
    expect(page.locator(".call")).to_have_count(3)
    page.locator("#found").get_by_role("link", name="src/app.ini").click()
    story = "3 calls touched it, and 1 left something wrong. A later look saw it repaired. 1 is suspect."
    expect(page.locator(".story")).to_have_text(story)
    expect(page.locator(".call .name > span > bdi")).to_have_text(["edit_file", "write_file", "tidy"])
    expect(page.locator(".happened").nth(1)).to_have_text("changed14 → 16 bytes")
    expect(opened(page, "repaired").locator(".diff .left code")).to_have_text([r"[app]\r↵", r"open=yes\r↵"])

    page.evaluate("history.back()")
    expect(page.get_by_role("searchbox")).to_have_value("APP.ini")
    page.get_by_role("searchbox").fill("ОТЧЁТ")
    expect(names(page)).to_have_text(["…/work/Отчёт.txt"])
