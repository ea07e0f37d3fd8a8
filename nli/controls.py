"""The `shuffled` control: each example gets the facts of another that shares neither of its sentences."""

import hashlib
import heapq
import random
from collections.abc import Iterable
from typing import Generic, TypeVar

from kgnli.nli.examples import Example
from kgnli.nli.links import moved

_MOST_DONORS = 10_000

# Any tuple that starts with its premise and its hypothesis.
Texts = TypeVar("Texts", bound=tuple[object, ...])


def draw(texts: tuple[object, ...], seed: int, purpose: str) -> float:
    """A number in [0, 1) from the seed and an example's text, never from its position."""
    digest = hashlib.blake2b(f"{seed}|{purpose}|{texts[0]}|{texts[1]}".encode(), digest_size=6).digest()
    return int.from_bytes(digest) / 2**48


class Donors(Generic[Texts]):
    """Who lends to whom depends on the texts alone, so it can be found again from a run's stored predictions."""

    def __init__(self, examples: Iterable[Texts], seed: int) -> None:
        self._seed = seed
        self._donors = heapq.nsmallest(_MOST_DONORS, examples, key=lambda example: draw(example, seed, "donor"))

    def of(self, example: tuple[object, ...]) -> Texts | None:
        start = int(draw(example, self._seed, "receiver") * len(self._donors))
        for step in range(len(self._donors)):
            donor = self._donors[(start + step) % len(self._donors)]
            if donor[0] != example[0] and (donor[1] != example[1] or not example[1]):
                return donor
        return None


def with_facts_of(donor: Example | None, example: Example, seed: int) -> Example:
    if donor is None:
        return Example(*example[:3])
    links = donor.links and moved(donor.links, example[:2], random.Random(draw(example, seed, "words")))
    return example._replace(facts=donor.facts, concepts=donor.concepts, links=links)
