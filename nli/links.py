"""A pair's facts as links at its words, read from their `spans` and its `chains`."""

import random
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from kgnli.kg.text import WORD, relation_key, words
from kgnli.retrieval.facts import SIDES, Pair

FIELDS = ("head", "relation", "tail", "sentence", "side", "spans")
SHARED = "shared "
_HEAD = ("head", "both")
_TAIL = ("tail",)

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


def links_of(pair: Pair, facts: Sequence[Row], chains: Sequence[Row] = ()) -> list[Link]:
    """`facts` may be the first of a longer list. A chain is a link only if all of it is there, from side to side."""
    paths: dict[int, list[Link]] = {}
    in_paths: set[int] = set()
    for places in (chain["facts"] for chain in chains):
        if len(places) > 1 and max(places) < len(facts) and (path := _path([facts[at] for at in places])):
            paths.setdefault(places[0], []).append(path)
            in_paths.update(places)
    return [
        link for at, fact in enumerate(facts) for link in (paths.get(at, ()) if at in in_paths else _single(pair, fact))
    ]


def moved(links: Sequence[Link], pair: Pair, rng: random.Random) -> list[Link]:
    """Another pair's links, at random words of this one. Those that shared a word still do."""
    choices = [[word.span() for word in WORD.finditer(text)] for text in pair]

    @lru_cache(maxsize=None)  # noqa: UP033
    def new(side: int, places: Places) -> Places:
        return (choices[side][int(rng.random() * len(choices[side]))],) if places and choices[side] else ()

    return [link._replace(places=(new(0, link.places[0]), new(1, link.places[1]))) for link in links]


def _path(facts: Sequence[Row]) -> Link | None:
    starts = _places(facts[0]["spans"], 0)
    stops = _places(facts[-1]["spans"], 1)
    if not (starts and stops):
        return None
    steps = []
    reached = facts[0]["head" if _places(facts[0]["spans"], 0, _HEAD) else "tail"]
    for fact in facts:
        forward = fact["head"] == reached
        steps.append(_step(fact, forward))
        reached = fact["tail" if forward else "head"]
    return Link(" ".join(steps), (starts, stops), "; ".join(fact["sentence"] for fact in facts))


def _single(pair: Pair, fact: Row) -> Iterator[Link]:
    if fact["relation"] is None:
        yield Link("sentence", (_places(fact["spans"], 0), _places(fact["spans"], 1)), fact["sentence"])
        return
    heads, tails = ([_places(fact["spans"], side, roles) for side in (0, 1)] for roles in (_HEAD, _TAIL))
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


def _places(spans: Sequence[Row], side: int, roles: Sequence[str] = ()) -> Places:
    own = (span for span in spans if span["side"] == SIDES[side] and (not roles or span["role"] in roles))
    return tuple((span["start"], span["end"]) for span in own)


@lru_cache(maxsize=4096)
def _words(text: str) -> frozenset[str]:
    return frozenset(words(text))
