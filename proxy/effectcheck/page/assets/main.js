// Starts the page, and keeps a live one fresh.

const POLL_MILLISECONDS = 2000;
const TYPING_MILLISECONDS = 300;
let current = null;

function redraw() {
  if (!current) return;
  drawOverview(current);
  drawFilters(current);
}

async function refresh() {
  try {
    const overview = await ledger.overview();
    const hasChanged = JSON.stringify(overview) !== JSON.stringify(current);
    current = overview;
    if (hasChanged) keepingPlace(redraw);
    Object.assign(contact, { heard: Date.now(), hasHeard: true });
    if (!listing.isLoading && (hasChanged || Date.now() > listing.due)) await loadCalls({ politely: listing.pages > 0 });
    contact.outage = "";
  } catch (error) {
    contact.outage = error.message;
  }
  drawNotices();
}

/** Reads the filters from the address, and gives the call that it names. */
function readAddress() {
  const asked = new URLSearchParams(location.hash.slice(1));
  for (const name in filter) filter[name] = asked.get(name) ?? "";
  byId("search").value = filter.search;
  return asked.get("call");
}

async function followAddress() {
  const earlier = filter.subject;
  const call = readAddress();
  stopTyping();
  await showFiltered({ reveal: Boolean(filter.subject) && filter.subject !== earlier });
  if (call) await showCall(call);
}

function goToSearch() {
  revealCalls();
  byId("search").focus();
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
byId("find").onclick = goToSearch;
byId("more").onclick = () => attempt(() => loadCalls({ further: true }));
byId("news").onclick = () => showFiltered({ reveal: true });
byId("clear").onclick = () => showOnly({});
for (const name of CHOSEN) {
  const also = name === "run" ? { run_id: "" } : {};
  byId(`filter-${name}`).onchange = ({ target }) => filterBy({ [name]: target.value, ...also });
}
byId("search").oninput = () => {
  clearTimeout(typing.timer);
  typing.timer = setTimeout(searchAsTyped, TYPING_MILLISECONDS);
};
byId("search").onkeydown = ({ key, isComposing }) => {
  if (key === "Enter" && !isComposing) searchAsTyped().then(stopTyping);
};
addEventListener("resize", () => current && drawChart(current.chart));
addEventListener("hashchange", followAddress);
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  moveAmongCalls(event);
  if (event.key === "/" && !event.target.matches("select, input")) {
    event.preventDefault();
    goToSearch();
  }
});

const wanted = readAddress();
if (ledger.live) setInterval(() => document.hidden || drawNotices(), 500);
await refresh();
if (wanted && current) await showCall(wanted);
else if (filter.subject || filter.search) revealCalls();
while (ledger.live) {
  await new Promise((resolve) => {
    setTimeout(resolve, POLL_MILLISECONDS);
    document.onvisibilitychange = resolve;
  });
  if (!document.hidden) await refresh();
}
