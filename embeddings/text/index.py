"""Facts' vectors on disk, saved as a FAISS index, and searched exactly within a set of candidates."""

import json
import struct
import tempfile
import weakref
from pathlib import Path
from typing import IO, Any

import faiss
import numpy as np
import torch

from kgnli.embeddings.text.encoder import Vectors
from kgnli.io.atomic import write_json
from kgnli.io.cache import cache_root
from kgnli.io.checksums import verify_checksums, write_checksums
from kgnli.io.errors import InputError
from kgnli.kg.arrays import Ids

FORMAT_VERSION = 2  # 1 has no checksums.
MANIFEST = "index.json"
_REBUILD = "Delete the index's folder and run `dvc repro`."
_ABSENT = -1
_SCORED_AT_ONCE = {"cpu": 512, "cuda": 65_536, "mps": 65_536}  # On a CPU, the gathered vectors stay in its cache.
_SAVED_AT_ONCE = 16_384


class FactIndex:
    """A row for each distinct sentence, and each fact's row. The rows are always mapped from a file."""

    def __init__(self, facts: int) -> None:
        self._row = np.full(facts, _ABSENT, np.int32)
        self._shape = (0, 0)
        self._mapped: Vectors | None = None
        self._scratch: IO[bytes] | None = None
        self._opened: Any = None  # Owns the mapping of a saved index.

    def __len__(self) -> int:
        return int((self._row != _ABSENT).sum())

    def missing(self, facts: Ids) -> Ids:
        return np.compress(self._row[facts] == _ABSENT, facts)

    def add(self, vectors: Vectors) -> range:
        """Store vectors, and return their rows for `assign`."""
        if self._scratch is None:
            # The system's folder for temporary files is often memory.
            folder = cache_root() / "vectors"
            folder.mkdir(parents=True, exist_ok=True)
            self._scratch = tempfile.TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115
            weakref.finalize(self, self._scratch.close)
        first = self._shape[0]
        self._scratch.seek(first * vectors[0].nbytes)  # Over whatever a full disk left.
        unwritten = memoryview(vectors.tobytes())
        while unwritten:
            unwritten = unwritten[self._scratch.write(unwritten) :]
        self._shape = (first + len(vectors), vectors.shape[1])
        self._mapped = None
        return range(first, self._shape[0])

    def assign(self, facts: Ids, rows: Ids) -> None:
        self._row[facts] = rows

    def vectors(self, facts: Ids) -> torch.Tensor:
        # As bytes, because FAISS's header leaves the floats unaligned, and `take` would first copy all of them.
        return torch.from_numpy(self._matrix().view(np.uint8).take(self._row[facts], axis=0).view(np.float32))

    def nearest(self, parts: torch.Tensor, mixes: torch.Tensor, candidates: Ids) -> tuple[list[int], list[float]]:
        """For each row of `mixes @ parts`, the candidate with the largest inner product, and that product.

        The parts are scored and their scores mixed, as there are fewer of them. Ties go to the earlier candidate.
        """
        size = _SCORED_AT_ONCE[parts.device.type]
        blocks = (self.vectors(candidates[start : start + size]) for start in range(0, len(candidates), size))
        scores = (mixes @ torch.cat([parts @ block.to(parts.device).T for block in blocks], dim=1)).cpu().numpy()
        winners = scores.argmax(axis=1)
        return candidates[winners].tolist(), scores[np.arange(len(scores)), winners].tolist()

    def save(self, folder: Path, about: dict[str, Any]) -> None:
        """Rows are stored in the order of their facts, so that the files do not depend on what was cached."""
        facts = np.flatnonzero(self._row != _ABSENT)
        stored = self._row.copy()
        if len(facts):
            used, first, place = np.unique(self._row[facts], return_index=True, return_inverse=True)
            order = np.argsort(first)
            stored[facts] = np.argsort(order)[place]
            with (folder / "facts.faiss").open("wb") as file:
                file.write(_flat_header(len(used), self._shape[1]))
                for start in range(0, len(used), _SAVED_AT_ONCE):
                    file.write(self._matrix()[used[order[start : start + _SAVED_AT_ONCE]]].data)
        np.save(folder / "rows.npy", stored)
        write_json(folder / MANIFEST, {"format_version": FORMAT_VERSION, "facts": len(facts), **about})
        write_checksums(folder)

    @classmethod
    def open(cls, folder: Path) -> tuple["FactIndex", dict[str, Any]]:
        """A saved index, closed to additions, and its manifest."""
        index = cls(0)
        try:
            manifest = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
            if manifest["format_version"] > FORMAT_VERSION:
                raise InputError("a later kgnli wrote this index", "Upgrade kgnli.", file=folder)
            if manifest["format_version"] > 1:
                verify_checksums(folder, _REBUILD)
            index._row = np.load(folder / "rows.npy")
            if manifest["facts"]:
                index._opened = flat = faiss.read_index(str(folder / "facts.faiss"), faiss.IO_FLAG_MMAP_IFC)
                index._mapped = faiss.rev_swig_ptr(index._opened.get_xb(), flat.ntotal * flat.d).reshape(-1, flat.d)
        except InputError:
            raise
        except (OSError, ValueError, LookupError, EOFError, RuntimeError) as error:
            raise InputError(f"the index cannot be opened ({error})", _REBUILD, file=folder) from error
        return index, manifest

    def _matrix(self) -> Vectors:
        if self._mapped is None:
            assert self._scratch, "no vector has been added"
            self._mapped = np.asarray(np.memmap(self._scratch, np.float32, "r", shape=self._shape))
        return self._mapped


def _flat_header(rows: int, dimension: int) -> bytearray:
    """FAISS writes only what is in memory. So this is its file for no rows, with the two counts filled in."""
    header = bytearray(faiss.serialize_index(faiss.IndexFlatIP(dimension)))
    struct.pack_into("=q", header, 8, rows)
    struct.pack_into("=q", header, len(header) - 8, rows * dimension)
    return header
