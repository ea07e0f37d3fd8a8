"""Which end of a fact each of the words that it shares with a text answers to."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

import numpy as np

from kgnli.io.interrupts import interruption_point
from kgnli.kg.union import GraphUnion
from kgnli.retrieval.facts import SIDES, Pair, Span
from kgnli.retrieval.ranking import Hit
from kgnli.retrieval.text.analyser import Analyser
from kgnli.retrieval.text.reasons import placed, side_of

Place = tuple[int, int, int]  # The side's number, and the offsets.
_LONGEST_GAP = 20  # Characters of stop words and punctuation within a name.
_NOWHERE: frozenset[Place] = frozenset()


class SharedWords:
    """Where one pair has the stems of facts."""

    def __init__(self, analyser: Analyser, pair: Pair) -> None:
        interruption_point()
        self._analyser = analyser
        self._pair = pair
        self._places = dict[str, list[Place]]()
        for side, text in enumerate(pair):
            for stem, places in analyser.terms(text).items():
                self._places.setdefault(stem, []).extend([(side, *place) for place in places])
        self._ends: dict[str, tuple[frozenset[Place], frozenset[Place]]] = {}
        self._quoted: dict[tuple[frozenset[Place], str], str] = {}

    def of_stems(self, stems: Iterable[str]) -> frozenset[Place]:
        places = self._places
        return frozenset([place for stem in stems if stem in places for place in places[stem]])

    def of_end(self, concept: str) -> tuple[frozenset[Place], frozenset[Place]]:
        """The places that share a stem with it, and those that name it whole."""
        if concept not in self._ends:
            stems = self._analyser.terms_of_name(concept)
            shared = self.of_stems(stems)
            self._ends[concept] = shared, (shared if len(stems) == 2 or not shared else self._naming(stems))
        return self._ends[concept]

    def spans(self, places: Iterable[Place], head: str | None, tail: str | None) -> list[Span]:
        """In the pair's order. An end that the text names whole comes before one that only shares the word."""
        if head is None or tail is None:
            return [_span(place, None, False) for place in sorted(places)]
        in_head, is_head = self.of_end(head)
        in_tail, is_tail = self.of_end(tail)
        found = []
        for place in sorted(places):
            whole = place in is_head or place in is_tail
            first, second = (place in is_head, place in is_tail) if whole else (place in in_head, place in in_tail)
            found.append(
                _span(place, "both" if first and second else "head" if first else "tail" if second else None, whole)
            )
        return found

    def quoted(self, places: frozenset[Place], preposition: str = "in") -> str:
        """The words there, as a reason names them. A pair's facts tend to share the same few."""
        key = (places, preposition)
        if key not in self._quoted:
            self._quoted[key] = placed(self._pair, self.spans(places, None, None), preposition)
        return self._quoted[key]

    def reason(self, places: frozenset[Place], head: str | None, tail: str | None) -> str:
        """A word that neither end of a triple has is told apart, as it may only match the relation's name."""
        in_ends = places if head is None or tail is None else places & (self.of_end(head)[0] | self.of_end(tail)[0])
        said = [f"shares {self.quoted(in_ends, 'with')}"] if in_ends else []
        said += [f"only its wording has {self.quoted(places - in_ends)}"] if places - in_ends else []
        return "; ".join(said)

    def _naming(self, terms: Sequence[str]) -> frozenset[Place]:
        """The runs of words that have these stems in order, and the words of an alias."""
        *stems, whole = terms
        aliases = self._places.get(whole)
        if aliases:
            shared = self.of_stems(terms)
            return frozenset(
                each for each in shared for side, start, end in aliases if each[0] == side and start <= each[1] < end
            )
        if not all(map(self._places.__contains__, stems)):
            return _NOWHERE
        runs = [[place] for place in self._places[stems[0]]]
        for stem in stems[1:]:
            runs = [[*run, place] for run in runs for place in self._places[stem] if self._follows(run[-1], place)]
        return frozenset(place for run in runs for place in run)

    def _follows(self, before: Place, after: Place) -> bool:
        if before[0] != after[0] or not 0 <= after[1] - before[2] <= _LONGEST_GAP:
            return before == after
        return not self._analyser.words(self._pair[before[0]][before[2] : after[1]])


def naming_end(graphs: GraphUnion, fact: int, concept: int, spans: Iterable[Span]) -> list[Span]:
    """For spans that name this concept, which is an end of the fact."""
    return [span.naming("head" if graphs.head[fact] == concept else "tail") for span in spans]


def hits_on_shared_words(
    graphs: GraphUnion,
    analyser: Analyser,
    pairs: Sequence[Pair],
    ranked: Sequence[Sequence[tuple[int, float]]],
    thesis_wording: bool = False,
) -> Iterator[list[Hit]]:
    """From each pair's facts and scores, hits whose spans and reasons give the stems that they share."""
    ids = np.array(sorted({fact for facts in ranked for fact, _ in facts}), np.int64)
    columns = ids.tolist(), graphs.sentences(ids, thesis_wording), *graphs.ends(ids)
    known = {fact: (analyser.terms_of_fact(text), head, tail) for fact, text, head, tail in zip(*columns, strict=True)}
    for pair, facts in zip(pairs, ranked, strict=True):
        shared = SharedWords(analyser, pair)
        hits = []
        for fact, score in facts:
            stems, head, tail = known[fact]
            places = shared.of_stems(stems)
            if head is not None:
                places = places.union(shared.of_end(head)[0], shared.of_end(tail)[0])
            spans = shared.spans(places, head, tail)
            hits.append(Hit(fact, side_of(spans), score, shared.reason(places, head, tail), spans))
        yield hits


@lru_cache(maxsize=65_536)
def _span(place: Place, role: str | None, whole: bool) -> Span:
    return Span(SIDES[place[0]], place[1], place[2], role, whole)
