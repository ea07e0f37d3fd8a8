// A type's entities and their properties, to sort and filter.
import { get } from "./api.js";
import { commas, count, entityLink, fault, field, form, h, link, note, number, pager, select, table } from "./dom.js";
import { chosen } from "./names.js";

const PAGE = 25;

export async function typeTable(params, workspace) {
  const { name } = chosen("KG", workspace.kgs, "type", params, "name");
  const { type, sort, descending, column, value, start } = params;
  const ask = (filter) => get(["kgs", name, "entities"], { type, sort, descending, start, limit: PAGE, ...filter });
  // With a filter that cannot be applied, the form is still needed, to change it.
  const found = await ask({ column, value }).catch(async (error) => (error.status === 422 ? { ...(await ask()), error } : Promise.reject(error)));
  const here = { name, type, sort, descending, column, value };
  const heading = (text, key, at) => {
    const isSorted = (sort ?? "") === key;
    const arrow = isSorted && (descending === "true" ? " ↓" : " ↑");
    return link([text, arrow], "type", { ...here, sort: key, descending: isSorted && descending !== "true" ? true : null }, { id: `sort-${at}` });
  };
  const item = (each) => (each.id == null ? h("span", { title: each.name.length > 80 && each.name }, each.name.length > 80 ? `${each.name.slice(0, 79)}…` : each.name) : entityLink(each.name, each.id, name));
  const cell = ({ items, total }) => [commas(items.map(item)), total > items.length && h("span", { class: "second" }, ` +${number(total - items.length)}`)];
  const headings = [["Name", ""], ...found.columns.map((each) => [each, each])].map(([text, key], at) => heading(text, key, at));
  const counted = value ? `${count(found.matches, "match", "matches")} among ${number(found.entities)}` : count(found.entities, "entity", "entities");
  return [
    h("div", { class: "title" }, h("h1", {}, type ?? "Entities"), h("span", {}, "in ", link(name, "kg", { name }))),
    form(
      "type",
      (fields) => ({ ...here, ...fields }),
      field("Column", select("column", found.columns, column, "Name")),
      field("Filter", h("input", { type: "search", name: "value", value, placeholder: "text, or > 5" }), { class: "grow" }),
      h("button", {}, "Filter"),
    ),
    found.error
      ? fault(found.error)
      : [
          h("div", { class: "title" }, pager("type", Number(start ?? 0), PAGE, found.matches, (first) => ({ ...here, start: first })), note(h("b", { role: "status" }, counted))),
          table(headings, found.rows.map((row) => [item(row), ...row.cells.map(cell)]), { class: "entities" }),
          found.columns_left_out > 0 && note(`${count(found.columns_left_out, "rarer property", "rarer properties")} can be seen on each entity's page.`),
        ],
  ];
}
