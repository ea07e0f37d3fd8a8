"""The facts nearest to the pair's vector, from the whole KG. Every fact is encoded first."""

from collections.abc import Sequence

import numpy as np
import torch

from kgnli.kg.store import Ids
from kgnli.retrieval.facts import Hit, Pair, joined
from kgnli.retrieval.methods.base import RetrievalMethod
from kgnli.retrieval.text.reasons import shared_words


class DenseRetriever(RetrievalMethod):
    def reach(self, pairs: Sequence[Pair]) -> Ids:
        return np.flatnonzero(self.graphs.first)

    def retrieve(self, pairs: Sequence[Pair]) -> list[list[Hit]]:
        texts = sorted({joined(pair) for pair in pairs if any(map(self.analyser.words, pair))})
        queries = {texts[at]: pieces.whole.cpu() for at, pieces in self.vectors.encoder.pieces(texts)}
        ranked = {}
        if queries:
            exact = len(self.graphs) <= self.options.exact_up_to
            found = self.vectors.search(torch.stack(list(queries.values())), self.options.k, exact)
            for text, facts, cosines in zip(queries, *(part.tolist() for part in found), strict=True):
                ranked[text] = [(fact, cosine) for fact, cosine in zip(facts, cosines, strict=True) if fact >= 0]
        return self.with_shared_words(pairs, [ranked.get(joined(pair), []) for pair in pairs], self._hit)

    @staticmethod
    def _hit(pair: Pair, hit: Hit) -> Hit:
        shared = f"; {shared_words(pair, hit.spans)}" if hit.spans else ""
        return hit._replace(side="both" if pair[1] else "premise", reason=f"near in meaning to the whole text{shared}")
