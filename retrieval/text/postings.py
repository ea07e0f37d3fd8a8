"""For each stem, the concepts and the facts that hold it. It is drawn from the word index."""

import json
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kgnli.kg.arrays import NO_ID, Ids, mapping_of
from kgnli.kg.derived import Arrays, derived
from kgnli.kg.text import WHOLE_NAME, normal, relation_words
from kgnli.kg.union import GraphUnion
from kgnli.kg.word_index import split_words
from kgnli.retrieval.text.linker import Linker
from kgnli.retrieval.text.name_index import make_trie, open_trie

K1 = 1.5  # BM25's two constants, as in bm25s.
B = 0.75
Stemmer = Callable[[Sequence[str]], list[str]]


class Lists(NamedTuple):
    """A list of ids for each row, as in a CSR matrix, and perhaps a weight for each id."""

    indptr: Ids
    indices: Ids
    data: np.ndarray


class Postings:
    """A fact's own words are those of its ends, its qualifiers and its source's sentence. The shortest come first.

    BM25 reads a relation by its name, as English may turn that into stop words. The rest reads it as it is worded.
    """

    def __init__(self, linker: Linker, stop_words: frozenset[str], stems: Stemmer, settings: object) -> None:
        arrays = derived(linker.graphs, ["postings", settings], lambda: _build(linker, stop_words, stems))
        self._trie_bytes = arrays["trie"]
        self.stems = open_trie(self._trie_bytes)
        self.term = lru_cache(maxsize=100_000)(self.stems.get)

        def lists(name: str) -> Lists:
            return Lists(*(arrays.get(f"{name}_{part}", np.empty(0)) for part in Lists._fields))

        self.of_concept = lists("of_concept")
        self.concepts = lists("concepts")
        self.relations = lists("relations")
        self.facts = lists("facts")  # With the stem among their own words, and what it adds to their BM25 scores.
        self.facts_by_relation = lists("facts_by_relation")  # Likewise, those that have it in the relation alone.
        self.idf = arrays["idf"]
        self.is_used = arrays["is_used"]  # False for a stem that only BM25 reads.
        self.mass = arrays["mass"]  # Of each concept: the idf of its stems.
        self.is_sentence = arrays["is_sentence"]  # Also of a triple that its source words itself.
        self.brevity = arrays["brevity"]
        self.circular = arrays["circular"]


class _Counts(NamedTuple):
    """Each matrix has a column for each stem, in the trie's order. A sentence's tail and relation are empty rows."""

    trie: np.ndarray
    concepts: Any
    phrases: Any
    relation_names: Any
    facts: Any  # Their own words. Empty for a fact that is left out.


def _build(linker: Linker, stop_words: frozenset[str], stems: Stemmer) -> Arrays:
    graphs = linker.graphs
    counts = _count(linker, stop_words, stems)
    of_concept, of_relation, of_fact = (each.sign() for each in (counts.concepts, counts.phrases, counts.facts))
    uses = np.bincount(graphs.relation[graphs.first], minlength=of_relation.shape[0])
    holders = np.bincount(of_fact.indices, minlength=of_fact.shape[1]) + uses @ of_relation
    weights = _idf(np.minimum(holders, uses.sum()), int(uses.sum()))
    sizes = np.diff(of_concept.indptr)
    head = sizes[graphs.head]
    tail = sizes[graphs.tail]
    own = np.diff(of_fact.indptr)
    length = np.maximum(head + tail, own) + np.diff(of_relation.indptr)[graphs.relation]
    scores = _bm25(counts.facts + counts.relation_names[np.where(graphs.first, graphs.relation, -1)], graphs.first)
    own_scores = scores.multiply(of_fact).tocsr()
    scored = {"facts": _shortest_first(own_scores, length), "facts_by_relation": (scores - own_scores).tocsc()}
    plain = {"of_concept": of_concept, "relations": of_relation.tocsc(), "concepts": _shortest_first(of_concept, sizes)}
    return {
        **{
            f"{name}_{part}": getattr(each, part)
            for name, each in (plain | scored).items()
            for part in Lists._fields[:2]
        },
        **{f"{name}_data": each.data for name, each in scored.items()},
        "trie": counts.trie,
        "idf": weights,
        "is_used": np.diff(plain["concepts"].indptr) + holders > 0,
        "is_sentence": (graphs.tail == graphs.nothing) | (graphs.column("sentence") != NO_ID),
        "mass": of_concept @ weights,
        "brevity": (1 / (1 + K1 * (1 - B + B * length / max(length.mean(), 1)))).astype(np.float32),
        # A fact such as `dogs FormOf dog` has no stem at one end that the other lacks. Two things of one name are two.
        "circular": (own == head) & (head == tail) & (head > 0) & (graphs.head != graphs.tail),
    }


def _idf(holders: np.ndarray, facts: int) -> np.ndarray:
    weights: np.ndarray = np.log1p((facts - holders + 0.5) / (holders + 0.5)).astype(np.float32)
    return weights


def _bm25(counts: Any, is_listed: np.ndarray) -> Any:
    """In place of each count, what it adds to its fact's score."""
    lengths = counts.sum(axis=1)
    damping = K1 * (1 - B + B * lengths * is_listed.sum() / max(lengths.sum(dtype=float), 1))
    weights = _idf(np.bincount(counts.indices, minlength=counts.shape[1]), int(is_listed.sum()))[counts.indices]
    weights *= counts.data / (counts.data + damping.astype(np.float32).repeat(np.diff(counts.indptr)))
    counts.data = weights
    return counts


def _shortest_first(matrix: Any, lengths: np.ndarray) -> Lists:
    """For each column its rows, in this order: a stem says most of the shortest names and facts that hold it."""
    order = np.argsort(lengths.clip(max=2**15 - 1).astype(np.int16), kind="stable").astype(np.int32)
    columns = matrix[order].tocsc()
    return Lists(columns.indptr, order[columns.indices], columns.data)


def _count(linker: Linker, stop_words: frozenset[str], stems: Stemmer) -> _Counts:
    from scipy import sparse

    graphs = linker.graphs
    index = graphs.words
    whole = linker.index.whole_names
    phrases, names = (
        [*(graph.wording(thesis).phrase(name) for graph in graphs.graphs for name in graph.relations), ""]
        for thesis in (False, True)
    )
    sentences, sentence_of = _texts(graphs, "sentences", "sentence", str)
    qualifiers, qualifiers_of = _texts(graphs, "qualifiers", "qualifiers", _words_of_qualifiers)
    groups = phrases, names, sentences, qualifiers
    # A row for each concept and for `nothing`, and then for each of these texts.
    bounds = np.cumsum([graphs.nothing + 1, *map(len, groups)])
    words, texts = split_words(pa.array([normal(text) for group in groups for text in group], pa.large_string()))
    found = words.dictionary_encode()
    whole_forms = pa.array([WHOLE_NAME + name for name in graphs.names.take(whole).to_pylist()], pa.large_string())
    forms = pa.concat_arrays([index.words, found.dictionary, whole_forms])
    rows = np.concatenate((index.concepts, bounds[0] + texts, whole), dtype=np.int32)
    places = np.concatenate(
        (
            np.arange(len(index.words)).repeat(np.diff(index.starts)),
            len(index.words) + found.indices.to_numpy(),
            np.arange(len(forms) - len(whole), len(forms)),
        )
    )
    counts = ~np.asarray(pc.is_in(forms, pa.array(stop_words, forms.type)))
    stemmed = pa.array(stems(forms.filter(counts).to_pylist()), pa.string()).dictionary_encode()
    trie, numbers = make_trie(stemmed.dictionary.to_pylist())
    column_of = np.zeros(len(forms), np.int32)
    column_of[counts] = numbers[stemmed.indices.to_numpy()]
    kept = counts[places]
    entries = np.ones(kept.sum(), np.float32), (rows[kept], column_of[places[kept]])
    held = sparse.csr_array(entries, (bounds[-1], len(numbers)))

    def of_facts(rows: Ids) -> Any:
        return held[np.where(graphs.first & (rows != NO_ID), rows, graphs.nothing)]

    facts = of_facts(graphs.head) + of_facts(graphs.tail)
    if sentences:
        facts = facts.maximum(of_facts(mapping_of(np.arange(*bounds[2:4]))[sentence_of]))
    if qualifiers:
        facts += of_facts(mapping_of(np.arange(*bounds[3:5]))[qualifiers_of])
    return _Counts(trie, held[: bounds[0]], held[bounds[0] : bounds[1]], held[bounds[1] : bounds[2]], facts)


def _texts(graphs: GraphUnion, table: str, column: str, read: Callable[[str], str]) -> tuple[list[str], Ids]:
    """Those of all the graphs, and each fact's place among them."""
    texts: list[str] = []
    places = []
    for graph in graphs.graphs:
        own = graph.texts(table).to_pylist()
        places.append(mapping_of(len(texts) + np.arange(len(own)))[graph.columns[column]])
        texts += map(read, own)
    return texts, np.concatenate(places)


def _words_of_qualifiers(packed: str) -> str:
    return " ".join(f"{relation_words(name)} {value}" for name, value in json.loads(packed).items())
