// Boxes and labelled arrows, at the places that the service has chosen.
import { h } from "./dom.js";

const [HALF_HEIGHT, LETTER, BOW] = [11, 3.5, 22];
const LABEL_HEIGHT = 13;
const ALONG = [0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8]; // Where on its edge a label may stand, the best first.
const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: "9.5px system-ui, sans-serif" });
export const short = (name, most = 26) => (name.length > most ? `${name.slice(0, most - 1)}…` : name);

// A node is {key, label, title, side, at, href, facts}, and an edge {head, tail, text, isDirected, facts}, one for two ends.
export function drawing(nodes, edges, id) {
  const width = innerWidth < 600 ? 400 : 640;
  const dense = edges.length > 20;
  const height = (Math.min(620, 80 + 26 * nodes.length) * 640) / width;
  const boxes = new Map(nodes.map((node) => [node.key, { ...node, half: 8 + LETTER * node.label.length }]));
  for (const box of boxes.values()) [box.x, box.y] = [40 + box.at[0] * (width - 80), 20 + box.at[1] * (height - 40)];
  const joined = new Set(edges.map(({ head, tail }) => JSON.stringify([head, tail])));
  const linked = (one, other) => joined.has(JSON.stringify([one.key, other.key]));
  separate([...boxes.values()], width, height, (one, other) => !dense && (linked(one, other) || linked(other, one)));

  const taken = [...boxes.values()].map((box) => ({ ...box, halfHeight: HALF_HEIGHT }));
  const lines = edges.map(({ head, tail, text, isDirected, facts }) => {
    const [from, to] = [boxes.get(head), boxes.get(tail)];
    // Two edges in opposite directions bow apart.
    const [dx, dy] = [to.x - from.x, to.y - from.y];
    const bow = linked(to, from) ? BOW / Math.hypot(dx, dy) : 0;
    const pull = { x: from.x + dx / 2 - bow * dy, y: from.y + dy / 2 + bow * dx };
    const [start, end] = [border(from, pull), border(to, pull)];
    const spots = ALONG.map((along) => [pull.x, pull.y].map((middle, axis) => (1 - along) ** 2 * start[axis] + 2 * along * (1 - along) * middle + along ** 2 * end[axis]));
    const { x, y, isClear } = placeLabel(text, spots, taken, width);
    const d = `M${start} Q${pull.x},${pull.y} ${end}`;
    return h(
      "g",
      { class: "edge", "data-facts": facts },
      h("path", { d, class: "reach" }),
      h("path", { d, "marker-end": isDirected && `url(#arrow-${id})` }),
      h("text", { x, y, class: !isClear && "crowded" }, text),
    );
  });
  const things = [...boxes.values()].map(({ label, title, side, href, facts, x, y, half }) =>
    h(
      href ? "svg:a" : "g",
      { class: `node ${side}`, href, "data-facts": facts },
      h("title", {}, title),
      h("rect", { x: x - half, y: y - HALF_HEIGHT, width: 2 * half, height: 2 * HALF_HEIGHT, rx: side === "hypothesis" ? 2 : 11 }),
      h("text", { x, y }, label),
    ),
  );
  const arrow = h("marker", { id: `arrow-${id}`, viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 7, markerHeight: 7, markerUnits: "userSpaceOnUse", orient: "auto" }, h("path", { d: "M0 0 8 4 0 8z" }));
  return h("div", { class: "wide" }, h("svg", { viewBox: `0 0 ${width} ${height}` }, h("defs", {}, arrow), lines, things));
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
