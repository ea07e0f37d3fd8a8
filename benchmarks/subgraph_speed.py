"""Loading the ConceptNet subset and building SciTail dev's two-hop graphs, beside the same with networkx.

Each side runs in a process of its own, starts from the graph store, links concepts alike, and ends with the edges.
"""

import json
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import networkx
import numpy as np

from benchmarks.measures import CONCEPTNET, Result, graph
from kgnli.kg.store import Graph
from kgnli.kg.union import GraphUnion
from kgnli.retrieval.engine import Engine, pairs_of
from kgnli.retrieval.facts import Pair
from kgnli.retrieval.inputs import read_pairs
from kgnli.retrieval.options import RetrievalOptions
from kgnli.retrieval.text.analyser import Analyser


def with_arrays(store: Graph, pairs: list[Pair]) -> int:
    method = Engine([store], RetrievalOptions(method="subgraph", hops="two_hop")).method
    return sum(len(method.side(text).edges) for text in {text for pair in pairs for text in pair})


def with_networkx(store: Graph, pairs: list[Pair]) -> int:
    names, whole = store.concepts.to_pylist(), networkx.MultiGraph()
    ends = zip(store.head.tolist(), store.tail.tolist(), np.arange(len(store)).tolist(), strict=True)
    whole.add_edges_from((names[head], names[tail], fact) for head, tail, fact in ends)
    linker, edges = Analyser(["en"], graphs=GraphUnion([store])).linker, 0
    for text in {text for pair in pairs for text in pair}:
        linked = {names[each.concept] for each in linker.mentions(text)}
        reached = Counter(neighbour for name in linked for neighbour in whole[name])
        inside = linked | {name for name, count in reached.items() if count > 1}
        edges += len({fact for _, far, fact in whole.edges(linked, keys=True) if far in inside})
    return edges


def _measure(name: str, data: Path) -> None:
    batches = read_pairs(data / "scitail/scitail_1.0_dev.tsv.gz").batches(2048)
    pairs, folder = [pair for batch in batches for pair in pairs_of(batch)], graph(data, CONCEPTNET).folder
    Analyser(["en"]).forms("warm")
    before, began = _peak_mb(), time.perf_counter()
    edges = globals()[name](Graph(folder, "kg"), pairs)
    print(json.dumps([time.perf_counter() - began, _peak_mb() - before, _peak_mb(), edges]))


def _peak_mb() -> float:
    """Linux only. `ru_maxrss` would start at the parent's size."""
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def run(data: Path) -> Iterator[Result]:
    subprocess.run([sys.executable, "-m", __name__, "with_arrays", data], capture_output=True, check=True)  # Ingests.
    commands = [[sys.executable, "-m", __name__, name, data] for name in ("with_arrays", "with_networkx")]
    rounds = ([json.loads(subprocess.check_output(command)) for command in commands] for _ in range(3))
    ours, theirs = map(min, zip(*rounds, strict=True))
    assert ours[3] == theirs[3], "the two constructions disagree"
    yield Result("two_hop, speed-up", theirs[0] / ours[0], f"{ours[0]:.2f} s against {theirs[0]:.2f} s", at_least=10)
    sizes = f"{ours[1]:.0f} MB against {theirs[1]:.0f} MB; whole processes {ours[2]:.0f} MB and {theirs[2]:.0f} MB"
    yield Result("two_hop, share of the added memory", ours[1] / theirs[1], sizes, below=0.333)


if __name__ == "__main__":
    _measure(sys.argv[1], Path(sys.argv[2]))
