"""Which stems each concept and fact holds, as sparse matrices. Built from the stores' arrays in about a second."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import sparse

from kgnli.kg.network import Network
from kgnli.kg.store import Ids, slices
from kgnli.kg.text import sentence
from kgnli.kg.union import GraphUnion
from kgnli.retrieval.text.analyser import Analyser

Floats = NDArray[np.float32]

_K1, _B = 1.5, 0.75  # BM25's, as in bm25s.


class Lexicon(Network):
    def __init__(self, graphs: GraphUnion, analyser: Analyser) -> None:
        super().__init__(graphs)
        phrases = [
            sentence("", name, "", graph.manifest["templates"]) for graph in graphs.graphs for name in graph.relations
        ]
        texts = pa.concat_arrays([self.names, pa.array(["", *phrases, ""], pa.large_string())])
        self.term_ids, held = _stems_held(texts, analyser)
        self._stems = list(self.term_ids)
        self._of_concept, self._of_relation = held[: self.nothing + 1], held[self.nothing + 1 :]
        listed = sparse.diags_array(graphs.first, dtype=np.float32)
        in_ends = (listed @ (self._of_concept[self.head] + self._of_concept[self.tail])).sign()
        self._facts_with, self._concepts_with = in_ends.tocsc(), self._of_concept.tocsc()

        uses = np.bincount(self.relation[graphs.first], minlength=len(phrases) + 1)
        holders = np.minimum(np.diff(self._facts_with.indptr) + uses @ self._of_relation, uses.sum())
        self.idf = np.log1p((uses.sum() - holders + 0.5) / (holders + 0.5)).astype(np.float32)
        self.mass: Floats = self._of_concept @ self.idf
        sizes = np.diff(self._of_concept.indptr)
        length = sizes[self.head] + sizes[self.tail] + np.diff(self._of_relation.indptr)[self.relation]
        self._brevity = (1 / (1 + _K1 * (1 - _B + _B * length / max(length.mean(), 1)))).astype(np.float32)
        # A fact such as `dogs FormOf dog` has no stem at one end that the other lacks.
        self.circular = np.diff(in_ends.indptr) == np.minimum(sizes[self.head], sizes[self.tail])
        self.circular &= (sizes[self.head] == sizes[self.tail]) & (sizes[self.head] > 0)

    def known(self, stems: Iterable[str]) -> Ids:
        return np.array(sorted(self.term_ids[stem] for stem in stems if stem in self.term_ids), np.int64)

    def holds(self, terms: Ids) -> bool:
        """Whether a fact has one of these terms at an end."""
        return bool((self._facts_with.indptr[terms + 1] > self._facts_with.indptr[terms]).any())

    def is_sentence(self, facts: Ids) -> NDArray[np.bool_]:
        return np.asarray(self.tail[facts] == self.nothing)

    def stems_of(self, concept: int) -> list[str]:
        start, stop = self._of_concept.indptr[concept : concept + 2]
        return [self._stems[term] for term in self._of_concept.indices[start:stop].tolist()]

    def made_of(self, terms: Ids) -> Ids:
        """The concepts that have one of these stems and no other."""
        holders, _ = self._postings(self._concepts_with, terms)
        return np.compress(self._of_concept.indptr[holders + 1] - self._of_concept.indptr[holders] == 1, holders)

    def bm25(self, terms: Ids) -> tuple[Ids, Floats]:
        """The facts with any of these terms at an end, in order, and their scores. A term counts once in a fact."""
        holders, weights = self._postings(self._facts_with, terms)
        order = np.argsort(holders, kind="stable")  # Merges the terms' sorted runs.
        holders, weights = holders[order], weights[order]
        new = np.append(True, holders[1:] != holders[:-1])
        facts, places = holders[new], np.cumsum(new) - 1
        asked = np.zeros(len(self.idf), np.float32)
        asked[terms] = self.idf[terms]
        matched = np.bincount(places, weights, len(facts)) + (self._of_relation @ asked)[self.relation[facts]]
        return facts, (matched * self._brevity[facts]).astype(np.float32)

    def shares(self, terms: Ids) -> tuple[Ids, Floats]:
        """The concepts that hold each of these terms, and the term's share of their stems, weighted by idf."""
        holders, weights = self._postings(self._concepts_with, terms)
        return holders, weights / self.mass[holders]

    def _postings(self, columns: sparse.csc_array, terms: Ids) -> tuple[Ids, Floats]:
        starts, stops = columns.indptr[terms], columns.indptr[terms + 1]
        return slices(columns.indices, starts, stops), np.repeat(self.idf[terms], stops - starts)


def _stems_held(texts: pa.Array, analyser: Analyser) -> tuple[dict[str, int], sparse.csr_array]:
    """The stems' numbers, and a 0/1 matrix (texts, stems)."""
    split = pc.split_pattern_regex(pc.utf8_lower(texts), r"[^\p{L}\p{M}\p{N}]+")
    found = split.flatten().dictionary_encode()
    forms = found.dictionary.to_pylist()
    term_ids: dict[str, int] = {}
    numbered = [
        term_ids.setdefault(stem, len(term_ids)) if form and form not in analyser.stop_words else -1
        for form, stem in zip(forms, analyser.stems(forms), strict=True)
    ]
    rows, columns = split.value_parent_indices().to_numpy(), np.array(numbered, np.int32)[found.indices.to_numpy()]
    kept = columns >= 0
    ones = np.ones(kept.sum(), np.float32)
    return term_ids, sparse.csr_array((ones, (rows[kept], columns[kept])), (len(texts), len(term_ids))).sign()
