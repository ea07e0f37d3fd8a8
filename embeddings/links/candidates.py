"""What could stand at the far end of an arc: a thing of the right type, where the fact is not stated already."""

from functools import lru_cache

import numpy as np
from scipy import sparse

from kgnli.kg.arrays import NO_ID, Ids

_LEAST_SHARED = 0.02


def in_both_directions(facts: Ids, relations: int) -> Ids:
    """As rows of a source, an arc and a target."""
    return np.concatenate((facts, facts[:, ::-1] + (0, relations, 0)))


class Candidates:
    def __init__(self, facts: Ids, types: Ids, relations: int) -> None:
        self.arcs = 2 * relations
        self._types = types
        sources, arcs, targets = in_both_directions(facts, relations).T
        keys = sources * self.arcs + arcs
        order = np.argsort(keys, kind="stable")
        self._keys = keys[order]
        self._targets = targets[order]
        self._ends = sparse.csr_array((np.ones(len(arcs), bool), (arcs, targets)), (self.arcs, len(types)))
        self.fitting = lru_cache(maxsize=256)(self._fitting)

    def stated(self, source: int, arc: int) -> Ids:
        key = source * self.arcs + arc
        return np.asarray(self._targets[slice(*self._keys.searchsorted((key, key + 1)))])

    def seen(self, arc: int) -> Ids:
        """All that it is stated to lead to."""
        return np.asarray(self._ends.indices[slice(*self._ends.indptr[arc : arc + 2])], np.int64)

    def is_open(self, source: int, arc: int) -> np.ndarray:
        """For each row."""
        found = self.fitting(arc).copy()
        found[self.stated(source, arc)] = False
        found[source] = False
        return found

    def _fitting(self, arc: int) -> np.ndarray:
        """A thing with no type fits if it has a role that this arc's targets often have too."""
        seen = self.seen(arc)
        is_seen = np.zeros(len(self._types), np.float32)
        is_seen[seen] = 1
        is_alike = self._ends @ is_seen > _LEAST_SHARED * np.minimum(np.diff(self._ends.indptr), len(seen))
        has_role = is_alike.astype(np.float32) @ self._ends > 0
        return np.asarray(np.isin(self._types, self._types[seen]) & (has_role | (self._types != NO_ID)))
