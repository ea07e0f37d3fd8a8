// Pointing at a fact, a chain, a marked word or a part of the graph lights the others that belong to it.
import { h } from "./dom.js";

const factsOf = (element) => element?.dataset.facts.split(" ") ?? [];

// An element's `data-facts` lists its facts, each as its column and its place in that column's row.
export function lighting(whole, rows) {
  const [pair, caption] = [whole.querySelector(".pair"), h("p", { class: "caption", hidden: true, "aria-hidden": "true" })];
  const light = ({ target }) => {
    const source = target.closest("[data-facts]");
    const own = factsOf(source);
    const lit = new Set(own);
    // The middle of a path has no words of its own in the text, so it shows those of its ends.
    const marked = new Set(own.flatMap((key) => withItsPath(rows, key)));
    for (const each of whole.querySelectorAll("[data-facts]")) {
      const facts = factsOf(each);
      each.classList.toggle("lit", each.matches(".chains li") ? each === source : facts.some((key) => (each.matches("mark") ? marked : lit).has(key)));
    }
    for (const box of whole.querySelectorAll(".facts, .pair")) if (!box.contains(target)) reveal(box);
    const listed = [...whole.querySelectorAll(".facts .lit .sentence")];
    caption.hidden = !listed.length || source.matches("li") || listed.some((each) => isInSight(each, pair));
    caption.textContent = listed.slice(0, 3).map((each) => each.textContent).join(" · ");
  };
  for (const kind of ["pointerover", "focusin", "pointerleave"]) whole.addEventListener(kind, light);
  // The pair stays at the top of the window, and must not cover what has the focus.
  new ResizeObserver(() => document.documentElement.style.setProperty("--pair-height", `${document.querySelector(".pair")?.offsetHeight ?? 0}px`)).observe(pair);
  whole.append(caption);
  return whole;
}

function withItsPath(rows, key) {
  const [column, at] = key.split(".").map(Number);
  const { knowledge, chains } = rows[column];
  const fact = knowledge[at];
  if (!fact || fact.spans.length) return [key];
  const chained = chains.filter((chain) => chain.facts.includes(at)).flatMap((chain) => chain.facts);
  const touches = (other) => other.relation && [other.head, other.tail].some((end) => end === fact.head || end === fact.tail);
  return (chained.length ? chained : [...knowledge.keys()].filter((other) => touches(knowledge[other]))).map((other) => `${column}.${other}`);
}

// Scrolls this box, and never the page, which would move what is being pointed at.
function reveal(box) {
  const [inner, outer] = [box.querySelector(".lit")?.getBoundingClientRect(), box.getBoundingClientRect()];
  if (inner && (inner.top < outer.top || inner.bottom > outer.bottom)) box.scrollTop += inner.top - outer.top - 8;
}

function isInSight(element, pair) {
  const { top, bottom } = element.getBoundingClientRect();
  return top >= pair.getBoundingClientRect().bottom && bottom <= innerHeight;
}
