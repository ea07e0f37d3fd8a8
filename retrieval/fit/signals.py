"""`hybrid`'s weights from pairs with gold facts."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize

from kgnli.retrieval.engine import Engine
from kgnli.retrieval.evaluation.scorer import Scorer
from kgnli.retrieval.execution.executor import Executor
from kgnli.retrieval.methods.hybrid.signals import SIGNALS, WEIGHTED, as_matrix
from kgnli.retrieval.methods.weights import default_weights

_PULL = 0.02  # Towards the general weights, against a sum over examples.


@dataclass(frozen=True)
class Shortlists:
    """The facts on the questions' shortlists, in order of question."""

    question: np.ndarray
    signals: np.ndarray
    is_gold: np.ndarray
    is_sentence: np.ndarray

    def of(self, questions: np.ndarray) -> "Shortlists":
        kept = np.isin(self.question, questions)
        return Shortlists(self.question[kept], self.signals[kept], self.is_gold[kept], self.is_sentence[kept])

    def loss(self, scores: np.ndarray) -> tuple[float, np.ndarray]:
        """Of a softmax over each shortlist, summed over the gold facts; and its gradient by the scores."""
        _, starts, sizes = np.unique(self.question, return_index=True, return_counts=True)
        scores = scores - np.maximum.reduceat(scores, starts).repeat(sizes)
        counts = np.add.reduceat(self.is_gold.astype(int), starts)
        totals = np.add.reduceat(np.exp(scores), starts)
        slope = np.exp(scores) * np.repeat(counts / totals, sizes) - self.is_gold
        return float(np.log(totals) @ counts - scores[self.is_gold].sum()), slope


def shortlists(engine: Engine, scorer: Scorer) -> Shortlists:
    method: Any = engine.method
    Executor(engine).prepare([pairs := [question.pair for question in scorer.questions]], len(pairs))
    found = {pair: candidates for pair, candidates, _ in method.candidates(pairs)}
    lists = [(at, found[pair]) for at, pair in enumerate(pairs) if pair in found]
    rows = [(at, fact) for at, each in lists for fact in each.facts.tolist()]
    question, facts = np.array(rows, int).reshape(-1, 2).T
    is_gold = np.array([scorer.is_gold(fact, scorer.questions[at]) for at, fact in rows], bool)
    signals = np.concatenate([np.zeros((0, len(SIGNALS))), *(each.signals for _, each in lists)])
    return Shortlists(question, signals, is_gold, method.lexicon.is_sentence(facts))


def fit_weights(lists: Shortlists) -> dict[str, list[float]]:
    general = as_matrix(default_weights("hybrid")).astype(float)
    signals = np.column_stack((lists.signals, np.ones(len(lists.signals))))
    design = np.hstack((signals * ~lists.is_sentence[:, None], signals * lists.is_sentence[:, None]))

    def loss(change: np.ndarray) -> tuple[float, np.ndarray]:
        value, slope = lists.loss(design @ (general.ravel() + change))
        return value + _PULL * change @ change, slope @ design + 2 * _PULL * change

    fitted = general + minimize(loss, np.zeros(general.size), jac=True).x.reshape(general.shape)
    return dict(zip(WEIGHTED, fitted.T.round(3).tolist(), strict=True))
