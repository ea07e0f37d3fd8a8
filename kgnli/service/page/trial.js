// A trial: its verdict, and the examples that facts fixed and broke.
import { get } from "./api.js";
import { caution, count, field, form, h, link, note, number, percent, select, steps, table } from "./dom.js";
import { checked, chosen, namesOf } from "./names.js";

const PAGE = 20;
const CONDITIONS = { retrieved: "With retrieved facts", none: "With no facts", shuffled: "With another example's facts", ungated: "With retrieved facts and no gate", gold: "With the gold facts" };
const KINDS = { fixed: "Fixed by facts", broken: "Broken by facts" };
const called = (condition) => CONDITIONS[condition] ?? condition;

export async function trial(params, workspace) {
  const { name } = chosen("trial", workspace.trials, "trial", params, "name");
  const kind = checked("list", params.list ?? "fixed", Object.keys(KINDS), (list) => ["trial", { name, list }]);
  const start = Number(params.start ?? 0);
  const [found, { examples }] = await Promise.all([get(["trials", name]), get(["trials", name, kind], { start: params.start, limit: PAGE })]);
  const page = (first) => first >= 0 && first < found[kind] && { name, list: kind, start: first };
  const rows = Object.entries(found.accuracy).map(([condition, share]) => [called(condition), percent(share), h("div", { class: "bar", "--share": share ?? 0 })]);
  const tab = ([list, text]) => link(`${text}: ${number(found[list])}`, "trial", { name, list }, { id: list, "aria-current": list === kind && "page" });
  const control = called(found.control).toLowerCase();
  return [
    h("div", { class: "title" }, h("h1", {}, name), workspace.trials.length > 1 && form("trial", (values) => values, field("Trial", select("name", namesOf(workspace.trials), name)))),
    note([found.model, found.split, count(found.examples, "example")].filter(Boolean).join(" · ")),
    h("p", { class: "verdict" }, found.verdict),
    table(["Condition", "#Accuracy", ""], rows),
    found.notes.map(caution),
    h("nav", { "aria-label": "Examples" }, Object.entries(KINDS).map(tab)),
    note(kind === "fixed" ? `Right with retrieved facts, and not ${control}.` : `Right ${control}, and not with retrieved facts.`),
    found[kind] > PAGE && steps("trial", ["earlier", "← Earlier", page(start - PAGE)], ["later", "Later →", page(start + PAGE)]),
    examples.length ? examples.map(outcome) : h("p", {}, "There are none."),
  ];
}

function outcome(conditions) {
  const [{ id, question, answers }] = conditions;
  const asked = ({ condition, prediction, reply, outcome, prompt, truncated }) =>
    h(
      "details",
      {},
      h("summary", {}, `${called(condition)}: `, prediction ?? reply, " ", h("b", { class: outcome === "right" ? "right" : "wrong" }, outcome)),
      h("pre", {}, prompt),
      truncated && caution("The prompt was too long for the model, and was cut."),
      reply != null && note(`The reply: ${reply}`),
    );
  return h("article", { class: "outcome" }, h("h3", {}, question), note(`Example ${id} · right: ${answers.join("; ")}`), conditions.map(asked));
}
