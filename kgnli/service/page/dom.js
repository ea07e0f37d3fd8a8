// Building the page. Strings only ever become text nodes or attribute values, never markup.

const SVG = new Set(["svg", "defs", "marker", "path", "g", "rect", "text", "title"]);

export function h(tag, attributes = {}, ...children) {
  const inSvg = SVG.has(tag) || tag === "svg:a";
  const element = inSvg
    ? document.createElementNS("http://www.w3.org/2000/svg", tag.replace("svg:", ""))
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

export function queryOf(params) {
  const pairs = Object.entries(params).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
  return new URLSearchParams(pairs.filter(([, value]) => value != null && value !== ""));
}

export const url = (view, params = {}) => `#/${view}?${queryOf(params)}`;
export const link = (text, view, params, more = {}) => h("a", { href: url(view, params), ...more }, text);
// By its id where it has one, as two entities may share a name.
export const entityLink = (name, id, kg, more) => link(name, "entity", { name, id: id === name ? null : id, kg }, more);
export const number = (value) => value.toLocaleString("en");
export const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;
export const percent = (share) => (share == null ? "–" : `${(100 * share).toFixed(1)}%`);
export const points = (share) => `${share <= -0.0005 ? "−" : "+"}${Math.abs(100 * share).toFixed(1)}`;
export const note = (...text) => h("p", { class: "note" }, text);
export const field = (label, control, more = {}) => h("label", more, h("span", {}, label), control);
export const tag = (label) => label && h("span", { class: "tag", "data-label": label }, label);
export const commas = (items) => items.map((item, at) => [at > 0 && ", ", item]);

// One of the service's messages, which put commands and params between backticks.
export const said = (text) => (text[0].toUpperCase() + text.slice(1)).split("`").map((piece, at) => (at % 2 ? h("code", {}, piece) : piece));
export const caution = (text) => h("p", { class: "caution" }, said(text));

// Asking again cannot mend what is not found or not valid.
export function fault(error, retry) {
  const button = ![404, 422].includes(error.status) && h("button", { type: "button", onclick: retry }, "Try again");
  return h("p", { role: "alert" }, said(error.message), " ", error.more, button);
}

export function select(name, options, chosen, none) {
  const listed = options.map((option) => h("option", { value: option, selected: option === chosen }, option));
  return h("select", { name }, none && h("option", { value: "" }, none), listed);
}

export const fieldsOf = (element) => Object.fromEntries(new FormData(element));

// A form's fields become the view's URL. `complete` adds the params that it does not show.
export function form(view, complete, ...children) {
  const go = () => {
    const address = url(view, complete(fieldsOf(element)));
    element.dataset.sent = "";
    // The browser tells of no change if the address is the same, and asking again must still ask.
    if (new URL(address, location).href === location.href) dispatchEvent(new HashChangeEvent("hashchange"));
    else location.hash = address;
  };
  const element = h("form", {}, children);
  element.addEventListener("submit", (event) => (event.preventDefault(), go()));
  element.addEventListener("change", ({ target }) => target.matches("select, [type=checkbox]") && go());
  element.addEventListener("input", ({ target }) => target.type === "search" && !target.value && go());
  return element;
}

// Both steps are always there, so that neither moves. Each is [id, text, params or nothing].
export function steps(view, ...both) {
  const step = ([id, text, params]) => (params ? link(text, view, params, { id }) : h("span", { class: "second" }, text));
  return h("span", { class: "steps" }, both.map(step));
}

// Both pages beside this one, for a list of `total` items. `to` gives the params of the page that starts somewhere.
export function pager(view, start, size, total, to) {
  if (start > 0 && start >= total) throw pastTheEnd(total, view, to(0));
  return total > size && steps(view, ["earlier", "← Earlier", start > 0 && to(Math.max(0, start - size))], ["later", "Later →", start + size < total && to(start + size)]);
}

export function pastTheEnd(total, view, first) {
  const more = link("Go to the first page.", view, first);
  return Object.assign(new Error(`this page is past the end of the list, which has ${number(total)}.`), { status: 404, more });
}

export const folded = (title, isOpen, ...content) => h("details", { open: isOpen }, h("summary", {}, title), content);

// A heading is text or an element. One whose text starts with # is a column of numbers.
export function table(headings, rows, attributes = {}) {
  const isNumber = (at) => headings[at].startsWith?.("#");
  const kind = (at) => ({ class: isNumber(at) && "number" });
  const head = h("tr", {}, headings.map((text, at) => h("th", { ...kind(at), scope: "col" }, isNumber(at) ? text.slice(1) : text)));
  const body = rows.map((cells) => h("tr", {}, cells.map((cell, at) => h("td", kind(at), cell))));
  return h("div", { class: "wide" }, h("table", attributes, h("thead", {}, head), h("tbody", {}, body)));
}

// A place that fills when slow work ends, so that the rest of the view need not wait.
export function later(waiting, work) {
  const place = h("div");
  const fill = async () => {
    place.setAttribute("aria-busy", "true");
    place.replaceChildren(note(waiting));
    place.replaceChildren(h("div", {}, await work().catch((error) => fault(error, fill))));
    place.removeAttribute("aria-busy");
    place.dispatchEvent(new Event("filled", { bubbles: true }));
  };
  fill();
  return place;
}
