// A question or a pair that is typed now.
import { answerTo } from "./answer.js";
import { get, post } from "./api.js";
import { count, field, fieldsOf, folded, form, h, later, link, note, url } from "./dom.js";
import { choices, column } from "./example.js";
import { pairWithFacts } from "./facts.js";
import { contents } from "./kg.js";
import { goInPlace } from "./place.js";
import { predictions } from "./runs.js";

const line = (label, name, value, required, kind = "line") => field(label, h("input", { name, value, required, autocomplete: "off" }), { class: kind });

// The answers are whole, but k may cut their evidence.
function reach({ answers, chains }) {
  const reached = new Set(chains.map(({ end }) => end).filter((end) => answers.includes(end))).size;
  return reached && reached < answers.length ? `, for ${reached} of the ${count(answers.length, "answer")}` : "";
}

// With `params`, a question's answer comes first, and the facts are folded away below it.
function retrieved(workspace, retrievals, pair, params) {
  const one = async (each) => {
    const [row] = (await post("retrieve", { pairs: [pair], retrieval: each.name, graph: true, mentions: true, explanation: !!params })).results;
    return column(workspace, each, { ...pair, ...row }, row.graph);
  };
  const shown = (columns) => {
    const [{ row }] = columns;
    if (!params || row.confidence == null) return pairWithFacts(columns);
    const title = row.answers ? `Evidence: ${count(row.knowledge.length, "fact")}${reach(row)}` : "Facts that may bear on it";
    const [first, ...rest] = columns;
    const evidence = pairWithFacts([{ ...first, row: { ...row, retrieval_note: row.left_out && row.retrieval_note } }, ...rest]);
    return [answerTo(first, params), folded(title, !row.answers || rest.length > 0, evidence)];
  };
  const waiting = workspace.status === "loading" ? "Loading the KG and its models…" : "Finding facts…";
  return later(waiting, () => Promise.all(retrievals.map(one)).then(shown));
}

export function ask(params, workspace) {
  const [fields, shown] = choices(workspace.retrievals, "ask", params);
  return [
    h("h1", {}, "Ask"),
    form("ask", (values) => values, line("Question", "question", params.question, true, "grow"), fields, h("button", {}, "Ask")),
    params.question ? retrieved(workspace, shown, { premise: params.question, hypothesis: "" }, params) : opening(shown[0], params, workspace),
  ];
}

function opening(retrieval, params, workspace) {
  const suggested = ({ questions }) =>
    questions.length > 0 && [h("h2", {}, "Try one of these"), h("ul", { class: "suggestions" }, questions.map((question) => h("li", {}, link(question, "ask", { ...params, question }))))];
  const kgs = retrieval.kgs.filter((name) => workspace.kgs.some((each) => each.name === name));
  return [
    later("Reading the schema…", () => Promise.all(kgs.map((name) => get(["kgs", name]).then(contents)))),
    later("Trying a few questions…", () => get(["questions"], { retrieval: retrieval.name }).then(suggested)),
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
