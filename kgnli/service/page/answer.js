// A question's answer, or why there is none.
import { commas, count, entityLink, folded, h, link, note, number, percent, said, table } from "./dom.js";

const PAGE = 50;

// `params` are the view's. With a `namesake`, the answers are that one's alone.
export function answerTo({ row, kgs }, params) {
  const { readings = [], unknown = [], namesakes = [] } = row.explanation ?? {};
  const chosen = namesakes[params.namesake];
  const others = readings.filter(({ reading }) => reading !== row.reading);
  return h(
    "section",
    { class: "answer" },
    row.answers && h("p", { class: "reading" }, h("b", {}, "Read as: "), row.reading, h("span", { class: "second" }, ` · confidence ${row.confidence.toFixed(2)}`)),
    row.answers && namesakes.length > 0 && choice(namesakes, chosen, kgs, params),
    row.answers ? listed(chosen?.answers ?? row.answers, kgs) : cannotTell(row, unknown, params),
    chosen && chosen.answers_in_all > chosen.answers.length && note(`These are the first of ${number(chosen.answers_in_all)}.`),
    others.length > 0 && folded(row.answers ? "Other readings" : "The readings that were weighed", false, table(["#Share", "Reading"], others.map(({ share, reading }) => [percent(share), reading]))),
    row.sparql && folded("SPARQL", false, h("pre", {}, row.sparql)),
  );
}

function cannotTell(row, unknown, params) {
  const offered = unknown.flatMap(({ nearest }) => nearest);
  const why = row.retrieval_note.replace(/^Cannot tell: /, "");
  return [
    h("h2", {}, "Cannot tell"),
    h("p", {}, said(offered.length ? why.replace(/ The nearest names are .*/s, "") : why)),
    offered.length > 0 && h("p", { class: "nearest" }, "Did you mean ", commas(offered.map(({ name, question }) => link(name, "ask", { ...params, question }))), "?"),
  ];
}

function listed(answers, kgs) {
  if (!answers.length) return [h("h2", {}, "No answer"), h("p", {}, "The graph has nothing that fits.")];
  const shown = (each) => (typeof each === "string" ? entityLink(each, null, kgs) : typeof each === "boolean" ? (each ? "Yes" : "No") : String(Number(each.toPrecision(12))));
  const [items, place] = [h("ol", { class: answers.length > 1 ? "answers" : "answers lone" }), h("span", { role: "status", class: "second" })];
  let start = 0;
  const step = (id, text, by) => h("button", { type: "button", class: "quiet", id, onclick: () => turn(start + by) }, text);
  const [earlier, later] = [step("earlier-answers", "← Earlier", -PAGE), step("later-answers", "Later →", PAGE)];
  const turn = (first) => {
    if (first < 0 || first >= answers.length) return;
    start = first;
    items.start = start + 1;
    items.replaceChildren(...answers.slice(start, start + PAGE).map((each) => h("li", {}, shown(each))));
    place.textContent = `${number(start + 1)} to ${number(start + items.children.length)}`;
    earlier.ariaDisabled = start === 0;
    later.ariaDisabled = start + PAGE >= answers.length;
  };
  turn(0);
  const download = h("button", { type: "button", class: "quiet", id: "download", onclick: () => save(csvOf(answers)) }, "Download CSV");
  const heading = h("h2", {}, answers.length > 1 ? count(answers.length, "answer") : "Answer");
  return [h("div", { class: "title" }, heading, answers.length > PAGE && [earlier, place, later], answers.length > 1 && download), items];
}

function choice(namesakes, chosen, kgs, params) {
  const option = (text, at, isCurrent) => link(text, "ask", { ...params, namesake: at }, { id: `namesake-${at ?? "all"}`, "aria-current": isCurrent && "true" });
  const item = (each, at) => h("li", {}, option(each.name, at, each === chosen), h("span", { class: "second" }, ` ${each.about.join("; ")} · `), link("its page", "entity", { name: each.name, id: each.id, kg: kgs }));
  return h("div", { class: "caution namesakes" }, "Several things have this name. The answer is for:", h("ul", {}, h("li", {}, option("All of them", null, !chosen)), namesakes.map(item)));
}

// A spreadsheet runs a cell that starts with a sign as a formula, unless an apostrophe comes first.
export function csvOf(answers) {
  const cell = (each) => (typeof each === "string" ? `"${each.replace(/^(?=[\t\r\n]|\s*[=+\-@＝＋－＠])/, "'").replaceAll('"', '""')}"` : each);
  return ["\ufeffanswer", ...answers.map(cell), ""].join("\r\n");
}

function save(text) {
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  h("a", { href, download: "answers.csv" }).click();
  URL.revokeObjectURL(href);
}
