"""An example's graph as a picture or a GraphML file."""

import re
from pathlib import Path
from typing import Any

import networkx
import numpy as np

from kgnli.inspection.graph import ADDED, Row, core, to_networkx, triples_of
from kgnli.io.atomic import atomic_file
from kgnli.io.errors import InputError
from kgnli.retrieval.facts import is_undirected

MOST_DRAWN = 40
COLOURS = {"premise": "#a9d1f5", "hypothesis": "#fbc98e", "both": "#b4e3b0", ADDED: "#eeeeee"}
_KINDS = (".graphml", ".png", ".svg", ".pdf")
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


def layout(graph: Any) -> dict[str, list[float]]:
    """Each concept's place in the unit square. Separate parts are held just clear of each other."""
    if len(graph) < 2:
        return {name: [0.5, 0.5] for name in graph}
    plain = networkx.Graph(graph)
    steps = dict(networkx.all_pairs_shortest_path_length(plain))
    reach = {name: max(steps[name].values()) for name in plain}
    distances = {a: {b: steps[a].get(b, 1 + (reach[a] + reach[b]) / 2.5) ** 0.7 for b in plain} for a in plain}
    places = np.array(list(networkx.kamada_kawai_layout(plain, distances).values()))
    spread = np.ptp(places, axis=0)
    places = np.where(spread > 1e-3, (places - places.min(axis=0)) / spread.clip(1e-3), 0.5)
    return dict(zip(plain, places.round(4).tolist(), strict=True))


def drawn(row: Row) -> dict[str, Any]:
    """The graph for a page to draw. An edge is a place in the row's `knowledge`."""
    kept = core(row, MOST_DRAWN)
    graph = to_networkx(kept)
    shown = set(map(id, kept["knowledge"]))
    graph.remove_nodes_from(list(networkx.isolates(graph))[MOST_DRAWN:])  # A long text has hundreds.
    return {
        "nodes": [{"name": name, "side": graph.nodes[name]["side"], "at": at} for name, at in layout(graph).items()],
        "edges": [at for at, fact in enumerate(row["knowledge"]) if id(fact) in shown],
    }


def write_graph(row: Row, path: Path) -> None:
    kind = path.suffix.lower()
    if kind not in _KINDS:
        raise InputError("a graph cannot have this ending", f"Use {', '.join(_KINDS)}.", file=path)
    with atomic_file(path) as scratch:
        if kind == ".graphml":
            text = "\n".join(networkx.generate_graphml(to_networkx(row)))
            scratch.write_text(_NOT_XML.sub(" ", text), encoding="utf-8")
        else:
            _picture(row).savefig(scratch, format=kind[1:], dpi=130)


def _picture(row: Row) -> Any:
    from matplotlib.figure import Figure
    from matplotlib.patches import Patch

    graph = to_networkx(core(row, MOST_DRAWN))
    places = {name: (x, y) for name, (x, y) in layout(graph).items()}
    figure = Figure(figsize=(12, 8), layout="constrained")
    axes = figure.subplots()
    axes.set(xlim=(-0.08, 1.08), ylim=(-0.05, 1.05))
    axes.axis("off")
    plain: dict[str, Any] = {"ha": "center", "va": "center", "parse_math": False}
    boxes = {
        name: axes.text(*places[name], name, bbox={"boxstyle": "round", "fc": COLOURS[side], "ec": "#888"}, **plain)
        for name, side in graph.nodes(data="side")
    }
    directed = {(fact["head"], fact["tail"]) for fact in triples_of(row) if not is_undirected(fact)}
    for head, tail in dict.fromkeys(graph.edges()):
        style = "->" if (head, tail) in directed else "-"
        ends = {"patchA": boxes[head].get_bbox_patch(), "patchB": boxes[tail].get_bbox_patch()}
        axes.annotate("", places[tail], places[head], arrowprops={"arrowstyle": style, "color": "#999", **ends})
        x, y = np.average([places[head], places[tail]], 0, [2 if graph.has_edge(tail, head) else 1, 1])
        backing = {"fc": "white", "ec": "none", "pad": 0.5}
        axes.text(x, y, "\n".join(graph[head][tail]), size=7, color="#555", bbox=backing, **plain)
    shown = f"{graph.number_of_edges()} of {len(triples_of(row)):,} edges"
    figure.suptitle(f"{row['premise']}\n{row['hypothesis']}", size=11, wrap=True, parse_math=False)
    legend = [Patch(fc=colour, ec="#888", label=side) for side, colour in COLOURS.items()]
    figure.legend(handles=legend, loc="outside lower center", ncols=4, frameon=False, title=shown)
    return figure
