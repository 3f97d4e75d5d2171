// Where the page's data comes from: the snapshot inside a file, or the server. Both answer the same questions.

class Snapshot {
  static PAGE_ROWS = 100;
  live = false;

  constructor(data) {
    this.data = data;
  }

  async overview() {
    return this.data.overview;
  }

  async calls(filter, after) {
    const wanted = Object.entries(filter).filter(([, value]) => value);
    const found = this.data.calls.filter((call) => wanted.every(([name, value]) => call[name] === value));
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

  /** What the list of calls leaves out. */
  get caveat() {
    const { calls, limits, overview } = this.data;
    const total = sum(Object.values(overview.totals));
    if (calls.length >= total) return "";
    return (
      `This file lists ${figure(calls.length)} of ${counted(total, "call")}: the latest ${figure(limits.all)}, ` +
      `and up to ${figure(limits.FAILED)} FAILED and ${figure(limits.CONFLICT)} CONFLICT however old. ` +
      `"effectcheck ui" pages through all.`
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

  async get(path) {
    const reply = await fetch(path).catch(() => {
      throw new Error('"effectcheck ui" does not answer, so this page is out of date.');
    });
    if (!reply.ok) throw new Error(await reply.text());
    return reply.json();
  }
}

const snapshot = JSON.parse(byId("snapshot").textContent);
const ledger = snapshot ? new Snapshot(snapshot) : new Server();
