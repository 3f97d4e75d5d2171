// What opens under a call: the claim, the receipt, and what each witness found.

const OUTCOMES = { holds: "VERIFIED", violated: "FAILED", unavailable: "UNKNOWN", undecidable: "UNKNOWN" };
const SIDES = { "-": "− expected", "+": "+ observed" };
const CHANGES_SHOWN = 10;
const MOMENTS = { "-": "− before", "+": "+ after" };

function callEvidence(call, { summary, claim, receipt, evidence, watched, changes, args, revisions, facts }) {
  const text = (value, otherwise) => (value ? h("pre", value) : h("p.quiet", otherwise));
  const silence = call.layers.transport === "FAILED" ? "No reply came." : "Nothing.";
  const lacking = receipt === null ? "Not recorded." : "Empty.";
  const stripped = receipt === claim ? "The same: nothing was stripped." : lacking;
  const revision = ({ at, status, reason, summary }) => h("li", time(at), badge(status), h("code", reason), summary);
  return [
    h(
      "div.accounts",
      h("section", h("h3", "The tool's claim"), text(claim, silence)),
      h("section", h("h3", "The receipt"), text(receipt !== claim && receipt, claim ? stripped : silence)),
      h(`section.seen.${call.status}`, h("h3", "effectcheck's verdict"), h("p", summary)),
    ),
    evidence.map(witnessItem),
    watched.length && footprint(watched, changes),
    revisions.length && h("section.revisions", h("h3", "Revisions"), h("ol.changes", revisions.map(revision))),
    args && h("details.fold", h("summary", "Arguments"), h("pre", args)),
    h("dl.facts", facts.map(([name, fact]) => h("div", h("dt", name), h("dd", fact)))),
  ];
}

function witnessItem({ kind, name, outcome, looks, checks, fields }) {
  const open = checks.filter((check) => check.outcome !== "holds");
  const held = checks.filter((check) => check.outcome === "holds");
  const sources = [...new Set(looks.map((look) => `${look.source} (${look.kind})`))].join(", ");
  const title = [badge(OUTCOMES[outcome], outcome), name && [` ${kind} `, h("code", name)], h("small", sources)];
  const query = (look) => h("p.query", h("code", look.name), ` from ${look.source} `, h("code", look.query));
  const change = ({ name, diff }) => h("div.check", h("p.query", h("code", name), " changed"), diffBox(diff, MOMENTS));
  const changes = fields.filter((field) => field.diff).map(change);
  // Where no check has two sides to compare, the change from before to after is the best evidence.
  const changesFirst = outcome === "violated" && !open.some((check) => check.diff);
  const rest = h(
    "div.inside",
    held.map(checkItem),
    !changesFirst && changes,
    fieldTable(fields.filter((field) => field.sides)),
    looks.map(query),
  );
  if (outcome === "holds") return h("details.witness.fold", h("summary", title), rest);
  const more = `All that was observed${held.length ? `, and ${counted(held.length, "check")} that held` : ""}`;
  return h(
    "section.witness",
    h("h3", title),
    open.map(checkItem),
    changesFirst && changes,
    looks.length && h("details.fold", h("summary", more), rest),
  );
}

function footprint(watched, changes) {
  const change = ({ source, words, diff }) =>
    h("div.check", h("p.query", h("code", words), ` in ${source}`), diff && diffBox(diff, MOMENTS));
  const rest = changes.slice(CHANGES_SHOWN);
  return h(
    "section.witness",
    h("h3", "Changes during the call", h("small", watched.join("; "))),
    changes.slice(0, CHANGES_SHOWN).map(change),
    rest.length && h("details.fold", h("summary", counted(rest.length, "more change")), rest.map(change)),
  );
}

function checkItem({ expression, outcome, words, diff }) {
  return h(
    "div.check",
    words && h("p", words),
    expression && h("p.expression", icon(OUTCOMES[outcome]), unseen(`${outcome}: `), h("code", expression)),
    diff && diffBox(diff, SIDES),
  );
}

function diffBox(lines, names) {
  const line = ([sign, start, changed, end]) => {
    const text = h("code", start, changed && h(sign === "-" ? "del" : "ins", changed), end);
    const kind = { "-": "left", "+": "right", " ": "same", "…": "skipped" }[sign];
    return h(`div.${kind}`, h("span.side", names[sign]), text);
  };
  return h(names === MOMENTS ? "div.diff.moments" : "div.diff", lines.map(line));
}

function fieldTable(fields) {
  const cell = (text) => h("td", text === null ? "not read" : h("code", text));
  const line = ({ name, sides }) => h("tr", h("th", { scope: "row" }, h("code", name)), sides.map(cell));
  const head = h("tr", ["Field", "Before", "After"].map((words) => h("th", { scope: "col" }, words)));
  return fields.length && h("table.fields", h("thead", head), h("tbody", fields.map(line)));
}
