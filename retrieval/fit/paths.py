"""A ranker from questions and their answers. Which query a question meant is not known, and is inferred."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import softmax

from kgnli.kg.arrays import NO_ID, Ids
from kgnli.retrieval.answers.answerer import Answerer
from kgnli.retrieval.answers.comparison import comparable
from kgnli.retrieval.answers.execution import answers_of
from kgnli.retrieval.answers.ranker import Ranker, arcs_in, columns_of, grams_of, renumbered, width_for
from kgnli.retrieval.answers.search import Beam

_BEAM = Beam(sets=40, queries=200)  # Wider than in retrieval, since the right query may rank low before the fit.
_NEARLY_BEST = 0.95  # Of the best query's F1: one that comes this near explains the answers as well.
_LEAST_F1 = 0.5
_FOR_A_MATCH = 20  # In log odds, so that the likeliest of the queries that match speaks for a question.
_MOST_WEIGHTS = 4_000_000
_PENALTY = 0.02  # On squares. Against a sum over examples, so more examples weigh more.


class Candidates(NamedTuple):
    """One question's queries. The last stands for giving no answer."""

    scores: np.ndarray  # Without any ranker.
    f1: np.ndarray  # (2, queries): of each one's answers, and of those without the name that it starts at.
    cells: Ids  # In rows: a query, a place in `grams`, and a column of a table that has every arc.
    grams: list[list[str]]  # For each name that a query may start at, and last for none.

    @property
    def is_right(self) -> np.ndarray:
        return np.asarray(self.f1.max(axis=0) >= max(_LEAST_F1, _NEARLY_BEST * self.f1.max()))


def candidates_for(answerer: Answerer, text: str, answers: Sequence[str]) -> Candidates:
    graph = answerer.graph
    prepared, _, none, candidates, _ = answerer.parse(text, _BEAM)
    gold = comparable(answers)
    every = 1 + np.arange(2 * len(graph.predicates))
    columns = cache(lambda hops: columns_of(prepared.moves, hops, graph, every).tolist())
    topics = [*range(len(prepared.question.mentions)), NO_ID]
    f1 = np.zeros((2, len(candidates) + 1))
    cells = []
    for at, each in enumerate(candidates):
        cells += [
            (at, topics.index(topic), column)
            for topic, hops, move in each.taken
            for column in columns(hops)[move]
            if column != NO_ID
        ]
        if each.result is not None and np.size(each.result) <= 3 * len(gold) + 1:
            found = comparable(answers_of(each.result, graph))
            nodes = prepared.question.mentions[each.topic].nodes[:1].tolist() if each.topic != NO_ID else []
            others = found - comparable(map(graph.name_of, nodes))
            f1[:, at] = [2 * len(own & gold) / (len(own) + len(gold)) for own in (found, others)]
    grams = [grams_of(prepared.question, topic, answerer.parser.analyser) for topic in topics]
    scores = np.array([*(each.score - each.bonus for each in candidates), none])
    return Candidates(scores, f1, np.array(cells, np.int64).reshape(-1, 3), grams)


def fit_ranker(questions: Sequence[Candidates], arcs: int) -> Ranker:
    """Every question has a right query. The loss is that of a softmax, summed over the right ones."""
    known, grams = _vocabulary(questions, arcs)
    shape = (len(grams), width_for(int(known.max())))
    held, summed = _design(questions, grams, known, shape[1])
    base = np.concatenate([each.scores for each in questions])
    is_right = np.concatenate([each.is_right for each in questions])
    sizes = [len(each.scores) for each in questions]
    starts = np.cumsum(sizes) - sizes

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        scores = base + summed @ (held @ values.reshape(shape)).ravel()
        odds = np.exp(scores - np.maximum.reduceat(scores, starts).repeat(sizes)) + 1e-200
        total = np.add.reduceat(odds, starts)
        wanted = np.add.reduceat(odds * is_right, starts)
        slope = odds * (1 / total.repeat(sizes) - is_right / wanted.repeat(sizes))
        gradient = held.T @ (slope @ summed).reshape(-1, shape[1])
        return float(
            np.log(total / wanted).sum() + _PENALTY * values @ values
        ), gradient.ravel() + 2 * _PENALTY * values

    fitted = minimize(loss, np.zeros(np.prod(shape)), jac=True, method="L-BFGS-B", options={"maxiter": 60}).x
    with_topic, without = np.sum(
        [each.f1 @ softmax(each.scores + _FOR_A_MATCH * each.f1.max(axis=0)) for each in questions], axis=0
    )
    return Ranker(grams, fitted.reshape(shape).astype(np.float32), known, bool(without > with_topic))


def _vocabulary(questions: Sequence[Candidates], arcs: int) -> tuple[Ids, dict[str, int]]:
    """The arcs of right queries, numbered from 1, and the commonest grams around the names that those start at."""
    used = np.zeros(arcs, bool)
    counts = Counter[str]()
    for each in questions:
        _, topics, columns = each.cells[each.is_right[each.cells[:, 0]]].T
        used[arcs_in(columns)] = True
        counts.update({gram for topic in set(topics.tolist()) for gram in each.grams[topic]})
    least = 1 + (len(questions) > 50)
    room = _MOST_WEIGHTS // width_for(int(used.sum()))
    common = sorted((gram for gram in counts if counts[gram] >= least), key=lambda gram: (-counts[gram], gram))[:room]
    return np.cumsum(used) * used, {gram: at for at, gram in enumerate(common)}


def _design(
    questions: Sequence[Candidates], grams: dict[str, int], known: Ids, width: int
) -> tuple[sparse.csr_array, sparse.csr_array]:
    """The grams of each name of each question; and for each query, the cells of (names, columns) that it sums."""
    rows = [sorted({grams[gram] for gram in own if gram in grams}) for each in questions for own in each.grams]
    listed = np.array([at for row in rows for at in row], np.int64)
    held = sparse.csr_array((np.ones(len(listed)), listed, np.cumsum([0, *map(len, rows)])), (len(rows), len(grams)))
    firsts = np.cumsum([(0, 0, 0), *((len(each.scores), len(each.grams), 0) for each in questions)], axis=0)
    query, name, column = np.concatenate([each.cells + first for each, first in zip(questions, firsts, strict=False)]).T
    places = query, name * width + renumbered(column, known)
    return held, sparse.csr_array((np.ones(len(query)), places), (firsts[-1, 0], len(rows) * width))
