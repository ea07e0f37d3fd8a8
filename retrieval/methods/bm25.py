"""BM25 over the facts' stemmed sentences, with both sides as one query. Tests hold its scores equal to bm25s's."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from kgnli.kg.derived import Arrays, derived
from kgnli.retrieval.facts import Pair
from kgnli.retrieval.methods.base import RetrievalMethod
from kgnli.retrieval.ranking import Ranking
from kgnli.retrieval.text import terms
from kgnli.retrieval.text.name_index import open_trie
from kgnli.retrieval.text.reasons import shared_words
from kgnli.retrieval.text.spans import hits_on_shared_words


class BM25Retriever(RetrievalMethod):
    thesis_wording = True  # It has the relation's own words, which English may turn into stop words.

    def retrieve(self, pairs: Sequence[Pair]) -> list[Ranking]:
        found = hits_on_shared_words(
            self.graphs, self.analyser, pairs, list(map(self._rank, pairs)), thesis_wording=True
        )
        return [
            Ranking([hit._replace(reason=shared_words(pair, hit.spans)) for hit in hits])
            for pair, hits in zip(pairs, found, strict=True)
        ]

    @cached_property
    def _index(self) -> Arrays:
        return derived(self.graphs, ["bm25", self.analyser.settings], self._build)

    @cached_property
    def _stems(self) -> Any:
        return open_trie(self._index["trie"])

    @cached_property
    def _sums(self) -> np.ndarray:
        """Scratch space by fact, left all 0."""
        return np.zeros(len(self.graphs), np.float32)

    def _build(self) -> Arrays:
        """For each stem, the facts that hold it and what it adds to their scores."""
        counts, listed = terms.count_terms(self.analyser, self.thesis_wording), self.graphs.first
        held = counts.ends + counts.relations[np.where(listed, self.analyser.linker.network.relation, -1)]
        lengths, postings = held.sum(axis=1), held.tocsc()
        damping = terms.K1 * (1 - terms.B + terms.B * lengths * listed.sum() / max(lengths.sum(dtype=float), 1))
        holders = np.diff(postings.indptr)
        weights = np.repeat(terms.idf(holders, int(listed.sum())), holders)
        weights *= postings.data / (postings.data + damping.astype(np.float32)[postings.indices])
        return {"trie": counts.trie, "starts": postings.indptr, "facts": postings.indices, "weights": weights}

    def _rank(self, pair: Pair) -> list[tuple[int, float]]:
        asked = Counter(term for text in pair for term, places in self.analyser.terms(text).items() for _ in places)
        starts, sums, k, runs = self._index["starts"], self._sums, self.options.k, []
        # Sorted, so that the sum's rounding does not depend on the order of the words.
        for term in sorted(asked):
            if (at := self._stems.get(term)) is not None:
                own = slice(*starts[at : at + 2].tolist())
                runs.append(facts := self._index["facts"][own].astype(np.intp))
                sums[facts] += self._index["weights"][own] * asked[term]
        if not runs:
            return []
        facts = np.concatenate(runs)
        scores = sums[facts]
        sums[facts] = 0
        # A fact stands here once for each stem, so the best k are among this many.
        if (enough := k * len(runs)) < len(facts):
            kept = np.flatnonzero(scores >= np.partition(scores, -enough)[-enough])
            facts, scores = facts[kept], scores[kept]
        facts, first = np.unique(facts, return_index=True)
        best = np.argsort(-scores[first], kind="stable")[:k]
        return list(zip(facts[best].tolist(), scores[first[best]].tolist(), strict=True))
