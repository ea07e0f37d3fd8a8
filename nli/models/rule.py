"""A baseline that reads the facts and nothing else. A model that does not beat it has learnt little more than it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from kgnli.nli.examples import Example
from kgnli.nli.links import Link
from kgnli.nli.options import RunOptions

ENTAILMENT = "entailment"
CONTRADICTION = "contradiction"
_ENTAILING = {"synonym>", "<synonym", "isa>"}
_OPPOSING = {"antonym>", "<antonym"}


def entails(links: Iterable[Link]) -> bool:
    """One edge leads from a word of the premise to a synonym or a broader word, and none leads to an antonym."""
    kinds = {link.kind for link in links}
    return bool(kinds & _ENTAILING) and not kinds & _OPPOSING


class Rule:
    limit = ""

    def __init__(self, options: RunOptions, labels: list[str], answers: Sequence[str]) -> None:
        """`answers` has the label for a pair that `entails`, and the one for any other."""
        self.options = options
        self.labels = labels
        self.answers = list(answers)

    @classmethod
    def create(cls, options: RunOptions, labels: list[str], training: Iterable[Example]) -> Self:
        """Where the labels lack entailment or contradiction, the commonest among such training pairs stands in."""
        counts = Counter[tuple[bool, str | None]]()
        if not {ENTAILMENT, CONTRADICTION} <= set(labels):
            counts.update((entails(each.links), each.label) for each in training)
        yes = max(labels, key=lambda label: (label == ENTAILMENT, counts[True, label], -counts[False, label]))
        no = max(labels, key=lambda label: (label != yes, label == CONTRADICTION, counts[False, label]))
        return cls(options, labels, (yes, no))

    @classmethod
    def load(cls, options: RunOptions, saved: dict[str, Any], folder: Path, device: str) -> Self:
        return cls(options, saved["labels"], saved["answers"])

    def save(self, folder: Path) -> dict[str, Any]:
        return {"answers": self.answers}

    def probabilities(self, examples: Sequence[Example]) -> NDArray[np.float32]:
        chosen = [self.labels.index(self.answers[not entails(each.links)]) for each in examples]
        return np.eye(len(self.labels), dtype=np.float32)[chosen]

    def truncated(self, examples: Sequence[Example]) -> list[bool]:
        return [False] * len(examples)
