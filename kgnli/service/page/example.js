// One pair: a stored example, or one typed now.
import { get, post } from "./api.js";
import { field, form, h, later, link, note, select, tag } from "./dom.js";
import { pairWithFacts } from "./facts.js";
import { chosen, described, filterOf } from "./list.js";
import { predictions } from "./runs.js";

function column(workspace, retrieval, row, graph) {
  const kgs = retrieval.kgs.filter((name) => workspace.kgs.some((each) => each.name === name));
  return { title: `Facts from ${retrieval.name}`, about: described(retrieval), row, graph, kgs };
}

function choices(retrievals, retrieval, params) {
  const names = retrievals.map((each) => each.name);
  const others = names.filter((name) => name !== retrieval.name);
  const fields = others.length > 0 && [
    field("Retrieval", select("retrieval", names, retrieval.name)),
    field("Compare with", select("compare", others, params.compare, "nothing")),
  ];
  return [fields, [retrieval, ...retrievals.filter((each) => each !== retrieval && each.name === params.compare)]];
}

export async function example(params, workspace) {
  const retrieval = chosen(workspace, params.retrieval);
  const alike = (each) => each.dataset === retrieval.dataset;
  const [fields, shown] = choices(workspace.retrievals.filter(alike), retrieval, params);
  const found = await Promise.all(shown.map((each) => get(["retrievals", each.name, params.split, params.row])));
  const [row, at] = [found[0].example, Number(params.row)];
  if (found.some(({ example }) => example.premise !== row.premise || example.hypothesis !== row.hypothesis)) {
    throw new Error("these retrievals were built from different versions of the data. Run `dvc repro`.");
  }
  const filter = filterOf(params);
  const beside = (more) => get(["retrievals", retrieval.name, params.split], { ...filter, ...more, limit: 1 });
  const [earlier, next] = await Promise.all([beside({ start: at, backwards: true }), beside({ start: at + 1 })]);
  const step = (text, { examples: [to] }, id) => to && link(text, "example", { ...params, row: to.row }, { id });
  const kind = Object.keys(filter).length ? " match" : "";
  const { premise, hypothesis } = row;
  return [
    h(
      "div",
      { class: "title" },
      h("h1", {}, `${params.split}/${row.id}`),
      tag(row.label),
      row.prediction && h("span", {}, "predicted ", tag(row.prediction)),
      h(
        "span",
        { class: "steps" },
        step(`← Previous${kind}`, earlier, "previous"),
        step(`Next${kind} →`, next, "next"),
        workspace.kgs.length > 0 && link("Edit this pair", "try", { premise, hypothesis, retrieval: retrieval.name, compare: params.compare }),
      ),
      form("example", params, fields),
    ),
    pairWithFacts(shown.map((each, at) => column(workspace, each, found[at].example, found[at].graph))),
    predictions(workspace.runs.filter(alike), row, found[0].predictions, "example", params),
  ];
}

export function typed(params, workspace) {
  const retrieval = chosen(workspace, params.retrieval);
  const [fields, shown] = choices(workspace.retrievals, retrieval, params);
  const pair = { premise: params.premise ?? "", hypothesis: params.hypothesis ?? "" };
  const ask = async (each) => {
    const [row] = (await post("retrieve", { pairs: [pair], retrieval: each.name, graph: true })).results;
    return column(workspace, each, { ...pair, ...row }, row.graph);
  };
  const input = (name, more) => h("input", { name, value: pair[name], autocomplete: "off", ...more });
  return [
    h("h1", {}, "Try a pair"),
    form(
      "try",
      { run: params.run },
      field("Premise", input("premise", { required: true }), { class: "line" }),
      field("Hypothesis (optional)", input("hypothesis"), { class: "line" }),
      fields,
      h("button", {}, "Find facts"),
    ),
    pair.premise
      ? [later("Finding facts…", Promise.all(shown.map(ask)).then(pairWithFacts)), predictions(workspace.runs, pair, {}, "try", params)]
      : note("Type any text, and see which facts it gets and why."),
  ];
}
