// Names in a URL. One that is not known is an error, and never another view.
import { commas, link } from "./dom.js";

export const namesOf = (things) => things.map((each) => each.name);

// `to` gives the view and params that a near name leads to.
export function checked(noun, name, known, to) {
  if (known.includes(name)) return name;
  const nearest = known.toSorted((a, b) => distance(name, a) - distance(name, b)).slice(0, 5);
  const more = nearest.length > 0 && ["The nearest: ", commas(nearest.map((each) => link(each, ...to(each)))), "."];
  throw Object.assign(new Error(`there is no ${noun} “${name}”.`), { status: 404, more });
}

// The one that a param names, or else the first.
export function chosen(noun, things, view, params, key = noun) {
  const name = checked(noun, params[key] ?? things[0]?.name ?? "", namesOf(things), (each) => [view, { ...params, [key]: each }]);
  return things.find((each) => each.name === name);
}

function distance(one, other) {
  let above = Array.from({ length: other.length + 1 }, (_, at) => at);
  for (const letter of one.slice(0, 200)) {
    const row = [above[0] + 1];
    for (let at = 1; at < above.length; at++) row.push(Math.min(row[at - 1] + 1, above[at] + 1, above[at - 1] + (letter !== other[at - 1])));
    above = row;
  }
  return above.at(-1);
}
