// Each run's prediction, and what one run saw.
import { post } from "./api.js";
import { h, later, link, note, percent, table, tag } from "./dom.js";

// `stored` has predictions from the workspace. The run that `params.run` names is asked now.
export function predictions(runs, row, stored, view, params) {
  if (!runs.length) return null;
  const pairs = [{ premise: row.premise, hypothesis: row.hypothesis }];
  const asked = runs.some((run) => run.name === params.run) && post("predict", { run: params.run, pairs, attention: true, explain: true });
  const rows = runs.map((run) => [
    run.name,
    [run.model, run.knowledge && ` · ${{ retrieved: "facts from", shuffled: "shuffled facts from", none: "no facts," }[run.knowledge]} ${run.retrieval}`],
    stored[run.name] ? verdict(stored[run.name], row.label) : "",
    link(stored[run.name] ? "What it saw" : "Predict", view, { ...params, run: run.name }, { id: `run-${run.name}` }),
  ]);
  return h(
    "section",
    {},
    h("h2", {}, "Runs"),
    table(["Run", "Model", "Prediction", ""], rows, { class: "runs" }),
    asked && later(`Asking ${params.run}…`, asked.then(({ results }) => seen(params.run, results[0], row.label))),
  );
}

function verdict({ prediction, probabilities }, label) {
  const outcome = prediction === label ? "right" : "wrong";
  return [tag(prediction), ` ${percent(probabilities[prediction])} `, label && h("b", { class: outcome }, outcome)];
}

function seen(run, result, label) {
  const concepts = ["premise", "hypothesis"].filter((side) => result[`${side}_concepts`]?.length);
  const listed = (names) => names.slice(0, 50).join(", ") + (names.length > 50 ? `, and ${names.length - 50} more` : "");
  return [
    h("h3", {}, `${run}: `, verdict(result, label)),
    note(Object.entries(result.probabilities).map(([name, share]) => `${name} ${percent(share)}`).join(" · ")),
    result.attention && heatMap(result.attention),
    result.effects.length > 0 && moved(result),
    concepts.map((side) => h("p", {}, h("b", {}, `The ${side}'s concepts: `), listed(result[`${side}_concepts`]))),
    !result.knowledge.length && !concepts.length && h("p", {}, "It saw only the text."),
  ];
}

function moved({ effects, prediction }) {
  const points = (effect) => `${effect < 0 ? "−" : "+"}${Math.abs(100 * effect).toFixed(1)}`;
  return [
    table(["Effect", "Fact"], effects.map(({ facts, effect }) => [points(effect), facts])),
    note(`An effect is how many points of probability "${prediction}" loses when the run does not see that fact.`),
  ];
}

function heatMap({ tokens, facts, weights, gate }) {
  const largest = Math.max(...weights.flat());
  const line = (name, values, most) =>
    h("tr", {}, h("th", { scope: "row" }, name), values.map((value) => h("td", { "--share": value / most, title: value, "aria-label": value })));
  return [
    h(
      "div",
      { class: "wide", tabindex: 0 },
      h(
        "table",
        { class: "heat" },
        h("tr", {}, h("td"), tokens.map((token) => h("th", { scope: "col" }, token))),
        facts.map((fact, at) => line(fact, weights[at], largest)),
        line("gate", gate, 1),
      ),
    ),
    note(`Each column is a token's attention over the facts, averaged over the heads; the strongest shade is ${largest.toFixed(2)}. The gate, from 0 to 1, is how much of them the token takes in.`),
  ];
}
