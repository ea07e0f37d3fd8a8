"""The signals that come from a pair's words and the graph's shape, with no encoder."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from kgnli.kg.store import Ids
from kgnli.retrieval.methods.hybrid.lexicon import Floats, Lexicon

_LOW_HALF = 2**32 - 1


class LexicalSignals:
    """One pair at a time against the KG. `facts` are those that share a stem with it.

    A pair touches a few thousand of millions of concepts, so the arrays by concept are kept, and wiped where used.
    """

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._covered = np.zeros(lexicon.nothing + 1, np.float32)
        self._rank = np.zeros(lexicon.nothing + 1, np.int64)
        # Each concept's two best covered neighbours, so that one is left when a fact's own end is set aside.
        self._best = [np.full(lexicon.nothing + 1, lexicon.nothing, np.int32) for _ in range(2)]

    @contextmanager
    def against(self, terms: Ids, exactly: Ids | None = None) -> Iterator[None]:
        lexicon = self._lexicon
        self.facts, self._bm25 = lexicon.bm25(terms, exactly)
        holders, shares = lexicon.shares(terms)
        head, tail = self._ends(self.facts)
        far = holders[:0]
        try:
            np.add.at(self._covered, holders, shares)
            open_ended = ~lexicon.circular[self.facts]
            near, far = (
                np.concatenate((one[open_ended], other[open_ended])) for one, other in ((head, tail), (tail, head))
            )
            useful = (self._covered[near] > 0) & (far != lexicon.nothing)
            near, far = near[useful], far[useful]
            self._choose(self._best[0], near, far)
            rest = near != self._best[0][far]
            self._choose(self._best[1], near[rest], far[rest])
            yield
        finally:
            self._covered[holders] = 0
            for best in self._best:
                best[far] = lexicon.nothing

    def signals(self, facts: Ids | None = None) -> Floats:
        """(facts, `LEXICAL`), for all of `facts` unless some are named."""
        words = self._bm25 / self._bm25.max()
        if facts is None:
            facts = self.facts
        else:
            at = np.searchsorted(self.facts, facts).clip(max=len(self.facts) - 1)
            words = np.where(self.facts[at] == facts, words[at], 0)
        head, tail = self._ends(facts)
        named = self._covered[head] ** 2 + self._covered[tail] ** 2
        neighbours = self._onward(head, tail) + self._onward(tail, head)
        return np.stack((words, named, neighbours, self._lexicon.circular[facts]), dtype=np.float32).T

    def leads_to(self, facts: Ids) -> Ids:
        """For each fact, the concept of the text that its less covered end also links to, or -1."""
        head, tail = self._ends(facts)
        forward = self._covered[head] >= self._covered[tail]
        onward = self._other_neighbour(np.where(forward, tail, head), np.where(forward, head, tail))
        return np.where(self._covered[onward] > 0.99, onward, -1)

    def _ends(self, facts: Ids) -> tuple[Ids, Ids]:
        """In the width that NumPy indexes with."""
        return self._lexicon.head[facts].astype(np.intp), self._lexicon.tail[facts].astype(np.intp)

    def _choose(self, best: Ids, near: Ids, far: Ids) -> None:
        """Each far end's best covered near end, and the first among equals. Positive floats order as their bits do."""
        ranks = self._covered[near].view(np.int32).astype(np.int64) << 32 | _LOW_HALF - np.arange(len(near))
        self._rank[far] = 0
        np.maximum.at(self._rank, far, ranks)
        won = self._rank[far] == ranks
        best[far[won]] = near[won]

    def _other_neighbour(self, concepts: Ids, but: Ids) -> Ids:
        other: Ids = self._best[0][concepts].astype(np.intp)
        own = np.flatnonzero(other == but)
        other[own] = self._best[1][concepts[own]]
        return other

    def _onward(self, concepts: Ids, but: Ids) -> Floats:
        """A hub is next to everything, so its links say little."""
        onward = self._covered[self._other_neighbour(concepts, but)]
        linked = np.flatnonzero(onward > 0)
        onward[linked] = onward[linked] ** 2 / np.sqrt(self._lexicon.degree[concepts[linked]].clip(min=1))
        return onward
