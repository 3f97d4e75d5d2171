// Where the page's data comes from: the snapshot inside a file, or the server. Both answer the same questions.

const NO_ANSWER = '"effectcheck ui" does not answer.';
const PATIENCE_MILLISECONDS = 120000;

const folded = (text) => text.normalize("NFC").toLowerCase();
const searchWords = (search) => present(folded(search).split(/\s+/));

class Snapshot {
  static PAGE_ROWS = 100;
  live = false;

  constructor(data) {
    this.data = data;
  }

  async overview() {
    return this.data.overview;
  }

  async calls({ search, subject, reason, ...exact }, after) {
    const words = searchWords(search);
    const reasons = reason === FALSE_SUCCESS ? this.data.overview.false_success_reasons : [reason];
    const score = ([name]) => words.filter((word) => folded(name).includes(word)).length;
    const asked = (subjects) =>
      subjects.filter(([name]) => !subject || isWithin(name, subject)).sort((a, b) => score(b) - score(a));
    const found = this.data.calls
      .filter((call) => Object.entries(exact).every(([name, value]) => !value || `${call[name]}` === value))
      .filter((call) => (!reason || reasons.includes(call.reason)) && words.every((word) => call.words.includes(word)))
      .map((call) => ({ ...call, subjects: asked(call.subjects) }))
      .filter((call) => !subject || call.subjects.length);
    if (subject) return { calls: found.reverse(), next: null };
    const start = after ?? 0;
    const end = start + Snapshot.PAGE_ROWS;
    return { calls: found.slice(start, end), next: end < found.length ? end : null };
  }

  async call(id) {
    const row = this.data.calls.find((call) => call.id === id);
    if (!row || !Object.hasOwn(this.data.details, id)) {
      throw new Error(`This file has no room for that call's evidence. "effectcheck log ${id}" shows it.`);
    }
    return { row, details: this.data.details[id] };
  }

  async footprint(run) {
    return this.data.footprints[run] ?? { calls: 0, unseen: 0, subjects: [], more: 0 };
  }

  async lessons(tool) {
    return this.data.lessons.filter(({ tools }) => tools.includes(tool));
  }

  /** What the list of calls leaves out. */
  get caveat() {
    const { calls, limits, overview } = this.data;
    const total = sum(Object.values(overview.totals));
    if (calls.length >= total) return "";
    return (
      `This file lists ${figure(calls.length)} of ${counted(total, "call")}, and a search finds only these: ` +
      `the latest ${figure(limits.latest)}, and up to ${figure(limits.to_review)} each of FAILED, CONFLICT and ` +
      `suspect however old. "effectcheck ui" and "effectcheck log" search all.`
    );
  }
}

class Server {
  live = true;
  caveat = "";

  overview() {
    return this.get("overview");
  }

  calls(filter, after) {
    return this.get(`calls?${new URLSearchParams({ ...filter, after: after ?? "" })}`);
  }

  call(id) {
    return this.get(`calls/${encodeURIComponent(id)}`);
  }

  footprint(run) {
    return this.get(`footprints/${run}`);
  }

  lessons(tool) {
    return this.get(`lessons?${new URLSearchParams({ tool })}`);
  }

  async get(path) {
    const reply = await fetch(path, { signal: AbortSignal.timeout(PATIENCE_MILLISECONDS) }).catch(() => {
      throw new Error(NO_ANSWER);
    });
    if (!reply.ok) throw new Error(await reply.text());
    return reply.json();
  }
}

const snapshot = JSON.parse(byId("snapshot").textContent);
const ledger = snapshot ? new Snapshot(snapshot) : new Server();
