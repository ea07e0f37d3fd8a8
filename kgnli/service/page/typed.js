// A question or a pair that is typed now.
import { post } from "./api.js";
import { field, fieldsOf, form, h, later, note, url } from "./dom.js";
import { choices, column } from "./example.js";
import { pairWithFacts } from "./facts.js";
import { goInPlace } from "./place.js";
import { predictions } from "./runs.js";

const line = (label, name, value, required, kind = "line") => field(label, h("input", { name, value, required, autocomplete: "off" }), { class: kind });

function retrieved(workspace, retrievals, pair) {
  const one = async (each) => {
    const [row] = (await post("retrieve", { pairs: [pair], retrieval: each.name, graph: true, mentions: true })).results;
    return column(workspace, each, { ...pair, ...row }, row.graph);
  };
  const waiting = workspace.status === "loading" ? "Loading the KG and its models…" : "Finding facts…";
  return later(waiting, () => Promise.all(retrievals.map(one)).then(pairWithFacts));
}

export function ask(params, workspace) {
  const [fields, shown] = choices(workspace.retrievals, "ask", params);
  return [
    h("h1", {}, "Ask"),
    form("ask", (values) => values, line("Question", "question", params.question, true, "grow"), fields, h("button", {}, "Ask")),
    params.question
      ? retrieved(workspace, shown, { premise: params.question, hypothesis: "" })
      : note("Type a question, and see the entities that it names and the facts that lead from them to an answer."),
  ];
}

export function tryPair(params, workspace) {
  const [fields, shown] = choices(workspace.retrievals, "try", params);
  const pair = { premise: params.premise ?? "", hypothesis: params.hypothesis ?? "" };
  const typed = form(
    "try",
    (values) => ({ ...values, run: params.run }),
    line("Premise", "premise", pair.premise, true),
    line("Hypothesis (optional)", "hypothesis", pair.hypothesis),
    fields,
    h("button", {}, "Find facts"),
  );
  const drawn = JSON.stringify(fieldsOf(typed));
  const onOpen = (run) => {
    const address = url("try", { ...fieldsOf(typed), run: (params.run = run) });
    // After an edit the facts are found again too, so that all on the page is about one text.
    if (JSON.stringify(fieldsOf(typed)) !== drawn) return goInPlace(address), false;
    history.replaceState(history.state, "", address);
  };
  return [
    h("h1", {}, "Try a pair"),
    typed,
    pair.premise
      ? [retrieved(workspace, shown, pair), predictions(workspace.runs, { ...pair, stored: {} }, ["try", params], onOpen)]
      : note("Type any text, and see which facts it gets and why."),
  ];
}
