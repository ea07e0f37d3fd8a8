// Splits the pairs by which of the chosen runs get them right. Users' text is only ever set as textContent.
const SHOWN = 10;

function add(parent, tag, text = "", className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}

function draw(box, { pairs, right }) {
  const runs = [...new Set([...box.querySelectorAll("select")].map((select) => select.value).filter(Boolean))];
  const regions = new Map();
  pairs.forEach((pair, at) => {
    const pattern = runs.map((run) => right[run][at]).join("");
    if (!regions.has(pattern)) regions.set(pattern, []);
    regions.get(pattern).push(pair);
  });
  const table = box.querySelector("table");
  table.replaceChildren();
  const header = add(table, "tr");
  for (const title of [...runs, "Pairs", "%", ""]) add(header, "th", title);
  for (const pattern of [...regions.keys()].sort().reverse()) {
    const members = regions.get(pattern);
    const row = add(table, "tr");
    for (const mark of pattern) add(row, "td", mark === "1" ? "right" : "wrong");
    add(row, "td", members.length.toLocaleString("en"));
    add(row, "td", ((100 * members.length) / pairs.length).toFixed(1));
    const details = add(add(row, "td", "", "text"), "details");
    add(details, "summary", `first ${Math.min(SHOWN, members.length)}`);
    for (const [id, premise, hypothesis, label] of members.slice(0, SHOWN)) {
      add(details, "p", `${id}: ${premise} → ${hypothesis} (${label})`, "small");
    }
  }
}

for (const box of document.querySelectorAll(".overlap")) {
  const data = JSON.parse(box.querySelector("script").textContent);
  box.addEventListener("change", () => draw(box, data));
  draw(box, data);
}
