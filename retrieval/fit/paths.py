"""A ranker of paths from questions and their answers. Which path a question meant is not known, and is inferred."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from kgnli.retrieval.facts import Pair
from kgnli.retrieval.methods.chains.features import Paths
from kgnli.retrieval.methods.chains.ranker import Ranker, columns_of, general_weights, width_for
from kgnli.retrieval.methods.chains.search import ChainSearch

_NEARLY_BEST = 0.9  # Of the best path's F1: a path that comes this near explains the answers as well.
_MOST_WEIGHTS = 4_000_000
_OF_TABLE, _OF_WEIGHTS = 0.03, 0.3  # Penalties on squares. Against a sum over examples, so more examples weigh more.


class Candidates(NamedTuple):
    """One question's paths."""

    paths: list[Paths]
    features: np.ndarray
    f1: np.ndarray  # Of each path's ends against the answers.
    grams: list[list[str]]  # For each name that a path may start at.

    @property
    def is_right(self) -> np.ndarray:
        return np.asarray((self.f1 > 0) & (self.f1 >= _NEARLY_BEST * self.f1.max(initial=0)))


def candidates_for(search: ChainSearch, pair: Pair, answers: Collection[int]) -> Candidates:
    """`answers` are concepts."""
    found = search.search(pair)
    right = np.array([node for concept in answers for node in search.adjacency.nodes_of(concept)], int)
    scores = []
    for level in found.levels:
        keys = np.unique(level.walks.path.astype(np.int64) << 32 | found.answers(level, level.walks))
        path = keys >> 32
        count = len(level.scores)
        ends = np.bincount(path, minlength=count)
        hits = np.bincount(path, np.isin(keys & 0xFFFFFFFF, right), count)
        scores.append(2 * hits / (ends + len(answers)))
    features = np.vstack([level.features for level in found.levels] or [np.zeros((0, len(search.ranker.weights)))])
    grams = list(map(found.question.grams, found.names))
    return Candidates([level.paths for level in found.levels], features, np.concatenate([[], *scores]), grams)


class Choices:
    """Each question chooses one of its paths, or none. The loss is that of a softmax, summed over the right choices."""

    def __init__(self, questions: Sequence[Candidates], weights: Sequence[float] | None = None) -> None:
        """A question with no right path should choose none."""
        self.features = np.vstack([each.features for each in questions]).astype(float)
        self._is_right = np.concatenate([each.is_right for each in questions])
        self._sizes = [len(each.f1) for each in questions]
        self._starts = np.cumsum(self._sizes) - self._sizes
        self._wants_none = ~np.logical_or.reduceat(self._is_right, self._starts)
        self._weights = np.ones(len(questions)) if weights is None else np.array(weights)

    def loss(self, scores: np.ndarray) -> tuple[float, np.ndarray]:
        """And its gradient by the scores."""
        top = np.maximum(np.maximum.reduceat(scores, self._starts), 0)
        odds = np.exp(scores - top.repeat(self._sizes)) + 1e-200
        none = np.exp(-top) + 1e-200
        total = np.add.reduceat(odds, self._starts) + none
        wanted = np.add.reduceat(odds * self._is_right, self._starts) + none * self._wants_none
        slope = odds * (
            (self._weights / total).repeat(self._sizes) - self._is_right * (self._weights / wanted).repeat(self._sizes)
        )
        return float(self._weights @ np.log(total / wanted)), slope


def fit_ranker(questions: Sequence[Candidates], steps: int) -> Ranker:
    """Every question has a right path. The general weights stay in force for what no example asks."""
    known, grams = _vocabulary(questions, steps)
    shape = (len(grams), width_for(int(known.max())))
    choices = Choices(questions)
    held, summed = _design(questions, grams, known, shape[1])
    general = general_weights()
    spread = choices.features.std(axis=0) + 0.1
    base = choices.features @ general
    scaled = (choices.features - choices.features.mean(axis=0)) / spread
    penalty = np.append(np.full(len(general), _OF_WEIGHTS), np.full(np.prod(shape), _OF_TABLE))

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        change = values[: len(general)]
        table = values[len(general) :].reshape(shape)
        value, slope = choices.loss(base + scaled @ change + summed @ (held @ table).ravel())
        to_table = held.T @ (slope @ summed).reshape(-1, shape[1])
        return value + penalty @ values**2, np.append(slope @ scaled, to_table) + 2 * penalty * values

    fitted = minimize(loss, np.zeros(len(penalty)), jac=True, method="L-BFGS-B", options={"maxiter": 60}).x
    change = fitted[: len(general)] / spread
    table = fitted[len(general) :].reshape(shape).astype(np.float32)
    # The features were centred. Every text has the gram `^`, and every path one of the first six columns.
    table[grams["^"], :6] -= choices.features.mean(axis=0) @ change
    return Ranker((general + change).astype(np.float32), grams, table, known)


def _vocabulary(questions: Sequence[Candidates], steps: int) -> tuple[np.ndarray, dict[str, int]]:
    """The steps of right paths, numbered from 1, and the commonest grams around the names that those start at."""
    used = np.zeros(steps, bool)
    counts = Counter[str]()
    for each in questions:
        starts = set()
        for paths, is_right in zip(
            each.paths, np.split(each.is_right, np.cumsum([len(p.start) for p in each.paths])), strict=False
        ):
            used[paths.steps[is_right]] = True
            starts.update(paths.start[is_right].tolist())
        counts.update({gram for start in starts for gram in each.grams[start]})
    least = 1 + (len(questions) > 50)
    room = _MOST_WEIGHTS // width_for(int(used.sum()))
    common = sorted((gram for gram in counts if counts[gram] >= least), key=lambda gram: (-counts[gram], gram))[:room]
    return np.cumsum(used) * used, {gram: at for at, gram in enumerate(common)}


def _design(
    questions: Sequence[Candidates], grams: dict[str, int], known: np.ndarray, width: int
) -> tuple[sparse.csr_array, sparse.csr_array]:
    """The grams of each name of each question; and for each path, the cells of (names, columns) that it sums."""
    rows = [sorted({grams[gram] for gram in own if gram in grams}) for each in questions for own in each.grams]
    cells = []
    first = 0
    for each in questions:
        cells += [(first + paths.start[:, None]) * width + columns_of(paths, known) for paths in each.paths]
        first += len(each.grams)
    lengths = np.concatenate([np.full(len(each), each.shape[1]) for each in cells])

    def ones(columns: np.ndarray, lengths: Sequence[int] | np.ndarray, width: int) -> sparse.csr_array:
        return sparse.csr_array((np.ones(len(columns)), columns, np.cumsum([0, *lengths])), (len(lengths), width))

    held = ones(np.array([at for row in rows for at in row]), list(map(len, rows)), len(grams))
    return held, ones(np.concatenate([each.ravel() for each in cells]), lengths, first * width)
