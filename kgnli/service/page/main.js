// The URL decides the view, and holds all of its state.
import { get } from "./api.js";
import { fault, field, h, link } from "./dom.js";
import { example, typed } from "./example.js";
import { concept, kg } from "./kg.js";
import { examples } from "./list.js";

const VIEWS = { examples, example, try: typed, kg, concept };
const TABS = { examples: "Examples", try: "Try a pair", kg: "Knowledge graphs" };
const PARENTS = { example: "examples", concept: "kg" };
const main = document.querySelector("main");
let shown;

async function show() {
  const address = location.hash;
  const [path, ...query] = address.replace(/^#\/?/, "").split("?");
  const view = Object.hasOwn(VIEWS, path) ? path : "examples";
  const params = Object.fromEntries(new URLSearchParams(query.join("?")));
  main.setAttribute("aria-busy", "true");
  let content;
  try {
    const workspace = Object.assign({}, ...(await Promise.all(["kgs", "retrievals", "runs"].map((each) => get([each])))));
    const tabs = Object.entries(TABS).slice(0, workspace.kgs.length ? undefined : 1);
    const current = (name) => ({ "aria-current": name === (PARENTS[view] ?? view) && "page" });
    document.querySelector("nav").replaceChildren(...tabs.map(([name, text]) => link(text, name, {}, current(name))));
    content = await VIEWS[view](params, workspace);
  } catch (error) {
    content = error.status === 401 ? askForToken() : [fault(error), link("Back to the examples", "examples")];
  }
  if (address !== location.hash) return;
  const focused = view === shown && (document.activeElement.name || document.activeElement.id);
  main.replaceChildren(h("div", {}, content));
  main.removeAttribute("aria-busy");
  document.title = `${main.querySelector("h1")?.textContent ?? "Error"} · kgnli`;
  const again = focused && (document.getElementsByName(focused)[0] ?? document.getElementById(focused));
  (again || main).focus({ preventScroll: true });
  if (view !== shown) scrollTo(0, 0);
  shown = view;
}

function askForToken() {
  const input = h("input", { type: "password", name: "token", required: true, pattern: "[ -~]+" });
  const onsubmit = (event) => (event.preventDefault(), sessionStorage.setItem("token", input.value), show());
  const title = sessionStorage.getItem("token") ? "That token is wrong" : "This service needs its token";
  return [h("h1", {}, title), h("form", { onsubmit }, field("Token", input), h("button", {}, "Open"))];
}

addEventListener("hashchange", show);
show();
