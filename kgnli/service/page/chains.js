// Each chain as a row, from what the text names to where the chain leads.
import { h, link, note, number } from "./dom.js";
import { isUndirected } from "./facts.js";

const LISTED = 20;

export function chainsOf({ row, kgs }, column) {
  const chains = row.chains.toSorted((a, b) => b.score - a.score);
  if (!chains.length) return null;
  const thing = ({ concept, name }, side) => (kgs.length ? link(name, "entity", { name: concept, kgs: kgs.join(",") }, { class: `thing ${side}` }) : h("span", { class: `thing ${side}` }, name));
  const relevance = (chain) => chain.facts.map((at) => row.knowledge[at].relevance).sort((a, b) => a - b)[0];
  const items = chains.slice(0, LISTED).map((chain) => {
    const facts = chain.facts.map((at) => row.knowledge[at]);
    const { start, hops } = walk(facts, chain.end);
    const onward = hops.map(({ fact, to }) => h("span", {}, h("span", { class: "second" }, step(fact, to)), thing(to, "added")));
    return h(
      "li",
      { tabindex: 0, "data-facts": chain.facts.map((at) => `${column}.${at}`).join(" "), title: facts.map((fact) => fact.sentence).join("; ") },
      h("span", {}, thing(start, facts[0].spans[0]?.side ?? "premise"), onward),
      relevance(chain) != null && h("span", { class: "score", title: "relevance" }, relevance(chain).toFixed(2)),
    );
  });
  const scale = chains.some((chain) => relevance(chain) != null) && " The number is the relevance of its weakest fact, from 0 to 1.";
  return [
    h("h2", {}, "Chains"),
    note("An arrow points from a fact's head to its tail.", scale),
    h("ol", { class: "chains" }, items),
    chains.length > LISTED && note(`These are the best ${LISTED} of ${number(chains.length)} chains.`),
  ];
}

function step(fact, to) {
  if (isUndirected(fact)) return `— ${fact.relation} —`;
  return to.end === "tail" ? `${fact.relation} →` : `← ${fact.relation}`;
}

// From the end backwards, since a chain names only that.
function walk(facts, last) {
  const at = (fact, end) => ({ end, concept: fact[end], name: fact[`${end}_name`] ?? fact[end] });
  let [hops, reached] = [[], last];
  let start;
  for (const fact of facts.toReversed()) {
    const isForwards = ![fact.head, fact.head_name].includes(reached) || fact.head === fact.tail;
    hops = [{ fact, to: at(fact, isForwards ? "tail" : "head") }, ...hops];
    start = at(fact, isForwards ? "head" : "tail");
    reached = start.concept;
  }
  return { start, hops };
}
