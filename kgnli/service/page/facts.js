// A pair with its facts.
import { chainsOf } from "./chains.js";
import { caution, commas, entityLink, h, note, number } from "./dom.js";
import { graph } from "./graph.js";
import { lighting } from "./lighting.js";
import { described } from "./list.js";

const LISTED = 100;
const SCORES = {
  bm25: "A score is BM25: 0 or more, and higher for rarer shared words.",
  dense: "A score is the cosine of the fact and the text, at most 1.",
  contextual: "A score is the cosine of the fact and a phrase of the text, at most 1.",
};
const ANY_SCORE = "A score only ranks the facts of one text: the higher, the better.";
const keyOf = (fact) => `${fact.head}|${fact.relation}|${fact.tail}|${fact.relation ? "" : fact.sentence}`;

// The source's other columns, which a click unfolds. Qualifiers are part of the fact, and are not among them.
export function sourceOf({ attributes, qualifiers = {} }) {
  const others = attributes.filter(({ name }) => !Object.hasOwn(qualifiers, name) && name !== "directed");
  return others.length > 0 && h("details", { class: "source" }, h("summary", {}, "source"), h("dl", { class: "terms" }, others.map(({ name, value }) => [h("dt", {}, name), h("dd", {}, value)])));
}

// Each column is {retrieval, row, graph, kgs}.
export function pairWithFacts(columns) {
  const spans = columns.flatMap(({ row }, column) =>
    row.knowledge.slice(0, LISTED).flatMap((fact, at) => fact.spans.map((span) => ({ ...span, fact: `${column}.${at}` }))),
  );
  const { row } = columns[0];
  const sides = ["premise", "hypothesis"].filter((side) => row[side]);
  const texts = sides.map((side) => [
    h("dt", { class: side }, row.hypothesis ? side : "text"),
    h("dd", { class: side }, marked(row[side], spans.filter((span) => span.side === side))),
  ]);
  const keys = columns.map((each) => new Set(each.row.knowledge.map(keyOf)));
  const leads = columns.map((each, at) => h("section", {}, named(each), chainsOf(each, at)));
  const lists = columns.map((each, at) => factList(each, at, columns.length > 1 && keys[1 - at]));
  const graphs = columns.map((each, at) => graph(each, at));
  const beside = (...parts) => h("div", { class: `columns of-${columns.length}` }, parts);
  const whole = h("div", {}, h("dl", { class: "pair" }, texts), columns.length > 1 ? beside(leads) : leads, beside(lists, graphs));
  return lighting(whole, columns.map((each) => each.row));
}

function marked(text, spans) {
  const letters = [...text]; // Offsets count code points, and JavaScript's strings do not.
  const cuts = [...new Set([0, letters.length, ...spans.flatMap(({ start, end }) => [start, end])])].sort((a, b) => a - b);
  return cuts.slice(1).map((end, at) => {
    const piece = letters.slice(cuts[at], end).join("");
    const facts = spans.filter((span) => span.start < end && span.end > cuts[at]).map((span) => span.fact);
    return facts.length ? h("mark", { tabindex: 0, "data-facts": facts.join(" ") }, piece) : piece;
  });
}

function named({ row, kgs }) {
  if (!row.mentions) return null;
  const names = [...new Set(row.mentions.map((each) => each.name))];
  const links = names.slice(0, LISTED).map((name) => entityLink(name, null, kgs));
  const more = names.length > LISTED && `, and ${number(names.length - LISTED)} more`;
  return h("p", { class: "found" }, names.length ? [h("b", {}, "Entities found: "), commas(links), more] : "The text names no entity of the KG.");
}

function factList({ retrieval, row }, column, others) {
  const facts = row.knowledge;
  const severalKgs = new Set(facts.map((fact) => fact.kg)).size > 1;
  const meaning = facts.some((fact) => fact.score != null) && ((!retrieval.reranker && SCORES[retrieval.method]) || ANY_SCORE);
  const items = facts.slice(0, LISTED).map((fact, at) =>
    h(
      "li",
      { tabindex: 0, "data-facts": `${column}.${at}` },
      fact.score != null && h("span", { class: "score", title: "score" }, fact.score.toFixed(2)),
      h("span", { class: "sentence" }, fact.sentence),
      others && others.has(keyOf(fact)) && h("span", { class: "tag" }, "in both"),
      fact.relevance != null && fact.relevance < retrieval.min_relevance && h("span", { class: "tag", title: "It would not reach a prompt." }, "low relevance"),
      h("div", { class: "second" }, [fact.reason, severalKgs && fact.kg].filter(Boolean).join(" · ")),
      sourceOf(fact),
    ),
  );
  return h(
    "section",
    {},
    h("h2", {}, `Facts from ${retrieval.dataset ? retrieval.name : retrieval.kgs.join(" and ")}`),
    note([described(retrieval), meaning].filter(Boolean).join(". ")),
    facts.length ? h("ol", { class: "facts" }, items) : h("p", {}, "No facts were found."),
    row.retrieval_note && caution(row.retrieval_note),
    facts.length > LISTED && note(`These are the first ${LISTED} of ${number(facts.length)} facts.`),
  );
}

export const isUndirected = (fact) => (fact.attributes ?? []).some(({ name, value }) => name === "directed" && value === "false");
