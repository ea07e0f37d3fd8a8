"""Finding a KG's concepts in a text: the longest name on word boundaries, from left to right."""

from functools import lru_cache
from typing import NamedTuple

from kg.network import Network
from kg.text import WORD, concept_name
from retrieval.analysis import Analyser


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
            best = self._word(text[start:end])
            for later in range(at + 1, len(places)):
                concept, goes_on = self._phrase(text[start : places[later][1]])
                if concept is not None:
                    best, end = concept, places[later][1]
                elif not goes_on:
                    break
            if best is not None:
                found.append(Mention(best, start, done := end))
        return found

    def _find_word(self, written: str) -> int | None:
        found = (self._network.find(form)[0] for form in self._analyser.forms(written))
        return next((concept for concept in found if concept is not None), None)

    def _find_phrase(self, written: str) -> tuple[int | None, bool]:
        """As `Network.find`. ConceptNet spells `t-shirt` with a space, and WordNet with its hyphen."""
        name = concept_name(written)
        concept, goes_on = self._network.find(name)
        if concept is None and "-" in name:
            concept, spaced_goes_on = self._network.find(name.replace("-", " "))
            goes_on |= spaced_goes_on
        return concept, goes_on
