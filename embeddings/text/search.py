"""Searching all of a KG's vectors with FAISS."""

from typing import Any

import faiss
import numpy as np

from embeddings.text.encoder import Vectors
from embeddings.text.index import FactIndex, gpu_resources
from kg.store import Ids

_ADDED_AT_ONCE = 65_536
_TRAINING_VECTORS_PER_LIST = 40
_SHARE_OF_LISTS_PROBED = 1 / 8
_MOST_ON_A_GPU = 2048


class WholeSearch:
    """Exact, or else through inverted lists of half-precision vectors, of which a query reads an eighth."""

    def __init__(self, index: FactIndex, facts: Ids, exact: bool, on_gpu: bool = False) -> None:
        self._facts = facts
        dimension = index.vectors(facts[:1]).shape[1]
        self._faiss = faiss.IndexFlatIP(dimension) if exact else _trained_lists(index, facts, dimension)
        for start in range(0, len(facts), _ADDED_AT_ONCE):
            self._faiss.add(index.vectors(facts[start : start + _ADDED_AT_ONCE]).numpy())
        resources = gpu_resources() if on_gpu else None
        self._on_gpu = faiss.index_cpu_to_gpu(resources, 0, self._faiss) if resources else None

    def nearest(self, queries: Vectors, count: int) -> tuple[Ids, Vectors]:
        """Facts and their cosines, each (queries, count), best first; -1 where the probed lists run out."""
        # FAISS picks freely among ties, so a few more are fetched, and ordered by id.
        fetched = min(count + 16, len(self._facts))
        index = self._on_gpu if self._on_gpu and fetched <= _MOST_ON_A_GPU else self._faiss
        cosines, places = index.search(queries, fetched)
        order = np.lexsort((places, -cosines))[:, :count]
        places, cosines = np.take_along_axis(places, order, 1), np.take_along_axis(cosines, order, 1)
        return np.where(places < 0, -1, self._facts[places]), cosines


def _trained_lists(index: FactIndex, facts: Ids, dimension: int) -> Any:
    lists = max(1, min(int(len(facts) ** 0.5), len(facts) // _TRAINING_VECTORS_PER_LIST))
    inverted: Any = faiss.index_factory(dimension, f"IVF{lists},SQfp16", faiss.METRIC_INNER_PRODUCT)
    inverted.cp.min_points_per_centroid = 1
    inverted.train(index.vectors(facts[:: max(1, len(facts) // (lists * _TRAINING_VECTORS_PER_LIST))]).numpy())
    inverted.nprobe = max(1, round(lists * _SHARE_OF_LISTS_PROBED))
    return inverted
