// The URL decides the view, and holds all of its state.
import { get } from "./api.js";
import { caution, fault, field, h, link } from "./dom.js";
import { entity } from "./entity.js";
import { example } from "./example.js";
import { kg } from "./kg.js";
import { examples } from "./list.js";
import { checked } from "./names.js";
import { leave } from "./place.js";
import { trial } from "./trial.js";
import { typeTable } from "./type.js";
import { ask, tryPair } from "./typed.js";

const VIEWS = { examples, example, ask, try: tryPair, entity, concept: entity, kg, type: typeTable, trial };
const PARENTS = { example: "examples", concept: "entity", type: "kg" };
const main = document.querySelector("main");
let [shown, turns] = [null, 0];

function tabsOf({ kgs, retrievals, trials }) {
  const hasKgs = kgs.length > 0;
  const tabs = [
    ["examples", "Examples", retrievals.some((each) => each.dataset)],
    ["ask", "Ask", hasKgs],
    ["try", "Try a pair", hasKgs],
    ["entity", "Entities", hasKgs],
    ["kg", kgs.length > 1 ? "Graphs" : "Graph", hasKgs],
    ["trial", "Trials", trials.length > 0],
  ];
  return tabs.filter(([, , isOffered]) => isOffered);
}

async function show() {
  const [turn, arrive] = [++turns, leave()];
  const [path, ...query] = location.hash.replace(/^#\/?/, "").split("?");
  const given = new URLSearchParams(query.join("?"));
  const params = { ...Object.fromEntries(given), kg: given.getAll("kg") };
  main.setAttribute("aria-busy", "true");
  let [view, content] = [path, null];
  try {
    const parts = await Promise.all(["status", "kgs", "retrievals", "runs", "trials"].map((each) => get([each])));
    const workspace = Object.assign({}, ...parts);
    const tabs = tabsOf(workspace);
    view ||= tabs[0]?.[0] ?? "examples";
    const current = (name) => ({ "aria-current": name === (PARENTS[view] ?? view) && "page" });
    document.querySelector("nav").replaceChildren(...tabs.map(([name, text]) => link(text, name, {}, current(name))));
    checked("view", view, Object.keys(VIEWS), (each) => [each, params]);
    const stale = workspace.status === "ok" ? "The last change cannot be read, so this is from before it. " : "";
    content = [workspace.detail && caution(stale + workspace.detail), await VIEWS[view](params, workspace)];
  } catch (error) {
    const title = h("h1", {}, error.status === 404 ? "Not found" : "This cannot be shown");
    content = error.status === 401 ? askForToken() : [title, fault(error, show), h("p", {}, link("Back to the start", ""))];
  }
  if (turn !== turns) return;
  arrive(h("div", {}, content), view === shown);
  main.removeAttribute("aria-busy");
  document.title = `${main.querySelector("h1").textContent} · kgnli`;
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
