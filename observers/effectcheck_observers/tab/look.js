// Runs in the page, with the elements that a call names. It changes nothing that the page shows or stores.
// It leaves passive listeners behind, so that the next look knows which input arrived, and where.
(...targets) => {
  const KEPT = 200, MAX_ELEMENTS = 100000, MAX_CHARS = 1000000, PROMPT_MS = 50;
  const TEXT_TYPES = /^(text|search|url|tel|email|password|number)$/;
  const BUTTON_TYPES = /^(submit|image|button|reset)$/;
  const TOGGLES = "[role=checkbox], [role=radio], [role=switch], [role=menuitemcheckbox], [role=menuitemradio]";
  const CONTROLS = `a[href], button, input, select, option, textarea, summary, label, [role=button], ${TOGGLES}`;
  const STATES = ["aria-expanded", "aria-pressed", "aria-selected", "aria-current", "aria-sort", "open"];

  // Frames of one origin share one log.
  let home = window;
  try {
    while (home.parent !== home && home.parent.document) home = home.parent;
  } catch {}
  const key = Symbol.for("effectcheck");
  if (!home.document[key]) {
    const id = `${home.performance.timeOrigin}`;
    Object.defineProperty(home.document, key, {value: {id, count: 0, watched: new Map(), events: new Map()}});
  }
  const log = home.document[key];

  const squeeze = (text) => (text ?? "").replace(/\s+/g, " ").trim();
  const digest = (data) => {
    const text = JSON.stringify(data);
    let sum = 0;
    for (let i = 0; i < text.length; i++) sum = (Math.imul(sum, 31) + text.charCodeAt(i)) | 0;
    return sum;
  };
  const keep = (map, name, value) => {
    map.delete(name);
    map.set(name, value);
    if (map.size > KEPT) map.delete(map.keys().next().value);
  };
  const isField = (node) => /^(input|select|textarea)$/.test(node.localName) && !BUTTON_TYPES.test(node.type);
  const isShown = (node) => node.isConnected && node.getClientRects().length > 0;
  const entry = (field) => (/^(checkbox|radio)$/.test(field.type) ? field.checked : field.value);
  const fieldsOf = (form) => [...form.querySelectorAll("input, select, textarea")].filter((f) => f.type !== "hidden" && isField(f));
  const shapeOf = (form) => digest(fieldsOf(form).map((field) => [field.type, field.name, field.id]));
  const labelOf = (node) => {
    const own = (label) => [...label.childNodes].filter((n) => !isField(n)).map((n) => n.textContent).join("");
    const words = isField(node) || node.isContentEditable ? node.placeholder || node.name : node.textContent || node.value;
    const label = node.getAttribute("aria-label") || (node.labels?.[0] && own(node.labels[0])) || words;
    return squeeze(`${label || node.getAttribute("id") || node.localName}`).slice(0, 60);
  };
  const kindOf = (node) => {
    if (/^(select|option)$/.test(node.localName)) return node.localName;
    if (node.matches(`input[type=checkbox], input[type=radio], ${TOGGLES}`)) return "toggle";
    if (node.localName === "textarea") return "text";
    if (isField(node)) return TEXT_TYPES.test(node.type) ? "text" : node.type === "file" ? "file" : "picker";
    if (node.isContentEditable) return "editor";
    return node.matches("a[href]") ? "link" : node.matches("button, input, [role=button]") ? "button" : "other";
  };
  // Under the name `password`, a value stays out of the ledger and of verdicts.
  const contentOf = (node) => {
    const value = isField(node) ? node.value : node.isContentEditable ? node.innerText : "";
    const files = node.files ? [...node.files].map((file) => file.name) : [];
    return {[node.type === "password" ? "password" : "value"]: value, files};
  };

  const roots = [], pieces = [], marked = [], entries = [], forms = [], invalid = [];
  let elements = 0, asksToLogIn = false, draws = false;
  const walk = (node, alarm) => {
    for (const child of node.childNodes) {
      if (child.nodeType !== 1 || ++elements > MAX_ELEMENTS) continue;
      const style = child.ownerDocument.defaultView.getComputedStyle(child);
      if (style.display === "none" || /^(script|style|noscript)$/.test(child.localName)) continue;
      if (child.getAttribute("aria-invalid") === "true") invalid.push(labelOf(child));
      if (child.localName === "form") forms.push(shapeOf(child));
      draws ||= child.localName === "canvas";
      if (isField(child)) {
        asksToLogIn ||= child.type === "password";
        entries.push(child.type === "password" ? child.value.length : entry(child));
        continue;
      }
      if (child.localName === "details" && !child.open) {
        pieces.push(squeeze(child.querySelector("summary")?.textContent));
        continue;
      }
      const classes = `${child.getAttribute("class")} ${child.getAttribute("id")}`;
      const [red, green, blue] = style.color.match(/[\d.]+/g) ?? [];
      const named = child.childElementCount < 4 && /(\b|_)(err|errors?|errorlist|danger|invalid)(\b|_)/i.test(classes);
      const own = child.matches("a, button") ? "control" : named ? "error" : child.matches("[role=alert]") ? "alert" : "";
      const inherited = alarm === "control" || alarm === "error" ? alarm : own || alarm;
      const mark = inherited !== "control" && red > 140 && green < red / 2 && blue < red / 2 ? "error" : inherited;
      const text = squeeze([...child.childNodes].map((n) => (n.nodeType === 3 ? n.data : " ")).join(""));
      if (text && style.visibility === "visible") {
        pieces.push(text);
        if (mark === "error" || mark === "alert") marked.push([mark, text.slice(0, 200)]);
      }
      if (child.shadowRoot) enter(child.shadowRoot, inherited);
      if (child.contentDocument) enter(child.contentDocument, "");
      walk(child, inherited);
    }
  };
  const enter = (root, alarm) => (roots.push(root), walk(root, alarm));
  enter(home.document, "");

  // A page that draws itself anew replaces its elements. The one that looks the same then stands for the old one.
  const likeness = (node) => {
    const row = node.parentElement?.closest("li, tr");
    const attributes = ["type", "id", "name"].map((name) => node.getAttribute(name));
    return digest([attributes, labelOf(node), node.type === "radio" && node.value, squeeze(row?.textContent)]);
  };
  const current = (watched) => {
    if (!watched.node.isConnected && watched.root) {
      const alike = [...watched.root.querySelectorAll(watched.node.localName)].filter((n) => likeness(n) === watched.likeness);
      if (alike.length === 1) watched.node = alike[0];
      else watched.root = null;
    }
    return watched.node;
  };
  const watch = (target) => {
    const element = target.nodeType === 1 ? target : target.parentElement ?? target.documentElement;
    const control = (!element.isContentEditable && element.closest(CONTROLS)) || element;
    const node = control.control ?? control;
    const id = [...log.watched].findLast(([, each]) => each.node === node)?.[0] ?? `${log.id}:${++log.count}`;
    if (!node.isConnected && log.watched.has(id)) return id;
    keep(log.watched, id, {node, root: node.getRootNode(), likeness: likeness(node)});
    roots.push(node.getRootNode());
    return id;
  };
  let focused = home.document.activeElement ?? home.document.documentElement;
  for (let inner; (inner = (focused.shadowRoot ?? focused.contentDocument)?.activeElement); ) focused = inner;
  const aimed = targets.filter(Boolean).map(watch), focus = watch(focused);

  const record = (event) => {
    const path = event.composedPath(), node = path[0];
    const byHand = /^(pointerdown|click|keydown)$/.test(event.type);
    if (node.nodeType !== 1 || (byHand && !event.isTrusted)) return;
    // An event from a closed shadow tree seems to come from its host.
    const isReached = (n) => n.isConnected && (path.includes(n) || n.getRootNode().host === node);
    const on = [...log.watched].filter(([, each]) => isReached(current(each))).map(([id]) => id);
    const seen = {number: ++log.count, type: event.type, on, label: labelOf(node), ...contentOf(node), redrew: false, stirred: false};
    if (event.type === "input") seen.by_hand = event.isTrusted;
    if (event.type === "keydown") seen.enter = event.key === "Enter";
    if (event.type === "invalid") seen.message = node.validationMessage;
    const form = event.type === "submit" ? node : node.closest("form");
    const entered = form && digest(fieldsOf(form).map(entry));
    keep(log.events, `${event.type} ${on} ${seen.label}`, {seen, form, entered});
    log.lastInput = Date.now();
    if (!byHand) return;
    // What changes before the event has bubbled back here is the work of its handlers, and not of a clock.
    const changes = new MutationObserver(() => (seen.stirred = true)), top = event.currentTarget;
    const end = (last) => last === event && (seen.redrew = seen.stirred);
    top.addEventListener(event.type, end, {passive: true});
    for (const root of roots) changes.observe(root, {subtree: true, childList: true, characterData: true, attributes: true});
    setTimeout(() => (changes.disconnect(), top.removeEventListener(event.type, end)), PROMPT_MS);
  };
  log.listening?.abort();
  log.listening = new AbortController();
  for (const root of new Set(roots)) {
    for (const type of ["pointerdown", "click", "keydown", "input", "change", "submit", "invalid"]) {
      (root.defaultView ?? root).addEventListener(type, record, {capture: true, passive: true, signal: log.listening.signal});
    }
  }

  const describe = (watched) => {
    const node = current(watched), kind = kindOf(node), form = node.form?.localName === "form" ? node.form : null;
    const boxes = node.localName === "input" ? [...(node.parentElement?.parentElement?.querySelectorAll("input") ?? [])] : [];
    const given = node[Object.keys(node).find((name) => /^__react(Props|EventHandlers)\$/.test(name))]?.value;
    const next = boxes[boxes.indexOf(node) + 1];
    return {
      kind,
      label: labelOf(node),
      type: isField(node) ? node.type : node.getAttribute("role") ?? node.localName,
      connected: node.isConnected,
      ...contentOf(node),
      // Loosely, since React lets a field hold "1.50" for the number 1.5.
      unheard: isField(node) && given != null && given != node.value,
      limit: node.maxLength ?? -1,
      // One of several boxes for a code, which the page spreads over them.
      boxed: Boolean(next) && node.maxLength > 0 && node.maxLength < 7 && next.maxLength > 0 && next.maxLength < 7 && next.value !== "",
      selection: [node.selectionStart ?? -1, node.selectionEnd ?? -1],
      checked: kind === "option" ? node.selected : node.localName === "input" ? node.checked : node.getAttribute("aria-checked") === "true",
      chosen: [...(node.selectedOptions ?? [])].map((option) => [option.value, squeeze(option.label), squeeze(option.getAttribute("aria-label") ?? option.text)]),
      href: kind === "link" ? `${node.href}` : "",
      form: form ? shapeOf(form) : null,
      submits: Boolean(form) && /^(submit|image)$/.test(node.type),
      states: digest([STATES.map((name) => node.getAttribute(name)), node.closest("details")?.open]),
      within: [...log.watched].filter(([, other]) => other.node !== node && other.node.contains(node)).map(([id]) => id),
    };
  };
  const stored = ["localStorage", "sessionStorage"].map((name) => {
    try {
      return Object.entries(home[name]).sort();
    } catch {}
  });
  const words = pieces.join(" ").toLowerCase();
  const [arrival] = home.performance.getEntriesByType("navigation");
  const page = {
    document: log.id,
    top: home === home.top,
    url: home.location.href,
    status: arrival?.responseStatus ?? 0,
    redirected: arrival?.redirectCount > 0,
    referred: home.document.referrer !== "" || arrival?.type === "reload",
    text: pieces.join("\n"),
    marked: marked.slice(0, KEPT),
    invalid: invalid.slice(0, KEPT),
    forms,
    asks_to_log_in: asksToLogIn,
    draws,
    entries: digest(entries),
    stored: digest(stored),
    theme: digest([home.document.documentElement, home.document.body].map((n) => [n?.className, n?.dataset?.theme])),
    scroll: [home.scrollX, home.scrollY],
    aimed,
    focus,
    elements: Object.fromEntries([...log.watched].map(([id, watched]) => [id, describe(watched)])),
    events: [...log.events.values()].map(({seen, form, entered}) => ({
      ...seen,
      echoed: words.includes(squeeze(seen.value).toLowerCase()),
      form_kept: Boolean(form) && isShown(form) && digest(fieldsOf(form).map(entry)) === entered,
    })),
    count: log.count,
    quiet_ms: Date.now() - (log.lastInput ?? 0),
  };
  const answer = elements > MAX_ELEMENTS || page.text.length > MAX_CHARS ? null : page;
  const whole = (_, value) => (typeof value === "string" ? value.toWellFormed() : value); // a cut may split an emoji
  // After a script that returns, the servers wait for the page to settle. After one that throws, they answer at once.
  throw new Error(`effectcheck saw ${JSON.stringify(answer, whole)}`);
}
