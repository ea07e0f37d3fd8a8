"""The KGs' names and aliases in a trie, under keys that have no case, accents or punctuation."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

import marisa_trie
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from kgnli.kg.arrays import NO_ID, Ids, converted, distinct
from kgnli.kg.derived import Arrays, derived
from kgnli.kg.text import folded
from kgnli.kg.union import GraphUnion

# A word, with the signs that set `C++`, `C#` and `Na+` apart.
TOKEN = regex.compile(r"[\p{L}\p{M}\p{N}]+(?:(?<=\p{L})(?:\+\+?|#)(?![\p{L}\p{N}+#]))?")
# Words on either side of these belong to one name only if the name has them too.
BREAK = r'[,;:!?()"]|([a-zA-Z]{4}|\b[a-z]{3})\.'
APOSTROPHE = r"\w['’ʼ`]\w"  # noqa: RUF001
ALIAS = 1
CAPITALISED = 2
BROKEN = 4
ELIDED = 8
_TOLD_BY = 40  # Characters: enough of a name to tell whether a text may hold it.


class Entry(NamedTuple):
    concept: int
    flags: int


class NameIndex:
    def __init__(self, graphs: GraphUnion, stop_words: frozenset[str]) -> None:
        settings = ["names", sorted(stop_words)]
        self._arrays = derived(graphs, settings, lambda: _build(graphs, stop_words))
        self._trie = open_trie(self._arrays["trie"])
        self._irregular = open_trie(self._arrays["irregular"])
        self.look_up = lru_cache(maxsize=200_000)(self._look_up)

    @property
    def whole_names(self) -> Ids:
        """The concepts that their words do not tell from others: `C++`, `vitamin A`, `Up`."""
        return self._arrays["whole_names"]

    @property
    def is_proper(self) -> np.ndarray:
        """For each concept, whether its KG writes it with a capital."""
        return self._arrays["is_proper"]

    def may_hold_irregular(self, text: str) -> bool:
        """For ASCII text: whether it may name something by an alias, without its accents, or by more than its words."""
        tokens = TOKEN.findall(text.lower())
        spaced = " ".join([*tokens, ""])
        starts = accumulate((len(token) + 1 for token in tokens), initial=0)
        return any(self._irregular.prefixes(spaced[start : start + _TOLD_BY]) for start in starts)

    def starting_with(self, key: str) -> Iterator[tuple[str, list[Entry]]]:
        return ((each, self._entries(at)) for each, at in self._trie.iteritems(key))

    def _look_up(self, key: str) -> tuple[list[Entry], bool]:
        """The names with this key, and whether a longer one starts with it."""
        at = self._trie.get(key)
        return [] if at is None else self._entries(at), next(self._trie.iterkeys(f"{key} "), None) is not None

    def _entries(self, at: int) -> list[Entry]:
        own = slice(*self._arrays["starts"][at : at + 2])
        return list(map(Entry, self._arrays["concepts"][own].tolist(), self._arrays["flags"][own].tolist()))


def key_of(name: str) -> str:
    return " ".join(map(folded, TOKEN.findall(name)))


def make_trie(keys: list[str]) -> tuple[np.ndarray, Ids]:
    """The trie's bytes, and the number that it gives each key."""
    trie = marisa_trie.Trie(keys, num_tries=1)
    return np.frombuffer(trie.tobytes(), np.uint8), np.fromiter(map(trie.key_id, keys), np.int32, len(keys))


def open_trie(content: np.ndarray) -> Any:
    """It reads `content` where that lies, so the caller must keep it."""
    return marisa_trie.Trie().map(content.data)


def _build(graphs: GraphUnion, stop_words: frozenset[str]) -> Arrays:
    is_named, capitalised = (np.zeros(graphs.nothing + 1, bool) for _ in range(2))
    is_named[graphs.head[graphs.triples]] = is_named[graphs.tail[graphs.triples]] = True
    texts = []
    concepts = []
    flags = []
    for graph, numbering in zip(graphs.graphs, graphs.numbering, strict=True):
        concept_of_node = numbering[graph.node_concept]
        has_capital = np.append(pc.not_equal(pc.utf8_lower(graph.spellings), graph.spellings), False)
        for end in ("head", "tail"):
            is_proper = has_capital[graph.columns[f"{end}_spelling"]] & (graph.relation != NO_ID)
            capitalised[concept_of_node[graph.columns[end][is_proper]]] = True
        aliases = graph.nodes["aliases"]
        owners = concept_of_node[aliases.value_parent_indices().to_numpy()]
        own = aliases.flatten().filter(is_named[owners]).cast(pa.large_string())
        texts.append(own)
        concepts.append(owners[is_named[owners]])
        flags.append(ALIAS + CAPITALISED * np.asarray(pc.not_equal(pc.utf8_lower(own), own)))
    named = np.flatnonzero(is_named)
    text = pa.concat_arrays([graphs.names.take(named), *texts])
    concept = np.concatenate([named, *concepts])
    flag = np.concatenate([CAPITALISED * capitalised[named], *flags])
    flag += BROKEN * np.asarray(pc.match_substring_regex(text, BREAK))
    flag += ELIDED * np.asarray(pc.match_substring_regex(text, APOSTROPHE))
    keys = _keys(text)
    found = keys.dictionary_encode()
    trie, numbers = make_trie(found.dictionary.to_pylist())
    number = numbers[found.indices.to_numpy()]
    order = np.argsort(number, kind="stable")
    whole = _whole_names(keys[: len(named)], named, capitalised, stop_words)
    is_irregular = (flag & ALIAS > 0) | np.isin(concept, whole) | ~np.asarray(pc.string_is_ascii(text))
    # A lone stop word names nothing unless the KG gives it a capital.
    is_irregular &= (flag & CAPITALISED > 0) | ~np.asarray(pc.is_in(keys, pa.array(stop_words, keys.type)))
    return {
        "irregular": make_trie([f"{key} "[:_TOLD_BY] for key in keys.filter(is_irregular).to_pylist()])[0],
        "trie": trie,
        "starts": np.searchsorted(number[order], np.arange(len(numbers) + 1)).astype(np.int32),
        "concepts": concept[order].astype(np.int32),
        "flags": flag[order].astype(np.uint8),
        "is_proper": capitalised,
        "whole_names": whole,
    }


def _keys(names: pa.Array) -> pa.Array:
    """As `key_of`, which most names can do without."""
    return converted(names, names, pc.match_substring_regex(names, "^[a-z0-9]+( [a-z0-9]+)*$"), key_of)


def _whole_names(keys: pa.Array, concepts: Ids, capitalised: np.ndarray, stop_words: frozenset[str]) -> Ids:
    # The s of `McDonald's` is no letter of its own.
    has_sign = np.asarray(pc.match_substring_regex(keys, "[+#]|(^| )[a-rt-z]$|^s$"))
    proper = np.flatnonzero(capitalised[concepts])
    only_stop_words = [stop_words.issuperset(key.split()) for key in keys.take(proper).to_pylist()]
    return distinct(concepts[has_sign], concepts[proper[np.array(only_stop_words, bool)]])
