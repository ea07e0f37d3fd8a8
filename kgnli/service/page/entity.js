// An entity: what it is called, what it is, its properties, and its facts by relation.
import { get, post } from "./api.js";
import { commas, count, entityLink, fault, field, form, h, later, link, note, number, pager } from "./dom.js";
import { sourceOf } from "./facts.js";

const [FIRST, PAGE, PAUSE_MS] = [10, 100, 120];

export async function entity(params, workspace) {
  const { kg, name, id, relation } = params;
  if (!name) return [h("h1", {}, "Entities"), search(kg, ""), note("Type a name, a part of one, an alias or an id.")];
  const wanted = { name, id, kg, relation, start: params.start, limit: relation ? PAGE : FIRST };
  const found = await get(["entity"], wanted).catch((error) => (error.status === 404 ? { error } : Promise.reject(error)));
  if (found.error) return [h("h1", {}, "Not found"), fault(found.error), search(kg, name)];
  const kgs = [...new Set(found.by_relation.flatMap(({ facts }) => facts.map((fact) => fact.kg)))];
  const others = found.others.length > 0 && h("p", {}, `Also called “${name}”: `, commas(found.others.map((each) => entityLink(each, null, kg))));
  const top = [search(kg, ""), h("h1", {}, found.name)];
  // Two KGs may each say something of one entity. Namesakes within one are apart.
  if (found.namesakes.length > 1) return [top, namesakes(found.namesakes, kg), others];
  const to = (more) => ({ name, id, kg, ...more });
  const isProperty = ({ facts }) => facts.length > 0 && facts.every((fact) => fact.is_value && fact.head === found.concept);
  const { properties = [], relations = [] } = Object.groupBy(found.by_relation, (group) => (isProperty(group) && !relation ? "properties" : "relations"));
  const rest = ({ relation: own, total }) => !relation && total > FIRST && note(link(`All ${number(total)}`, "entity", to({ relation: own })));
  const property = (group) => [h("dt", {}, group.relation), h("dd", {}, group.facts.map((fact) => h("div", {}, fact.tail_name, remarks(fact, kgs.length > 1))), rest(group))];
  const section = (group) =>
    h(
      "section",
      {},
      h("h2", {}, group.relation, " ", h("span", { class: "second" }, number(group.total))),
      relation && h("p", {}, pager("entity", Number(params.start ?? 0), PAGE, group.total, (start) => to({ relation, start }))),
      h("ul", {}, group.facts.map((fact) => h("li", { title: `${fact.sentence} [${fact.fact_id}]` }, triple(fact, found, kg), remarks(fact, kgs.length > 1)))),
      rest(group),
    );
  const unlisted = Object.keys(found.relations).filter((each) => !found.by_relation.some((group) => group.relation === each));
  const asked = { entity: found.entities[0]?.id ?? found.name, k: 5 };
  return [
    top,
    note([count(found.facts, "fact"), kgs.join(", "), "an arrow points from head to tail"].filter(Boolean).join(" · ")),
    found.entities.map((each) => about(each, kgs)),
    others,
    properties.length > 0 && h("section", { class: "properties" }, h("h2", {}, "Properties"), h("dl", { class: "terms" }, properties.map(property))),
    h("div", { class: !relation && "relations" }, relations.map(section)),
    unlisted.length > 0 && h("p", {}, h("b", {}, "Other relations: "), commas(unlisted.map((each) => link(each, "entity", to({ relation: each }))))),
    !relation && workspace.tools.includes("predict_facts") && later("Asking the embeddings…", () => guesses(asked, kg)),
  ];
}

function namesakes(listed, kg) {
  const item = ({ name, entities: [own], facts }) => h("li", {}, link(own.id, "entity", { name, id: own.id, kg }), h("span", { class: "second" }, ` ${[own.type, own.description, count(facts, "fact")].filter(Boolean).join(" · ")}`));
  return [h("p", {}, "Several entities have this name. Choose one:"), h("ul", { class: "namesakes" }, listed.map(item))];
}

function about({ id, aliases, types, description }, kgs) {
  const typed = commas(types.map((type) => (kgs.length === 1 ? link(type, "type", { name: kgs[0], type }) : type)));
  const terms = { Id: id, Type: types.length > 0 && typed, Aliases: aliases.join(", "), Description: description };
  return h("dl", { class: "terms" }, Object.entries(terms).map(([term, value]) => value && [h("dt", {}, term), h("dd", {}, value)]));
}

function triple(fact, { concept, entities }, kg) {
  const isOwn = (which) => fact[which] === concept && (fact.head !== fact.tail || entities.some((each) => each.id === fact[`${which}_id`]) || fact.head_id === fact.tail_id);
  const end = (which) => (isOwn(which) ? h("span", { class: "second" }, fact[`${which}_name`]) : entityLink(fact[`${which}_name`], fact[`${which}_id`], kg));
  return [end("head"), h("span", { class: "second" }, " → "), end("tail")];
}

function remarks(fact, withKg) {
  const qualifiers = Object.entries(fact.qualifiers).map(([name, value]) => (name === "unit" ? value : `${name}: ${value}`));
  const said = [fact.weight !== 1 && `weight ${Number(fact.weight.toFixed(2))}`, withKg && fact.kg].filter(Boolean);
  return [qualifiers.map((text) => [" ", h("span", { class: "tag qualifier" }, text)]), said.length > 0 && h("span", { class: "note" }, ` · ${said.join(" · ")}`), sourceOf(fact)];
}

async function guesses(asked, kg) {
  const [{ similar, note: said }, { predictions }] = await Promise.all(["similar_entities", "predict_facts"].map((tool) => post(`tools/${tool}`, asked)));
  const guess = ({ relation, tail, tail_id, probability, support = [] }) =>
    h("li", {}, h("span", { class: "tag" }, "predicted"), ` ${relation} → `, entityLink(tail, tail_id, kg), probability != null && h("span", { class: "second" }, ` ${probability.toFixed(2)}`), support.length > 0 && h("div", { class: "note" }, `Joined by: ${support.join("; ")}`));
  return h(
    "section",
    { class: "guesses" },
    h("h2", {}, "From the embeddings"),
    note("These are a model's guesses. The graph does not state them. ", said),
    h("p", { class: "similar" }, h("b", {}, "Similar: "), commas(similar.map(({ name, id }) => entityLink(name, id, kg)))),
    predictions.length > 0 && h("ul", { class: "predictions" }, predictions.map(guess)),
  );
}

function search(kg, value) {
  const matches = h("ul", { class: "matches", "aria-live": "polite" });
  const input = h("input", { name: "name", value, required: true, autocomplete: "off" });
  const item = (each) => h("li", {}, entityLink(each.name, each.entities.length === 1 ? each.entities[0].id : null, kg), h("span", { class: "note" }, ` ${[...new Set(each.entities.map((one) => one.type)), count(each.facts, "fact")].filter(Boolean).join(" · ")}`));
  const listed = ({ entities }) => (entities.length ? entities.map(item) : [h("li", { class: "note" }, "No name is like that.")]);
  const look = async () => {
    const q = input.value;
    const items = q.trim() ? await get(["entities"], { q, kg }).then(listed, (error) => [h("li", {}, fault(error, look))]) : [];
    if (q === input.value) matches.replaceChildren(...items);
  };
  let timer;
  input.addEventListener("input", () => (clearTimeout(timer), (timer = setTimeout(look, PAUSE_MS))));
  look();
  return h("div", { class: "search" }, form("entity", ({ name }) => ({ name, kg }), field("Find an entity", input, { class: "grow" }), h("button", {}, "Open")), matches);
}
