"""Arrays of ids and of sorted strings, of which the store and its indexes are made."""

from bisect import bisect_left
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Ids = NDArray[np.integer[Any]]
NO_ID = -1  # As an index, it reads an array's last place, so a mapping of ids has one more place for it.


def ranges(starts: Ids, stops: Ids) -> Ids:
    """Every `range(start, stop)`, joined."""
    lengths = stops - starts
    joined: Ids = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())
    return joined


def slices(ids: Ids, starts: Ids, stops: Ids) -> Ids:
    """`ids[ranges(starts, stops)]`, which this is faster than for a few long runs."""
    runs = map(slice, starts.tolist(), stops.tolist())
    return np.concatenate([ids[:0], *(ids[run] for run in runs)], dtype=np.int64)


def distinct(*parts: Ids) -> Ids:
    """All their ids once, in order. `np.unique` hashes them, which takes 20 to 50 times as long as this sort."""
    ids = np.sort(np.concatenate(parts or [np.empty(0, np.int64)]))
    return np.append(ids[:1], ids[1:].compress(ids[1:] != ids[:-1]))


def mapping_of(new_ids: Ids, absent: int = NO_ID) -> Ids:
    return np.append(new_ids, absent).astype(np.int32)


def ranks_of(order: Ids) -> Ids:
    """The mapping from each id to its place in `order`."""
    ranks = np.full(len(order) + 1, NO_ID, np.int32)
    ranks[order] = np.arange(len(order))
    return ranks


def taken(values: pa.Array, ids: Ids) -> pa.Array:
    """Null where the id is NO_ID."""
    absent = ids == NO_ID
    return values.take(pa.array(ids, mask=absent if absent.any() else None))


def position(strings: pa.Array, text: str) -> int | None:
    at = bisect_left(strings, text, key=lambda scalar: scalar.as_py())
    return at if at < len(strings) and strings[at].as_py() == text else None


def sorted_strings(strings: pa.Array) -> tuple[pa.Array, Ids]:
    """Each of them once, by code point, and the mapping to those places."""
    found = strings.dictionary_encode()
    order = pc.sort_indices(found.dictionary).to_numpy()
    return found.dictionary.take(order), mapping_of(ranks_of(order)[found.indices.to_numpy()])


def converted(texts: pa.Array, usual: pa.Array, is_usual: pa.Array, convert: Callable[[str], str]) -> pa.Array:
    """`usual` where that is right, and elsewhere what Python makes of the text, which is slower."""
    is_unusual = pc.invert(is_usual)
    others = pa.array(map(convert, texts.filter(is_unusual).to_pylist()), usual.type)
    return pc.replace_with_mask(usual, is_unusual, others)


def string_buffers(strings: pa.Array, name: str) -> dict[str, np.ndarray]:
    """As two arrays, which `mapped_strings` joins again."""
    _, offsets, letters = pa.concat_arrays([strings.cast(pa.large_string())]).buffers()
    return {
        f"{name}_offsets": np.frombuffer(offsets, np.int64)[: len(strings) + 1],
        f"{name}_letters": np.frombuffer(letters or b"", np.uint8),
    }


def mapped_strings(arrays: Mapping[str, np.ndarray], name: str) -> pa.Array:
    offsets = arrays[f"{name}_offsets"]
    return pa.LargeStringArray.from_buffers(len(offsets) - 1, *map(pa.py_buffer, (offsets, arrays[f"{name}_letters"])))
