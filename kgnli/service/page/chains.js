// Each chain as a row, from what the text names to where the chain leads.
import { entityLink, h, note, number } from "./dom.js";
import { isUndirected } from "./facts.js";

const LISTED = 20;

export function chainsOf({ row, kgs }, column) {
  const chains = row.chains.toSorted((a, b) => b.score - a.score);
  if (!chains.length) return null;
  const thing = ({ id, name }, side) => (kgs.length ? entityLink(name, id, kgs, { class: `thing ${side}` }) : h("span", { class: `thing ${side}` }, name));
  const items = chains.slice(0, LISTED).map((chain) => {
    const facts = chain.facts.map((at) => row.knowledge[at]);
    const { start, hops } = walk(facts, chain.end);
    const onward = hops.map(({ fact, to }) => h("span", {}, h("span", { class: "second" }, step(fact, to)), thing(to, "added")));
    return h(
      "li",
      { tabindex: 0, "data-facts": chain.facts.map((at) => `${column}.${at}`).join(" "), title: facts.map((fact) => fact.sentence).join("; ") },
      h("span", {}, thing(start, facts[0].spans[0]?.side ?? "premise"), onward),
    );
  });
  return [
    h("h2", {}, "Chains"),
    note("The best first. An arrow points from a fact's head to its tail."),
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
  const at = (fact, end) => ({ end, concept: fact[end], id: fact[`${end}_id`], name: fact[`${end}_name`] ?? fact[end] });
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
