// The headline, the totals, the calls to review, the runs and the tools that need a rule.

const CHANGES_SHOWN = 12;

function drawOverview(overview) {
  const calls = sum(Object.values(overview.totals));
  const isEmpty = !calls && !overview.runs.length;
  byId("empty").hidden = !isEmpty;
  byId("evidence").hidden = byId("find").hidden = isEmpty;
  fill("origin", overview.ledger, overview.run && ` · run ${overview.run}`);
  if (isEmpty) return;
  drawHeadline(overview, calls);
  fill("totals", STATUSES.map((status) => total(status, overview.totals[status])));
  drawReview(overview);
  drawScore(overview);
  fill("runs", overview.runs.map(runItem));
  drawUncovered(overview, calls);
  drawChart(overview.chart);
}

function drawHeadline({ false_successes: caught, suspects, totals, chart, in_flight: flying }, calls) {
  const days = chart ? [...new Set([chart.first, chart.last].map((at) => when(at, "date")))].join(" to ") : "";
  const headline = () => {
    const were = caught > 1 ? "were" : "was";
    if (caught) return [h("em", counted(caught, "call")), ` reported success, and ${were} wrong.`];
    if (totals.CONFLICT) return ["Witnesses disagree on ", h("em", counted(totals.CONFLICT, "call")), "."];
    if (suspects) return [h("em.suspect", counted(suspects, "call")), " reported success, and may be wrong."];
    // Silence is no good news if nothing was looked at.
    return totals.VERIFIED ? "No false success was seen." : "No call has been verified.";
  };
  fill(
    "headline",
    h("h1", headline()),
    h(
      "p",
      `${counted(calls, "mutating call")}${days && `, ${days}`}. `,
      totals.UNKNOWN && `The effect of ${figure(totals.UNKNOWN)} is not known. `,
      flying && `${figure(flying)} in flight.`,
    ),
  );
}

function drawReview({ to_review: lists, false_successes: caught, suspects }) {
  const short = shortener(Object.values(lists).flatMap((calls) => calls.map((call) => call.subjects[0]?.[0] ?? "")));
  const item = (call) =>
    h(
      "button.case",
      { type: "button", "data-key": `case ${call.id}`, onclick: () => showCall(call.id) },
      time(call.started, when(call.started, "date") === when(current.chart.last, "date") ? "clock" : "day"),
      h("span", h("b", named(call.tool)), callAbout(call, short), callTags(call)),
      h("small", call.summary),
    );
  const card = (reason, tone, title, count) => {
    const about = { type: "button", "data-key": `all ${reason}`, onclick: () => showOnly({ reason }) };
    const all = h("button.link", about, count > 1 ? `Review all ${figure(count)}` : "Review it");
    return count && h("section.card", h("div.heading", h("h2", icon(tone), title), all), lists[reason].map(item));
  };
  fill(
    "review",
    card(FALSE_SUCCESS, "FAILED", "False successes", caught),
    card("suspect", "suspect", ["Suspect", h("small", "No rule covers these, and a look disagrees")], suspects),
  );
}

function total(status, count) {
  const onclick = () => filterBy({ status: filter.status === status ? "" : status });
  const about = { type: "button", "data-key": status, "aria-pressed": filter.status === status, onclick };
  return h("button.total", about, h("b", figure(count)), badge(status));
}

const isMet = (obligation) => obligation.status === "VERIFIED";
const wasRepaired = (run) => isMet(run) && run.obligations.some((obligation) => obligation.failure);
// A proxy opens its own run when it starts, even if its callers all name theirs.
const hasBegun = (run) =>
  sum(Object.values(run.counts)) + run.in_flight + run.gaps.length > 0 ||
  run.obligations.some((obligation) => obligation.changes.length);

/** A run that failed and was repaired does not count as a pass. */
function drawScore({ runs, more_runs: more }) {
  const bound = runs.filter((run) => run.obligations.length);
  const scored = bound.filter(hasBegun);
  const latest = more && h("p.quiet", `These are the latest ${runs.length} runs.`);
  if (!bound.length) {
    const advice = "No run has an obligation, so nothing shows that a task was done. Declare one in the config.";
    return fill("score", h("p.quiet", advice), latest);
  }
  const repaired = scored.filter(wasRepaired).length;
  const rest = [
    [repaired, "passed after a repair"],
    [scored.filter((run) => isFailure(run.status)).length, "failed"],
    [scored.filter((run) => run.status === "UNKNOWN").length, "not known"],
    [bound.length - scored.length, "more had not begun"],
    [runs.length - bound.length, "more had no obligation"],
  ].filter(([count]) => count);
  fill(
    "score",
    h(
      "p.score",
      h("b", `${scored.filter(isMet).length - repaired} of ${scored.length}`),
      " met every obligation without a failure",
    ),
    h("p.quiet", rest.map(([count, words]) => `${count} ${words}. `), "As last observed."),
    latest,
  );
}

function runItem(run, _, runs) {
  const { obligations, counts, gaps } = run;
  const failures = counts.FAILED + counts.CONFLICT;
  const notes = [
    counted(sum(Object.values(counts)), "call"),
    failures && [" · ", h("b", `${figure(failures)} failed`)],
    run.in_flight && ` · ${run.in_flight} in flight`,
    run.closed && " · closed",
    runs.some((other) => other !== run && other.name === run.name) && ` · from ${when(run.opened, "moment")}`,
  ];
  const score = obligations.length ? `${obligations.filter(isMet).length} of ${obligations.length}` : "";
  const onclick = () => showOnly({ run: run.name, run_id: `${run.id}` });
  return h(
    "details.run",
    h(
      "summary",
      { "data-key": `run ${run.id}` },
      icon(run.status),
      unseen(`${run.status} `),
      h("span.name", named(run.name), h("small", notes)),
      gaps.length && h("span.tag", "gap"),
      wasRepaired(run) && h("span.tag", "repaired"),
      score ? h("span.met", score, unseen(" obligations met")) : h("small", "no obligation"),
    ),
    h(
      "div.inside",
      obligations.map((obligation, index) => obligationItem(obligation, `${run.id} ${index}`)),
      gaps.map(gapItem),
      obligations.length && h("p.quiet", h("code", "effectcheck gate"), " says how they stand now."),
      h("button.plain", { type: "button", "data-key": `calls ${run.id}`, onclick }, "Show its calls and footprint"),
    ),
  );
}

function gapItem({ since, calls, cause }) {
  return h("p", `From ${when(since, "whole")}, ${counted(calls, "call")} could not be recorded in time: ${cause}`);
}

function obligationItem({ name, describe, status, summary, changes, cut_at: cutAt, failure }, key) {
  const change = ({ at, status, call }, index) => {
    const about = { type: "button", "data-key": `change ${key} ${index}`, onclick: () => showCall(call) };
    return h("li", time(at), badge(status), call ? h("button.link", about, "at a call") : h("span", "at the gate"));
  };
  const items = changes.map(change);
  const earlier = items.splice(0, Math.max(0, items.length - CHANGES_SHOWN));
  const fold = h("summary", { "data-key": `earlier ${key}` }, counted(earlier.length, "earlier change"));
  const broken = failure?.evidence.flatMap((witness) => witness.checks).filter((check) => check.outcome === "violated");
  return h(
    "div.obligation",
    h("h3", h("bdi", name), badge(status)),
    h("p", status === "UNKNOWN" ? `${describe && `${describe}. `}${summary}` : describe),
    cutAt && h("p.quiet", `This is its history over the latest ${figure(cutAt)} looks. Earlier ones are left out.`),
    earlier.length && h("details.fold", fold, h("ol.changes", earlier)),
    h("ol.changes", items),
    broken?.length && [h("h4", "Its last failure, at ", time(failure.at)), broken.map(checkItem)],
  );
}

function drawUncovered({ uncovered, no_rule: count }, calls) {
  if (!uncovered.length) return fill("uncovered", h("p.quiet", "No call has gone unchecked for lack of a rule."));
  const item = ([tool, times, found]) => {
    const bar = h("span.share");
    bar.style.width = `${(100 * times) / uncovered[0][1]}%`;
    const onclick = () => showOnly({ tool });
    const about = { type: "button", "data-key": `tool ${tool}`, title: tool, onclick };
    const words = { suspect: "suspect", unconfirmed: "unconfirmed", no_rule: "with nowhere to look" };
    const kinds = Object.keys(words).map((reason) => found[reason] && `${figure(found[reason])} ${words[reason]}`);
    const inferred = h("small", present(kinds).join(", "));
    return h("button.uncovered", about, named(tool), h("span", counted(times, "call")), bar, inferred);
  };
  const share = (100 * count) / calls;
  fill(
    "uncovered",
    uncovered.map(item),
    h(
      "p.quiet",
      `For lack of a rule, ${share < 1 ? "under 1" : Math.floor(share)}% of calls are UNKNOWN. `,
      "Press a tool for the rule that ",
      h("code", "effectcheck learn"),
      " would write.",
    ),
  );
}
