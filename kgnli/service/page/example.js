// A stored example.
import { get } from "./api.js";
import { field, form, h, link, select, steps, tag, url } from "./dom.js";
import { pairWithFacts } from "./facts.js";
import { filterOf, splitOf, withExamples } from "./list.js";
import { chosen, namesOf } from "./names.js";
import { predictions } from "./runs.js";

// What `pairWithFacts` shows of one retrieval.
export function column(workspace, retrieval, row, graph) {
  return { retrieval, row, graph, kgs: retrieval.kgs.filter((name) => namesOf(workspace.kgs).includes(name)) };
}

// The fields that choose among these retrievals, and the one or two that are chosen.
export function choices(retrievals, view, params) {
  const retrieval = chosen("retrieval", retrievals, view, params);
  const others = namesOf(retrievals).filter((name) => name !== retrieval.name);
  const fields = others.length > 0 && [
    field("Retrieval", select("retrieval", namesOf(retrievals), retrieval.name)),
    field("Compare with", select("compare", others, params.compare, "nothing")),
  ];
  const compared = params.compare ? [chosen("retrieval", retrievals, view, params, "compare")] : [];
  return [fields, [...new Set([retrieval, ...compared])]];
}

export async function example(params, workspace) {
  const retrieval = chosen("retrieval", withExamples(workspace), "example", params);
  const split = splitOf(retrieval, "example", params);
  const alike = (each) => each.dataset === retrieval.dataset;
  const [fields, shown] = choices(workspace.retrievals.filter(alike), "example", { ...params, retrieval: retrieval.name });
  // The id decides. The row tells examples with one id apart, and is all that older URLs have.
  const stored = (each) => (params.id ? get(["retrievals", each.name, split, "example"], { id: params.id, row: params.row }) : get(["retrievals", each.name, split, params.row ?? 0]));
  const found = await Promise.all(shown.map(stored));
  const { example: row, row: at } = found[0];
  if (found.some(({ example }) => example.premise !== row.premise || example.hypothesis !== row.hypothesis)) {
    throw new Error("these retrievals were built from different versions of the data. Run `dvc repro`.");
  }
  const [filter, here] = [filterOf(params), { ...params, retrieval: retrieval.name, split, id: row.id, row: at }];
  const beside = (more) => get(["retrievals", retrieval.name, split], { ...filter, ...more, limit: 1 }).then(({ examples }) => examples[0]);
  const [earlier, next] = await Promise.all([beside({ start: at, backwards: true }), beside({ start: at + 1 })]);
  const kind = Object.keys(filter).length ? " match" : "";
  const to = (other) => other && { ...here, id: other.id, row: other.row };
  const neighbours = () => steps("example", ["previous", `← Previous${kind}`, to(earlier)], ["next", `Next${kind} →`, to(next)]);
  const pager = h("span", {}, neighbours());
  const { premise, hypothesis } = row;
  const onOpen = (run) => {
    history.replaceState(history.state, "", url("example", Object.assign(here, { run })));
    pager.replaceChildren(neighbours());
  };
  const edited = hypothesis ? ["try", { premise, hypothesis }] : ["ask", { question: premise }];
  return [
    h(
      "div",
      { class: "title" },
      pager,
      link("List", "examples", { retrieval: retrieval.name, split, ...filter, ...(earlier && (next ? { start: at } : { start: at + 1, backwards: true })) }),
      workspace.kgs.length > 0 && link("Edit", edited[0], { ...edited[1], retrieval: retrieval.name, compare: params.compare }),
    ),
    h(
      "div",
      { class: "title" },
      h("h1", {}, `${split}/${row.id}`),
      tag(row.label),
      row.prediction && h("span", {}, "predicted ", tag(row.prediction), row.truncated && " from the start of the text only"),
      form("example", (values) => ({ ...here, ...values }), fields),
    ),
    pairWithFacts(shown.map((each, place) => column(workspace, each, found[place].example, found[place].graph))),
    predictions(workspace.runs.filter(alike), { ...row, split, stored: found[0].predictions }, ["example", here], onOpen),
  ];
}
