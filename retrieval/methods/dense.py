"""The facts nearest to the pair's vector, from the whole KG. Every fact is encoded first."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from kgnli.kg.arrays import Ids
from kgnli.retrieval.facts import Pair, joined
from kgnli.retrieval.methods.base import MethodOptions, RetrievalMethod
from kgnli.retrieval.ranking import Hit, Ranking
from kgnli.retrieval.text.spans import hits_on_shared_words


class DenseRetriever(RetrievalMethod):
    class Options(MethodOptions):
        exact_up_to: int = Field(default=200_000, ge=0)

    options: Options
    needs_encoder = True

    def facts_to_encode(self, pairs: Sequence[Pair]) -> Ids:
        return np.flatnonzero(self.graphs.first)

    def retrieve(self, pairs: Sequence[Pair]) -> list[Ranking]:
        import torch

        asked = {pair: self._query(pair) for pair in pairs if any(map(self.analyser.words, pair))}
        texts = sorted(set(asked.values()))
        # A long text is read in windows, and a fact is as near to it as to the nearest of them.
        queries = {texts[at]: pieces.windows.cpu() for at, pieces in self.vectors.encoder.pieces(texts)}
        ranked = {}
        if queries:
            k = self.options.k
            exact = len(self.graphs) <= self.options.exact_up_to
            found = self.vectors.search(torch.cat(list(queries.values())), k, exact)
            bounds = np.cumsum([len(each) for each in queries.values()])[:-1]
            for text, facts, cosines in zip(queries, *(np.split(part, bounds) for part in found), strict=True):
                nearest: dict[int, float] = {}
                for negated, fact in sorted(
                    zip((-cosines[facts >= 0]).tolist(), facts[facts >= 0].tolist(), strict=True)
                ):
                    nearest.setdefault(fact, -negated)
                ranked[text] = list(nearest.items())[:k]
        listed = hits_on_shared_words(
            self.graphs, self.analyser, pairs, [ranked.get(asked.get(p, ""), []) for p in pairs]
        )
        return [Ranking([self._hit(pair, hit) for hit in hits]) for pair, hits in zip(pairs, listed, strict=True)]

    def _query(self, pair: Pair) -> str:
        """The encoder cannot know a KG's aliases, so the names that they stand for follow the text."""
        names = (name for text in pair for mention, name in self.analyser.renamed(text) if not mention.is_exact)
        return " ".join([joined(pair), *names])

    @staticmethod
    def _hit(pair: Pair, hit: Hit) -> Hit:
        shared = f"; {hit.reason}" if hit.spans else ""
        return hit._replace(side="both" if pair[1] else "premise", reason=f"near in meaning to the text{shared}")
