"""Fits `hybrid`'s weights on the gold sets' train files, and shows what each signal adds on their dev files."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq, minimize
from scipy.special import expit

from benchmarks.hybrid_transfer import questions_on_relations
from benchmarks.measures import GOLD_SETS, Result
from kgnli.graphs import locate
from kgnli.retrieval.engine import Engine
from kgnli.retrieval.evaluation.scorer import Scorer, questions_of
from kgnli.retrieval.fit.signals import shortlists
from kgnli.retrieval.inputs import read_pairs
from kgnli.retrieval.methods.hybrid.signals import KINDS, SIGNALS, WEIGHTED
from kgnli.retrieval.options import RetrievalOptions

Weights = NDArray[np.floating]

# OpenBookQA's questions were written to avoid their fact's words, which other texts do not. Its train recall is the
# same for any weight of `words` from 1 to 2, so the fit is held to the top of that range. For triples, `words` is the
# one signal by which a relation's words get a fact onto the shortlist, so it may not vanish.
LEAST = {"triple": {"words": 1.0}, "sentence": {"words": 2.0}}
# `circular` is set by judgement, as the gold sets hardly have such facts. Only `relevance` reads `whole`.
FIXED = {"triple": {"circular": -5.0, "whole": 0.0}, "sentence": {"circular": 0.0, "neighbours": 0.0, "whole": 0.0}}
GOLD_SET_OF = {"triple": "explagraphs", "sentence": "openbookqa"}
ROUNDS = 2


class Lists:
    """The shortlists of one set of pairs with gold facts, with all signals."""

    def __init__(self, kg: Any, rows: Any, weights: Weights, **options: int) -> None:
        engine = Engine([locate(kg)[0].open()], RetrievalOptions(method="hybrid", precision="float32", **options))
        self.method = engine.method
        self.method.weights = np.stack((weights, weights))
        self.scorer = Scorer(engine.graphs, questions_of(read_pairs(rows).batches(2048)), None)
        self._lists = shortlists(engine, self.scorer)
        self.signals, self.is_gold = self._lists.signals, self._lists.is_gold
        pairs = [question.pair for question in self.scorer.questions]
        found = {pair: candidates for pair, candidates, _ in self.method.candidates(pairs)}
        self.candidates = [found.get(pair) for pair in pairs]

    def recall(self, weights: Weights) -> float:
        self.method.weights = np.stack((weights, weights))
        lists = [each.facts[self.method.rank(each)[0]].tolist() if each else [] for each in self.candidates]
        return self.scorer.score(lists, 10)["recall@10"]

    def loss(self, weights: Weights) -> NDArray[np.float64]:
        """Of a softmax over each shortlist, for a gold fact; and then its gradient."""
        value, slope = self._lists.loss(self.signals @ weights)
        return np.append(value, slope @ self.signals) / self.is_gold.sum()


def initial_weights(kind: str) -> Weights:
    return np.array([FIXED[kind].get(name, 1) for name in WEIGHTED], np.float32)


def fit(sets: Sequence[Lists], kind: str, without: str | None = None) -> Weights:
    """Each set counts alike, and no weight falls below 0. The offset makes the sum log odds in the first set."""
    start = initial_weights(kind)[:-1].astype(float)
    bounds = [
        (0, 0) if name == without else (weight, weight) if name in FIXED[kind] else (LEAST[kind].get(name, 0), None)
        for name, weight in zip(SIGNALS, start, strict=True)
    ]

    def loss(weights: Weights) -> tuple[float, Weights]:
        both = sum(each.loss(weights) for each in sets)
        return both[0], both[1:]

    fitted = minimize(loss, start, jac=True, bounds=bounds).x
    scores = sets[0].signals @ fitted
    offset = brentq(lambda offset: expit(scores + offset).sum() - sets[0].is_gold.sum(), -99, 99)
    return np.append(fitted, offset).round(1).astype(np.float32)


def fit_from_nothing(data: Path, kind: str) -> tuple[Weights, list[Lists]]:
    """The weights choose the shortlists that they are fitted on, so the two steps take turns."""
    name = GOLD_SET_OF[kind]
    sets = [(data / GOLD_SETS[name], data / "gold" / name / "train.jsonl")]
    if kind == "triple":  # Alone, ExplaGraphs teaches that a relation's meaning is worth nothing.
        sets.append(questions_on_relations(data, for_fitting=True))
    weights = initial_weights(kind)
    for _ in range(ROUNDS):
        train = [Lists(kg, rows, weights) for kg, rows in sets]
        weights = fit(train, kind)
    return weights, train


def fit_hybrid(data: Path) -> Weights:
    """(`KINDS`, `WEIGHTED`)."""
    return np.stack([fit_from_nothing(data, kind)[0] for kind in KINDS])


def run(data: Path) -> Iterator[Result]:
    fitted, devs = {}, {}
    for kind, name in GOLD_SET_OF.items():
        kg = data / GOLD_SETS[name]
        folder = data / "gold" / name
        weights, train = fit_from_nothing(data, kind)
        fitted[name] = weights
        devs[name] = Lists(kg, folder / "dev.jsonl", weights)
        listed = ", ".join(f"{each} {weight:.1f}" for each, weight in zip(WEIGHTED, weights, strict=True))
        yield Result(f"{name}, train recall@10", train[0].recall(weights), listed)
        yield Result(f"{name}, dev recall@10", devs[name].recall(weights), "all signals")
        for signal in (each for each, weight in zip(SIGNALS, weights, strict=False) if weight > 0):
            recall = devs[name].recall(fit(train, kind, without=signal))
            yield Result(f"{name}, dev recall@10 without {signal}", recall, "fitted again")
        as_large = Lists(kg, folder / "dev.jsonl", weights, encode_all_up_to=0)
        yield Result(f"{name}, dev recall@10 as a large KG", as_large.recall(weights), "only the shortlist is encoded")
    for name, other in zip(devs, reversed(devs), strict=True):
        yield Result(f"{name}, dev recall@10 with {other}'s weights", devs[name].recall(fitted[other]), "wrong kind")
