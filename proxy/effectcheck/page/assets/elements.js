// Elements are built here and nowhere else. A string always becomes a text node, so a record cannot become markup.

const STATUSES = ["VERIFIED", "FAILED", "CONFLICT", "UNKNOWN"];
const FALSE_SUCCESS = "false_success";
const SVG_TAGS = new Set(["svg", "use", "g", "rect", "line", "text", "title"]);

const byId = (id) => document.getElementById(id);
const isFailure = (status) => status === "FAILED" || status === "CONFLICT";
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const figure = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;

/** `h("p.quiet", {title: "…"}, child, …)`. An attribute that starts with "on" is a listener. */
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(Infinity).filter((child) => child);

/** Replaces an element's children. What has a `data-key` keeps its focus, and stays open or shut. */
function fill(id, ...children) {
  const keyed = () => [...byId(id).querySelectorAll("[data-key]")];
  const focused = document.activeElement?.dataset.key;
  const isOpen = new Map(keyed().map((element) => [element.dataset.key, element.parentElement.open]));
  byId(id).replaceChildren(...present(children));
  for (const element of keyed()) {
    const key = element.dataset.key;
    if (element.tagName === "SUMMARY" && isOpen.has(key)) element.parentElement.open = isOpen.get(key);
    if (key === focused) element.focus({ preventScroll: true });
  }
}

/** Runs `work`, and then scrolls so that what the reader was looking at has not moved. */
function keepingPlace(work) {
  const isInSight = (element) => {
    const { top, bottom, height } = element.getBoundingClientRect();
    return height > 0 && bottom > 0 && top < innerHeight;
  };
  const candidates = scrollY > 0 ? [".timeline", ".run > summary", ".card, .case"] : [];
  const mark = candidates.flatMap((selector) => [...document.querySelectorAll(selector)]).find(isInSight);
  const top = mark?.getBoundingClientRect().top;
  work();
  const twin = (element) => mark.dataset.key && element.dataset.key === mark.dataset.key;
  const now = mark && (mark.isConnected ? mark : [...document.querySelectorAll("[data-key]")].find(twin));
  if (now) scrollBy(0, now.getBoundingClientRect().top - top);
}

/** With an escape for each character of a name that would hide, break the line, or reorder its neighbours. */
const legible = (name) =>
  name.replace(/(?! )[\p{C}\p{Z}]/gu, (character) => {
    const plain = { "\n": "\\n", "\r": "\\r", "\t": "\\t" }[character];
    return plain ?? `\\u${character.codePointAt(0).toString(16).padStart(4, "0")}`;
  });
const named = (name) => h("bdi", legible(name));

/** Each status has a shape of its own, so colour is never the only sign. */
const icon = (status) => h(`svg.icon.${status}`, { "aria-hidden": true }, h("use", { href: `#icon-${status}` }));
const badge = (status, words = status) => h(`span.badge.${status}`, icon(status), words);
const unseen = (words) => h("span.unseen", words);

const formats = {
  clock: new Intl.DateTimeFormat("en-GB", { timeStyle: "medium" }),
  minute: new Intl.DateTimeFormat("en-GB", { timeStyle: "short" }),
  day: new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short" }),
  date: new Intl.DateTimeFormat("en-GB", { dateStyle: "medium" }),
  moment: new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "medium" }),
  whole: new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "long" }),
};
const when = (seconds, format) => formats[format].format(seconds * 1000);
const time = (seconds, format = "clock") => h("time", { title: when(seconds, "whole") }, when(seconds, format));
