"""How much of a data set's language a KG knows."""

import zlib
from collections import Counter
from collections.abc import Iterable
from heapq import nsmallest
from typing import Any

from kgnli.kg.statistics import vocabulary
from kgnli.kg.store import Graph
from kgnli.kg.union import GraphUnion
from kgnli.retrieval.facts import Pair
from kgnli.retrieval.text.analyser import Analyser

JOIN_SAMPLE = 5000


class Coverage:
    """A word is covered if a head, a tail or a plain sentence holds it. Stop words are not counted."""

    def __init__(self, graph: Graph) -> None:
        self._graphs, self._known = GraphUnion([graph]), vocabulary(graph)
        self._analyser = Analyser([graph.manifest["language"]])
        self._has_triples = bool(graph.relations)

    def measure(self, pairs: Iterable[Pair], top: int) -> dict[str, Any]:
        counts: Counter[str] = Counter()
        sides: Counter[str] = Counter()

        def count(pair: Pair) -> Pair:
            found = [self._analyser.words(text) for text in pair if text.strip()]
            counts.update(word for side in found for word, places in side.items() for _ in places)
            covered = [not self._known.isdisjoint(side) for side in found]
            sides.update(pairs=1, some=any(covered), each=any(covered) and all(covered))
            return pair

        # The pairs with the smallest hashes are a sample that row order does not change.
        sample = nsmallest(JOIN_SAMPLE, map(count, pairs), key=lambda pair: zlib.crc32("|".join(pair).encode()))
        sample = [pair for pair in sample if pair[1].strip() and self._has_triples]
        lacking = sorted((-times, word) for word, times in counts.items() if word not in self._known)
        return {
            "pairs": sides["pairs"],
            "words": _share(counts.total() + sum(times for times, _ in lacking), counts.total()),
            "distinct_words": _share(len(counts) - len(lacking), len(counts)),
            "pairs_covered": _share(sides["some"], sides["pairs"]),
            "pairs_covered_on_each_side": _share(sides["each"], sides["pairs"]),
            "pairs_joined": _share(sum(map(self._is_joined, sample)), len(sample)),
            "lacking": {word: -times for times, word in lacking[:top]},
        }

    def _is_joined(self, pair: Pair) -> bool:
        """Whether a triple runs between a word that only the premise has and one that only the hypothesis has."""
        premise, hypothesis = (self._analyser.words(text).keys() for text in pair)
        names = sorted(premise ^ hypothesis)
        links = self._graphs.among(names)
        return any((names[head] in premise) != (names[tail] in premise) for head, tail, _, _ in links)


def _share(part: int, whole: int) -> float | None:
    return round(part / whole, 4) if whole else None
