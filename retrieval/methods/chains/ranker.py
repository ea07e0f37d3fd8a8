"""A path's log odds of being the one that a question asks for: the general weights, and those learnt from examples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from kgnli.io.errors import InputError
from kgnli.retrieval.methods.chains.features import FEATURES, Paths
from kgnli.retrieval.methods.fitted import TABLE, read_fitted
from kgnli.retrieval.methods.weights import default_weights

SLOTS = ("first", "last", "any")  # A step's places in a path.


def general_weights() -> np.ndarray:
    """A feature that has not been fitted yet counts for nothing."""
    weights = default_weights("chains")
    return np.array([weights.get(name, 0) for name in FEATURES], np.float32)


@dataclass(frozen=True)
class Ranker:
    """A row of `table` is for a word or two of the question. Its columns are those that `columns_of` gives."""

    weights: np.ndarray = field(default_factory=general_weights)
    grams: Mapping[str, int] = field(default_factory=dict)
    table: np.ndarray = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    known: np.ndarray = field(default_factory=lambda: np.zeros(0, int))  # Each step's number among those learnt.

    def step_scores(self, grams: Sequence[Sequence[str]]) -> np.ndarray:
        """For each name that a path may start at, the sum of the rows of the words around it."""
        rows = (sorted({self.grams[gram] for gram in own if gram in self.grams}) for own in grams)
        return np.stack([self.table[own].sum(axis=0) for own in rows])

    def scores(self, features: np.ndarray, paths: Paths, learnt: np.ndarray | None) -> np.ndarray:
        scores: np.ndarray = features @ self.weights
        if learnt is not None:
            scores += learnt[paths.start[:, None], columns_of(paths, self.known)].sum(axis=1)
        return scores


def columns_of(paths: Paths, known: np.ndarray) -> np.ndarray:
    """One for each path's length and kind, and then one for each step in each of its slots."""
    steps = known[paths.steps] * len(SLOTS) + 6
    length = paths.steps.shape[1]
    return np.column_stack((2 * (length - 1) + (paths.stop >= 0), steps[:, 0], steps[:, -1] + 1, steps + 2))


def width_for(steps: int) -> int:
    """Step 0 stands for all that were not learnt."""
    return 6 + len(SLOTS) * (steps + 1)


def read_ranker(folder: Path, steps: Sequence[str]) -> Ranker:
    """For a KG with these steps, which need not be all or only those that it was fitted on."""
    stored = read_fitted(folder).get("chains")
    if not stored:
        return Ranker()
    numbers = {name: at for at, name in enumerate(stored["steps"], 1)}
    if numbers.keys().isdisjoint(steps):
        cause = "this ranker was fitted on a KG that has none of these relations"
        raise InputError(cause, "Fit one for this KG with `kgnli fit`.", file=folder)
    weights = np.array([stored["weights"].get(name, 0) for name in FEATURES], np.float32)
    grams = {gram: at for at, gram in enumerate(stored["grams"])}
    known = [numbers.get(name, 0) for name in steps]
    return Ranker(weights, grams, np.load(folder / TABLE), np.array(known))


def write_ranker(ranker: Ranker, folder: Path, steps: Sequence[str]) -> dict[str, Any]:
    """Writes the table, and returns the rest."""
    np.save(folder / TABLE, ranker.table)
    learnt = {number: name for name, number in zip(steps, ranker.known.tolist(), strict=True) if number}
    weights = dict(zip(FEATURES, ranker.weights.tolist(), strict=True))
    return {"weights": weights, "steps": [learnt[number] for number in sorted(learnt)], "grams": list(ranker.grams)}
