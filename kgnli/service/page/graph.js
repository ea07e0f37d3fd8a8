// An example's graph.
import { h, note, number, url } from "./dom.js";
import { drawing, short } from "./drawing.js";
import { isUndirected } from "./facts.js";

const SIDES = { premise: "premise", hypothesis: "hypothesis", both: "both", added: "from the KG" };

export function graph({ row, graph: { nodes, edges }, kgs }, column) {
  if (!nodes.length) return h("section", {}, row.knowledge.length > 0 && note("These facts are sentences, so there is no graph."));
  const sides = row.hypothesis ? SIDES : { premise: "in the text", added: SIDES.added };
  const keys = (places) => places.map((at) => `${column}.${at}`).join(" ");
  const ends = Map.groupBy(row.knowledge.flatMap((fact) => ["head", "tail"].map((end) => ({ concept: fact[end], name: fact[`${end}_name`], id: fact[`${end}_id`] }))), (end) => end.concept);
  const things = nodes.map(({ name, side, at }) => {
    const own = ends.get(name) ?? [{ name }];
    const label = own[0].name ?? name;
    const id = own.every((end) => end.id === own[0].id) && own[0].id !== label ? own[0].id : null;
    const facts = keys(edges.filter((place) => [row.knowledge[place].head, row.knowledge[place].tail].includes(name)));
    return { key: name, label: short(label), title: `${label} (${sides[side]})`, side, at, facts, href: kgs.length > 0 && url("entity", { name: label, id, kg: kgs }) };
  });
  const drawn = edges.filter((at) => row.knowledge[at].head !== row.knowledge[at].tail);
  const arrows = [...Map.groupBy(drawn, (at) => JSON.stringify([row.knowledge[at].head, row.knowledge[at].tail])).values()].map((places) => {
    const facts = places.map((at) => row.knowledge[at]);
    const text = short([...new Set(facts.map((fact) => fact.relation))].join(", "));
    return { head: facts[0].head, tail: facts[0].tail, text, isDirected: !facts.every(isUndirected), facts: keys(places) };
  });
  const picture = drawing(things, arrows, column);
  const triples = row.knowledge.filter((fact) => fact.relation != null).length;
  return h(
    "section",
    {},
    h("h2", {}, "Graph"),
    note(
      Object.entries(sides).map(([side, text]) => h("span", { class: `key ${side}` }, text)),
      edges.length < triples && `${edges.length} of ${number(triples)} edges, paths between the sides first. `,
      picture.querySelector(".crowded") && "Point at an edge with no label to read it.",
    ),
    picture,
  );
}
