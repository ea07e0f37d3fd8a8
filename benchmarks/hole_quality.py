"""HolE with its default options on WN18RR's official splits, beside the same model untrained."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import Result, graph
from embeddings.graph.evaluation import FastHolE, evaluate
from embeddings.graph.options import EmbeddingOptions
from embeddings.graph.training import Trainer
from embeddings.graph.triples import named, split


def run(data: Path) -> Iterator[Result]:
    train, dev, test = (named(graph(data, f"wn18rr/{part}.tsv.gz")) for part in ("train", "valid", "test"))
    triples = split([train], seed=0, given=(dev, test))
    trainer = Trainer(triples, EmbeddingOptions())
    before = evaluate(FastHolE(*trainer.vectors()), triples, len(test), seed=0)
    trainer.fit()
    after = evaluate(FastHolE(*trainer.vectors()), triples, len(test), seed=0)
    ranked = len(triples.test)
    detail = f"untrained {before['mrr']:.4f}; Hits@10 {after['hits_at_10']:.3f}; {ranked:,} triples with known entities"
    yield Result("WN18RR, filtered MRR", after["mrr"], detail, at_least=0.40)
    yield Result(
        "WN18RR, filtered MRR of all", after["mrr"] * ranked / len(test), f"the other {len(test) - ranked} count as 0"
    )
