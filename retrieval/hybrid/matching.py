"""The signals that come from a pair's words and the graph's shape, with no encoder."""

import numpy as np

from kg.store import Ids
from retrieval.hybrid.lexicon import Floats, Lexicon


class WordMatch:
    """One pair against the KG. `facts` are those that share a stem with it."""

    def __init__(self, lexicon: Lexicon, terms: Ids) -> None:
        self._lexicon = lexicon
        self.facts, self._bm25 = lexicon.bm25(terms)
        self._covered = lexicon.coverage(terms)
        self._find_neighbours()

    def signals(self, facts: Ids) -> Floats:
        """(facts, `OF_WORDS`)."""
        head, tail = self._lexicon.head[facts], self._lexicon.tail[facts]
        at = np.searchsorted(self.facts, facts).clip(max=len(self.facts) - 1)
        words = np.where(self.facts[at] == facts, self._bm25[at] / self._bm25.max(), 0)
        named = self._covered[head] ** 2 + self._covered[tail] ** 2
        neighbours = self._onward(head, tail) + self._onward(tail, head)
        return np.stack((words, named, neighbours, self._lexicon.circular[facts]), axis=1, dtype=np.float32)

    def leads_to(self, facts: Ids) -> Ids:
        """For each fact, the concept of the text that its less covered end also links to, or -1."""
        head, tail = self._lexicon.head[facts], self._lexicon.tail[facts]
        forward = self._covered[head] >= self._covered[tail]
        onward = self._other_neighbour(np.where(forward, tail, head), np.where(forward, head, tail))
        return np.where(self._covered[onward] > 0.99, onward, -1)

    def _find_neighbours(self) -> None:
        """Each concept's two best covered neighbours, so that one is left when a fact's own end is set aside."""
        lexicon = self._lexicon
        head, tail = lexicon.head[self.facts], lexicon.tail[self.facts]
        near, far = np.concatenate((head, tail)), np.concatenate((tail, head))
        useful = (self._covered[near] > 0) & (far != lexicon.nothing) & ~np.tile(lexicon.circular[self.facts], 2)
        near, far = near[useful], far[useful]
        order = np.argsort(-self._covered[near], kind="stable")
        near, far = near[order], far[order]
        self._best = np.full((2, lexicon.nothing + 1), lexicon.nothing, np.int32)
        for best in self._best:
            concepts, first = np.unique(far, return_index=True)
            best[concepts] = near[first]
            rest = near != best[far]
            near, far = near[rest], far[rest]

    def _other_neighbour(self, concepts: Ids, but: Ids) -> Ids:
        first, second = self._best[:, concepts]
        other: Ids = np.where(first == but, second, first)
        return other

    def _onward(self, concepts: Ids, but: Ids) -> Floats:
        """A hub is next to everything, so its links say little."""
        degree = self._lexicon.degree[concepts].clip(min=1)
        return np.asarray(self._covered[self._other_neighbour(concepts, but)] ** 2 / np.sqrt(degree), np.float32)
