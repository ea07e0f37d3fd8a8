"""From scores to the chance that a candidate is the missing answer, if one is missing."""

from typing import NamedTuple, Self

import numpy as np
import torch
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit, log_softmax

from kgnli.embeddings.links.candidates import Candidates, in_both_directions
from kgnli.embeddings.links.scorers import Scorer
from kgnli.kg.arrays import Ids

_RIVALS = 300  # The best candidates, over which the softmax is taken.
_LISTED = 10
_MOST_FACTS = 1000
_BINS = (0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.001)


class Ranked(NamedTuple):
    """One query's best candidates, in order."""

    rows: Ids
    scores: np.ndarray


class Judged(NamedTuple):
    scores: np.ndarray
    is_true: np.ndarray


def ranked(scores: np.ndarray, is_open: np.ndarray, count: int = 0) -> Ranked:
    rows = np.flatnonzero(is_open)
    most = max(count, _RIVALS)
    if len(rows) > most:
        rows = rows[np.argpartition(-scores[rows], most)[:most]]
    rows = rows[np.argsort(-scores[rows], kind="stable")]
    return Ranked(rows, scores[rows].astype(float))


def judged(scorer: Scorer, facts: Ids, trained: Candidates, known: Candidates) -> list[Judged]:
    """Both queries of each held-out fact. A candidate is true if it is among the `known` facts."""
    queries = in_both_directions(facts[:_MOST_FACTS], scorer.relations)
    device = scorer.vectors()[0].device
    found = []
    for part in np.array_split(queries, len(queries) // 64 + 1):
        sources, arcs, _ = torch.from_numpy(part).to(device).T
        for (source, arc, _), scores in zip(part.tolist(), scorer.scores(sources, arcs).cpu().numpy(), strict=True):
            best = ranked(scores, trained.is_open(source, arc))
            if len(best.rows):
                found.append(Judged(best.scores, np.isin(best.rows, known.stated(source, arc))))
    return found


class Calibration(NamedTuple):
    """A softmax with a temperature, and then a logistic model of its log odds and of the score itself."""

    temperature: float
    weights: list[float]

    @classmethod
    def fitted(cls, queries: list[Judged]) -> Self:
        def surprise(log_temperature: float) -> float:
            return -sum(log_softmax(each.scores / np.exp(log_temperature))[each.is_true].sum() for each in queries)

        temperature = float(np.exp(minimize_scalar(surprise, bounds=(-5, 5), options={"xatol": 0.02}).x))
        rows = np.concatenate([_features(each.scores, temperature)[:_LISTED] for each in queries])
        signed = rows * (2 * np.concatenate([each.is_true[:_LISTED] for each in queries])[:, None] - 1)
        # Neither weight may be negative, so that the probabilities fall down the list.
        bounds = [(0, None), (0, None), (None, None)]
        fit = minimize(lambda own: np.logaddexp(0, -signed @ own).sum() + own @ own / 10, np.zeros(3), bounds=bounds)
        return cls(temperature, fit.x.tolist())

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """Of one query's `ranked` scores."""
        return np.asarray(expit(_features(scores, self.temperature) @ self.weights))

    def reliability(self, queries: list[Judged]) -> list[dict[str, float]]:
        """For the first ten candidates of each query, by bands of probability: its mean, and the share that is true."""
        said = np.concatenate([self.probabilities(each.scores)[:_LISTED] for each in queries])
        is_true = np.concatenate([each.is_true[:_LISTED] for each in queries])
        bands = np.digitize(said, _BINS)
        return [
            {"probability": float(said[own].mean()), "true": float(is_true[own].mean()), "candidates": int(own.sum())}
            for own in (bands == band for band in np.unique(bands))
        ]


def _features(scores: np.ndarray, temperature: float) -> np.ndarray:
    scaled = scores / temperature
    logs = (scaled - np.logaddexp.reduce(scaled[:_RIVALS])).clip(max=-1e-4)
    return np.column_stack((logs - np.log(-np.expm1(logs)), scaled, np.ones(len(scores))))
