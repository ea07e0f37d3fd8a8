"""Where a hypothesis is its premise with a few words swapped: the facts, and two-step paths, between those words."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import product
from typing import NamedTuple

import numpy as np

from kgnli.kg.arrays import Ids, distinct
from kgnli.kg.text import WORD, normal
from kgnli.retrieval.facts import SIDES, Pair, Span
from kgnli.retrieval.methods.hybrid.lexicon import Lexicon
from kgnli.retrieval.ranking import Hit, Unit
from kgnli.retrieval.text.analyser import Analyser
from kgnli.retrieval.text.spans import naming_end

_LEAST_ALIKE = 0.5  # The share of their words that the sides must have in the same order.
_LONGEST_SWAP = 4
_LONGEST_SIDE = 200  # Aligning is quadratic.
_EDGES = 3
_PATHS = 1
_RELEVANCE = 0.9, 0.5  # Of an edge and of a path. Set by judgement, as no gold set has such pairs.


class Phrase(NamedTuple):
    span: Span
    text: str
    concepts: Ids
    exact: bool  # The concept's very name, and not another form of its words.
    facts: Ids  # That touch those concepts,
    beside: Ids  # and their other ends.


class Link(NamedTuple):
    rank: tuple[float, ...]
    facts: tuple[int, ...]
    ends: tuple[Phrase, Phrase]
    through: int | None = None


class Swaps:
    def __init__(self, lexicon: Lexicon, analyser: Analyser) -> None:
        self._lexicon = lexicon
        self._analyser = analyser

    def units(self, pair: Pair, score: float) -> list[Unit]:
        edges: list[Link] = []
        paths: list[Link] = []
        swaps = list(_swapped(pair))
        for runs in swaps:
            ours, theirs = (self._phrases(pair, side, run, alone=len(swaps) == 1) for side, run in enumerate(runs))
            for ends in product(ours, theirs):
                self._link(ends, edges, paths)
        units: list[Unit] = []
        taken: set[int] = set()
        for links, most in ((edges, _EDGES), (paths, _PATHS)):
            for link in sorted(links, key=lambda link: (link.rank, link.facts)):
                if most and taken.isdisjoint(link.facts):
                    units.append(self._unit(link, score))
                    taken.update(link.facts)
                    most -= 1
        return units

    def _phrases(self, pair: Pair, side: int, places: list[tuple[int, int]], alone: bool) -> Iterator[Phrase]:
        """Stop words count only where nothing else was swapped, as `up` for `down`."""
        graphs = self._lexicon.graphs
        forms = [normal(pair[side][start:end]) for start, end in places]
        telling = [form not in self._analyser.stop_words for form in forms]
        for first, last in product(range(len(places)), repeat=2):
            if first <= last and (any(telling[first : last + 1]) or (alone and not any(telling))):
                span = Span(SIDES[side], places[first][0], places[last][1])
                text = " ".join(pair[side][span.start : span.end].split())
                found = [graphs.named({" ".join(forms[first : last + 1]), normal(text)})]
                if first == last and telling[first]:
                    alike = self._lexicon.made_of(self._lexicon.known(self._analyser.terms(forms[first])))
                    found.append(distinct(alike[~_among(alike, found[0])]))
                for concepts, exact in zip(found, (True, False), strict=False):
                    if len(concepts):
                        facts, _, beside = graphs.adjacency.around(concepts)
                        yield Phrase(span, text, concepts, exact, facts, beside)

    def _link(self, ends: tuple[Phrase, Phrase], edges: list[Link], paths: list[Link]) -> None:
        rank = (-sum(end.exact for end in ends), -sum(len(end.text.split()) for end in ends))
        (ours, beside_ours), (theirs, beside_theirs) = ((end.facts, end.beside) for end in ends)
        edges += [Link(rank, (fact,), ends) for fact in ours[_among(beside_ours, ends[1].concepts)].tolist()]
        if all(self._analyser.words(end.text) for end in ends):
            middles, here, there = np.intersect1d(beside_ours, beside_theirs, return_indices=True)
            own = _among(middles, np.concatenate([end.concepts for end in ends]))
            # Two things that stand in one relation to a third are siblings, which says most.
            unlike = self._lexicon.relation[ours[here]] != self._lexicon.relation[theirs[there]]
            is_literal = self._lexicon.graphs.is_literal
            paths += [
                Link(
                    (unlike[at], *rank, self._lexicon.graphs.adjacency.degree[middles[at]]),
                    facts,
                    ends,
                    int(middles[at]),
                )
                for at in np.flatnonzero(~own & ~is_literal[ours[here]] & ~is_literal[theirs[there]])
                if (facts := (int(ours[here[at]]), int(theirs[there[at]])))[0] != facts[1]
            ]

    def _unit(self, link: Link, score: float) -> Unit:
        lexicon = self._lexicon
        before, after = link.ends
        reason = f'joins "{before.text}" in the premise to "{after.text}", in its place in the hypothesis'

        def concept(fact: int, phrase: Phrase) -> int:
            return int((lexicon.head if lexicon.head[fact] in phrase.concepts else lexicon.tail)[fact])

        def spans(fact: int, phrase: Phrase) -> list[Span]:
            return naming_end(lexicon.graphs, fact, concept(fact, phrase), [phrase.span])

        first = link.facts[0]
        last = link.facts[-1]
        if link.through is None:
            hits = [Hit(first, "both", score, reason, spans(first, before) + spans(first, after), _RELEVANCE[0])]
        else:
            reason = f'a path through "{lexicon.graphs.names[link.through]}" {reason}'
            steps = zip(link.facts, link.ends, strict=True)
            hits = [Hit(fact, end.span.side, score, reason, spans(fact, end), _RELEVANCE[1]) for fact, end in steps]
        return Unit(hits, score, lexicon.graphs.name_in(last, concept(last, after)))


def _among(ids: Ids, few: Ids) -> np.ndarray:
    """`np.isin`, whose choice of a method takes longer than this does."""
    return np.asarray((ids == few[:, None]).any(axis=0))


def _swapped(pair: Pair) -> Iterator[tuple[list[tuple[int, int]], list[tuple[int, int]]]]:
    """For each run of words that stands in another's place, both runs' offsets."""
    ours, theirs = (list(map(normal, WORD.findall(text))) for text in pair)
    if max(len(ours), len(theirs)) > _LONGEST_SIDE:
        return
    aligned = SequenceMatcher(None, ours, theirs, autojunk=False)
    if aligned.quick_ratio() >= _LEAST_ALIKE and aligned.ratio() >= _LEAST_ALIKE:
        premise, hypothesis = ([match.span() for match in WORD.finditer(text)] for text in pair)
        for change, start, stop, other_start, other_stop in aligned.get_opcodes():
            if change == "replace" and max(stop - start, other_stop - other_start) <= _LONGEST_SWAP:
                yield premise[start:stop], hypothesis[other_start:other_stop]
