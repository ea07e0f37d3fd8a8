// The searchable list of examples.
import { get } from "./api.js";
import { fault, field, form, h, link, note, number, select, table, tag } from "./dom.js";

const FILTERS = ["q", "label", "relation", "no_facts", "right", "wrong"];
export const filterOf = (params) => Object.fromEntries(FILTERS.filter((name) => params[name]).map((name) => [name, params[name]]));

export function chosen(workspace, name) {
  const found = name ? workspace.retrievals.find((each) => each.name === name) : workspace.retrievals[0];
  if (!found) throw new Error(`the retrieval '${name ?? ""}' has not been built.`);
  return found;
}

export function described({ method, k, hops, kgs }) {
  return method ? `${method}, ${method === "subgraph" ? hops : `k = ${k}`}, from ${kgs.join(" and ")}` : "";
}

export async function examples(params, workspace) {
  const retrieval = chosen(workspace, params.retrieval);
  const splits = Object.keys(retrieval.splits);
  const split = [params.split, "dev", splits[0]].find((each) => splits.includes(each));
  const runs = workspace.runs.filter((run) => run.dataset === retrieval.dataset).map((run) => run.name);
  const here = { ...params, retrieval: retrieval.name, split };
  const wanted = { ...filterOf(params), start: params.start, backwards: params.backwards };
  const page = await get(["retrievals", retrieval.name, split], wanted).catch((error) => ({ error }));
  const offered = (name, known = []) => select(name, [...new Set([...known, params[name] || []].flat())], params[name], "any");
  return [
    h("h1", {}, "Examples"),
    form(
      "examples",
      {},
      field("Retrieval", select("retrieval", workspace.retrievals.map((each) => each.name), retrieval.name)),
      field("Split", select("split", splits, split)),
      field("Search", h("input", { type: "search", name: "q", value: params.q, placeholder: "words, or an id" }), { class: "grow" }),
      field("Label", offered("label", page.labels)),
      field("Relation", offered("relation", page.relations)),
      runs.length > 0 && [field("Run is right", offered("right", runs)), field("Run is wrong", offered("wrong", runs))],
      field("No facts", h("input", { type: "checkbox", name: "no_facts", value: "true", checked: !!params.no_facts })),
      h("button", {}, "Search"),
    ),
    note([`${number(retrieval.splits[split])} pairs in this split`, described(retrieval)].filter(Boolean).join(" · ")),
    page.error ? fault(page.error) : listed(page, here),
  ];
}

function listed({ examples, more }, here) {
  if (!examples.length) return h("p", {}, "No example matches.");
  const open = (row) => ({ retrieval: here.retrieval, split: here.split, row: row.row, ...filterOf(here) });
  const rows = examples.map((row) => [
    link(row.id, "example", open(row)),
    [link(row.premise, "example", open(row), { class: "plain", tabindex: -1 }), h("div", { class: "second" }, row.hypothesis)],
    tag(row.label),
    number(row.facts),
  ]);
  const [before, after] = here.backwards ? [more, true] : [here.start > 0, more];
  return [
    table(["Id", "Premise and hypothesis", "Label", "#Facts"], rows, { class: "examples" }),
    h(
      "p",
      { class: "steps" },
      before && link("← Earlier", "examples", { ...here, start: examples[0].row, backwards: true }, { id: "earlier" }),
      after && link("Later →", "examples", { ...here, start: examples.at(-1).row + 1, backwards: null }, { id: "later" }),
    ),
  ];
}
