// The searchable list of examples.
import { get } from "./api.js";
import { count, fault, field, form, h, link, note, number, pastTheEnd, select, steps, table, tag } from "./dom.js";
import { checked, chosen, namesOf } from "./names.js";

const FILTERS = ["q", "label", "relation", "no_facts", "right", "wrong"];
export const filterOf = (params) => Object.fromEntries(FILTERS.filter((name) => params[name] && !(name === "no_facts" && /^(false|0|no|off)$/i.test(params[name]))).map((name) => [name, params[name]]));
export const withExamples = (workspace) => workspace.retrievals.filter((each) => each.dataset);

export function described({ method, k, hops, kgs }) {
  return method ? `${method}, ${method === "subgraph" ? hops : `k = ${k}`}, from ${kgs.join(" and ")}` : "";
}

export function splitOf(retrieval, view, params) {
  const splits = Object.keys(retrieval.splits);
  return checked("split", params.split ?? (splits.includes("dev") ? "dev" : splits[0]), splits, (split) => [view, { ...params, split }]);
}

export async function examples(params, workspace) {
  const retrievals = withExamples(workspace);
  const retrieval = chosen("retrieval", retrievals, "examples", params);
  const split = splitOf(retrieval, "examples", params);
  const runs = namesOf(workspace.runs.filter((run) => run.dataset === retrieval.dataset));
  const here = { ...params, retrieval: retrieval.name, split };
  const wanted = { ...filterOf(params), start: params.start, backwards: params.backwards, count: true };
  // With a filter that cannot be applied, the form is still needed, to change it.
  const page = await get(["retrievals", retrieval.name, split], wanted).catch((error) => (error.status === 422 ? { error } : Promise.reject(error)));
  const offered = (name, known = []) => select(name, [...new Set([...known, params[name] || []].flat())], params[name], "any");
  // Another data set has other splits and runs.
  const fitted = (fields) => (chosen("retrieval", retrievals, "examples", fields).dataset === retrieval.dataset ? fields : { ...fields, split: null, right: null, wrong: null });
  return [
    h("h1", {}, "Examples"),
    form(
      "examples",
      fitted,
      field("Retrieval", select("retrieval", namesOf(retrievals), retrieval.name)),
      field("Split", select("split", Object.keys(retrieval.splits), split)),
      field("Search", h("input", { type: "search", name: "q", value: params.q, placeholder: "words, or an id" }), { class: "grow" }),
      field("Label", offered("label", page.labels)),
      field("Relation", offered("relation", page.relations)),
      runs.length > 0 && [field("Run is right", offered("right", runs)), field("Run is wrong", offered("wrong", runs))],
      field("No facts", h("input", { type: "checkbox", name: "no_facts", value: "true", checked: !!filterOf(params).no_facts })),
      h("button", {}, "Search"),
    ),
    page.error ? fault(page.error) : listed(page, here, described(retrieval)),
  ];
}

function listed({ examples, more, matches, rows: total }, here, about) {
  if (matches && (!examples.length || here.start > total)) throw pastTheEnd(matches, "examples", { ...here, start: null, backwards: null });
  const open = ({ id, row }) => ({ retrieval: here.retrieval, split: here.split, id, row, ...filterOf(here) });
  const rows = examples.map((row) => [
    link(row.id, "example", open(row), { id: `row-${row.row}` }),
    [link(row.premise, "example", open(row), { class: "plain", tabindex: -1 }), h("div", { class: "second" }, row.hypothesis)],
    tag(row.label),
    number(row.facts),
  ]);
  const [before, after] = rows.length ? (here.backwards ? [more, true] : [here.start > 0, more]) : [];
  const pager = (isAbove) =>
    steps(
      "examples",
      [isAbove && "earlier", "← Earlier", before && { ...here, start: examples[0].row, backwards: true }],
      [isAbove && "later", "Later →", after && { ...here, start: examples.at(-1).row + 1, backwards: null }],
    );
  const counted = Object.keys(filterOf(here)).length ? `${count(matches, "match", "matches")} among ${count(total, "example")}` : count(total, "example");
  return [
    h("div", { class: "title" }, pager(true), note(h("b", { role: "status" }, counted), about && ` · ${about}`)),
    rows.length > 0 && [table(["Id", examples.some((each) => each.hypothesis) ? "Premise and hypothesis" : "Text", "Label", "#Facts"], rows, { class: "examples" }), h("p", {}, pager(false))],
  ];
}
