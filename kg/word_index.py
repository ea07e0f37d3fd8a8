"""The words of the KGs' names, each with the concepts that hold it."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kgnli.kg.arrays import Ids, distinct, mapped_strings, position, ranges, sorted_strings, string_buffers

_SPLIT_AT_ONCE = 1 << 18


class WordIndex:
    """A concept is listed once for each time that it holds the word."""

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.words = mapped_strings(arrays, "words")
        self.starts: Ids = arrays["starts"]
        self.concepts: Ids = arrays["concepts"]

    def concepts_with(self, word: str) -> Ids:
        at = position(self.words, word)
        return self._holders(np.array([] if at is None else [at], np.int64))

    def concepts_with_part(self, letters: str) -> Ids:
        """Those with a word that has these letters in it."""
        return self._holders(np.flatnonzero(pc.match_substring(self.words, letters)))

    def _holders(self, words: Ids) -> Ids:
        return distinct(self.concepts[ranges(self.starts[words], self.starts[words + 1])])


def split_words(texts: pa.Array) -> tuple[pa.Array, Ids]:
    """The words of texts in lower case, and for each its text."""
    is_unusual = pc.invert(pc.match_substring_regex(texts, "^[a-z0-9 ]*$"))
    spaced = pc.replace_substring_regex(texts.filter(is_unusual), r"[^\p{L}\p{M}\p{N}]+", " ")
    split = pc.split_pattern(pc.replace_with_mask(texts, is_unusual, spaced), " ")
    is_word = pc.not_equal(split.flatten(), "")
    return split.flatten().filter(is_word), split.value_parent_indices().filter(is_word).to_numpy()


def build_word_index(names: pa.Array) -> dict[str, np.ndarray]:
    held = []
    holders = []
    for start in range(0, len(names), _SPLIT_AT_ONCE):
        own, places = split_words(names[start : start + _SPLIT_AT_ONCE])
        held.append(own)
        holders.append((start + places).astype(np.int32))
    words, numbers = sorted_strings(pa.concat_arrays(held))
    postings = np.sort(numbers[:-1].astype(np.int64) << 32 | np.concatenate(holders))
    return {
        **string_buffers(words, "words"),
        "starts": np.searchsorted(postings, np.arange(len(words) + 1) << 32),
        "concepts": postings.astype(np.int32),
    }
