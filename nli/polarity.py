"""Which words of an English sentence stand in a downward-monotone context, where "animal" entails "dog".

There is no parser behind this. Operators come from word lists, and a scope ends at the first likely boundary.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from kgnli.kg.text import WORD, normal
from kgnli.nli.examples import Example
from kgnli.nli.links import Places


def _listed(text: str) -> frozenset[str]:
    return frozenset(text.split())


ARTICLES = _listed("a an the")
AUXILIARIES = _listed("is are was were am has have had do does did can could will would should must may might")
PREPOSITIONS = _listed("in on at with near by for from of to into under over behind through during outside inside")
_NEGATIONS = _listed("not cannot never no nobody none nothing nowhere neither without hardly scarcely rarely seldom")
_UNIVERSALS = _listed("every each all everyone everybody everything")
_CONDITIONS = _listed("if whenever")
_RELATIVES = _listed("who that which")
_CONJUNCTIONS = _listed("but because while although whereas so then")
_BOUNDS = {("at", "most"), ("less", "than"), ("fewer", "than")}


class Word(NamedTuple):
    text: str
    start: int
    end: int
    downward: bool


@lru_cache(maxsize=16_384)
def polarised(text: str) -> tuple[Word, ...]:
    found = list(WORD.finditer(text))
    words = [normal(word[0]) for word in found]
    gaps = [text[found[at - 1].end() : word.start()] if at else "" for at, word in enumerate(found)]
    opens_clause = [
        word in _CONJUNCTIONS or any(mark in gap for mark in ",;:.?!") for word, gap in zip(words, gaps, strict=True)
    ]
    downward = [False] * len(words)
    for at, word in enumerate(words):
        is_universal = word in _UNIVERSALS and words[at + 1 : at + 2] != ["other"]
        if is_universal or word in _CONDITIONS or _negates(words[at - 1] if at else "", word, gaps[at]):
            end = next((later for later in range(at + 1, len(words)) if opens_clause[later]), len(words))
            for inner in range(at + 1, at + 1 + _restrictor(words[at:end]) if is_universal else end):
                downward[inner] = not downward[inner]
    return tuple(Word(word, *place.span(), down) for word, place, down in zip(words, found, downward, strict=True))


def is_downward(text: str, places: Places) -> bool:
    return any(word.downward for word in polarised(text) for start, end in places if start <= word.start < end)


def in_context(example: Example) -> Example:
    """A link between words in a downward context is of another kind, so a model learns anew what it means there."""
    if not example.links or not any(word.downward for text in example[:2] for word in polarised(text)):
        return example
    prefixes = ("", "half downward ", "downward ")
    return example._replace(
        links=[
            link._replace(kind=prefixes[sum(map(is_downward, example[:2], link.places))] * link.joins + link.kind)
            for link in example.links
        ]
    )


def _negates(before: str, word: str, gap: str) -> bool:
    is_contraction = word == "t" and before.endswith("n") and gap in ("'", "\N{RIGHT SINGLE QUOTATION MARK}")
    return (
        word in _NEGATIONS or is_contraction or (word == "few" and before not in ARTICLES) or (before, word) in _BOUNDS
    )


def _restrictor(clause: Sequence[str]) -> int:
    """How many words after the opening "every" say what it ranges over: those before the main verb."""
    verbs_to_pass = 0
    for at, word in enumerate(clause[1:]):
        before = clause[at]
        if word in _RELATIVES:
            verbs_to_pass += 1
        elif word in AUXILIARIES or (at and word.endswith("ed") and before not in AUXILIARIES | ARTICLES):
            if not verbs_to_pass:
                return at
            verbs_to_pass -= 1
        elif at and word in ARTICLES and before not in PREPOSITIONS and _RELATIVES.isdisjoint(clause[:at]):
            return at - 1  # An object begins, so the word before it was the verb.
    return len(clause) - 1
