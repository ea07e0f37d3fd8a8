// An entity: what it is called, what it is, and its facts by relation.
import { get } from "./api.js";
import { commas, count, fault, field, form, h, link, note, number, steps } from "./dom.js";
import { attributesOf } from "./facts.js";

const [FIRST, PAGE, PAUSE_MS] = [10, 100, 120];

export async function entity(params) {
  const kg = params.kgs?.split(",");
  const to = (name, more) => ({ name, kgs: params.kgs, ...more });
  if (!params.name) return [h("h1", {}, "Entities"), search(kg, to, ""), note("Type a name, a part of one, or an alias.")];
  const start = Number(params.start ?? 0);
  const wanted = { name: params.name, kg, relation: params.relation, start: params.start, limit: params.relation ? PAGE : FIRST };
  const found = await get(["entity"], wanted).catch((error) => (error.status === 404 ? { error } : Promise.reject(error)));
  if (found.error) return [h("h1", {}, "Not found"), fault(found.error), search(kg, to, params.name)];
  const kgs = [...new Set(found.by_relation.flatMap(({ facts }) => facts.map((fact) => fact.kg)))];
  const groups = found.by_relation.map(({ relation, total, facts }) => {
    const page = (first) => first >= 0 && first < total && to(params.name, { relation, start: first });
    return h(
      "section",
      {},
      h("h2", {}, relation, " ", h("span", { class: "second" }, number(total))),
      params.relation && total > PAGE && h("p", {}, steps("entity", ["earlier", "← Earlier", page(start - PAGE)], ["later", "Later →", page(start + PAGE)])),
      h("ul", {}, facts.map((fact) => h("li", { title: `${fact.sentence} [${fact.fact_id}]` }, triple(fact, found.concept, to), remarks(fact, kgs.length > 1)))),
      !params.relation && total > FIRST && note(link(`All ${number(total)}`, "entity", page(0))),
    );
  });
  const unlisted = Object.keys(found.relations).filter((relation) => !found.by_relation.some((each) => each.relation === relation));
  const others = found.others.map((name) => link(name, "entity", to(name)));
  return [
    search(kg, to, ""),
    h("h1", {}, found.name),
    note([count(found.facts, "fact"), kgs.join(", "), "an arrow points from head to tail"].filter(Boolean).join(" · ")),
    found.entities.length > 1 && h("p", {}, `${found.entities.length} entities have this name. Choose an id for the facts of one.`),
    found.entities.map((each) => about(each, to)),
    others.length > 0 && h("p", {}, `Also called “${params.name}”: `, commas(others)),
    h("div", { class: !params.relation && "relations" }, groups),
    unlisted.length > 0 && h("p", {}, h("b", {}, "Other relations: "), commas(unlisted.map((relation) => link(relation, "entity", to(params.name, { relation }))))),
  ];
}

function about({ id, aliases, type, description }, to) {
  const terms = { Id: link(id, "entity", to(id)), Type: type, Aliases: aliases.join(", "), Description: description };
  return h("dl", { class: "terms" }, Object.entries(terms).map(([term, value]) => value && [h("dt", {}, term), h("dd", {}, value)]));
}

function triple(fact, own, to) {
  const end = (which) => (fact[which] === own ? h("span", { class: "second" }, fact[`${which}_name`]) : link(fact[`${which}_name`], "entity", to(fact[which])));
  return [end("head"), h("span", { class: "second" }, " → "), end("tail")];
}

function remarks(fact, withKg) {
  const said = [fact.weight !== 1 && `weight ${Number(fact.weight.toFixed(2))}`, withKg && fact.kg, ...attributesOf(fact)].filter(Boolean);
  return said.length > 0 && h("span", { class: "note" }, ` · ${said.join(" · ")}`);
}

function search(kg, to, value) {
  const matches = h("ul", { class: "matches", "aria-live": "polite" });
  const input = h("input", { name: "name", value, required: true, autocomplete: "off" });
  const item = (each) => h("li", {}, link(each.name, "entity", to(each.name)), h("span", { class: "note" }, ` ${[...new Set(each.entities.map((one) => one.type)), count(each.facts, "fact")].filter(Boolean).join(" · ")}`));
  const listed = ({ entities }) => (entities.length ? entities.map(item) : [h("li", { class: "note" }, "No name is like that.")]);
  const look = async () => {
    const q = input.value;
    const items = q.trim() ? await get(["entities"], { q, kg }).then(listed, (error) => [h("li", {}, fault(error, look))]) : [];
    if (q === input.value) matches.replaceChildren(...items);
  };
  let timer;
  input.addEventListener("input", () => (clearTimeout(timer), (timer = setTimeout(look, PAUSE_MS))));
  look();
  return h("div", { class: "search" }, form("entity", ({ name }) => to(name), field("Find an entity", input, { class: "grow" }), h("button", {}, "Open")), matches);
}
