// A KG's schema, statistics and coverage.
import { get } from "./api.js";
import { commas, count, entityLink, field, folded, form, h, later, link, note, number, percent, select, table, url } from "./dom.js";
import { drawing, short } from "./drawing.js";
import { chosen, namesOf } from "./names.js";

const [RELATIONS, TYPES, BRIEF] = [15, 100, 12];
const SHARES = {
  words: ["Words", "that the KG knows"],
  distinct_words: ["Distinct words", "that it knows, each counted once"],
  pairs_covered: ["Examples", "with a word that it knows"],
  pairs_covered_on_each_side: ["Examples on each side", "with such a word in each of their texts"],
  pairs_joined: ["Pairs joined", "by a triple, from a name that only one side has to a name that only the other has"],
};
const counted = (counts, show = String) => commas(Object.entries(counts).sort((a, b) => b[1] - a[1]).map(([name, times]) => [show(name), h("span", { class: "second" }, `\u00a0${number(times)}`)]));

const typeLink = (found) => (type) => link(type, "type", { name: found.name, type });

// What a graph holds, in a few lines.
export function contents(found) {
  const first = (counts) => Object.fromEntries(Object.entries(counts).slice(0, BRIEF));
  const more = (counts) => Object.keys(counts).length > BRIEF && `, and ${number(Object.keys(counts).length - BRIEF)} more`;
  const types = Object.fromEntries(Object.entries(found.types).map(([name, each]) => [name, each.count]));
  const line = (title, counts, show) => Object.keys(counts).length > 0 && h("p", {}, h("b", {}, title), counted(first(counts), show), more(counts));
  return h(
    "section",
    { class: "contents" },
    h("h2", {}, link(found.name, "kg", { name: found.name }), ` has ${count(found.facts, "fact")}`, found.entities > 0 && ` about ${count(found.entities, "entity", "entities")}`),
    line("Types: ", types, typeLink(found)),
    line("Relations: ", found.relations),
  );
}

export async function kg(params, workspace) {
  const [names, { name }] = [namesOf(workspace.kgs), chosen("KG", workspace.kgs, "kg", params, "name")];
  const found = await get(["kgs", name]);
  const end = (kinds) => commas(kinds.map((kind) => (Object.hasOwn(found.types, kind) ? typeLink(found)(kind) : kind)));
  const rows = Object.entries(found.schema).map(([relation, { domain, range, sentence }]) => [[relation, h("div", { class: "second" }, short(sentence, 120))], end(domain), end(range), number(found.relations[relation])]);
  const relations = (listed) => table(["Relation", "From", "To", "#Facts"], listed, { class: "schema" });
  const types = Object.entries(found.types).map(([type, each]) => [typeLink(found)(type), each.name_column, number(each.count)]);
  const leftOut = { ...found.dropped, ...found.unread };
  const about = [count(found.facts, "fact"), count(found.entities, "entity", "entities"), `read as ${found.format}`, `language ${found.language}`, found.licence];
  return [
    h("div", { class: "title" }, h("h1", {}, name), names.length > 1 && form("kg", (values) => values, field("KG", select("name", names, name)))),
    note(about.filter(Boolean).join(" · ")),
    rows.length > 0 && later("Drawing the schema…", () => get(["kgs", name, "schema"]).then((schema) => picture(schema, name))),
    h(
      "div",
      { class: "columns of-2" },
      rows.length > 0 && h("section", {}, h("h2", {}, "Relations"), relations(rows.slice(0, RELATIONS)), rows.length > RELATIONS && folded(`${number(rows.length - RELATIONS)} more`, false, relations(rows.slice(RELATIONS)))),
      h(
        "section",
        {},
        types.length > 0 && [h("h2", {}, "Types"), table(["Type", "Named by", "#Entities"], types.slice(0, TYPES)), types.length > TYPES && note(`These are the commonest of ${number(types.length)}.`)],
        Object.values(found.schema).some(({ domain }) => domain.includes("entity")) && h("p", {}, link(types.length ? "The entities with no type" : "A table of the entities", "type", { name })),
        h("h2", {}, "Left out when it was read"),
        h("p", { class: "left-out" }, Object.keys(leftOut).length ? counted(leftOut) : "Nothing."),
        rows.length > 0 && [h("h2", {}, "Best connected"), note("With the number of facts that each is in."), h("p", {}, counted(found.best_connected, (each) => entityLink(each, null, name)))],
      ),
    ),
    workspace.retrievals.some((each) => each.dataset) && [h("h2", {}, "Coverage"), later("Reading every pair…", () => get(["kgs", name, "coverage"]).then(covered))],
  ];
}

function picture({ types, edges, types_left_out }, name) {
  if (types.length < 2) return null;
  const within = (key) => edges.filter(({ head, tail }) => head === key && tail === key).map((each) => each.relation);
  const nodes = types.map(({ key, at, label, count: entities, name: type }) => ({
    key,
    at,
    label: `${short(label, 22)} ${number(entities)}${within(key).length ? " ↻" : ""}`,
    title: [`${label}: ${count(entities, "entity", "entities")}`, ...within(key)].join("\n↻ "),
    side: type ? "premise" : "added",
    href: type && url("type", { name, type }),
  }));
  const between = Map.groupBy(edges.filter(({ head, tail }) => head !== tail).toSorted((a, b) => b.facts - a.facts), ({ head, tail }) => `${head} ${tail}`);
  const arrows = [...between.values()].map(([first, ...rest]) => ({ ...first, text: `${short(first.relation, 20)} ${number(first.facts)}${rest.length ? `, +${rest.length}` : ""}`, isDirected: true }));
  const remarks = [
    "Boxes count entities, and arrows facts.",
    types.some((each) => !each.name) && "Entities with no type are grouped by their relations, and shown by two examples.",
    nodes.some(({ key }) => within(key).length) && "↻ marks relations within a box.",
    types_left_out > 0 && `${count(types_left_out, "smaller type")} are not drawn.`,
  ];
  return h("section", { class: "picture" }, drawing(nodes, arrows, "schema"), note(remarks.filter(Boolean).join(" ")));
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
