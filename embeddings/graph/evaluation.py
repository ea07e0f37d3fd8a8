"""How well one of PyKEEN's models ranks and classifies held-out triples."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from pykeen.evaluation import RankBasedEvaluator

from kgnli.embeddings.graph.triples import Triples, is_among
from kgnli.io.progress import progress
from kgnli.kg.arrays import Ids

RANK_METRICS = {
    "mrr": "inverse_harmonic_mean_rank",
    "hits_at_1": "hits_at_1",
    "hits_at_3": "hits_at_3",
    "hits_at_10": "hits_at_10",
}


def evaluate(model: Any, triples: Triples, sample: int, seed: int) -> dict[str, float | None]:
    """Filtered ranks of heads and tails on up to `sample` test triples, and triple classification on all of them."""
    if not len(triples.test):
        return dict.fromkeys([*RANK_METRICS, "classification_accuracy"]) | {"ranked_triples": 0}
    generator = np.random.default_rng(seed)
    ranked = generator.permutation(triples.test)[:sample]
    metrics = rank_metrics(model, ranked, triples.all)
    accuracy = _classification_accuracy(model, triples, triples.all, generator)
    return {**metrics, "classification_accuracy": accuracy, "ranked_triples": len(ranked)}


def rank_metrics(model: Any, ranked: Ids, known: Ids) -> dict[str, float]:
    """Of heads and tails, with the other `known` triples filtered out."""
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
    return {name: total / len(ranked) for name, total in totals.items()}


def best_threshold(scores: NDArray[Any], true: NDArray[np.bool_]) -> float:
    """The cut between two scores that classifies the most of them correctly."""
    values = np.unique(scores)
    cuts = np.concatenate(([-np.inf], (values[1:] + values[:-1]) / 2, [np.inf]))
    right = np.searchsorted(np.sort(scores[~true]), cuts, "right") - np.searchsorted(
        np.sort(scores[true]), cuts, "right"
    )
    return float(cuts[right.argmax()])


def _classification_accuracy(model: Any, triples: Triples, known: Ids, generator: np.random.Generator) -> float:
    """Each true triple beside one with a random wrong tail. Thresholds are per relation, from the dev part."""

    def scored(true: Ids) -> tuple[NDArray[Any], Ids, NDArray[np.bool_]]:
        false = true.copy()
        wrong = np.ones(len(true), bool)
        for _ in range(10):
            false[wrong, 2] = generator.integers(len(triples.entities), size=wrong.sum())
            wrong = is_among(false, known)
            if not wrong.any():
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
