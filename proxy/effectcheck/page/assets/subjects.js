// Subjects: their names, cut only where that confuses none, and changes as a tree of files or a table of rows.

const SHORT_CHARS = 40;
const TREE_OPEN = 40;
const ROWS_SHOWN = 20;

const isWithin = (name, holder) => name === holder || name.startsWith(`${holder.replace(/\/+$/, "")}/`);

/** Gives a function from each of these names to a short form that no other one has. */
function shortener(names) {
  const ends = (name) => name.split("/").map((_, index, parts) => parts.slice(-index - 1).join("/"));
  const owners = new Map();
  for (const end of [...new Set(names)].flatMap(ends)) owners.set(end, (owners.get(end) ?? 0) + 1);
  const endOf = (name) => {
    const end = ends(name).slice(1).find((each) => owners.get(each) === 1) ?? name;
    return name.length - end.length > 3 ? `…/${end}` : name;
  };
  // A long end starts with the part that tells it from another, and the middle is what they share.
  const hollow = (end) => (end.length > SHORT_CHARS ? end.replace(/^(…\/[^/]+)\/.+\/([^/]+)$/s, "$1/…/$2") : end);
  const uses = Map.groupBy(new Set(names), (name) => hollow(endOf(name)));
  return (name) => (uses.get(hollow(endOf(name))).length > 1 ? endOf(name) : hollow(endOf(name)));
}

/** A real link, so that it can be opened in another tab. */
const subjectLink = (name, words = name) =>
  h("a.subject", { href: `#${new URLSearchParams({ subject: name })}`, title: legible(name) }, named(words));

function kindTag(kind) {
  return h(`span.kind.${kind.split(" ").at(-1) || "unknown"}`, kind || "change not known");
}

/** `items` have a `path`. A folder that holds only one thing shares its line. */
function tree(items) {
  const node = () => ({ below: new Map(), count: 0 });
  const root = node();
  for (const item of items) {
    let at = root;
    for (const part of item.path.split("/")) {
      at.count += 1;
      if (!at.below.has(part)) at.below.set(part, node());
      at = at.below.get(part);
    }
    at.item = item;
  }
  const line = (words, { subject, kind, detail, calls }) => [
    subject ? subjectLink(subject, words) : named(words),
    kindTag(kind),
    (detail || calls > 1) && h("small", detail || counted(calls, "call")),
  ];
  const branch = ([words, at]) => {
    if (!at.item && at.below.size === 1) {
      const [[next, only]] = at.below;
      return branch([`${words}/${next}`, only]);
    }
    if (!at.below.size) return h("li.leaf", line(words, at.item));
    const open = at.count <= TREE_OPEN || at.count === root.count ? "" : null;
    const title = h("summary", at.item ? line(`${words}/`, at.item) : named(`${words}/`), h("small", counted(at.count, "item")));
    return h("li", h("details.fold", { open }, title, list(at)));
  };
  const list = (at) => h("ul.tree", [...at.below].map(branch));
  return list(root);
}

function rowTable([table, rows]) {
  const columns = [...new Set(rows.flatMap((row) => row.cells.map(([name]) => name)))];
  const line = ({ key, kind, subject, detail, cells }) => {
    const known = new Map(cells);
    const about = [subject ? subjectLink(subject, key) : named(key), kindTag(kind), detail && h("small", detail)];
    const cell = (name) => h("td", known.has(name) && diffBox(known.get(name), CELLS));
    return h("tr", h("th", { scope: "row" }, about), columns.map(cell));
  };
  const grid = (some) => {
    const head = h("tr", [table, ...columns].map((name) => h("th", { scope: "col" }, named(name))));
    return h("div.rows", { tabindex: 0 }, h("table", h("thead", head), h("tbody", some.map(line))));
  };
  const rest = rows.slice(ROWS_SHOWN);
  return [
    grid(rows.slice(0, ROWS_SHOWN)),
    rest.length && h("details.fold", h("summary", counted(rest.length, "more row")), grid(rest)),
  ];
}
