// What opens under a call: the claim, the receipt, and what each witness found.

const OUTCOMES = { holds: "VERIFIED", violated: "FAILED", suspect: "suspect" };
const SIDES = { "-": "− expected", "+": "+ observed" };
const MOMENTS = { "-": "− before", "+": "+ after" };
const CELLS = { "-": "−", "+": "+" };

const toneOf = (outcome) => OUTCOMES[outcome] ?? "UNKNOWN";

function callEvidence(call, details) {
  const { summary, claim, receipt, evidence, subjects, watched, no_rule: hasNoRule, args, revisions, facts } = details;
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
      h(`section.seen.${call.reason === "suspect" ? "suspect" : call.status}`, h("h3", "effectcheck's verdict"), h("p", summary)),
    ),
    evidence.map(witnessItem),
    watched.length && h("section.witness", h("h3", "Changes during the call"), watched.map(watchedItem)),
    subjects.length && h("p.links", h("span.quiet", "See what happened to"), subjects.map((name) => subjectLink(name))),
    hasNoRule && lessonFold(call.tool),
    revisions.length && h("section.revisions", h("h3", "Revisions"), h("ol.changes", revisions.map(revision))),
    args && h("details.fold", h("summary", "Arguments"), h("pre", args)),
    h("dl.facts", facts.map(([name, fact]) => h("div", h("dt", name), h("dd", fact)))),
  ];
}

function witnessItem({ kind, name, outcome, looks, checks, fields }) {
  const open = checks.filter((check) => check.outcome !== "holds");
  const held = checks.filter((check) => check.outcome === "holds");
  const sources = [...new Set(looks.map((look) => `${look.source} (${look.kind})`))].join(", ");
  const owner = kind === "inferred" ? " inferred from the call" : name && [` ${kind} `, h("code", name)];
  const title = [badge(toneOf(outcome), outcome), owner, h("small", sources)];
  const query = (look) => h("p.query", h("code", look.name), ` from ${look.source} `, h("code", look.query));
  const change = ({ name, diff }) => h("div.check", h("p.query", h("code", name), " changed"), diffBox(diff, MOMENTS));
  const changes = fields.filter((field) => field.diff).map(change);
  // Where no check has two sides to compare, the change from before to after is the best evidence.
  const changesFirst = (outcome === "violated" || outcome === "suspect") && !open.some((check) => check.diff);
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

const watchedItem = ({ words, files, tables }) =>
  h("div.check", h("p.query", words), files.length && tree(files), tables.map(rowTable));

function checkItem({ expression, outcome, words, diff }) {
  return h(
    "div.check",
    words && h("p", words),
    expression && h("p.expression", icon(toneOf(outcome)), unseen(`${outcome}: `), h("code", expression)),
    diff && diffBox(diff, SIDES),
  );
}

function diffBox(lines, names) {
  const line = ([sign, start, changed, end]) => {
    const text = h("code", start, changed && h(sign === "-" ? "del" : "ins", changed), end);
    const kind = { "-": "left", "+": "right", " ": "same", "…": "skipped" }[sign];
    return h(`div.${kind}`, h("span.side", names[sign]), text);
  };
  return h(names === SIDES ? "div.diff" : "div.diff.moments", lines.map(line));
}

function fieldTable(fields) {
  const cell = (text) => h("td", text === null ? "not read" : h("code", text));
  const same = (partial) => h("td", partial ? "the same, as far as it is kept" : "the same");
  const line = ({ name, sides, partial }) =>
    h("tr", h("th", { scope: "row" }, h("code", name)), sides.map(cell), sides.length === 1 && same(partial));
  const head = h("tr", ["Field", "Before", "After"].map((words) => h("th", { scope: "col" }, words)));
  return fields.length && h("table.fields", h("thead", head), h("tbody", fields.map(line)));
}
