"""The model's gate: its answers with and without facts are weighed, so that a sure model is not talked out of one."""

import json
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from scipy.special import softmax

from kgnli.io.atomic import write_json
from kgnli.io.checksums import verify_checksums, write_checksums
from kgnli.io.errors import InputError

FORMAT_VERSION = 1
MANIFEST = "gate.json"
_TRUSTS = (0, 0.25, 0.5, 0.75, 1, 1.5, 3, 10)
_POWERS = (1, 2, 4, 8, 32, 1000)
_REMEDY = "Make one with `kgnli fit EXAMPLES --model MODEL -o DIR`."


class Opinions(NamedTuple):
    """A model's log probabilities for one question's choices."""

    without: Sequence[float]
    with_facts: Sequence[float]
    relevance: float  # Of the best fact shown.


class Gate(NamedTuple):
    """The defaults were chosen on OpenBookQA's training questions, with its own facts and with ConceptNet."""

    trust: float = 1
    power: float = 8

    def weight(self, opinions: Opinions) -> float:
        """Of the answer with facts. It needs a model that is sure with them, and is not sure without them."""
        without, with_facts = (np.exp(max(each)) for each in opinions[:2])
        return float(min(self.trust * opinions.relevance**6 * with_facts * (1 - without**self.power), 1))

    def weighed(self, opinions: Opinions) -> np.ndarray:
        """The choices' probabilities."""
        weight = self.weight(opinions)
        return np.asarray(softmax((1 - weight) * np.array(opinions.without) + weight * np.array(opinions.with_facts)))

    def accuracy(self, examples: Sequence[tuple[Opinions, Sequence[bool]]]) -> float:
        """Each example says which of its choices are right."""
        return float(np.mean([is_right[int(self.weighed(opinions).argmax())] for opinions, is_right in examples]))

    @classmethod
    def fitted(cls, examples: Sequence[tuple[Opinions, Sequence[bool]]]) -> Self:
        """By the mean probability of a right choice, which on few examples varies less than the accuracy does."""
        gates = [cls(), *(cls(*each) for each in product(_TRUSTS, _POWERS))]
        return max(gates, key=lambda gate: sum(gate.weighed(opinions) @ is_right for opinions, is_right in examples))

    @classmethod
    def read(cls, folder: Path) -> Self:
        if not (folder / MANIFEST).is_file():
            raise InputError("this is no fitted gate", _REMEDY, file=folder)
        verify_checksums(folder, _REMEDY)
        stored = json.loads((folder / MANIFEST).read_bytes())
        if stored["format_version"] > FORMAT_VERSION:
            raise InputError("a later kgnli fitted this gate", "Upgrade kgnli.", file=folder)
        return cls(stored["trust"], stored["power"])

    def write(self, folder: Path) -> None:
        write_json(folder / MANIFEST, {"format_version": FORMAT_VERSION, **self._asdict()})
        write_checksums(folder)
