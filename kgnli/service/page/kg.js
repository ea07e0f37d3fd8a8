// A KG's statistics and coverage.
import { get } from "./api.js";
import { commas, count, field, form, h, later, link, note, number, percent, select, table } from "./dom.js";
import { chosen, namesOf } from "./names.js";

const RELATIONS = 15;
const SHARES = {
  words: ["Words", "that the KG knows"],
  distinct_words: ["Distinct words", "that it knows, each counted once"],
  pairs_covered: ["Examples", "with a word that it knows"],
  pairs_covered_on_each_side: ["Examples on each side", "with such a word in each of their texts"],
  pairs_joined: ["Pairs joined", "by a triple, from a name that only one side has to a name that only the other has"],
};
const counted = (counts, show = String) => commas(Object.entries(counts).sort((a, b) => b[1] - a[1]).map(([name, times]) => [show(name), h("span", { class: "second" }, `\u00a0${number(times)}`)]));

export async function kg(params, workspace) {
  const [names, { name }] = [namesOf(workspace.kgs), chosen("KG", workspace.kgs, "kg", params, "name")];
  const found = await get(["kgs", name]);
  const relations = Object.entries(found.relations).sort((a, b) => b[1] - a[1]);
  const rest = relations.splice(RELATIONS);
  if (rest.length) relations.push([`${number(rest.length)} others`, rest.reduce((sum, [, facts]) => sum + facts, 0)]);
  const rows = relations.map(([relation, facts]) => [relation, number(facts), percent(facts / found.facts), h("div", { class: "bar", "--share": facts / found.facts })]);
  const about = [count(found.facts, "fact"), count(found.concepts, "entity", "entities"), `read as ${found.format}`, `language ${found.language}`, found.licence];
  return [
    h("div", { class: "title" }, h("h1", {}, name), names.length > 1 && form("kg", (values) => values, field("KG", select("name", names, name)))),
    note(about.filter(Boolean).join(" · ")),
    workspace.retrievals.some((each) => each.dataset) && [h("h2", {}, "Coverage"), later("Reading every pair…", () => get(["kgs", name, "coverage"]).then(covered))],
    h(
      "div",
      { class: "columns of-2" },
      rows.length > 0 && h("section", {}, h("h2", {}, "Relations"), table(["Relation", "#Facts", "#Share of facts", ""], rows)),
      h(
        "section",
        {},
        rows.length > 0 && [h("h2", {}, "Best connected"), note("With the number of facts that each is in."), h("p", {}, counted(found.best_connected, (each) => link(each, "entity", { name: each, kgs: name })))],
        Object.keys(found.dropped).length > 0 && [h("h2", {}, "Dropped when it was read"), h("p", {}, counted(found.dropped))],
      ),
    ),
  ];
}

function covered({ coverage }) {
  const sets = Object.entries(coverage);
  const rows = Object.entries(SHARES).map(([key, [term, meaning]]) => [[term, h("div", { class: "second" }, meaning)], ...sets.map(([, each]) => percent(each[key]))]);
  return [
    table(["Share of", ...sets.map(([name]) => `#${name}`)], rows),
    note("The KG knows a word if retrieval can match it: by its stem, or as part of a name or an alias. Stop words do not count."),
    sets.map(([name, each]) => Object.keys(each.lacking).length > 0 && h("p", {}, h("b", {}, `Commonest words of ${name} that it lacks: `), counted(each.lacking))),
  ];
}
