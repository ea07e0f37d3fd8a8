"""PyKEEN's HolE with our weights, and how well it ranks and classifies held-out triples."""

import logging
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from pykeen.evaluation import RankBasedEvaluator
from pykeen.models import HolE
from pykeen.triples import KGInfo
from torch import Tensor

from embeddings.graph.spectral import Spectral
from embeddings.graph.triples import Triples, is_among
from kg.store import Ids
from kgio.progress import progress

RANK_METRICS = {
    "mrr": "inverse_harmonic_mean_rank",
    "hits_at_1": "hits_at_1",
    "hits_at_3": "hits_at_3",
    "hits_at_10": "hits_at_10",
}


class FastHolE(HolE):  # type: ignore[misc]
    """Scores all entities with one matrix product, where PyKEEN takes an FFT for each. PyKEEN sees only integer ids."""

    def __init__(self, entities: Tensor, relations: Tensor) -> None:
        for chatty in ("pykeen", "torch_max_mem"):
            logging.getLogger(chatty).setLevel(logging.ERROR)
        sizes = KGInfo(num_entities=len(entities), num_relations=len(relations), create_inverse_triples=False)
        super().__init__(triples_factory=sizes, embedding_dim=entities.shape[1], random_seed=0)
        for (representation,), vectors in (
            (self.entity_representations, entities),
            (self.relation_representations, relations),
        ):
            next(representation.parameters()).data = vectors
        self.to(entities.device).eval()
        self._spectral = Spectral(entities.shape[1], entities.device.type)
        self._entities, self._relations = self._spectral.from_vectors(entities), self._spectral.from_vectors(relations)

    def score_t(self, hr_batch: Tensor, **_: Any) -> Tensor:
        return (
            self._spectral.tail_query(self._entities[hr_batch[:, 0]], self._relations[hr_batch[:, 1]])
            @ self._entities.T
        )

    def score_h(self, rt_batch: Tensor, **_: Any) -> Tensor:
        return (
            self._spectral.head_query(self._relations[rt_batch[:, 0]], self._entities[rt_batch[:, 1]])
            @ self._entities.T
        )


def evaluate(model: FastHolE, triples: Triples, sample: int, seed: int) -> dict[str, float | None]:
    """Filtered ranks of heads and tails on up to `sample` test triples, and triple classification on all of them."""
    if not len(triples.test):
        return dict.fromkeys([*RANK_METRICS, "classification_accuracy"]) | {"ranked_triples": 0}
    generator = np.random.default_rng(seed)
    ranked = generator.permutation(triples.test)[:sample]
    known = np.concatenate((triples.train, triples.dev, triples.test))
    totals = dict.fromkeys(RANK_METRICS, 0.0)
    with progress("Ranking", len(ranked), "triples") as bar:
        for part in np.array_split(ranked, -(-len(ranked) // 256)):
            # Only triples that share an end with this part can be filtered, and PyKEEN compares with every one given.
            near = known[np.isin(known[:, 0], part[:, 0]) | np.isin(known[:, 2], part[:, 2])]
            results = RankBasedEvaluator(filtered=True).evaluate(
                model,
                torch.from_numpy(part),
                batch_size=64,
                additional_filter_triples=torch.from_numpy(near),
                use_tqdm=False,
            )
            for name, metric in RANK_METRICS.items():
                totals[name] += len(part) * results.get_metric(f"both.realistic.{metric}")
            bar.update(len(part))
    metrics = {name: total / len(ranked) for name, total in totals.items()}
    accuracy = _classification_accuracy(model, triples, known, generator)
    return {**metrics, "classification_accuracy": accuracy, "ranked_triples": len(ranked)}


def best_threshold(scores: NDArray[Any], true: NDArray[np.bool_]) -> float:
    """The cut between two scores that classifies the most of them correctly."""
    values = np.unique(scores)
    cuts = np.concatenate(([-np.inf], (values[1:] + values[:-1]) / 2, [np.inf]))
    right = np.searchsorted(np.sort(scores[~true]), cuts, "right") - np.searchsorted(
        np.sort(scores[true]), cuts, "right"
    )
    return float(cuts[right.argmax()])


def _classification_accuracy(model: FastHolE, triples: Triples, known: Ids, generator: np.random.Generator) -> float:
    """Each true triple beside one with a random wrong tail. Thresholds are per relation, from the dev part."""

    def scored(true: Ids) -> tuple[NDArray[Any], Ids, NDArray[np.bool_]]:
        false, wrong = true.copy(), np.ones(len(true), bool)
        for _ in range(10):
            false[wrong, 2] = generator.integers(len(triples.entities), size=wrong.sum())
            if not (wrong := is_among(false, known)).any():
                break
        both = np.concatenate((true, false[~wrong]))
        with torch.inference_mode():
            scores = [model.score_hrt(part.to(model.device)) for part in torch.from_numpy(both).split(8192)]
        return torch.cat(scores)[:, 0].cpu().numpy(), both[:, 1], np.arange(len(both)) < len(true)

    scores, relations, true = scored(triples.dev)
    thresholds = np.full(len(triples.relations), best_threshold(scores, true))
    for relation in np.unique(relations):
        thresholds[relation] = best_threshold(scores[relations == relation], true[relations == relation])
    scores, relations, true = scored(triples.test)
    return float(((scores > thresholds[relations]) == true).mean())
