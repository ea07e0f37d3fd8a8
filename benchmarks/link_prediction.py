"""Each trained embedding with its default options on WN18RR's official splits, beside the same model untrained."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.measures import Result, graph
from kgnli.embeddings.graph.evaluation import evaluate
from kgnli.embeddings.graph.interactions import INTERACTIONS
from kgnli.embeddings.graph.models import ranking_model
from kgnli.embeddings.graph.options import TITLES, EmbeddingOptions
from kgnli.embeddings.graph.trainer import Trainer
from kgnli.embeddings.graph.triples import named, split


def run(data: Path) -> Iterator[Result]:
    train, dev, test = (named(graph(data, f"wn18rr/{part}.tsv.gz")) for part in ("train", "valid", "test"))
    triples = split([train], seed=0, given=(dev, test))
    ranked = len(triples.test)
    for model in INTERACTIONS:
        trainer = Trainer(triples, EmbeddingOptions(model=model))
        before = evaluate(ranking_model(model, *trainer.vectors()), triples, 256, seed=0)
        trainer.fit()
        after = evaluate(ranking_model(model, *trainer.vectors()), triples, ranked, seed=0)
        detail = (
            f"untrained {before['mrr']:.4f}; Hits@10 {after['hits_at_10']:.3f}; {ranked:,} with known entities, "
            f"and {after['mrr'] * ranked / len(test):.4f} with the other {len(test) - ranked} as 0"
        )
        yield Result(f"{TITLES[model]}, WN18RR filtered MRR", after["mrr"], detail, 0.43 if model == "hole" else None)
