"""What a retrieval method is given, and what it provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from kgnli.kg.store import Ids
from kgnli.kg.union import GraphUnion
from kgnli.retrieval.augmented.hit_table import HitTable
from kgnli.retrieval.facts import Hit, Pair
from kgnli.retrieval.options import RetrievalOptions
from kgnli.retrieval.text.analyser import Analyser
from kgnli.retrieval.text.reasons import side_of

if TYPE_CHECKING:
    from kgnli.retrieval.index.vectors import FactVectors


class RetrievalMethod(ABC):
    """A pair's hits depend on that pair alone, and a smaller k gives a prefix of them."""

    vectors: "FactVectors"  # Set for the methods that are registered as needing the encoder.

    def __init__(self, graphs: GraphUnion, analyser: Analyser, options: RetrievalOptions) -> None:
        self.graphs, self.analyser, self.options = graphs, analyser, options

    @property
    def batch_rows(self) -> int:
        """How many pairs' facts are held at once. It is also the parquet's row group, which `show` reads whole."""
        return 2048

    def reach(self, pairs: Sequence[Pair]) -> Ids:
        """The facts whose vectors `retrieve` will ask for, whatever k is."""
        return np.empty(0, np.int64)

    def forget(self) -> None:  # noqa: B027
        """Drop what was kept of earlier pairs, so that they can be timed."""

    @abstractmethod
    def retrieve(self, pairs: Sequence[Pair]) -> list[list[Hit]]:
        """Each pair's facts, best first."""

    def hit_table(self, pairs: Sequence[Pair]) -> HitTable:
        return HitTable.of(self.retrieve(pairs))

    def with_shared_words(
        self, pairs: Sequence[Pair], ranked: Sequence[list[tuple[int, float]]], explain: Callable[[Pair, Hit], Hit]
    ) -> list[list[Hit]]:
        """Hits from each pair's facts and scores, with spans on the stems that they share. `explain` adds reasons."""
        ids = np.array(sorted({fact for facts in ranked for fact, _ in facts}), np.int64)
        terms = dict(zip(ids.tolist(), map(self.analyser.terms_of_fact, self.graphs.sentences(ids)), strict=True))

        def hit(pair: Pair, fact: int, score: float) -> Hit:
            spans = self.analyser.term_spans(pair, terms[fact])
            return explain(pair, Hit(fact, side_of(spans), score, "", spans))

        return [[hit(pair, *each) for each in facts] for pair, facts in zip(pairs, ranked, strict=True)]


def best_of(facts: Ids, scores: np.ndarray, count: int) -> Ids:
    """Without sorting them. Among equals, the earlier are taken, and stay in order."""
    if len(facts) <= count:
        return facts
    least = np.partition(scores, -count)[-count]
    return np.concatenate((facts[scores > least], facts[scores == least]))[:count]
