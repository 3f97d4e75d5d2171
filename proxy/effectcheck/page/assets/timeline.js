// The calls, newest first, with their filters. The address keeps the filters, so a view can be passed on.

const filter = { status: "", reason: "", tool: "", run: "" };
const listing = { calls: [], next: null, pages: 0, asked: 0 };

function drawFilters(overview) {
  const choices = {
    status: ["Any status", STATUSES],
    reason: ["Any reason", overview.reasons],
    tool: ["Any tool", overview.tools],
    run: ["Any run", overview.runs.map((run) => run.name)],
  };
  for (const [name, [any, known]] of Object.entries(choices)) {
    const select = byId(`filter-${name}`);
    const values = ["", ...new Set(present([known, filter[name]]))];
    // Replacing the options would shut a list that is open.
    if (values.length !== select.length || values.some((value, index) => select[index].value !== value)) {
      fill(select.id, values.map((value) => h("option", { value }, value || any)));
    }
    select.value = filter[name];
    select.classList.toggle("set", Boolean(filter[name]));
  }
  byId("clear").hidden = !Object.values(filter).some(Boolean);
}

async function filterBy(changes, { reveal = false } = {}) {
  Object.assign(filter, changes);
  const given = Object.entries(filter).filter(([, value]) => value);
  history.replaceState(null, "", `#${new URLSearchParams(given)}`);
  redraw();
  await attempt(loadCalls);
  if (reveal) byId("calls-title").focus();
}

/** With `politely`, a reader who is in the middle of something is only told that there is news. */
async function loadCalls({ older = false, politely = false } = {}) {
  const asked = politely ? listing.asked : ++listing.asked; // only the latest question's answer counts
  const { calls, next } = await ledger.calls(filter, older ? listing.next : null);
  if (asked !== listing.asked) return;
  if (politely) {
    const known = JSON.stringify(calls) === JSON.stringify(listing.calls.slice(0, calls.length));
    if (known && (next !== null || calls.length === listing.calls.length)) return;
    if (listing.pages > 1 || byId("calls").querySelector(".call[open]")) return void (byId("news").hidden = false);
  }
  const last = older && listing.calls.at(-1);
  const items = calls.map((call, index) => [dayBreak(call, calls[index - 1] ?? last), callItem(call)]);
  listing.next = next;
  listing.calls = older ? [...listing.calls, ...calls] : calls;
  listing.pages = older ? listing.pages + 1 : 1;
  if (older) {
    byId("calls").append(...present(items));
    items[0]?.[1].firstChild.focus();
  } else {
    fill("calls", items);
    byId("news").hidden = true;
  }
  const shown = listing.calls.length;
  const extent = !shown ? "No call matches." : `${next === null ? "" : "The latest "}${counted(shown, "call")}.`;
  fill("extent", `${extent} ${ledger.caveat}`);
  byId("more").hidden = next === null;
}

function dayBreak(call, newer) {
  const day = when(call.started, "date");
  return day !== when(newer ? newer.started : (current.chart?.last ?? call.started), "date") && h("p.day", day);
}

function callItem(call) {
  const layer = ([name, value]) => h("span", h("span.layer", `${name} `), badge(value));
  const inside = h("div.inside");
  const ontoggle = async ({ target }) => {
    if (!target.open || inside.dataset.loaded) return;
    try {
      const { row, details } = await ledger.call(call.id);
      inside.replaceChildren(...present(callEvidence(row, details)));
      inside.dataset.loaded = true;
    } catch (error) {
      inside.replaceChildren(h("p.quiet", error.message));
    }
  };
  const revised = call.revision && "revised · ";
  const where = h("small", revised, call.hint && [h("bdi", call.hint), " · "], h("bdi", call.run));
  const scope = call.status === "VERIFIED" && call.reason === "observed" && `scope ${call.scope}`;
  return h(
    `details.call.${call.status}`,
    { "data-id": call.id, ontoggle },
    h(
      "summary.row",
      { "data-key": call.id },
      time(call.started),
      h("span.name", { title: call.tool }, h("bdi", call.tool), where),
      h("span.layers", Object.entries(call.layers).map(layer)),
      h("span.verdict", badge(call.status), h("small", scope || call.reason)),
    ),
    inside,
  );
}

/** Opens one call. If the list does not have it, it goes on top. */
async function showCall(id) {
  await attempt(async () => {
    let item = [...byId("calls").children].find((element) => element.dataset.id === id);
    if (!item) byId("calls").prepend((item = callItem((await ledger.call(id)).row)));
    item.open = true;
    item.firstChild.focus();
  });
}

function moveAmongCalls(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step || !event.target.matches(".call > summary")) return;
  const rows = [...byId("calls").querySelectorAll(".call > summary")];
  const next = rows[rows.indexOf(event.target) + step];
  if (next) {
    event.preventDefault();
    next.focus();
  }
}
