"""The five WordNet features of a pair of words, after Chen et al. (2018)."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kgnli.io.errors import InputError
from kgnli.kg.arrays import Ids
from kgnli.kg.store import Graph
from kgnli.retrieval.text.analyser import Analyser

FEATURES = ("synonym", "antonym", "hypernym", "hyponym", "co_hyponym")
_DEEPEST = 8
_UPWARD = ("isa", "instanceof")


class _Entry(NamedTuple):
    lemmas: set[int]
    senses: set[int]
    antonyms: set[int]  # Lemmas.
    parents: set[int]
    ancestors: dict[int, int]  # Senses, with the fewest steps up to each.


class WordPairs:
    """Chains follow the source's ids, which for WordNet are synsets. So they never slip from sense to sense."""

    def __init__(self, graph: Graph) -> None:
        if not set(_UPWARD) & set(graph.relation_keys):
            raise InputError(f"the KG '{graph.name}' has no `IsA` edges", "Name a KG that was read from WordNet.")
        self._graph = graph
        self.hash = str(graph.manifest["hash"])
        self._analyser = Analyser([graph.manifest["language"]], lemmas=True)
        rows = np.arange(len(graph))
        up = graph.with_relations(rows, _UPWARD)
        against = graph.with_relations(rows, ["antonym"])
        lemmas = np.append(graph.head, graph.tail)
        heads = graph.senses("head")
        tails = graph.senses("tail")
        self._senses = _Lookup(lemmas, np.append(heads, tails))
        self._parents = _Lookup(heads[up], tails[up])
        self._antonyms = _Lookup(graph.head[against], graph.tail[against])
        self._entry = lru_cache(maxsize=100_000)(self._find_entry)
        self._of_pair = lru_cache(maxsize=500_000)(self._compare)

    def __call__(self, premise: Sequence[str], hypothesis: Sequence[str]) -> NDArray[np.float32]:
        """(hypothesis words, premise words, `FEATURES`). `hypernym` says that the hypothesis's word is the broader."""
        features = np.zeros((len(hypothesis), len(premise), len(FEATURES)), np.float32)
        known = [(at, word) for at, word in enumerate(premise) if self._entry(word).senses]
        for row, theirs in enumerate(hypothesis):
            for column, ours in known if self._entry(theirs).senses else ():
                found = self._of_pair(ours, theirs)
                if found:
                    features[row, column] = found
        return features

    def _compare(self, first: str, second: str) -> tuple[float, ...] | None:
        ours = self._entry(first)
        theirs = self._entry(second)
        if ours.lemmas & theirs.lemmas:
            return None

        def above(low: _Entry, high: _Entry) -> float:
            return 1 - min(low.ancestors.get(sense, _DEEPEST) for sense in high.senses) / _DEEPEST

        synonym = bool(ours.senses & theirs.senses)
        antonym = bool(ours.antonyms & theirs.lemmas or theirs.antonyms & ours.lemmas)
        found = (
            synonym,
            antonym,
            above(ours, theirs),
            above(theirs, ours),
            not synonym and bool(ours.parents & theirs.parents),
        )
        return found if any(found) else None

    def _find_entry(self, word: str) -> _Entry:
        lemmas = {at for at in map(self._graph.concept_id, self._analyser.forms(word)) if at is not None}
        senses = level = self._senses.of(lemmas)
        ancestors: dict[int, int] = {}
        for steps in range(1, _DEEPEST):
            level = self._parents.of(level) - ancestors.keys()
            ancestors |= dict.fromkeys(level, steps)
        return _Entry(lemmas, senses, self._antonyms.of(lemmas), self._parents.of(senses), ancestors)


class _Lookup:
    def __init__(self, keys: Ids, values: Ids) -> None:
        order = np.argsort(keys, kind="stable")
        self._keys = keys[order].astype(np.int64)
        self._values = values[order]

    def of(self, keys: set[int]) -> set[int]:
        bounds = (self._keys.searchsorted((key, key + 1)) for key in keys)
        return {value for start, stop in bounds for value in self._values[start:stop].tolist()}
