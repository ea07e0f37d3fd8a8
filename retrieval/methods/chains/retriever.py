"""Chains of facts that lead from what a question names to what it asks for. `docs/chains.md` explains them."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import Field

from kgnli.retrieval.augmented.schema import Output
from kgnli.retrieval.facts import Pair
from kgnli.retrieval.methods.base import NO_TRIPLES, MethodOptions, RetrievalMethod
from kgnli.retrieval.ranking import Ranking

if TYPE_CHECKING:
    from kgnli.retrieval.methods.chains.search import ChainSearch
    from kgnli.retrieval.methods.chains.units import Chains

_LEAST_SHARE = 0.002


class ChainRetriever(RetrievalMethod):
    class Options(MethodOptions):
        ranker: str | None = Field(default=None, min_length=1)

    options: Options
    needs_encoder = True

    @classmethod
    def output(cls, options: Any) -> Output:
        return Output(relevance=True)

    @cached_property
    def search(self) -> "ChainSearch":
        from kgnli.retrieval.methods.chains.ranker import Ranker, read_ranker
        from kgnli.retrieval.methods.chains.search import ChainSearch

        search = ChainSearch(self.analyser, self.vectors.encoder, Ranker())
        if self.options.ranker:
            search.ranker = read_ranker(Path(self.options.ranker), search.steps.names)
        return search

    def chains(self, pair: Pair) -> "Chains":
        from kgnli.retrieval.methods.chains.question import windows_in
        from kgnli.retrieval.methods.chains.units import Chains

        return Chains([self.search.search(pair, window) for window in windows_in(pair[0])], self.graphs)

    def retrieve(self, pairs: Sequence[Pair]) -> list[Ranking]:
        return [self._for_pair(pair) if self.relations else Ranking() for pair in pairs]

    def warnings(self) -> Iterator[str]:
        yield from [] if self.relations else [NO_TRIPLES]

    def why_empty(self, pair: Pair) -> str:
        return "The text names no entity of the KG." if self.relations else NO_TRIPLES

    def _for_pair(self, pair: Pair) -> Ranking:
        chains = self.chains(pair)
        ranking = Ranking.of_distinct(chains.units(_LEAST_SHARE), self.options.k)
        if chains.paths and not ranking.hits:
            return Ranking(
                note=f"The best chain has more facts than k, which is {self.options.k}, and no chain is cut."
            )
        return ranking
