"""Any scorer's filtered ranks by PyKEEN's evaluator, and those of the baseline."""

import logging
from typing import Any

import torch
from pykeen.models import FixedModel, MarginalDistributionBaseline
from pykeen.triples import CoreTriplesFactory, KGInfo
from torch import Tensor

from kgnli.embeddings.graph.evaluation import rank_metrics
from kgnli.embeddings.graph.triples import Triples
from kgnli.embeddings.links.scorers import Scorer
from kgnli.kg.arrays import Ids

for _chatty in ("pykeen", "torch_max_mem"):
    logging.getLogger(_chatty).setLevel(logging.ERROR)


def ranks_by(scorer: Scorer, triples: Triples, ranked: Ids) -> dict[str, float]:
    model: Any = FixedModel(triples_factory=KGInfo(len(triples.entities), len(triples.relations), False))
    device = scorer.vectors()[0].device

    def score_t(hr_batch: Tensor, **_: Any) -> Tensor:
        heads, relations = hr_batch.to(device).T
        return scorer.scores(heads, relations).cpu()

    def score_h(rt_batch: Tensor, **_: Any) -> Tensor:
        relations, tails = rt_batch.to(device).T
        return scorer.scores(tails, relations + scorer.relations).cpu()

    model.score_t = score_t
    model.score_h = score_h
    return rank_metrics(model, ranked, triples.all)


def ranks_by_frequency(triples: Triples, ranked: Ids) -> dict[str, float]:
    """It guesses each relation's commonest answers."""
    factory = CoreTriplesFactory(torch.from_numpy(triples.train), len(triples.entities), len(triples.relations))
    baseline = MarginalDistributionBaseline(factory, entity_margin=False)
    baseline.register_buffer("on_cpu", torch.empty(0))  # The evaluator takes a model's device from its tensors.
    return rank_metrics(baseline, ranked, triples.all)
