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
  return new URLSearchParams(Object.entries(params).filter(([, value]) => value != null && value !== ""));
}

export const url = (view, params = {}) => `#/${view}?${queryOf(params)}`;
export const link = (text, view, params, more = {}) => h("a", { href: url(view, params), ...more }, text);
export const number = (value) => value.toLocaleString("en");
export const percent = (share) => (share == null ? "–" : `${(100 * share).toFixed(1)}%`);
export const note = (...text) => h("p", { class: "note" }, text);
export const fault = (error) => h("p", { role: "alert" }, error.message[0].toUpperCase() + error.message.slice(1));
export const field = (label, control, more = {}) => h("label", more, h("span", {}, label), control);
export const tag = (label) => label && h("span", { class: "tag", "data-label": label }, label);

export function select(name, options, chosen, none) {
  const listed = options.map((option) => h("option", { value: option, selected: option === chosen }, option));
  return h("select", { name }, none && h("option", { value: "" }, none), listed);
}

// A form's fields become the view's URL. `kept` are params that it does not show.
export function form(view, kept, ...children) {
  const go = () => (location.hash = url(view, { ...kept, ...Object.fromEntries(new FormData(element)) }));
  const element = h("form", {}, children);
  element.addEventListener("submit", (event) => (event.preventDefault(), go()));
  element.addEventListener("change", ({ target }) => target.matches("select, [type=checkbox]") && go());
  return element;
}

// A heading that starts with # is a column of numbers.
export function table(headings, rows, attributes = {}) {
  const kind = (at) => ({ class: headings[at].startsWith("#") && "number" });
  const head = h("tr", {}, headings.map((text, at) => h("th", { ...kind(at), scope: "col" }, text.replace("#", ""))));
  const body = rows.map((cells) => h("tr", {}, cells.map((cell, at) => h("td", kind(at), cell))));
  return h("div", { class: "wide" }, h("table", attributes, h("thead", {}, head), h("tbody", {}, body)));
}

// A place that fills when slow work ends, so that the rest of the view need not wait.
export function later(waiting, work) {
  const place = h("div", { "aria-busy": "true" }, note(waiting));
  work.catch(fault).then((content) => {
    place.replaceChildren(h("div", {}, content));
    place.removeAttribute("aria-busy");
  });
  return place;
}
