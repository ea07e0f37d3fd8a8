"""A pair's facts as links at its words, read from their `spans`."""

import random
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Any, NamedTuple

from kgnli.kg.text import WORD, concept_name, relation_key, words
from kgnli.retrieval.facts import SIDES, Pair

FIELDS = ("head", "relation", "tail", "sentence", "side", "reason", "spans")
SHARED = "shared "

Row = Mapping[str, Any]
Places = tuple[tuple[int, int], ...]


class Link(NamedTuple):
    """`kind` reads from the premise: `isa>` is an edge to a broader word, and `isa> <isa` joins two siblings.

    A fact that joins no two words across the sides marks those that it has, and its other places are empty.
    """

    kind: str
    places: tuple[Places, Places]  # In the premise and in the hypothesis.
    says: str

    @property
    def joins(self) -> bool:
        """Whether it leads from a word that only the premise has to one that only the hypothesis has."""
        return ("<" in self.kind or ">" in self.kind) and not self.kind.startswith(SHARED)


def links_of(pair: Pair, facts: Sequence[Row]) -> list[Link]:
    links: list[Link] = []
    at = 0
    while at < len(facts):
        length = _path_length(facts, at)
        links += [_path(facts[at : at + length])] if length > 1 else _single(pair, facts[at])
        at += length
    return links


def moved(links: Sequence[Link], pair: Pair, rng: random.Random) -> list[Link]:
    """Another pair's links, at random words of this one. Those that shared a word still do."""
    choices = [[word.span() for word in WORD.finditer(text)] for text in pair]

    @lru_cache(maxsize=None)  # noqa: UP033
    def new(side: int, places: Places) -> Places:
        return (choices[side][int(rng.random() * len(choices[side]))],) if places and choices[side] else ()

    return [link._replace(places=(new(0, link.places[0]), new(1, link.places[1]))) for link in links]


def _path_length(facts: Sequence[Row], first: int) -> int:
    """A path's facts share a reason, and run from the premise to the hypothesis. One cut short by k is none."""
    for last in range(first + 1, len(facts)) if facts[first]["side"] == SIDES[0] else ():
        fact, before = facts[last], facts[last - 1]
        meets = {fact["head"], fact["tail"]} & {before["head"], before["tail"]} - {None}
        if not meets or fact["reason"] != before["reason"] or fact["side"] == SIDES[0]:
            break
        if fact["side"] == SIDES[1]:
            return last - first + 1
    return 1


def _path(facts: Sequence[Row]) -> Link:
    steps, reached = [], facts[0]["head" if facts[0]["tail"] in (facts[1]["head"], facts[1]["tail"]) else "tail"]
    for fact in facts:
        forward = fact["head"] == reached
        steps.append(_step(fact, forward))
        reached = fact["tail" if forward else "head"]
    places = _places(facts[0]["spans"], 0), _places(facts[-1]["spans"], 1)
    return Link(" ".join(steps), places, "; ".join(fact["sentence"] for fact in facts))


def _single(pair: Pair, fact: Row) -> Iterator[Link]:
    places = _places(fact["spans"], 0), _places(fact["spans"], 1)
    if fact["relation"] is None:
        yield Link("sentence", places, fact["sentence"])
        return
    heads, tails = (
        [
            tuple(each for each in own if _names_head(text[slice(*each)], fact["head"], fact["tail"]) == is_head)
            for text, own in zip(pair, places, strict=True)
        ]
        for is_head in (True, False)
    )
    joins = [
        (forward, ends) for forward, ends in ((True, (heads[0], tails[1])), (False, (tails[0], heads[1]))) if all(ends)
    ]
    for forward, ends in joins:
        # A word that both sides have needs no fact to explain it.
        shared = any(_words(pair[side][slice(*ends[side][0])]) <= _words(pair[1 - side]) for side in (0, 1))
        yield Link(SHARED * shared + _step(fact, forward), ends, fact["sentence"])
    for name, (ours, theirs) in (("head", heads), ("tail", tails)) if not joins else ():
        if ours or theirs:
            yield Link(f"{name} of {relation_key(fact['relation'])}", (ours, theirs), fact["sentence"])


def _step(fact: Row, forward: bool) -> str:
    key = relation_key(fact["relation"])
    return f"{key}>" if forward else f"<{key}"


def _places(spans: Sequence[Row], side: int) -> Places:
    return tuple((span["start"], span["end"]) for span in spans if span["side"] == SIDES[side])


@lru_cache(maxsize=4096)
def _words(text: str) -> frozenset[str]:
    return frozenset(words(text))


@lru_cache(maxsize=200_000)
def _names_head(written: str, head: str, tail: str) -> bool:
    """A span does not say which end it is. It may be an inflection, or one word of a name, so likeness decides."""
    name = concept_name(written)
    if name in (head, tail):
        return name == head
    ours, theirs = (
        max(SequenceMatcher(None, name, part).ratio() for part in (end, *end.split())) for end in (head, tail)
    )
    return ours >= theirs
