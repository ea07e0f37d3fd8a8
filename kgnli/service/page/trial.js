// A trial: its verdict, and the examples that facts fixed and broke.
import { get } from "./api.js";
import { caution, count, field, form, h, link, note, number, pager, percent, select, table } from "./dom.js";
import { checked, chosen, namesOf } from "./names.js";

const PAGE = 20;
const CONDITIONS = { retrieved: "With retrieved facts", none: "With no facts", shuffled: "With another example's facts", ungated: "With retrieved facts and no gate", gold: "With the gold facts" };
const KINDS = { fixed: "Fixed by facts", broken: "Broken by facts" };
const called = (condition) => CONDITIONS[condition] ?? condition;

export async function trial(params, workspace) {
  const { name } = chosen("trial", workspace.trials, "trial", params, "name");
  const found = await get(["trials", name]);
  const kind = checked("list", params.list ?? (found.broken > found.fixed ? "broken" : "fixed"), Object.keys(KINDS), (list) => ["trial", { name, list }]);
  const { examples } = await get(["trials", name, kind], { start: params.start, limit: PAGE });
  const changed = (list) => link(count(found[list], "example"), "trial", { name, list }, { id: `to-${list}` });
  const rows = Object.entries(found.accuracy).map(([condition, share]) => [called(condition), percent(share), h("div", { class: "bar", "--share": share ?? 0 })]);
  const tab = ([list, text]) => link(`${text}: ${number(found[list])}`, "trial", { name, list }, { id: list, "aria-current": list === kind && "page" });
  const control = called(found.control).toLowerCase();
  return [
    h("div", { class: "title" }, h("h1", {}, name), workspace.trials.length > 1 && form("trial", (values) => values, field("Trial", select("name", namesOf(workspace.trials), name)))),
    note([found.model, found.split, count(found.examples, "example")].filter(Boolean).join(" · ")),
    h("p", { class: "verdict" }, found.verdict),
    h("p", {}, "The facts fixed ", changed("fixed"), " and broke ", changed("broken"), "."),
    table(["Condition", "#Accuracy", ""], rows),
    found.notes.map(caution),
    h("nav", { "aria-label": "Examples" }, Object.entries(KINDS).map(tab)),
    note(kind === "fixed" ? `Right with retrieved facts, and not ${control}.` : `Right ${control}, and not with retrieved facts.`),
    pager("trial", Number(params.start ?? 0), PAGE, found[kind], (start) => ({ name, list: kind, start })),
    examples.length ? examples.map(outcome) : h("p", {}, "There are none."),
  ];
}

function outcome(conditions) {
  const [{ id, question, answers }] = conditions;
  const asked = ({ condition, prediction, reply, outcome, prompt, truncated, weight }) =>
    h(
      "details",
      { open: condition === "retrieved" },
      h("summary", {}, `${called(condition)}: `, prediction ?? reply, " ", h("b", { class: outcome === "right" ? "right" : "wrong" }, outcome)),
      h("pre", {}, prompt),
      truncated && caution("The prompt was too long for the model, and was cut."),
      reply != null && note(`The reply: ${reply}`, weight != null && `. The gate gave it a weight of ${weight.toFixed(2)}, beside the reply with no facts.`),
    );
  return h("article", { class: "outcome" }, h("h3", {}, question), note(`Example ${id} · right: ${answers.join("; ")}`), conditions.map(asked));
}
