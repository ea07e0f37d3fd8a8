"""Concept vectors that others have published: Numberbatch's text, and a pandas HDF5 frame such as ConceptNet-PPMI."""

import shutil
import tempfile
from collections.abc import Callable, Collection, Container
from typing import Any

import numpy as np

from kgnli.embeddings.vectors import NamedVectors, read_text_vectors
from kgnli.io.errors import InputError
from kgnli.io.extras import needing_extra
from kgnli.io.sources import Source
from kgnli.kg.text import concept_name

_HDF5 = b"\x89HDF\r\n\x1a\n"
_ROWS_AT_ONCE = 50_000


def is_hdf5(source: Source) -> bool:
    return source.start() == _HDF5


def read_concept_vectors(source: Source, wanted: Container[str], languages: Collection[str]) -> NamedVectors:
    """Terms are written `ice_cream` or `/c/en/ice_cream`; those of other languages are passed over."""

    def name_of(term: str) -> str:
        if not term.startswith("/c/"):
            return concept_name(term)
        language, _, name = term[3:].partition("/")
        return concept_name(name) if language in languages else ""

    source = source.file()
    if not is_hdf5(source):
        return read_text_vectors(source, wanted, name_of)
    with needing_extra("hdf5"):
        import h5py

    # HDF5 needs to seek, which a compressed stream cannot.
    with source.open() as stream, tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        try:
            with h5py.File(copy) as file:
                return _read_frame(file, wanted, name_of, source)
        except (OSError, UnicodeError) as error:
            raise InputError(f"the file is cut short or damaged ({error})", "Download it again.", file=source) from None


def _read_frame(file: Any, wanted: Container[str], name_of: Callable[[str], str], source: Source) -> NamedVectors:
    """pandas would unpickle the frame's attributes, and so run whatever they hold. h5py reads only the two arrays."""
    frames = [group for group in file.values() if hasattr(group, "keys") and {"axis1", "block0_values"} <= set(group)]
    terms, values = (frames[0]["axis1"], frames[0]["block0_values"]) if len(frames) == 1 else (None, None)
    if (
        terms is None
        or values is None
        or (terms.dtype.kind, values.dtype.kind) != ("S", "f")
        or "block1_values" in frames[0]
    ):
        remedy = (
            "Save one frame of floats, with the terms as its index, in pandas's `fixed` format; or save it as text."
        )
        raise InputError("this HDF5 file is no table of vectors", remedy, file=source)
    rows: dict[str, int] = {}
    for row, term in enumerate(terms[:]):
        name = name_of(term.decode())
        if name in wanted:
            rows.setdefault(name, row)
    if not rows:
        raise InputError("none of the data's concepts has a vector here", "Check the file's language.", file=source)
    chosen = np.fromiter(rows.values(), np.int64)
    blocks = (
        values[start : start + _ROWS_AT_ONCE][chosen[chosen // _ROWS_AT_ONCE == at] - start].astype(np.float32)
        for at, start in enumerate(range(0, len(values), _ROWS_AT_ONCE))
    )
    vectors = np.concatenate(list(blocks))
    faulty = np.flatnonzero(~np.isfinite(vectors).all(axis=1))
    if len(faulty):
        raise InputError(f"the vector of '{list(rows)[faulty[0]]}' has gaps", "Fill or drop that row.", file=source)
    return NamedVectors(list(rows), vectors)
