// An example's graph, at the places that the service has chosen.
import { h, note, number, url } from "./dom.js";
import { isUndirected } from "./facts.js";

const [HALF_HEIGHT, LETTER, BOW] = [11, 3.5, 22];
const SIDES = { premise: "premise", hypothesis: "hypothesis", both: "both", added: "from the KG" };
const LABEL_HEIGHT = 13;
const ALONG = [0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8]; // Where on its edge a label may stand, the best first.
const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: "9.5px system-ui, sans-serif" });
const short = (name) => (name.length > 26 ? `${name.slice(0, 25)}…` : name);

export function graph({ row, graph: { nodes, edges }, kgs }, column) {
  if (!nodes.length) return h("section", {}, row.knowledge.length > 0 && note("These facts are sentences, so there is no graph."));
  const width = innerWidth < 600 ? 400 : 640;
  const dense = edges.length > 20;
  const height = (Math.min(620, 80 + 26 * nodes.length) * 640) / width;
  const sides = row.hypothesis ? SIDES : { premise: "in the text", added: SIDES.added };
  const keys = (places) => places.map((at) => `${column}.${at}`).join(" ");
  const spelled = new Map(row.knowledge.flatMap((fact) => [[fact.head, fact.head_name], [fact.tail, fact.tail_name]]));
  const labelled = nodes.map((node) => ({ ...node, label: spelled.get(node.name) ?? node.name }));
  const boxes = new Map(labelled.map((node) => [node.name, { ...node, half: 8 + LETTER * short(node.label).length }]));
  for (const box of boxes.values()) [box.x, box.y] = [40 + box.at[0] * (width - 80), 20 + box.at[1] * (height - 40)];
  const drawn = edges.filter((at) => row.knowledge[at].head !== row.knowledge[at].tail);
  const joined = Map.groupBy(drawn, (at) => JSON.stringify([row.knowledge[at].head, row.knowledge[at].tail]));
  const linked = (one, other) => joined.has(JSON.stringify([one.name, other.name]));
  separate([...boxes.values()], width, height, (one, other) => !dense && (linked(one, other) || linked(other, one)));

  const taken = [...boxes.values()].map((box) => ({ ...box, halfHeight: HALF_HEIGHT }));
  const lines = [...joined].map(([key, places]) => {
    const [head, tail] = JSON.parse(key);
    const [from, to] = [boxes.get(head), boxes.get(tail)];
    // Two edges in opposite directions bow apart.
    const [dx, dy] = [to.x - from.x, to.y - from.y];
    const bow = joined.has(JSON.stringify([tail, head])) ? BOW / Math.hypot(dx, dy) : 0;
    const pull = { x: from.x + dx / 2 - bow * dy, y: from.y + dy / 2 + bow * dx };
    const [start, end] = [border(from, pull), border(to, pull)];
    const text = short([...new Set(places.map((at) => row.knowledge[at].relation))].join(", "));
    const spots = ALONG.map((along) => [pull.x, pull.y].map((middle, axis) => (1 - along) ** 2 * start[axis] + 2 * along * (1 - along) * middle + along ** 2 * end[axis]));
    const { x, y, isClear } = placeLabel(text, spots, taken, width);
    const d = `M${start} Q${pull.x},${pull.y} ${end}`;
    return h(
      "g",
      { class: "edge", "data-facts": keys(places) },
      h("path", { d, class: "reach" }),
      h("path", { d, "marker-end": !places.every((at) => isUndirected(row.knowledge[at])) && `url(#arrow-${column})` }),
      h("text", { x, y, class: !isClear && "crowded" }, text),
    );
  });
  const concepts = [...boxes.values()].map(({ name, label, side, x, y, half }) =>
    h(
      kgs.length ? "svg:a" : "g",
      {
        class: `node ${side}`,
        href: kgs.length > 0 && url("entity", { name, kgs: kgs.join(",") }),
        "data-facts": keys(edges.filter((at) => [row.knowledge[at].head, row.knowledge[at].tail].includes(name))),
      },
      h("title", {}, `${label} (${sides[side]})`),
      h("rect", { x: x - half, y: y - HALF_HEIGHT, width: 2 * half, height: 2 * HALF_HEIGHT, rx: side === "hypothesis" ? 2 : 11 }),
      h("text", { x, y }, short(label)),
    ),
  );
  const arrow = h("marker", { id: `arrow-${column}`, viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 7, markerHeight: 7, markerUnits: "userSpaceOnUse", orient: "auto" }, h("path", { d: "M0 0 8 4 0 8z" }));
  const triples = row.knowledge.filter((fact) => fact.relation != null).length;
  return h(
    "section",
    {},
    h("h2", {}, "Graph"),
    note(
      Object.entries(sides).map(([side, text]) => h("span", { class: `key ${side}` }, text)),
      edges.length < triples && `${edges.length} of ${number(triples)} edges, paths between the sides first. `,
      lines.some((line) => line.querySelector(".crowded")) && "Point at an edge with no label to read it.",
    ),
    h("div", { class: "wide" }, h("svg", { viewBox: `0 0 ${width} ${height}` }, h("defs", {}, arrow), lines, concepts)),
  );
}

// The layout knows points, not labels. Boxes that overlap are moved apart, and further where a label lies between them.
function separate(boxes, width, height, labelled) {
  for (let round = 0; round < 60; round++) {
    for (const [at, one] of boxes.entries()) {
      for (const other of boxes.slice(at + 1)) {
        const [across, down] = labelled(one, other) ? [50, 34] : [12, 12];
        const depth = 2 * HALF_HEIGHT + down - Math.abs(one.y - other.y);
        if (depth > 0 && Math.abs(one.x - other.x) < one.half + other.half + across) {
          const step = (one.y < other.y ? -depth : depth) / 2;
          [one.y, other.y] = [one.y + step, other.y - step];
        }
      }
      one.x = Math.max(one.half + 2, Math.min(width - one.half - 2, one.x));
      one.y = Math.max(HALF_HEIGHT + 2, Math.min(height - HALF_HEIGHT - 2, one.y));
    }
  }
}

// Where the line towards a point leaves this box.
function border(box, towards) {
  const [dx, dy] = [towards.x - box.x, towards.y - box.y];
  const share = Math.min((box.half + 1) / Math.abs(dx), (HALF_HEIGHT + 1) / Math.abs(dy), 1);
  return [box.x + share * dx, box.y + share * dy];
}

// The first spot that is clear of all that is `taken`. Where none is, the label shows only while its edge is lit.
function placeLabel(text, spots, taken, width) {
  const size = { half: ruler.measureText(text).width / 2 + 2, halfHeight: LABEL_HEIGHT / 2 };
  // On the edge if it can be, and else just above or below it.
  const boxes = [0, -1, 1].flatMap((off) => spots.map(([x, y]) => ({ ...size, x: Math.max(size.half, Math.min(width - size.half, x)), y: y + off * LABEL_HEIGHT })));
  const overlap = (one, other) => Math.abs(one.x - other.x) < one.half + other.half && Math.abs(one.y - other.y) < one.halfHeight + other.halfHeight;
  const clear = boxes.find((box) => !taken.some((other) => overlap(box, other)));
  if (clear) taken.push(clear);
  return { ...(clear ?? boxes[0]), isClear: !!clear };
}
