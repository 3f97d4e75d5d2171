// The calls, with their filters. The address keeps the filters, so a view can be passed on, and Back returns to it.

const NO_FILTER = { search: "", subject: "", status: "", reason: "", tool: "", run: "", run_id: "" };
const CHOSEN = ["status", "reason", "tool", "run"];
const filter = { ...NO_FILTER };
const listing = { filter: NO_FILTER, calls: [], next: null, pages: 0, asked: 0, isLoading: false, due: 0 };
const typing = { timer: null, hasEntry: false };

function drawFilters(overview) {
  const choices = {
    status: ["Any status", STATUSES],
    reason: ["Any reason", [FALSE_SUCCESS, overview.reasons]],
    tool: ["Any tool", overview.tools],
    run: ["Any run", overview.runs.map((run) => run.name)],
  };
  for (const [name, [any, known]] of Object.entries(choices)) {
    const select = byId(`filter-${name}`);
    const values = ["", ...new Set(present([known, filter[name]]))];
    const words = (value) => (name === "reason" && value === FALSE_SUCCESS ? "any false success" : legible(value));
    // Replacing the options would shut a list that is open.
    if (values.length !== select.length || values.some((value, index) => select[index].value !== value)) {
      fill(select.id, values.map((value) => h("option", { value }, words(value) || any)));
    }
    select.value = filter[name];
    select.classList.toggle("set", Boolean(filter[name]));
  }
  byId("clear").hidden = !Object.values(filter).some(Boolean);
  const run = overview.runs.find(({ id }) => `${id}` === filter.run_id);
  const ofRun = filter.run_id && h("small", " of one run", run && `, opened ${when(run.opened, "whole")}`);
  fill("calls-title", filter.subject ? subjectTitle(filter.subject) : ["Calls", ofRun]);
}

async function filterBy(changes, { reveal = false, isTyped = false } = {}) {
  Object.assign(filter, changes);
  const given = new URLSearchParams(Object.entries(filter).filter(([, value]) => value));
  if (`${given}` !== location.hash.slice(1)) {
    history[isTyped && typing.hasEntry ? "replaceState" : "pushState"](null, "", `#${given}`);
    typing.hasEntry = isTyped;
  }
  if (!isTyped) {
    stopTyping();
    byId("search").value = filter.search;
  }
  await showFiltered({ reveal });
}

const showOnly = (given) => filterBy({ ...NO_FILTER, ...given }, { reveal: true });

/** One search is one entry in the history, however many keys it took. */
function searchAsTyped() {
  clearTimeout(typing.timer);
  return filterBy({ search: byId("search").value.trim() }, { isTyped: true });
}

function stopTyping() {
  clearTimeout(typing.timer);
  typing.hasEntry = false;
}

async function showFiltered({ reveal }) {
  if (!current) return;
  redraw();
  await attempt(loadCalls);
  if (reveal) revealCalls();
}

function revealCalls() {
  byId("calls-title").focus({ preventScroll: true });
  const { top } = byId("calls-title").getBoundingClientRect();
  if (top < 0 || top > innerHeight / 2) byId("calls-title").scrollIntoView();
}

/** With `politely`, a reader who is in the middle of something is only told that there is news. */
async function loadCalls({ further = false, politely = false } = {}) {
  const asked = politely ? listing.asked : ++listing.asked; // only the latest question's answer counts
  const [by, started] = [{ ...filter }, Date.now()];
  if (!politely) setLoading(true);
  let found;
  try {
    found = await ledger.calls(by, further ? listing.next : null);
  } catch (error) {
    if (!politely && asked === listing.asked) {
      setLoading(false);
      // The calls of the last filter must not pass for those of this one.
      if (!further) drawCalls(by, { calls: [], next: null });
      if (!further) Object.assign(listing, { pages: 0, due: 0 });
      fill("extent", "The calls could not be read.");
    }
    throw error;
  }
  if (asked !== listing.asked) return;
  setLoading(false);
  listing.due = Date.now() + 10 * (Date.now() - started); // a slow search is repeated less often
  if (further) return appendCalls(found);
  if (politely) {
    const isKnown = JSON.stringify(found.calls) === JSON.stringify(listing.calls.slice(0, found.calls.length));
    const isAll = found.next === null ? found.calls.length === listing.calls.length : listing.pages > 1 || listing.next;
    if (isKnown && isAll) return;
    const isBeingRead = scrollY > 0 || listing.pages > 1 || byId("calls").querySelector(".call[open]");
    if (isBeingRead && listing.calls.length) return announce(found.calls);
  }
  drawCalls(by, found);
}

function setLoading(isLoading) {
  listing.isLoading = isLoading;
  byId("calls").setAttribute("aria-busy", isLoading);
}

function announce(calls) {
  const known = new Set(listing.calls.map((call) => call.id));
  const added = calls.filter((call) => !known.has(call.id)).length;
  fill("news", !added ? "Show updates" : added < calls.length ? `Show ${counted(added, "new call")}` : "Show new calls");
  byId("news").hidden = false;
}

function drawCalls(by, { calls, next }) {
  Object.assign(listing, { filter: by, calls, next, pages: 1 });
  fill("calls", callItems(0));
  byId("news").hidden = true;
  drawExtent();
}

function appendCalls({ calls, next }) {
  const first = listing.calls.length;
  Object.assign(listing, { calls: [...listing.calls, ...calls], next, pages: listing.pages + 1 });
  const items = callItems(first);
  byId("calls").append(...present(items));
  items[0]?.[1].firstChild.focus();
  drawExtent();
}

function drawExtent() {
  const { calls, next, filter: by } = listing;
  const which = next === null ? "" : by.subject ? "The first " : "The latest ";
  const order = by.subject && calls.length > 1 ? ", oldest first" : "";
  fill("extent", calls.length ? `${which}${counted(calls.length, "call")}${order}.` : "No call matches.");
  fill("caveat", ledger.caveat);
  fill("more", by.subject ? "Show later calls" : "Show older calls");
  byId("more").hidden = next === null;
  const labels = [...byId("calls").querySelectorAll("[data-subject]")];
  const short = shortener(labels.map((label) => label.dataset.subject));
  for (const label of labels) label.textContent = legible(short(label.dataset.subject));
  drawPanel();
}

function callItems(first) {
  const day = (call) => when(call ? call.started : (current.chart?.last ?? 0), "date");
  return listing.calls.slice(first).map((call, index) => {
    const isNewDay = day(call) !== day(listing.calls[first + index - 1]);
    return [isNewDay && h("p.day", day(call)), callItem(call)];
  });
}

function callItem(call) {
  const layer = ([name, value]) => h("span", h("span.layer", `${name} `), badge(value));
  const inside = h("div.inside");
  const ontoggle = async ({ target }) => {
    if (!target.open || inside.dataset.loaded) return;
    inside.replaceChildren(h("p.quiet", "Reading the evidence…"));
    try {
      const { row, details } = await ledger.call(call.id);
      inside.replaceChildren(...present(callEvidence(row, details)));
      inside.dataset.loaded = true;
    } catch (error) {
      inside.replaceChildren(h("p.quiet", error.message));
    }
  };
  const what = callAbout(call, (name) => name);
  const scope = call.status === "VERIFIED" && call.reason === "observed" && `scope ${call.scope}`;
  return h(
    `details.call.${call.reason === "suspect" ? "suspect" : call.status}`,
    { "data-id": call.id, ontoggle },
    h(
      "summary.row",
      { "data-key": call.id },
      time(call.started),
      h("span.name", h("span", named(call.tool), callTags(call)), h("small", what && [what, " · "], named(call.run))),
      h("span.layers", Object.entries(call.layers).map(layer)),
      h("span.verdict", badge(call.status), h("small", scope || call.reason)),
      listing.filter.subject && happened(call),
    ),
    inside,
  );
}

function callAbout({ subjects, more_subjects: more, hint }, short) {
  if (!subjects.length) return hint && named(hint);
  const [[first]] = subjects;
  const others = subjects.length - 1 + more;
  const label = h("bdi", { "data-subject": first, title: legible(first) }, legible(short(first)));
  return [label, others && ` and ${figure(others)} more`];
}

const callTags = (call) => [
  call.repaired && h("span.tag.good", { title: "A later look saw its damage repaired" }, "repaired"),
  call.inferred && h("span.tag.soft", { title: "No rule covers it, so it was compared with what it sent" }, "inferred"),
  call.second_hand && h("span.tag.soft", { title: "This rests on the tool's own read" }, "second-hand"),
  call.revision && h("span.tag.soft", { title: "It had an earlier verdict" }, "revised"),
];

/** In a subject's view, a row says what the call did to it. */
function happened(call) {
  const change = ([name, kind, what]) =>
    h("span", name !== listing.filter.subject && named(name.slice(listing.filter.subject.length)), kindTag(kind), what);
  const rest = call.subjects.length - 3 + call.more_subjects;
  return h(
    "span.happened",
    call.subjects.slice(0, 3).map(change),
    rest > 0 && h("span", `and ${figure(rest)} more`),
    call.summary && h("span", call.summary),
    leftDamage(call) && !call.repaired && h("b", "No repair was seen."),
  );
}

/** Opens one call. If the list does not have it, it goes on top. */
async function showCall(id) {
  await attempt(async () => {
    let item = [...byId("calls").children].find((element) => element.dataset.id === id);
    if (!item) {
      item = callItem((await ledger.call(id)).row);
      byId("calls").prepend(h("p.day", "The call that you asked for"), item, h("p.day", "The list"));
    }
    item.open = true;
    item.firstChild.focus({ preventScroll: true });
    item.scrollIntoView();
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
