"""The signals that come from a pair's words and the graph's shape, with no encoder."""

from typing import NamedTuple

import numpy as np

from kgnli.kg.arrays import Ids
from kgnli.retrieval.methods.hybrid.lexicon import Floats, Lexicon

_LOW_HALF = 2**32 - 1


class Matches(NamedTuple):
    """Arrays with a column for each fact. Those with two rows are for its head and its tail."""

    facts: Ids
    signals: Floats  # A row for each of `LEXICAL`.
    covered: Floats
    onward: Ids  # The other end's best covered neighbour besides this end, as `_ranks` gives it, or 0.

    def leads_to(self, places: Ids) -> Ids:
        """For each of these facts, the concept of the text that its less covered end also links to, or -1."""
        head, tail = self.covered[:, places]
        ranks = self.onward[(head < tail).astype(np.intp), places]
        return np.where(_cover(ranks) > 0.99, -ranks & _LOW_HALF, -1)


class LexicalSignals:
    """One pair at a time against the KG.

    A pair touches a few thousand of millions of concepts, so the arrays by concept are kept, and wiped where used.
    """

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._covered = np.zeros(lexicon.nothing + 1, np.float32)
        self._best = np.zeros(lexicon.nothing + 1, np.int64)

    def of(self, terms: Ids, facts: Ids, bm25: Floats) -> Matches:
        lexicon = self._lexicon
        ends = lexicon.ends(facts)
        circular = lexicon.circular.take(facts)
        covered = self._cover_of(ends, terms)
        others = np.ascontiguousarray(ends[::-1])
        onward = self._other_neighbours(others.ravel(), _ranks(covered, ends).ravel(), np.tile(circular, 2))
        linked = np.flatnonzero(onward > 0)
        neighbours = np.zeros(ends.shape, np.float32)
        # A hub is next to everything, so its links say little.
        degrees = lexicon.graphs.adjacency.degree.take(others.take(linked))
        neighbours.ravel()[linked] = _cover(onward.take(linked)) ** 2 / np.sqrt(np.maximum(degrees, 1))
        columns = bm25 / bm25.max(), np.add(*covered**2), np.add(*neighbours), circular
        return Matches(facts, np.array(columns, np.float32), covered, onward.reshape(ends.shape))

    def _cover_of(self, concepts: Ids, terms: Ids) -> Floats:
        holders, shares = self._lexicon.shares(terms)
        try:
            np.add.at(self._covered, holders, shares)
            return self._covered.take(concepts)
        finally:
            self._covered[holders] = 0

    def _other_neighbours(self, concepts: Ids, ranks: Ids, is_circular: np.ndarray) -> Ids:
        """Each concept is listed with one neighbour's rank. For each entry, the best of its other neighbours' ranks."""
        links = np.flatnonzero((ranks > 0) & ~is_circular & (concepts != self._lexicon.nothing))
        best = self._largest(concepts, concepts.take(links), ranks.take(links))
        links = links.compress(ranks.take(links) != best.take(links))
        own = np.flatnonzero(best == ranks)
        best[own] = self._largest(concepts.take(own), concepts.take(links), ranks.take(links))
        return best

    def _largest(self, asked: Ids, concepts: Ids, ranks: Ids) -> Ids:
        try:
            np.maximum.at(self._best, concepts, ranks)
            return self._best.take(asked)
        finally:
            self._best[concepts] = 0


def _ranks(covered: Floats, concepts: Ids) -> Ids:
    """Numbers that order concepts by cover, the first among equals, and are above 0 only for covered ones.

    Positive floats order as their bits do.
    """
    return (covered.view(np.int32).astype(np.int64) << 32) - concepts


def _cover(ranks: Ids) -> Floats:
    return (ranks + _LOW_HALF >> 32).astype(np.int32).view(np.float32)
