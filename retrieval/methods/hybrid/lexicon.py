"""Look-ups in the postings whose work does not grow with the KG."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from kgnli.kg.arrays import Ids, distinct, ranges, slices
from kgnli.retrieval.text.analyser import Analyser
from kgnli.retrieval.text.postings import Lists

Floats = NDArray[np.float32]
_MOST_POSTINGS, _FEWEST_POSTINGS = 12_000, 200  # For a pair, and for each of its stems.


class Lexicon:
    def __init__(self, analyser: Analyser) -> None:
        self.graphs = analyser.linker.graphs
        self.head = self.graphs.head
        self.relation = self.graphs.relation
        self.tail = self.graphs.tail
        self.nothing = self.graphs.nothing
        self._postings = analyser.postings
        self._of_concept = self._postings.of_concept
        self._facts_with = self._postings.facts
        self.idf = self._postings.idf
        self.mass = self._postings.mass
        self.circular = self._postings.circular
        self.is_mostly_sentences = bool(self._postings.is_sentence.mean() > 0.5)
        self.rarest = float(self.idf.max(initial=1, where=self._postings.is_used))
        self.terms_of = lru_cache(maxsize=100_000)(self._terms_of)
        self.name = lru_cache(maxsize=100_000)(self._name)

    def known(self, stems: Iterable[str]) -> Ids:
        terms = np.array(sorted([at for at in map(self._postings.term, stems) if at is not None]), np.int64)
        return terms.compress(self._postings.is_used[terms])

    def holds(self, terms: Ids) -> bool:
        """Whether a fact has one of these terms at an end."""
        return bool((self._facts_with.indptr[terms + 1] > self._facts_with.indptr[terms]).any())

    def is_sentence(self, facts: Ids) -> NDArray[np.bool_]:
        """Also of a triple that its source words itself, as such a sentence says more than its two ends."""
        return np.asarray(self._postings.is_sentence.take(facts))

    def ends(self, facts: Ids) -> Ids:
        """A row of heads and a row of tails, in the width that NumPy indexes with."""
        return np.array((self.head.take(facts), self.tail.take(facts)), np.intp)

    def stems_of(self, concept: int) -> list[str]:
        return list(map(self._postings.stems.restore_key, self.terms_of(concept)))

    def made_of(self, terms: Ids) -> Ids:
        """The concepts that have one of these stems and no other."""
        holders, _ = _listed(self._postings.concepts, terms)
        return np.compress(self._of_concept.indptr[holders + 1] - self._of_concept.indptr[holders] == 1, holders)

    def bm25(self, terms: Ids, exactly: Ids | None = None, counts: np.ndarray | int = 1) -> tuple[Ids, Floats]:
        """The facts with any of these terms at an end, in order, and their scores. A term counts once in a fact.

        The facts in `exactly` are scored in full, however far down the terms' lists they are. `counts` says how
        often the query has each term.
        """
        # A posting is its fact with its term's place in the low bits, so that one sort groups them.
        bits = len(terms).bit_length()
        listed, lengths = _listed(self._facts_with, terms)
        postings: Ids = listed << bits | np.arange(len(terms)).repeat(lengths)
        if exactly is not None and len(exactly):
            postings = np.append(postings, self._postings_of(exactly, terms, bits))
        postings = distinct(postings)
        holders = postings >> bits
        weights = self.idf[terms].astype(float) * counts
        is_new = np.append(True, holders[1:] != holders[:-1])
        facts = holders.compress(is_new)
        matched = np.bincount(np.cumsum(is_new), weights.take(postings & 2**bits - 1))[1:]
        relations, lengths = _listed(self._postings.relations, terms)
        if len(relations):
            matched += np.bincount(relations, weights.repeat(lengths), len(self.graphs.relations) + 1).take(
                self.relation.take(facts)
            )
        return facts, (matched * self._postings.brevity.take(facts)).astype(np.float32)

    def shares(self, terms: Ids) -> tuple[Ids, Floats]:
        """The concepts that hold each of these terms, and the term's share of their stems, weighted by idf."""
        holders, lengths = _listed(self._postings.concepts, terms)
        return holders, (self.idf[terms].repeat(lengths) / self.mass.take(holders)).astype(np.float32, copy=False)

    def is_pruned(self, terms: Ids) -> bool:
        return bool((self._facts_with.indptr[terms + 1] - self._facts_with.indptr[terms]).sum() > _MOST_POSTINGS)

    def _terms_of(self, concept: int) -> list[int]:
        start, stop = self._of_concept.indptr[concept : concept + 2].tolist()
        terms: list[int] = self._of_concept.indices[start:stop].tolist()
        return terms

    def _name(self, concept: int) -> str:
        return str(self.graphs.names[concept].as_py())

    def _postings_of(self, facts: Ids, terms: Ids, bits: int) -> Ids:
        ends = self.ends(facts).ravel()
        starts = self._of_concept.indptr[ends]
        stops = self._of_concept.indptr[ends + 1]
        held = self._of_concept.indices[ranges(starts, stops)]
        places = np.searchsorted(terms, held) % len(terms)
        return np.compress(terms[places] == held, np.repeat(np.tile(facts, 2), stops - starts) << bits | places)


def _listed(columns: Lists, terms: Ids) -> tuple[Ids, Ids]:
    """These terms' lists, and their lengths. The longest are cut, so that a pair's work does not grow with the KG."""
    starts = columns.indptr[terms]
    lengths = columns.indptr[terms + 1] - starts
    if lengths.sum() > _MOST_POSTINGS:
        ordered = np.sort(lengths)
        room = (_MOST_POSTINGS - (np.cumsum(ordered) - ordered)) // np.arange(len(ordered), 0, -1)
        lengths = np.minimum(lengths, max(room[ordered > room][0], _FEWEST_POSTINGS))
    return slices(columns.indices, starts, starts + lengths), lengths
