"""The edges and short paths that join a word of the premise to a word of the hypothesis."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
from pydantic import Field

from kgnli.io.interrupts import interruption_point
from kgnli.kg.paths import PathFinder
from kgnli.kg.text import WORD, normal, relation_key
from kgnli.retrieval.facts import SIDES, Pair, Span
from kgnli.retrieval.methods.base import NO_TRIPLES, MethodOptions, RetrievalMethod
from kgnli.retrieval.ranking import Hit, Ranking, Unit
from kgnli.retrieval.text.spans import naming_end

# The scores are ranks of kinds, no more.
_EDGE = 5.0
_PATH = 4.0
_VAGUE_EDGE = 3.0
_LONG_PATH = 2.0
_SHARED_WORD = 1.0
_EVERY_TWO_UP_TO = 4096  # Pairs of concepts. Beyond that, only those that the graph brings near are looked at.
_LONGEST = 4
# As ConceptNet, WordNet, RDF Schema, SKOS, OBO and Wikidata name them.
_BROADER = ["IsA", "InstanceOf", "subClassOf", "type", "broader", "hypernym", "instanceHypernym"]


class End(NamedTuple):
    concept: int
    text: str
    spans: list[Span]
    is_own: bool  # The other side does not say it too.


class PathRetriever(RetrievalMethod):
    class Options(MethodOptions):
        limited_relations: list[str] = Field(default=["RelatedTo"])
        path_relations: list[str] = Field(default=[*_BROADER, "PartOf", "Synonym", "SimilarTo", "Antonym"])
        broader_relations: list[str] = Field(default=_BROADER)

    options: Options

    def retrieve(self, pairs: Sequence[Pair]) -> list[Ranking]:
        return [self._for_pair(pair) for pair in pairs]

    def warnings(self) -> Iterator[str]:
        if self.relations:
            yield from self.unknown_relations("limited_relations", "path_relations", "broader_relations")
        yield from filter(None, [self._obstacle])

    def why_empty(self, pair: Pair) -> str:
        if not pair[1].strip():
            return "`paths` joins a premise to a hypothesis, and there is no hypothesis. For a question, use `chains`."
        for side, text in zip(SIDES, pair, strict=True):
            if self.relations and next(self.analyser.linker.all_mentions(text), None) is None:
                return f"The {side} names no concept of the KG."
        return self._obstacle or "No edge, and no short path along `path_relations`, joins concepts of the two sides."

    @cached_property
    def _obstacle(self) -> str | None:
        known = self.relations
        if not known:
            return NO_TRIPLES
        if known.keys().isdisjoint(map(relation_key, self.options.path_relations + self.options.broader_relations)):
            listed = ", ".join(list(known.values())[:10]) + ", …" * (len(known) > 10)
            cause = (
                "`paths` finds only single edges here, as the KG has none of `path_relations` or `broader_relations`"
            )
            return f"{cause}. Set them to some of its own: {listed}."
        return None

    @cached_property
    def _finder(self) -> PathFinder:
        relations = self.options.path_relations, self.options.broader_relations
        return PathFinder(self.graphs, *(set(map(relation_key, names)) for names in relations))

    @cached_property
    def _vague(self) -> set[str]:
        return set(map(relation_key, self.options.limited_relations))

    def _for_pair(self, pair: Pair) -> Ranking:
        sides = [self._ends(pair, side) for side in (0, 1)]
        if not any(end.is_own for ends in sides for end in ends):
            sides = [ends + self._own_stop_words(pair, side) for side, ends in enumerate(sides)]
        units = [
            unit for ends in self._near(*sides) if ends[0].concept != ends[1].concept for unit in self._units(*ends)
        ]
        return Ranking.of(sorted(units, key=lambda unit: -unit.score)[: self.options.k]).cut(self.options.k)

    def _near(self, ours: list[End], theirs: list[End]) -> Iterator[tuple[End, End]]:
        """Every two that an edge or a path may join, in order."""
        if len(ours) * len(theirs) <= _EVERY_TWO_UP_TO:
            yield from product(ours, theirs)
            return
        holders: dict[int, list[int]] = {}
        for at, end in enumerate(theirs):
            for concept in self._surroundings(end.concept):
                holders.setdefault(concept, []).append(at)
        for end in ours:
            near = {at for concept in self._surroundings(end.concept) for at in holders.get(concept, ())}
            yield from ((end, theirs[at]) for at in sorted(near))

    def _surroundings(self, concept: int) -> set[int]:
        """Itself, its neighbours, and as far up a taxonomy as a path may go from either end."""
        interruption_point()
        graphs = self.graphs
        level = np.array([concept])
        found = {concept, *graphs.adjacency.around(level)[2].tolist()}
        for _ in range(_LONGEST):
            facts, near, far = graphs.adjacency.around(level)
            level = np.unique(far[(graphs.head[facts] == near) & self._is_broader[graphs.relation[facts]]])
            found.update(level.tolist())
        return found

    @cached_property
    def _is_broader(self) -> np.ndarray:
        broader = set(map(relation_key, self.options.broader_relations))
        return np.array([key in broader for key in self.graphs.relation_keys])

    def _ends(self, pair: Pair, side: int) -> list[End]:
        text = pair[side]
        other = self.analyser.words(pair[1 - side])
        ends: dict[int, End] = {}
        for concept, start, stop, *_ in self.analyser.linker.all_mentions(text):
            forms = filter(None, map(self.analyser.forms, WORD.findall(text[start:stop])))
            is_own = any(other.keys().isdisjoint(each) for each in forms)
            end = ends.setdefault(concept, End(concept, " ".join(text[start:stop].split()), [], is_own))
            end.spans.append(Span(SIDES[side], start, stop))
        return sorted(ends.values(), key=lambda end: not end.is_own)

    def _own_stop_words(self, pair: Pair, side: int) -> list[End]:
        """They count only where the sides differ in nothing else, as in `up` for `down`."""
        other = set(map(normal, WORD.findall(pair[1 - side])))
        return [
            End(concept, word[0], [Span(SIDES[side], *word.span())], True)
            for word in WORD.finditer(pair[side])
            if normal(word[0]) not in other and not self.analyser.forms(word[0])
            if (concept := self.graphs.find(normal(word[0]))) is not None
        ]

    def _units(self, ours: End, theirs: End) -> Iterator[Unit]:
        interruption_point()
        if not (ours.is_own or theirs.is_own):
            return
        graphs = self.graphs
        reason = f'joins "{ours.text}" in the premise to "{theirs.text}" in the hypothesis'
        differ = ours.is_own and theirs.is_own

        def spans(fact: int, *ends: End) -> list[Span]:
            return [span for end in ends for span in naming_end(graphs, fact, end.concept, end.spans)]

        for step in self._finder.edges(ours.concept, theirs.concept):
            score = _SHARED_WORD if not differ else _VAGUE_EDGE if step.relation in self._vague else _EDGE
            yield Unit(
                [Hit(step.fact, "both", score, reason, spans(step.fact, ours, theirs))],
                score,
                graphs.name_in(step.fact, theirs.concept),
            )
        for (first, *inner, last), middle in self._finder.paths(ours.concept, theirs.concept) if differ else ():
            through = f'a path through "{graphs.names[middle]}" {reason}'
            score = _LONG_PATH if inner else _PATH
            hits = [
                Hit(first, SIDES[0], score, through, spans(first, ours)),
                *(Hit(fact, "both", score, through) for fact in inner),
                Hit(last, SIDES[1], score, through, spans(last, theirs)),
            ]
            yield Unit(hits, score, graphs.name_in(last, theirs.concept))
