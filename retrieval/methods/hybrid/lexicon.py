"""Which stems each concept and fact holds, as sparse matrices."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kgnli.kg.derived import Arrays, derived
from kgnli.kg.store import Ids, distinct, ranges, slices
from kgnli.retrieval.text.analyser import Analyser
from kgnli.retrieval.text.name_index import open_trie
from kgnli.retrieval.text.terms import K1, B, count_terms, idf

Floats = NDArray[np.float32]
_MOST_POSTINGS, _FEWEST_POSTINGS = 12_000, 200  # For a pair, and for each of its stems.


class Lists(NamedTuple):
    """A list of ids for each row, as in a CSR matrix."""

    indptr: Ids
    indices: Ids


class Lexicon:
    def __init__(self, analyser: Analyser) -> None:
        self.network = network = analyser.linker.network
        self.head = network.head
        self.relation = network.relation
        self.tail = network.tail
        self.nothing = network.nothing
        self._arrays = arrays = derived(network.graphs, ["lexicon", analyser.settings], lambda: _build(analyser))
        self._trie = open_trie(arrays["trie"])
        self._term = lru_cache(maxsize=100_000)(self._trie.get)
        self.terms_of = lru_cache(maxsize=100_000)(self._terms_of)
        self.name = lru_cache(maxsize=100_000)(self._name)
        self._of_concept, self._relations_with, self._facts_with, self._concepts_with = (
            Lists(arrays[f"{name}_indptr"], arrays[f"{name}_indices"])
            for name in ("of_concept", "relations_with", "facts_with", "concepts_with")
        )
        self.idf, self.mass, self.circular, self._brevity = (
            arrays[name] for name in ("idf", "mass", "circular", "brevity")
        )
        self.rarest = float(self.idf.max(initial=1))
        self._relations = sum(len(graph.relations) for graph in network.graphs.graphs) + 1

    def known(self, stems: Iterable[str]) -> Ids:
        return np.array(sorted([at for at in map(self._term, stems) if at is not None]), np.int64)

    def holds(self, terms: Ids) -> bool:
        """Whether a fact has one of these terms at an end."""
        return bool((self._facts_with.indptr[terms + 1] > self._facts_with.indptr[terms]).any())

    def is_sentence(self, facts: Ids) -> NDArray[np.bool_]:
        """Also of a triple that its source words itself, as such a sentence says more than its two ends."""
        return np.asarray(self._arrays["is_sentence"].take(facts))

    def ends(self, facts: Ids) -> Ids:
        """A row of heads and a row of tails, in the width that NumPy indexes with."""
        return np.array((self.head.take(facts), self.tail.take(facts)), np.intp)

    def stems_of(self, concept: int) -> list[str]:
        return list(map(self._trie.restore_key, self.terms_of(concept)))

    def made_of(self, terms: Ids) -> Ids:
        """The concepts that have one of these stems and no other."""
        holders, _ = _postings(self._concepts_with, terms)
        return np.compress(self._of_concept.indptr[holders + 1] - self._of_concept.indptr[holders] == 1, holders)

    def bm25(self, terms: Ids, exactly: Ids | None = None) -> tuple[Ids, Floats]:
        """The facts with any of these terms at an end, in order, and their scores. A term counts once in a fact.

        The facts in `exactly` are scored in full, however far down the terms' lists they are.
        """
        # A posting is its fact with its term's place in the low bits, so that one sort groups them.
        bits = len(terms).bit_length()
        listed, lengths = _postings(self._facts_with, terms)
        postings: Ids = listed << bits | np.arange(len(terms)).repeat(lengths)
        if exactly is not None and len(exactly):
            postings = np.append(postings, self._postings_of(exactly, terms, bits))
        postings = distinct(postings)
        holders = postings >> bits
        weights = self.idf[terms].astype(float)
        is_new = np.append(True, holders[1:] != holders[:-1])
        facts = holders.compress(is_new)
        matched = np.bincount(np.cumsum(is_new), weights.take(postings & 2**bits - 1))[1:]
        relations, lengths = _postings(self._relations_with, terms)
        if len(relations):
            matched += np.bincount(relations, weights.repeat(lengths), self._relations).take(self.relation.take(facts))
        return facts, (matched * self._brevity.take(facts)).astype(np.float32)

    def shares(self, terms: Ids) -> tuple[Ids, Floats]:
        """The concepts that hold each of these terms, and the term's share of their stems, weighted by idf."""
        holders, lengths = _postings(self._concepts_with, terms)
        return holders, (self.idf[terms].repeat(lengths) / self.mass.take(holders)).astype(np.float32, copy=False)

    def is_pruned(self, terms: Ids) -> bool:
        return bool((self._facts_with.indptr[terms + 1] - self._facts_with.indptr[terms]).sum() > _MOST_POSTINGS)

    def _terms_of(self, concept: int) -> list[int]:
        start, stop = self._of_concept.indptr[concept : concept + 2].tolist()
        terms: list[int] = self._of_concept.indices[start:stop].tolist()
        return terms

    def _name(self, concept: int) -> str:
        return str(self.network.names[concept].as_py())

    def _postings_of(self, facts: Ids, terms: Ids, bits: int) -> Ids:
        ends = self.ends(facts).ravel()
        starts = self._of_concept.indptr[ends]
        stops = self._of_concept.indptr[ends + 1]
        held = self._of_concept.indices[ranges(starts, stops)]
        places = np.searchsorted(terms, held) % len(terms)
        return np.compress(terms[places] == held, np.repeat(np.tile(facts, 2), stops - starts) << bits | places)


def _postings(columns: Lists, terms: Ids) -> tuple[Ids, Ids]:
    """These terms' lists, and their lengths. The longest are cut, so that a pair's work does not grow with the KG."""
    starts = columns.indptr[terms]
    lengths = columns.indptr[terms + 1] - starts
    if lengths.sum() > _MOST_POSTINGS:
        ordered = np.sort(lengths)
        room = (_MOST_POSTINGS - (np.cumsum(ordered) - ordered)) // np.arange(len(ordered), 0, -1)
        lengths = np.minimum(lengths, max(room[ordered > room][0], _FEWEST_POSTINGS))
    return slices(columns.indices, starts, starts + lengths), lengths


def _shortest_first(matrix: Any, lengths: np.ndarray) -> Lists:
    """For each column its rows, in this order: a stem says most of the shortest names and facts that hold it."""
    order = np.argsort(lengths, kind="stable").astype(np.int32)
    columns = matrix[order].tocsc()
    return Lists(columns.indptr, order[columns.indices])


def _build(analyser: Analyser) -> Arrays:
    network = analyser.linker.network
    counts = count_terms(analyser)
    of_concept, of_relation, in_ends = (each.sign() for each in (counts.concepts, counts.relations, counts.ends))
    uses = np.bincount(network.relation[network.graphs.first], minlength=of_relation.shape[0])
    weights = idf(
        np.minimum(np.bincount(in_ends.indices, minlength=in_ends.shape[1]) + uses @ of_relation, uses.sum()),
        int(uses.sum()),
    )
    sizes = np.diff(of_concept.indptr)
    head = sizes[network.head]
    tail = sizes[network.tail]
    length = np.maximum(head + tail, np.diff(in_ends.indptr)) + np.diff(of_relation.indptr)[network.relation]
    is_sentence = network.tail == network.nothing
    is_sentence[counts.worded] = True
    matrices = {
        "of_concept": of_concept,
        "relations_with": of_relation.tocsc(),
        "facts_with": _shortest_first(in_ends, length),
        "concepts_with": _shortest_first(of_concept, sizes),
    }
    return {
        **{f"{name}_{part}": getattr(matrix, part) for name, matrix in matrices.items() for part in Lists._fields},
        "trie": counts.trie,
        "idf": weights,
        "is_sentence": is_sentence,
        "mass": of_concept @ weights,
        "brevity": (1 / (1 + K1 * (1 - B + B * length / max(length.mean(), 1)))).astype(np.float32),
        # A fact such as `dogs FormOf dog` has no stem at one end that the other lacks. Two things of one name are two.
        "circular": (np.diff(in_ends.indptr) == head) & (head == tail) & (head > 0) & (network.head != network.tail),
    }
