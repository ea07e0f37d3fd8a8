"""Facts' vectors in a FAISS index, searched exactly within a set of candidates."""

import errno
import json
from functools import cache
from pathlib import Path
from typing import Any

import faiss
import numpy as np
import torch

from embeddings.text.encoder import Vectors
from kg.store import Ids
from kgio.atomic import write_json
from kgio.errors import InputError
from kgio.progress import log

FORMAT_VERSION = 1
MANIFEST = "index.json"
_ABSENT = -1
_SCORED_AT_ONCE = 16_384  # Bounds the memory that a hub concept takes.


class FactIndex:
    """A flat inner-product index with one row for each distinct sentence, and each fact's row in it."""

    def __init__(self, facts: int) -> None:
        self._row = np.full(facts, _ABSENT, np.int32)
        self._faiss: Any = None

    def __len__(self) -> int:
        return int((self._row != _ABSENT).sum())

    def missing(self, facts: Ids) -> Ids:
        return np.compress(self._row[facts] == _ABSENT, facts)

    def add(self, vectors: Vectors) -> range:
        """Store vectors, and return their rows for `assign`."""
        if self._faiss is None:
            self._faiss = faiss.IndexFlatIP(vectors.shape[1])
        self._faiss.add(vectors)
        return range(self._faiss.ntotal - len(vectors), self._faiss.ntotal)

    def assign(self, facts: Ids, rows: Ids) -> None:
        self._row[facts] = rows

    def vectors(self, facts: Ids) -> torch.Tensor:
        return self._matrix().index_select(0, torch.from_numpy(self._row[facts]))

    def nearest(self, queries: torch.Tensor, candidates: Ids) -> tuple[list[int], list[float]]:
        """For each query, the candidate with the largest inner product, and that product. Ties go to the earlier."""
        best = torch.full((len(queries),), -torch.inf)
        winner = torch.zeros(len(queries), dtype=torch.int64)
        for start in range(0, len(candidates), _SCORED_AT_ONCE):
            scores, places = _search(queries, self.vectors(candidates[start : start + _SCORED_AT_ONCE]))
            winner = torch.where(scores > best, places + start, winner)
            best = torch.maximum(best, scores)
        return candidates[winner.numpy()].tolist(), best.tolist()

    def save(self, folder: Path, about: dict[str, Any]) -> None:
        """Rows are stored in the order of their facts, so that the files do not depend on what was cached."""
        facts = np.flatnonzero(self._row != _ABSENT)
        if len(facts):
            self._sort_rows(facts)
            try:
                faiss.write_index(self._faiss, str(folder / "facts.faiss"))
            except RuntimeError as error:
                raise OSError(errno.EIO, str(error)) from error
        np.save(folder / "rows.npy", self._row)
        write_json(folder / MANIFEST, {"format_version": FORMAT_VERSION, "facts": len(facts), **about})

    @classmethod
    def open(cls, folder: Path) -> tuple["FactIndex", dict[str, Any]]:
        """A saved index, memory-mapped and closed to additions, and its manifest."""
        index = cls(0)
        try:
            manifest = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
            if manifest["format_version"] > FORMAT_VERSION:
                raise ValueError("a later kgnli wrote it")
            index._row = np.load(folder / "rows.npy")
            if manifest["facts"]:
                index._faiss = faiss.read_index(str(folder / "facts.faiss"), faiss.IO_FLAG_MMAP_IFC)
        except (OSError, ValueError, EOFError, RuntimeError) as error:
            remedy = "Delete the folder and run `dvc repro`."
            raise InputError(f"the index cannot be opened ({error})", remedy, file=folder) from error
        return index, manifest

    def _matrix(self) -> torch.Tensor:
        """The index's own memory, not a copy."""
        rows, dimension = self._faiss.ntotal, self._faiss.d
        return torch.from_numpy(faiss.rev_swig_ptr(self._faiss.get_xb(), rows * dimension).reshape(rows, dimension))

    def _sort_rows(self, facts: Ids) -> None:
        """In place, a few columns at a time: the index may be most of the memory."""
        used, first = np.unique(self._row[facts], return_index=True)
        order, matrix = used[np.argsort(first)], self._matrix().numpy()
        for column in range(0, matrix.shape[1], 32):
            matrix[: len(order), column : column + 32] = matrix[order, column : column + 32]
        moved = np.empty(len(matrix), np.int32)
        moved[order] = np.arange(len(order))
        self._row[facts] = moved[self._row[facts]]


def _search(queries: torch.Tensor, vectors: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    if queries.is_cuda and (resources := gpu_resources()):
        return _search_faiss_gpu(resources, queries.cpu(), vectors)
    scores, places = (queries @ vectors.to(queries.device).T).max(dim=1)
    return scores.cpu(), places.cpu()


def _search_faiss_gpu(
    resources: Any, queries: torch.Tensor, vectors: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    """GPU indexes ignore id selectors, so the candidates' vectors are passed. Their order among ties is arbitrary."""
    few = min(8, len(vectors))
    scores, places = faiss.knn_gpu(resources, queries.numpy(), vectors.numpy(), few, metric=faiss.METRIC_INNER_PRODUCT)
    earliest = np.where(scores == scores[:, :1], places, len(vectors)).min(axis=1)
    return torch.from_numpy(scores[:, 0]), torch.from_numpy(earliest)


@cache
def gpu_resources() -> Any:
    present = hasattr(faiss, "StandardGpuResources") and faiss.get_num_gpus() > 0
    log.info("Search: %s", "faiss-gpu" if present else "torch on cuda (faiss-gpu is not installed)")
    return faiss.StandardGpuResources() if present else None
