// A pair with its facts. Pointing at a fact, a marked word or an edge lights the others that belong to it.
import { h, note, number } from "./dom.js";
import { graph } from "./graph.js";

const LISTED = 100;
const keyOf = (fact) => `${fact.head}|${fact.relation}|${fact.tail}|${fact.relation ? "" : fact.sentence}`;

// Each column is {title, about, row, graph, kgs}, for one retrieval.
export function pairWithFacts(columns) {
  const spans = columns.flatMap(({ row }, column) =>
    row.knowledge.slice(0, LISTED).flatMap((fact, at) => fact.spans.map((span) => ({ ...span, fact: `${column}.${at}` }))),
  );
  const { row } = columns[0];
  const sides = ["premise", "hypothesis"].filter((side) => row[side]);
  const texts = sides.map((side) => [
    h("dt", { class: side }, side),
    h("dd", { class: side }, marked(row[side], spans.filter((span) => span.side === side))),
  ]);
  const keys = columns.map((each) => new Set(each.row.knowledge.map(keyOf)));
  const lists = columns.map((each, at) => factList(each, at, columns.length > 1 && keys[1 - at]));
  const graphs = columns.map((each, at) => graph(each, at));
  const whole = h("div", {}, h("dl", { class: "pair" }, texts), h("div", { class: `columns of-${columns.length}` }, lists, graphs));
  const light = ({ target }) => {
    const wanted = new Set(target.closest("[data-facts]")?.dataset.facts.split(" "));
    for (const each of whole.querySelectorAll("[data-facts]")) {
      each.classList.toggle("lit", each.dataset.facts.split(" ").some((fact) => wanted.has(fact)));
    }
  };
  whole.addEventListener("pointerover", light);
  whole.addEventListener("focusin", light);
  whole.addEventListener("pointerleave", light);
  return whole;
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

function factList({ title, about, row }, column, others) {
  const facts = row.knowledge;
  const severalKgs = new Set(facts.map((fact) => fact.kg)).size > 1;
  const items = facts.slice(0, LISTED).map((fact, at) =>
    h(
      "li",
      { tabindex: 0, "data-facts": `${column}.${at}` },
      fact.score != null && h("span", { class: "score", title: "score" }, fact.score.toFixed(2)),
      h("span", { class: "sentence" }, fact.sentence),
      others && others.has(keyOf(fact)) && h("span", { class: "tag" }, "in both"),
      h("div", { class: "second" }, fact.reason, severalKgs && ` · ${fact.kg}`),
    ),
  );
  return h(
    "section",
    {},
    h("h2", {}, title),
    note(about),
    facts.length ? h("ol", { class: "facts" }, items) : h("p", {}, "No facts were found."),
    facts.length > LISTED && note(`These are the first ${LISTED} of ${number(facts.length)} facts.`),
  );
}
