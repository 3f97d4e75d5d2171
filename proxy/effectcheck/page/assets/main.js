// Starts the page, and keeps a live one fresh.

const POLL_MILLISECONDS = 2000;
let current = null;

function redraw() {
  if (!current) return;
  drawOverview(current);
  drawFilters(current);
}

/** Trouble is shown, never swallowed: a page that is silently out of date would be one more false green. */
async function attempt(work) {
  try {
    await work();
    byId("trouble").hidden = true;
  } catch (error) {
    if (byId("trouble").textContent !== error.message) fill("trouble", error.message);
    byId("trouble").hidden = false;
  }
  const state = !ledger.live ? `As of ${when(snapshot.made, "whole")}` : byId("trouble").hidden ? "Live" : "Not live";
  if (byId("freshness").textContent !== state) fill("freshness", state);
  byId("freshness").classList.toggle("live", state === "Live");
}

async function refresh() {
  const overview = await ledger.overview();
  if (JSON.stringify(overview) !== JSON.stringify(current)) {
    current = overview;
    redraw();
  }
  await loadCalls({ politely: listing.pages > 0 });
}

async function followAddress() {
  const asked = new URLSearchParams(location.hash.slice(1));
  for (const name in filter) filter[name] = asked.get(name) ?? "";
  listing.pages = 0;
  await attempt(refresh);
  redraw();
  if (asked.has("call")) await showCall(asked.get("call"));
}

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  fill("theme", theme === "dark" ? "Light" : "Dark", unseen(" theme"));
}

const dark = matchMedia("(prefers-color-scheme: dark)");
dark.onchange = () => setTheme(dark.matches ? "dark" : "light");
dark.onchange();
byId("theme").onclick = () => setTheme(document.documentElement.dataset.theme === "dark" ? "light" : "dark");
byId("skip").onclick = () => byId("calls").querySelector("summary")?.focus();
byId("more").onclick = () => attempt(() => loadCalls({ older: true }));
byId("news").onclick = () => filterBy({}, { reveal: true });
byId("clear").onclick = () => filterBy({ status: "", reason: "", tool: "", run: "" }, { reveal: true });
for (const name in filter) byId(`filter-${name}`).onchange = ({ target }) => filterBy({ [name]: target.value });
addEventListener("resize", () => current && drawChart(current.chart));
addEventListener("hashchange", followAddress);
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  moveAmongCalls(event);
  if (event.key === "/" && !event.target.matches("select")) {
    event.preventDefault();
    byId("filter-status").focus();
  }
});

await followAddress();
while (ledger.live) {
  await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
  if (!document.hidden) await attempt(refresh);
}
