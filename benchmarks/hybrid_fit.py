"""Fits `hybrid`'s weights on the gold sets' train files, and shows what each signal adds on their dev files."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq, minimize
from scipy.special import expit

from benchmarks.measuring import GOLD_SETS, Result, graph
from kgnli.inputs import read_pairs
from retrieval.engine import Engine
from retrieval.evaluation.gold import find_gold
from retrieval.evaluation.scoring import Scorer, questions_of
from retrieval.hybrid.weights import KINDS, SIGNALS, as_matrix
from retrieval.options import RetrievalOptions

# OpenBookQA's questions were written to avoid their fact's words, which other texts do not. Its train recall is the
# same for any weight of `words` from 1 to 2, so the fit is held to the top of that range.
LEAST = {"words": 2.0}
ONLY_FOR_TRIPLES = ("joins", "bridge", "neighbours")


class Lists:
    """The shortlists of one gold file, with all signals."""

    def __init__(self, data: Path, name: str, split: str, **options: int) -> None:
        engine = Engine([graph(data, GOLD_SETS[name])], RetrievalOptions(method="hybrid", **options))
        self.method, file = engine.method, data / "gold" / name / f"{split}.jsonl"
        self.scorer = Scorer(engine.graphs, questions_of(read_pairs(file).batches(2048)), file)
        pairs = [question.pair for question in self.scorer.questions]
        engine.prepare([pairs])
        found = {pair: candidates for pair, candidates, _ in self.method.candidates(pairs)}
        self.candidates = [found.get(pair) for pair in pairs]
        self.keys_of = find_gold(engine.graphs, {key for each in self.scorer.questions for key in each.gold})

    def recall(self, weights: NDArray[np.float32]) -> float:
        self.method.weights = np.stack((weights, weights))
        lists = [each.facts[self.method.rank(each)[0]].tolist() if each else [] for each in self.candidates]
        return self.scorer.score(lists, 10)["recall@10"]

    def fit(self, names: Sequence[str], start: NDArray[np.float32]) -> NDArray[np.float32]:
        """A softmax over each shortlist, with no weight below 0; then the offset that makes the sum log odds."""
        rows = [(each, asked.gold) for each, asked in zip(self.candidates, self.scorer.questions, strict=True) if each]
        signals = np.concatenate([each.signals for each, _ in rows])
        is_gold = np.array(
            [any(key in gold for key in self.keys_of.get(f, ())) for each, gold in rows for f in each.facts]
        )
        sizes = np.array([len(each.facts) for each, _ in rows])
        starts, columns = np.cumsum(sizes) - sizes, [SIGNALS.index(name) for name in names]
        spread = signals[:, columns].std(axis=0)
        scaled, counts = signals[:, columns] / spread, np.add.reduceat(is_gold.astype(int), starts)
        wanted = scaled[is_gold].sum(axis=0)

        def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
            odds = np.exp(scaled @ weights)
            totals = np.add.reduceat(odds, starts)
            slope = (odds * np.repeat(counts / totals, sizes)) @ scaled - wanted
            return (np.log(totals) @ counts - wanted @ weights) / counts.sum(), slope / counts.sum()

        bounds = [(LEAST.get(name, 0) * scale, None) for name, scale in zip(names, spread, strict=True)]
        fitted = np.zeros(len(SIGNALS) + 1, np.float32)
        fitted[SIGNALS.index("circular")] = start[SIGNALS.index("circular")]
        fitted[columns] = minimize(loss, start[columns] * spread, jac=True, bounds=bounds).x / spread
        scores = signals @ fitted[:-1]
        fitted[-1] = brentq(lambda offset: expit(scores + offset).sum() - is_gold.sum(), -99, 99)
        return fitted.round(1)


def run(data: Path) -> Iterator[Result]:
    shipped, fitted, devs = dict(zip(KINDS, as_matrix(), strict=True)), {}, {}
    for name, kind in (("explagraphs", "triple"), ("openbookqa", "sentence")):
        train, devs[name] = Lists(data, name, "train"), Lists(data, name, "dev")
        names = [each for each in SIGNALS if each != "circular" and (kind == "triple" or each not in ONLY_FOR_TRIPLES)]
        fitted[name] = weights = train.fit(names, shipped[kind])
        listed = ", ".join(f"{each} {weight:.1f}" for each, weight in zip((*SIGNALS, "offset"), weights, strict=True))
        yield Result(f"{name}, train recall@10", train.recall(weights), listed)
        yield Result(f"{name}, dev recall@10", devs[name].recall(weights), "all signals")
        for left_out in (each for each in names if weights[SIGNALS.index(each)]):
            without = train.fit([each for each in names if each != left_out], weights)
            detail = f"fitted again; train {train.recall(without):.4f}"
            yield Result(f"{name}, dev recall@10 without {left_out}", devs[name].recall(without), detail)
        as_large = Lists(data, name, "dev", encode_all_up_to=0)
        yield Result(f"{name}, dev recall@10 as a large KG", as_large.recall(weights), "only the shortlist is encoded")
    for name, other in zip(devs, reversed(devs), strict=True):
        yield Result(
            f"{name}, dev recall@10 with {other}'s weights", devs[name].recall(fitted[other]), "the wrong kind"
        )
