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
from kgnli.retrieval.text.spans import hits_on_shared_words


class BM25Retriever(RetrievalMethod):
    thesis_wording = True  # It has the relation's own words, which English may turn into stop words.

    def retrieve(self, pairs: Sequence[Pair]) -> list[Ranking]:
        ranked = list(map(self._rank, pairs))
        return list(map(Ranking, hits_on_shared_words(self.graphs, self.analyser, pairs, ranked, thesis_wording=True)))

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
        counts = terms.count_terms(self.analyser, self.thesis_wording)
        listed = self.graphs.first
        held = counts.ends + counts.relations[np.where(listed, self.analyser.linker.network.relation, -1)]
        lengths = held.sum(axis=1)
        postings = held.tocsc()
        damping = terms.K1 * (1 - terms.B + terms.B * lengths * listed.sum() / max(lengths.sum(dtype=float), 1))
        holders = np.diff(postings.indptr)
        weights = np.repeat(terms.idf(holders, int(listed.sum())), holders)
        weights *= postings.data / (postings.data + damping.astype(np.float32)[postings.indices])
        return {"trie": counts.trie, "starts": postings.indptr, "facts": postings.indices, "weights": weights}

    def _rank(self, pair: Pair) -> list[tuple[int, float]]:
        asked = Counter(term for text in pair for term, places in self.analyser.terms(text).items() for _ in places)
        index = self._index
        sums = self._sums
        k = self.options.k
        runs = []
        weights = []
        # Sorted, so that the sum's rounding does not depend on the order of the words.
        for term in sorted(asked):
            at = self._stems.get(term)
            if at is not None:
                own = slice(*index["starts"][at : at + 2].tolist())
                runs.append(index["facts"][own])
                weights.append(index["weights"][own] * asked[term] if asked[term] > 1 else index["weights"][own])
        if not runs:
            return []
        facts = np.concatenate(runs, dtype=np.intp)
        try:
            np.add.at(sums, facts, np.concatenate(weights))
            scores = sums.take(facts)
            # The best k score no less than the kth among one stem's facts, and a rare stem's tend to score high.
            rare = min((run for run in runs if len(run) >= k), key=len, default=None)
            if rare is not None:
                kept = np.flatnonzero(scores >= np.partition(sums.take(rare), -k)[-k])
            else:
                kept = np.arange(len(facts))
        finally:
            sums[facts] = 0
        facts = facts.take(kept)
        scores = scores.take(kept)
        # A fact stands here once for each stem, so the best k are among this many.
        enough = k * len(runs)
        if enough < len(facts):
            kept = np.flatnonzero(scores >= np.partition(scores, -enough)[-enough])
            facts = facts.take(kept)
            scores = scores.take(kept)
        order = np.lexsort((facts, -scores))[:enough]
        return list(dict(zip(facts[order].tolist(), scores[order].tolist(), strict=True)).items())[:k]
