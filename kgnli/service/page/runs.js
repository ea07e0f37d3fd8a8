// Each run's prediction, and what it saw.
import { post } from "./api.js";
import { caution, h, later, note, percent, points, table, tag } from "./dom.js";
import { checked, namesOf } from "./names.js";

const KNOWLEDGE = { retrieved: "facts from", shuffled: "shuffled facts from", none: "no facts," };

// `stored` has predictions from the workspace. The runs that `params.run` lists are asked now.
// `onOpen` is given that list when it grows, and returns false if it draws the view again itself.
export function predictions(runs, { premise, hypothesis, label, split, stored }, [view, params], onOpen) {
  const known = (name) => checked("run", name, namesOf(runs), (run) => [view, { ...params, run }]);
  const opened = new Set(params.run ? params.run.split(",").map(known) : []);
  if (!runs.length) return null;
  const cells = new Map(runs.map(({ name }) => [name, h("span", {}, stored[name] && verdict(stored[name], label))]));
  const details = new Map(runs.map(({ name }) => [name, h("div")]));
  const ask = (run) => {
    const body = { run, pairs: [{ premise, hypothesis }], split: stored[run] && split, attention: true, explain: true };
    const work = async () => {
      const [result] = (await post("predict", body)).results;
      if (!stored[run]) cells.get(run).replaceChildren(h("span", {}, verdict(result, label)));
      return seen(runs.find(({ name }) => name === run), result, label);
    };
    details.get(run).replaceChildren(later(`Asking ${run}…`, work));
  };
  const button = (text, names, id) => {
    const onclick = () => {
      const added = names.filter((name) => !opened.has(name));
      for (const name of added) opened.add(name);
      if (onOpen([...opened].join(",")) !== false) added.forEach(ask);
    };
    return h("button", { type: "button", class: "quiet", id, onclick }, text);
  };
  opened.forEach(ask);
  const rows = runs.map((run) => [
    run.name,
    [run.model, run.knowledge && ` · ${KNOWLEDGE[run.knowledge]} ${run.retrieval}`],
    cells.get(run.name),
    button(stored[run.name] ? "What it saw" : "Predict", [run.name], `run-${run.name}`),
  ]);
  const all = runs.some(({ name }) => !stored[name]) && runs.length > 1 && button("Predict with all", namesOf(runs), "all-runs");
  return h("section", {}, h("h2", {}, "Runs ", all), table(["Run", "Model", "Prediction", ""], rows, { class: "runs" }), [...details.values()]);
}

function verdict({ prediction, probabilities }, label) {
  const outcome = prediction === label ? "right" : "wrong";
  return [tag(prediction), ` ${percent(probabilities[prediction])} `, label && h("b", { class: outcome }, outcome)];
}

function seen(run, result, label) {
  const concepts = ["premise", "hypothesis"].filter((side) => result[`${side}_concepts`]?.length);
  const listed = (names) => names.slice(0, 50).join(", ") + (names.length > 50 ? `, and ${names.length - 50} more` : "");
  return [
    h("h3", {}, `${run.name}: `, verdict(result, label)),
    note(Object.entries(result.probabilities).map(([name, share]) => `${name} ${percent(share)}`).join(" · ")),
    result.truncated && caution("The text is too long for this model, which read only its start."),
    result.retrieval_note && caution(result.retrieval_note),
    run.knowledge === "shuffled" && note("This run is a control: it is shown the facts of another pair."),
    result.attention && heatMap(result.attention),
    result.effects.length > 0 ? moved(result) : result.knowledge.length > 0 && h("ol", {}, result.knowledge.map((fact) => h("li", {}, fact.sentence))),
    concepts.map((side) => h("p", {}, h("b", {}, `The ${side}'s concepts: `), listed(result[`${side}_concepts`]))),
    !result.knowledge.length && !concepts.length && h("p", {}, "It saw only the text."),
  ];
}

function moved({ effects, prediction }) {
  return [
    table(["Effect", "Fact"], effects.map(({ facts, effect }) => [points(effect), facts]), { class: "effects" }),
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
    note("Attention: 0 ", h("span", { class: "scale" }), ` ${largest.toFixed(2)}`),
    note("Each column is a token's attention over the facts, averaged over the heads. The gate, shaded from 0 to 1, is how much of them the token takes in."),
  ];
}
