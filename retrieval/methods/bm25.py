"""BM25 over the facts' stemmed sentences, with both sides as one query. Tests hold its scores equal to bm25s's."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from kgnli.retrieval.facts import Pair
from kgnli.retrieval.methods.base import RetrievalMethod
from kgnli.retrieval.ranking import Ranking
from kgnli.retrieval.text.spans import hits_on_shared_words


class BM25Retriever(RetrievalMethod):
    thesis_wording = True  # It has the relation's own words, which English may turn into stop words.

    def retrieve(self, pairs: Sequence[Pair]) -> list[Ranking]:
        ranked = list(map(self._rank, pairs))
        return list(map(Ranking, hits_on_shared_words(self.graphs, self.analyser, pairs, ranked, thesis_wording=True)))

    @cached_property
    def _sums(self) -> np.ndarray:
        """Scratch space by fact, left all 0."""
        return np.zeros(len(self.graphs), np.float32)

    def _rank(self, pair: Pair) -> list[tuple[int, float]]:
        asked = Counter(term for text in pair for term, places in self.analyser.terms(text).items() for _ in places)
        postings = self.analyser.postings
        sums = self._sums
        k = self.options.k
        runs = []
        weights = []
        # Sorted, so that the sum's rounding does not depend on the order of the words.
        for term in sorted(asked):
            at = postings.term(term)
            for lists in () if at is None else (postings.facts, postings.facts_by_relation):
                start, stop = lists.indptr[at : at + 2].tolist()
                if start < stop:
                    runs.append(lists.indices[start:stop])
                    weights.append(lists.data[start:stop] * asked[term] if asked[term] > 1 else lists.data[start:stop])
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
        # A fact stands here once for each run, so the best k are among this many.
        enough = k * len(runs)
        if enough < len(facts):
            kept = np.flatnonzero(scores >= np.partition(scores, -enough)[-enough])
            facts = facts.take(kept)
            scores = scores.take(kept)
        order = np.lexsort((facts, -scores))[:enough]
        return list(dict(zip(facts[order].tolist(), scores[order].tolist(), strict=True)).items())[:k]
