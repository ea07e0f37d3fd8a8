"""Finding a KG's concepts in a text: the longest name on word boundaries, from left to right."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from kgnli.kg.network import Network
from kgnli.kg.text import WORD, concept_name
from kgnli.retrieval.text.analyser import Analyser


class Mention(NamedTuple):
    concept: int
    start: int
    end: int


class Linker:
    """A lone stop word is no concept. With lemmas, a word that is none itself may link through its lemma."""

    def __init__(self, network: Network, analyser: Analyser) -> None:
        self._network, self._analyser = network, analyser
        self._word = lru_cache(maxsize=200_000)(self._find_word)
        self._phrase = lru_cache(maxsize=200_000)(self._find_phrase)

    def mentions(self, text: str) -> list[Mention]:
        places = [match.span() for match in WORD.finditer(text)]
        found, done = [], 0
        for at, (start, end) in enumerate(places):
            if start < done:
                continue
            if phrases := self._phrases(text, places, at):
                found.append(phrases[-1])
                done = phrases[-1].end
            elif concepts := self._word(text[start:end]):
                found.append(Mention(concepts[0], start, end))
        return found

    def all_mentions(self, text: str) -> Iterator[Mention]:
        """Overlapping ones too, and a word's lemma beside the word. None starts with a stop word."""
        places = [match.span() for match in WORD.finditer(text)]
        for at, (start, end) in enumerate(places):
            if self._analyser.forms(text[start:end]):
                yield from (Mention(concept, start, end) for concept in self._word(text[start:end]))
                yield from self._phrases(text, places, at)

    def _phrases(self, text: str, places: list[tuple[int, int]], first: int) -> list[Mention]:
        """The names of several words that start at this one, shortest first."""
        start, found = places[first][0], []
        for last in range(first + 1, len(places)):
            concept, goes_on = self._phrase(text[start : places[last][1]])
            if concept is not None:
                found.append(Mention(concept, start, places[last][1]))
            elif not goes_on:
                break
        return found

    def _find_word(self, written: str) -> list[int]:
        found = (self._network.find(form)[0] for form in self._analyser.forms(written))
        return [concept for concept in found if concept is not None]

    def _find_phrase(self, written: str) -> tuple[int | None, bool]:
        """As `Network.find`. ConceptNet spells `t-shirt` with a space, and WordNet with its hyphen."""
        name = concept_name(written)
        concept, goes_on = self._network.find(name)
        if concept is None and "-" in name:
            concept, spaced_goes_on = self._network.find(name.replace("-", " "))
            goes_on |= spaced_goes_on
        return concept, goes_on
