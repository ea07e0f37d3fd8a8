// A KG's statistics and coverage, and a concept's neighbours.
import { get } from "./api.js";
import { field, form, h, later, link, note, number, percent, select, table } from "./dom.js";

const [RELATIONS, PAGE] = [15, 50];
const SHARES = {
  words: "Words",
  distinct_words: "Distinct words",
  pairs_covered: "Pairs",
  pairs_covered_on_each_side: "On each side",
  pairs_joined: "Sides joined",
};
const counted = (counts, show = String) => Object.entries(counts).sort((a, b) => b[1] - a[1]).map(([name, count], at) => [at > 0 && ", ", show(name), h("span", { class: "second" }, `\u00a0${number(count)}`)]);
const lookUp = (kgs, name) => form("concept", { kgs }, field("Concept", h("input", { name: "name", value: name, required: true })), h("button", {}, "Show neighbours"));

export async function kg(params, workspace) {
  const names = workspace.kgs.map((each) => each.name);
  const name = params.name ?? names[0] ?? "none";
  const found = await get(["kgs", name]);
  const relations = Object.entries(found.relations).sort((a, b) => b[1] - a[1]);
  const rest = relations.splice(RELATIONS);
  if (rest.length) relations.push([`${number(rest.length)} others`, rest.reduce((sum, [, count]) => sum + count, 0)]);
  const rows = relations.map(([relation, count]) => [relation, number(count), percent(count / found.facts), h("div", { class: "bar", "--share": count / found.facts })]);
  const about = [`${number(found.facts)} facts`, `${number(found.concepts)} concepts`, `read as ${found.format}`, `language ${found.language}`, found.licence];
  return [
    h("div", { class: "title" }, h("h1", {}, name), names.length > 1 && form("kg", {}, field("KG", select("name", names, name)))),
    note(about.filter(Boolean).join(" · ")),
    h("h2", {}, "Coverage"),
    later("Reading every pair…", get(["kgs", name, "coverage"]).then(covered)),
    h(
      "div",
      { class: "columns of-2" },
      rows.length > 0 && h("section", {}, h("h2", {}, "Relations"), table(["Relation", "#Facts", "#Share", ""], rows)),
      h(
        "section",
        {},
        rows.length > 0 && [h("h2", {}, "Best connected"), h("p", {}, counted(found.best_connected, (each) => link(each, "concept", { name: each, kgs: name }))), lookUp(name)],
        Object.keys(found.dropped).length > 0 && [h("h2", {}, "Dropped when it was read"), h("p", {}, counted(found.dropped))],
      ),
    ),
  ];
}

function covered({ coverage }) {
  const sets = Object.entries(coverage);
  const rows = sets.map(([name, each]) => [name, ...Object.keys(SHARES).map((key) => percent(each[key]))]);
  return [
    table(["Data set", ...Object.values(SHARES).map((text) => `#${text}`)], rows),
    note("Stop words do not count. A pair's sides are joined if a triple runs from a word that only one has to a word that only the other has."),
    sets.map(([name, each]) => Object.keys(each.lacking).length > 0 && h("p", {}, h("b", {}, `Commonest words of ${name} that it lacks: `), counted(each.lacking))),
  ];
}

export async function concept(params, workspace) {
  const kgs = params.kgs?.split(",") ?? workspace.kgs.map((each) => each.name);
  const start = Number(params.start ?? 0);
  const pages = await Promise.all(kgs.map((each) => get(["kgs", each, "neighbours"], { concept: params.name, start, limit: PAGE })));
  const sections = pages.map(({ concept, total, facts }, at) => {
    const end = (name) => (name === concept ? h("span", { class: "second" }, name) : link(name, "concept", { name, kgs: params.kgs }));
    const rows = facts.map((fact) => [end(fact.head), fact.relation, end(fact.tail), fact.weight.toFixed(2)]);
    const shown = facts.length ? `${number(start + 1)} to ${number(start + facts.length)} of ${number(total)} facts, the heaviest first` : total ? "No more facts." : "This KG has no such concept.";
    return [h("h2", {}, `In ${kgs[at]}`), note(shown), rows.length > 0 && table(["Head", "Relation", "Tail", "#Weight"], rows, { class: "neighbours" })];
  });
  return [
    h("div", { class: "title" }, h("h1", {}, params.name), lookUp(params.kgs, params.name)),
    sections,
    h(
      "p",
      { class: "steps" },
      start > 0 && link("← Heavier", "concept", { ...params, start: Math.max(0, start - PAGE) }, { id: "heavier" }),
      pages.some(({ total }) => total > start + PAGE) && link("Lighter →", "concept", { ...params, start: start + PAGE }, { id: "lighter" }),
    ),
  ];
}
