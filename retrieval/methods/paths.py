"""The edges and short paths that join a word of the premise to a word of the hypothesis."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple

from kgnli.kg.network import Network
from kgnli.kg.paths import PathFinder
from kgnli.kg.text import WORD, normal, relation_key
from kgnli.retrieval.facts import SIDES, Hit, Pair, Span
from kgnli.retrieval.methods.base import RetrievalMethod
from kgnli.retrieval.text.linker import Linker

# The scores are ranks of kinds, no more.
_EDGE, _PATH, _VAGUE_EDGE, _LONG_PATH, _SHARED_WORD = 5.0, 4.0, 3.0, 2.0, 1.0
_MOST_CONCEPTS = 64  # Of a side. Every two are looked at.


class End(NamedTuple):
    concept: int
    text: str
    spans: list[Span]
    is_own: bool  # The other side does not say it too.


class PathRetriever(RetrievalMethod):
    def retrieve(self, pairs: Sequence[Pair]) -> list[list[Hit]]:
        return [self._for_pair(pair) for pair in pairs]

    @cached_property
    def _finder(self) -> PathFinder:
        relations = self.options.path_relations, self.options.broader_relations
        return PathFinder(Network(self.graphs), *(set(map(relation_key, names)) for names in relations))

    @cached_property
    def _linker(self) -> Linker:
        return Linker(self._finder.network, self.analyser)

    @cached_property
    def _vague(self) -> set[str]:
        return set(map(relation_key, self.options.limited_relations))

    def _for_pair(self, pair: Pair) -> list[Hit]:
        sides = [self._ends(pair, side) for side in (0, 1)]
        if not any(end.is_own for ends in sides for end in ends):
            sides = [ends + self._own_stop_words(pair, side) for side, ends in enumerate(sides)]
        hits = [hit for ends in product(*sides) if ends[0].concept != ends[1].concept for hit in self._hits(*ends)]
        return sorted(hits, key=lambda hit: -(hit.score or 0))[: self.options.k]

    def _ends(self, pair: Pair, side: int) -> list[End]:
        text, other = pair[side], self.analyser.words(pair[1 - side])
        ends: dict[int, End] = {}
        for concept, start, stop in self._linker.all_mentions(text):
            forms = filter(None, map(self.analyser.forms, WORD.findall(text[start:stop])))
            is_own = any(other.keys().isdisjoint(each) for each in forms)
            end = ends.setdefault(concept, End(concept, " ".join(text[start:stop].split()), [], is_own))
            end.spans.append(Span(SIDES[side], start, stop))
        return sorted(ends.values(), key=lambda end: not end.is_own)[:_MOST_CONCEPTS]

    def _own_stop_words(self, pair: Pair, side: int) -> list[End]:
        """They count only where the sides differ in nothing else, as in `up` for `down`."""
        other = set(map(normal, WORD.findall(pair[1 - side])))
        return [
            End(concept, word[0], [Span(SIDES[side], *word.span())], True)
            for word in WORD.finditer(pair[side])
            if normal(word[0]) not in other and not self.analyser.forms(word[0])
            if (concept := self._finder.network.find(normal(word[0]))[0]) is not None
        ][:_MOST_CONCEPTS]

    def _hits(self, ours: End, theirs: End) -> Iterator[Hit]:
        if not (ours.is_own or theirs.is_own):
            return
        reason = f'joins "{ours.text}" in the premise to "{theirs.text}" in the hypothesis'
        differ = ours.is_own and theirs.is_own
        for step in self._finder.edges(ours.concept, theirs.concept):
            score = _SHARED_WORD if not differ else _VAGUE_EDGE if step.relation in self._vague else _EDGE
            yield Hit(step.fact, "both", score, reason, ours.spans + theirs.spans)
        for (first, *inner, last), middle in self._finder.paths(ours.concept, theirs.concept) if differ else ():
            through = f'a path through "{self._finder.network.names[middle]}" {reason}'
            score = _LONG_PATH if inner else _PATH
            yield Hit(first, SIDES[0], score, through, ours.spans)
            yield from (Hit(fact, "both", score, through, [], continues=True) for fact in inner)
            yield Hit(last, SIDES[1], score, through, theirs.spans, continues=True)
