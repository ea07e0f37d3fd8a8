"""Searching all of a KG's vectors with FAISS."""

from functools import cache
from typing import Any

import faiss
import numpy as np
import torch

from kgnli.embeddings.text.encoder import Vectors
from kgnli.embeddings.text.index import FactIndex
from kgnli.io.progress import log
from kgnli.kg.arrays import Ids

_ADDED_AT_ONCE = 65_536
_TRAINING_VECTORS_PER_LIST = 40
_SHARE_OF_LISTS_PROBED = 1 / 8
_MOST_ON_A_GPU = 2048  # FAISS's limit on k there.
_SHARE_OF_GPU_MEMORY = 1 / 4  # The encoder and FAISS's own scratch space need the rest.


class WholeSearch:
    """On a CPU: exact, or else through inverted lists of half-precision vectors, of which a query reads an eighth.

    On a GPU: exact, over as many vectors at a time as fit.
    """

    def __init__(self, index: FactIndex, facts: Ids, exact: bool, on_gpu: bool = False) -> None:
        self._index = index
        self._facts = facts
        self._exact = exact
        self._dimension = index.vectors(facts[:1]).shape[1]
        self._gpu: Any = _gpu_resources() if on_gpu else None
        self._on_cpu: Any = None
        self._on_gpu: Any = None
        self._gpu_block = 0

    def nearest(self, queries: Vectors, count: int) -> tuple[Ids, Vectors]:
        """Facts and their cosines, each (queries, count), best first; -1 where the probed lists run out."""
        # FAISS picks freely among ties, so a few more are fetched, and ordered by id.
        fetched = min(count + 16, len(self._facts))
        search = self._search_gpu if self._gpu and fetched <= _MOST_ON_A_GPU else self._search_cpu
        cosines, places = search(queries, fetched)
        order = np.lexsort((places, -cosines))[:, :count]
        places = np.take_along_axis(places, order, 1)
        cosines = np.take_along_axis(cosines, order, 1)
        return np.where(places < 0, -1, self._facts[places]), cosines

    def _search_cpu(self, queries: Vectors, count: int) -> tuple[Vectors, Ids]:
        if self._on_cpu is None:
            empty = faiss.IndexFlatIP(self._dimension) if self._exact else self._trained_lists()
            self._on_cpu = self._filled(empty, self._facts)
        cosines, places = self._on_cpu.search(queries, count)
        return cosines, places

    def _search_gpu(self, queries: Vectors, count: int) -> tuple[Vectors, Ids]:
        """The best of each block. A KG that fits in one stays on the GPU."""
        if self._on_gpu is None:
            self._on_gpu = faiss.index_cpu_to_gpu(self._gpu, 0, faiss.IndexFlatIP(self._dimension))
            self._gpu_block = max(1, int(torch.cuda.mem_get_info()[0] * _SHARE_OF_GPU_MEMORY) // (4 * self._dimension))
        best = faiss.ResultHeap(len(queries), count, keep_max=True)
        for start in range(0, len(self._facts), self._gpu_block):
            block = self._facts[start : start + self._gpu_block]
            if self._on_gpu.ntotal != len(self._facts):
                self._on_gpu.reset()
                self._filled(self._on_gpu, block)
            cosines, places = self._on_gpu.search(queries, min(count, len(block)))
            best.add_result(cosines, places + start)
        best.finalize()
        return best.D, best.I

    def _filled(self, empty: Any, facts: Ids) -> Any:
        for start in range(0, len(facts), _ADDED_AT_ONCE):
            empty.add(self._index.vectors(facts[start : start + _ADDED_AT_ONCE]).numpy())
        return empty

    def _trained_lists(self) -> Any:
        facts = self._facts
        lists = max(1, min(int(len(facts) ** 0.5), len(facts) // _TRAINING_VECTORS_PER_LIST))
        inverted: Any = faiss.index_factory(self._dimension, f"IVF{lists},SQfp16", faiss.METRIC_INNER_PRODUCT)
        inverted.cp.min_points_per_centroid = 1
        sample = facts[:: max(1, len(facts) // (lists * _TRAINING_VECTORS_PER_LIST))]
        inverted.train(self._index.vectors(sample).numpy())
        inverted.nprobe = max(1, round(lists * _SHARE_OF_LISTS_PROBED))
        return inverted


@cache
def _gpu_resources() -> Any:
    present = hasattr(faiss, "StandardGpuResources") and faiss.get_num_gpus() > 0
    log.info("Whole-KG search: %s", "faiss-gpu" if present else "on the CPU, as faiss-gpu is not installed")
    return faiss.StandardGpuResources() if present else None
