"""HolE on the ConceptNet subset at batch 200, against PyKEEN's own model and loop with the same settings."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from pykeen.models import HolE
from pykeen.training import SLCWATrainingLoop
from pykeen.triples import CoreTriplesFactory

from benchmarks.measures import CONCEPTNET, Result, best_seconds, graph
from kgnli.embeddings.graph.options import EmbeddingOptions
from kgnli.embeddings.graph.trainer import Trainer
from kgnli.embeddings.graph.triples import named, split

STOCK_TRIPLES = 10_000  # A whole epoch would take PyKEEN a quarter of an hour. Its table keeps every entity.


def run(data: Path) -> Iterator[Result]:
    triples, options = split([named(graph(data, CONCEPTNET))], seed=0), EmbeddingOptions()
    some = np.random.default_rng(0).permutation(triples.train)[:STOCK_TRIPLES]
    factory = CoreTriplesFactory(torch.from_numpy(some), len(triples.entities), len(triples.relations))
    model = HolE(triples_factory=factory, embedding_dim=options.dim, random_seed=0)
    loop = SLCWATrainingLoop(
        model=model,
        triples_factory=factory,
        optimizer=torch.optim.Adagrad(model.parameters(), lr=options.lr),
        negative_sampler_kwargs={"num_negs_per_pos": options.negatives, "corruption_scheme": ["tail"]},
        automatic_memory_optimization=False,
    )
    stock, ours = best_seconds(
        lambda: loop.train(factory, num_epochs=1, batch_size=options.batch_size, use_tqdm=False, pin_memory=False),
        Trainer(triples, options).epoch,
        rounds=1,
    )
    stock, ours = len(some) / stock, len(triples.train) / ours
    detail = f"{ours:,.0f} against {stock:,.0f} triples/s, {len(triples.entities):,} entities"
    yield Result("HolE, speed-up", ours / stock, detail, at_least=100)
