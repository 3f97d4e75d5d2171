// What stands above a filtered list: a subject's story, the subjects that a search found, a run's footprint, a rule.

const SUBJECTS_FOUND = 8;
const ONLY_SEEN =
  "A call that no look saw touch it is not listed. One on a whole folder or table is listed under that name.";
const drawnFor = { footprint: null, lesson: null };

function drawPanel() {
  const hasStory = listing.filter.subject && listing.calls.length;
  fill("story", hasStory && [story(listing.calls), h("p.quiet", ONLY_SEEN)]);
  fill("found", listing.filter.search && subjectsFound(listing.filter.search, listing.calls));
  drawFootprint();
  const tool = current.uncovered.some(([name]) => name === filter.tool) ? filter.tool : "";
  if (drawnFor.lesson !== tool) fill("lesson", tool && lessonFold(tool, { open: "" }));
  drawnFor.lesson = tool;
}

/** Only a look can show a repair, so the lack of one is never given as damage that remains. */
function story(calls) {
  const wrong = calls.filter(leftDamage);
  const repaired = wrong.filter((call) => call.repaired).length;
  const suspect = calls.filter((call) => call.reason === "suspect").length;
  const isPart = listing.next !== null || ledger.caveat || isNarrowed(listing.filter);
  return h(
    "p.story",
    isPart ? `Of the ${counted(calls.length, "call")} below, ` : `${counted(calls.length, "call")} touched it, and `,
    wrong.length ? [h("b", `${figure(wrong.length)} left something wrong`), ". "] : "none was seen to go wrong. ",
    repaired && `A later look saw ${repaired === wrong.length && repaired === 1 ? "it" : figure(repaired)} repaired. `,
    repaired < wrong.length && h("b", `No repair was seen for ${figure(wrong.length - repaired)}. `),
    suspect && `${figure(suspect)} ${suspect > 1 ? "are" : "is"} suspect.`,
  );
}

const isNarrowed = (by) => Object.entries(by).some(([name, value]) => value && name !== "subject");
const leftDamage = (call) =>
  call.repaired || call.status === "CONFLICT" || current.false_success_reasons.includes(call.reason);

/** Each folder or table that holds it leads to a view of its own. */
function subjectTitle(subject) {
  const parts = subject.split("/");
  const first = subject.includes("://") ? 2 : 0;
  const link = (part, index) =>
    part && index >= first && index < parts.length - 1
      ? subjectLink(parts.slice(0, index + 1).join("/"), part)
      : named(part);
  return ["What happened to ", h("span.path", parts.map((part, index) => [index && "/", link(part, index)]))];
}

function subjectsFound(search, calls) {
  const words = searchWords(search);
  const all = new Set(calls.flatMap((call) => call.subjects.map(([name]) => name)));
  const names = [...all].filter((name) => words.every((word) => folded(name).includes(word)));
  const short = shortener(names);
  const rest = names.length - SUBJECTS_FOUND;
  return (
    names.length &&
    h(
      "p.links",
      h("span.quiet", "See what happened to"),
      names.slice(0, SUBJECTS_FOUND).map((name) => subjectLink(name, short(name))),
      rest > 0 && h("span.quiet", `and ${figure(rest)} more. Add a word to narrow them.`),
    )
  );
}

/** It is drawn again with the list, so that it too stays put while it is read. */
async function drawFootprint() {
  const runs = current.runs.filter((run) => (filter.run_id ? `${run.id}` === filter.run_id : run.name === filter.run));
  const run = runs.length === 1 && !filter.subject ? runs[0] : null;
  const total = run ? sum(Object.values(run.counts)) : 0;
  const state = run && `${run.id} ${total}`;
  if (drawnFor.footprint === state) return;
  if (!drawnFor.footprint?.startsWith(`${run?.id} `)) fill("footprint");
  drawnFor.footprint = state;
  if (!run) return;
  const content = await ledger.footprint(run.id).then(
    (footprint) => footprintFold(footprint, total),
    (error) => h("p.quiet", `The run's footprint could not be read: ${error.message}`),
  );
  if (drawnFor.footprint === state) keepingPlace(() => fill("footprint", content));
}

function footprintFold({ calls, unseen: blind, subjects, more }, total) {
  const lacks = [
    calls < total && `It covers only ${figure(calls)} of the run's ${counted(total, "call")}. `,
    blind && `What ${counted(blind, "call")} changed is not known. `,
    more && `${figure(more)} more are left out. `,
  ];
  const title = [h("b", "The run's footprint"), counted(subjects.length + more, "subject"), h("small", lacks)];
  return h("details.fold", { open: "" }, h("summary", { "data-key": "footprint" }, title), tree(subjects));
}

function lessonFold(tool, about = {}) {
  const inside = h("div.inside");
  const ontoggle = async ({ target }) => {
    if (!target.open) return;
    inside.replaceChildren(h("p.quiet", "Reading the recorded calls…"));
    const content = await ledger.lessons(tool).then(
      (lessons) => lessons.map(lessonItem),
      (error) => [h("p.quiet", error.message)],
    );
    const nothing = "The ledger holds too little of this tool's calls to write a rule from.";
    inside.replaceChildren(...present(content.length ? content : [h("p.quiet", nothing)]));
  };
  const title = h("summary", "The rule that", h("code", "effectcheck learn"), "would write for", named(tool));
  return h("details.fold.lesson", { ...about, ontoggle }, title, inside);
}

function lessonItem({ found, rule, why_not: whyNot }) {
  const text = h("pre", { tabindex: 0 }, rule);
  const onclick = async ({ target }) => {
    try {
      await navigator.clipboard.writeText(rule);
      target.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(text); // a page that came over plain HTTP has no clipboard
      target.textContent = "Selected: now copy it";
    }
  };
  return [
    h("p", found, " ", whyNot),
    rule && h("div.copyable", h("button.plain", { type: "button", onclick }, "Copy"), text),
  ];
}
