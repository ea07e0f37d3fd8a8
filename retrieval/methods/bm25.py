"""BM25 over the facts' stemmed sentences, by bm25s, with both sides as one query."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from kgnli.kg.store import Ids
from kgnli.retrieval.facts import Pair
from kgnli.retrieval.methods.base import RetrievalMethod, best_of
from kgnli.retrieval.ranking import Ranking
from kgnli.retrieval.text.reasons import shared_words
from kgnli.retrieval.text.spans import hits_on_shared_words

_READ_AT_ONCE = 65_536


class BM25Retriever(RetrievalMethod):
    def retrieve(self, pairs: Sequence[Pair]) -> list[Ranking]:
        found = hits_on_shared_words(self.graphs, self.analyser, pairs, [self._rank(pair) for pair in pairs])
        return [
            Ranking([hit._replace(reason=shared_words(pair, hit.spans)) for hit in hits])
            for pair, hits in zip(pairs, found, strict=True)
        ]

    @cached_property
    def _facts(self) -> Ids:
        return np.flatnonzero(self.graphs.first)

    @cached_property
    def _index(self) -> Any:
        import bm25s

        numbers: dict[str, int] = {}
        documents = [
            [numbers.setdefault(term, len(numbers)) for term in self.analyser.terms_of_fact(sentence)]
            for start in range(0, len(self._facts), _READ_AT_ONCE)
            for sentence in self.graphs.sentences(self._facts[start : start + _READ_AT_ONCE])
        ]
        index = bm25s.BM25(csc_backend="scipy")
        index.vocab_dict = numbers
        if numbers:
            index.index((documents, numbers), show_progress=False)
        return index

    def _rank(self, pair: Pair) -> list[tuple[int, float]]:
        # Sorted, so that the sum's rounding does not depend on the order of the words.
        terms = sorted(term for text in pair for term, places in self.analyser.terms(text).items() for _ in places)
        if not (known := [term for term in terms if term in self._index.vocab_dict]):
            return []
        scores = self._index.get_scores(known)
        matched = np.flatnonzero(scores > 0)
        best = best_of(matched, scores[matched], self.options.k)
        best = best[np.argsort(-scores[best], kind="stable")]
        return list(zip(self._facts[best].tolist(), scores[best].tolist(), strict=True))
