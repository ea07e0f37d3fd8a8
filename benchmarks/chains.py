"""Chains on MetaQA dev: quality and time, beside our other methods and langchain-graph-retriever."""

import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from benchmarks.chain_questions import Row, metaqa
from benchmarks.measures import Result, best_seconds
from kgnli import Retriever

HOPS = (1, 2, 3)
TARGETS = {"chains": (0.95, 0.95, 0.85), "hybrid": (0.94, 0.85, 0.75), "bm25": (None,) * 3, "dense": (None,) * 3}
FITTED = {100: (0.90, 0.80, 0.80), 1000: (0.97, 0.97, 0.97)}
PEER_QUESTIONS = 100


def graph_retriever(kg: Path) -> Callable[[str], list[tuple[str, ...]]]:
    """A document for each fact, joined to those that share an entity. It gets our vectors, and FAISS for its start."""
    from graph_retriever import traverse
    from graph_retriever.adapters import Adapter
    from graph_retriever.content import Content
    from graph_retriever.strategies import Eager

    engine = Retriever(kg, "dense").engine
    vectors, ids = engine.method.vectors, np.arange(len(engine.graphs))
    vectors.ensure(ids)
    facts, holders = engine.graphs.facts(ids).select(["head_name", "relation", "tail_name"]).to_pylist(), {}
    for at, fact in enumerate(facts):
        for end in {fact["head_name"], fact["tail_name"]}:
            holders.setdefault(end, []).append(at)

    def contents(rows: Sequence[int]) -> list[Content]:
        found = zip(rows, vectors.index.vectors(np.array(rows, int)).tolist(), strict=True)
        return [
            Content(str(at), "", own, {"ends": [facts[at]["head_name"], facts[at]["tail_name"]]}) for at, own in found
        ]

    class Store(Adapter):
        def search_with_embedding(self, query: str, k: int = 4, **_: object) -> tuple[list[float], list[Content]]:
            ((_, pieces),) = vectors.encoder.pieces([query])
            return pieces.whole.tolist(), contents(vectors.search(pieces.whole[None], k, exact=True)[0][0].tolist())

        def search(self, embedding: list[float], k: int = 4, filter: dict | None = None, **_: object) -> list[Content]:
            rows = np.array(holders[filter["ends"]])
            return contents(rows[np.argsort(-vectors.index.vectors(rows).numpy() @ embedding)[:k]].tolist())

        def get(self, ids: Sequence[str], **_: object) -> list[Content]:
            return contents(list(map(int, ids)))

    def retrieve(question: str) -> list[tuple[str, ...]]:
        strategy = Eager(select_k=10, start_k=2, adjacent_k=4, max_depth=2)
        nodes = traverse(question, edges=[("ends", "ends")], strategy=strategy, store=Store())
        return [tuple(facts[int(node.id)].values()) for node in nodes]

    return retrieve


def of_peer(kg: Path, dev: dict[int, list[Row]]) -> Iterator[Result]:
    if not find_spec("graph_retriever"):
        print("Skipped the peer: pip install langchain-graph-retriever")
        return
    retrieve = graph_retriever(kg)
    for hops, rows in dev.items():
        began, rows = time.perf_counter(), rows[:PEER_QUESTIONS]
        found = [set(retrieve(row["question"])) for row in rows]
        milliseconds = 1000 * (time.perf_counter() - began) / len(rows)
        whole = [
            any(own.issuperset(map(tuple, chain)) for chain in row["chains"])
            for own, row in zip(found, rows, strict=True)
        ]
        yield Result(
            f"langchain-graph-retriever, {hops} hops: a whole chain",
            np.mean(whole),
            f"{milliseconds:.1f} ms, {len(rows)} questions",
        )


def of_methods(kg: Path, dev: dict[int, list[Row]], methods: Sequence[str] = tuple(TARGETS)) -> Iterator[Result]:
    for method in methods:
        retriever = Retriever(kg, method)
        for hops, target in zip(HOPS, TARGETS[method], strict=True):
            scores = retriever.evaluate(dev[hops])
            detail = f"first chain {scores['first_chain']:.3f}, {scores['ms_per_pair']} ms"
            yield Result(f"{method}, {hops} hops: a whole chain", scores["whole_chain"], detail, target)


def of_rankers(data: Path, kg: Path, dev: dict[int, list[Row]]) -> Iterator[Result]:
    for count, targets in FITTED.items():
        examples, retriever = (
            [row for hops in HOPS for row in metaqa(data, hops, "train")[:count]],
            Retriever(kg, "chains"),
        )
        with tempfile.TemporaryDirectory() as folder:
            encoder, questions = retriever.engine.method.vectors.encoder, [row["question"] for row in examples]
            retriever.query(questions[0])
            fitting, encoding = best_seconds(
                lambda: retriever.fit(examples, folder),  # noqa: B023
                lambda: encoder.encode_queries(questions),  # noqa: B023
                rounds=1,
            )
            yield Result(
                f"fitting {len(examples)} examples, over encoding them",
                fitting / encoding,
                f"{fitting:.0f} s",
                below=20 if count == 1000 else None,
            )
            fitted = Retriever(kg, "chains", ranker=folder)
            for hops, target in zip(HOPS, targets, strict=True):
                right = fitted.evaluate(dev[hops])["first_chain"]
                yield Result(f"fitted on {count} of each, {hops} hops: first chain", right, "500 questions", target)


def run(data: Path) -> Iterator[Result]:
    kg, dev = data / "metaqa/kb.tsv.gz", {hops: metaqa(data, hops, "dev") for hops in HOPS}
    for part in (of_rankers(data, kg, dev), of_methods(kg, dev), of_peer(kg, dev)):
        yield from part
