"""On Breaking NLI, how often the top 10 hold a ConceptNet edge between the words in which the sentences differ."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.measures import CONCEPTNET, Result, graph
from kgnli import Retriever
from kgnli.kg.text import words
from kgnli.retrieval.engine import pairs_of
from kgnli.retrieval.facts import Pair
from kgnli.retrieval.inputs import read_pairs

ARTICLES = {"a", "an", "the"}


def differing(pair: Pair) -> frozenset[str]:
    """What is left of each side without the start and the end that they share."""
    ours, theirs = ([word for word in words(text) if word not in ARTICLES] for text in pair)
    for end in (0, -1):
        while ours and theirs and ours[end] == theirs[end]:
            del ours[end], theirs[end]
    return frozenset((" ".join(ours), " ".join(theirs)))


def run(data: Path) -> Iterator[Result]:
    store = graph(data, CONCEPTNET)
    ends = store.facts(np.arange(len(store))).select(["head", "tail"]).to_pydict().values()
    edges = set(map(frozenset, zip(*ends, strict=True)))
    pairs = [
        pair for batch in read_pairs(data / "breaking-nli/dataset.jsonl.gz").batches(4096) for pair in pairs_of(batch)
    ]
    joined = [pair for pair in pairs if differing(pair) in edges]
    for method in ("hybrid", "heuristic", "bm25", "contextual", "dense"):
        lists = Retriever(data / CONCEPTNET, method).augment(joined)["knowledge"]
        found = [
            differing(pair) in [{fact["head"], fact["tail"]} for fact in facts[:10]]
            for pair, facts in zip(joined, lists, strict=True)
        ]
        detail = f"{len(joined):,} of {len(pairs):,} pairs have one"
        yield Result(f"{method}, edge in the top 10", np.mean(found), detail, 0.9 if method == "hybrid" else None)
