"""How much of a data set's language a KG knows."""

import zlib
from collections import Counter
from collections.abc import Iterable
from functools import cache
from heapq import nsmallest
from itertools import islice
from typing import Any

from kgnli.io.interrupts import interruption_point
from kgnli.kg.arrays import Ids
from kgnli.kg.store import Graph
from kgnli.kg.text import WORD
from kgnli.kg.union import GraphUnion
from kgnli.retrieval.facts import Pair
from kgnli.retrieval.methods.hybrid.lexicon import Lexicon
from kgnli.retrieval.text.analyser import Analyser

JOIN_SAMPLE = 5000


class Coverage:
    """A word is covered if a head, a tail or a sentence has its stem, or it is in an alias. Stop words do not count."""

    def __init__(self, graph: Graph) -> None:
        self._graphs = GraphUnion([graph])
        self._analyser = analyser = Analyser([graph.manifest["language"]], graphs=self._graphs)
        self._has_triples = bool(graph.relations)
        self._lexicon = Lexicon(analyser)
        self._has_stem = cache(lambda word: self._lexicon.holds(self._terms(word)))

    def measure(self, pairs: Iterable[Pair], top: int) -> dict[str, Any]:
        counts: Counter[tuple[str, bool]] = Counter()
        sides: Counter[str] = Counter()

        def count(pair: Pair) -> Pair:
            interruption_point()
            found = [self._words(text) for text in pair if text.strip()]
            counts.update(word for side in found for word in side)
            covered = [any(is_covered for _, is_covered in side) for side in found]
            sides.update(pairs=1, some=any(covered), each=any(covered) and all(covered))
            return pair

        # The pairs with the smallest hashes are a sample that row order does not change.
        sample = nsmallest(JOIN_SAMPLE, map(count, pairs), key=lambda pair: zlib.crc32("|".join(pair).encode()))
        sample = [pair for pair in sample if pair[1].strip() and self._has_triples]
        known = {word: times for (word, is_covered), times in counts.items() if is_covered}
        lacking = sorted((-times, word) for (word, _), times in counts.items() if word not in known)
        return {
            "pairs": sides["pairs"],
            "words": _share(sum(known.values()), counts.total()),
            "distinct_words": _share(len(known), len(known) + len(lacking)),
            "pairs_covered": _share(sides["some"], sides["pairs"]),
            "pairs_covered_on_each_side": _share(sides["each"], sides["pairs"]),
            "pairs_joined": _share(sum(map(self._is_joined, sample)), len(sample)),
            # A relation's words cover nothing, but `bm25` matches them, so they are not said to be lacking either.
            "lacking": dict(islice(((word, -times) for times, word in lacking if not len(self._terms(word))), top)),
        }

    def _terms(self, word: str) -> Ids:
        return self._lexicon.known(self._analyser.stems([word]))

    def _words(self, text: str) -> list[tuple[str, bool]]:
        """Each, and whether it is covered."""
        found = [(word, match.start()) for match in WORD.finditer(text) for word in self._analyser.forms(match[0])]
        # Linking is the slow part, and most texts need none.
        names = [] if all(self._has_stem(word) for word, _ in found) else self._analyser.linker.mentions(text)
        return [
            (word, self._has_stem(word) or any(each.start <= at < each.end for each in names)) for word, at in found
        ]

    def _is_joined(self, pair: Pair) -> bool:
        """Whether a triple runs between a concept that only the premise names and one that only the hypothesis does."""
        interruption_point()
        linker = self._analyser.linker
        premise, hypothesis = ({each.concept for each in linker.all_mentions(text)} for text in pair)
        concepts = sorted(premise ^ hypothesis)
        links = self._graphs.among([linker.graphs.names[concept].as_py() for concept in concepts])
        return any((concepts[head] in premise) != (concepts[tail] in premise) for head, tail, _, _ in links)


def _share(part: int, whole: int) -> float | None:
    return round(part / whole, 4) if whole else None
