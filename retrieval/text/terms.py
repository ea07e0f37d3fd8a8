"""The stems that the KGs' concepts, relations and facts hold, as sparse matrices of counts."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kgnli.kg.store import NO_ID, Ids
from kgnli.kg.text import WHOLE_NAME, normal
from kgnli.retrieval.text.analyser import Analyser
from kgnli.retrieval.text.name_index import make_trie

K1, B = 1.5, 0.75  # BM25's, as in bm25s.


class TermCounts(NamedTuple):
    """Each matrix has a column for each stem, in the trie's order. A sentence's tail and relation are empty rows."""

    trie: np.ndarray
    concepts: Any
    relations: Any
    ends: Any  # (facts, stems): those of the head, the tail, and the source's own sentence. Empty for a fact left out.
    worded: Ids  # The triples that have such a sentence.


def count_terms(analyser: Analyser, thesis_wording: bool = False) -> TermCounts:
    from scipy import sparse

    network = analyser.linker.network
    graphs = network.graphs
    whole = analyser.linker.index.whole_names
    phrases = [graph.wording(thesis_wording).phrase(name) for graph in graphs.graphs for name in graph.relations]
    noted: Ids = np.flatnonzero(np.concatenate([graph.pointers("annotation") != NO_ID for graph in graphs.graphs]))
    noted, sentences = _own_sentences(analyser, noted[network.tail[noted] != network.nothing])
    texts = pa.concat_arrays([network.names, pa.array(["", *phrases, "", *sentences], pa.large_string())])
    rows, forms, places = _words(texts, analyser)
    whole_forms = [WHOLE_NAME + name for name in network.names.take(whole).to_pylist()]
    stems = pa.array(analyser.stems(forms + whole_forms), pa.string()).dictionary_encode()
    trie, numbers = make_trie(stems.dictionary.to_pylist())
    columns = numbers[stems.indices.to_numpy()][np.append(places, np.arange(len(whole)) + len(forms))]
    entries = np.ones(len(columns), np.float32), (np.append(rows, whole).astype(np.int32), columns)
    held = sparse.csr_array(entries, (len(texts), len(numbers)))
    first_phrase = network.nothing + 1
    first_sentence = len(texts) - len(sentences)
    # A fact that is left out reads the empty row.
    ends = sum(held[np.where(graphs.first, end, network.nothing)] for end in (network.head, network.tail))
    if sentences:
        own = np.full(len(graphs), network.nothing)
        own[noted] = np.where(graphs.first[noted], np.arange(first_sentence, len(texts)), network.nothing)
        ends = held[own].maximum(ends)
    return TermCounts(trie, held[:first_phrase], held[first_phrase:first_sentence], ends, noted)


def idf(holders: np.ndarray, facts: int) -> np.ndarray:
    weights: np.ndarray = np.log1p((facts - holders + 0.5) / (holders + 0.5)).astype(np.float32)
    return weights


def _own_sentences(analyser: Analyser, noted: Ids) -> tuple[Ids, list[str]]:
    """Of these triples, those that their source words itself, and its words."""
    graphs = analyser.linker.network.graphs
    own = [text for graph, rows in graphs.by_graph(noted) for text in graph.own_sentences(rows)]
    return noted[np.array(list(map(bool, own)), bool)], [normal(text) for text in own if text]


def _words(texts: pa.Array, analyser: Analyser) -> tuple[Ids, list[str], Ids]:
    """For each word but the stop words, the text that it is in and its place among the distinct words."""
    is_plain = pc.match_substring_regex(texts, "^[a-z0-9 ]*$")
    unusual = pc.replace_substring_regex(pc.utf8_lower(texts.filter(pc.invert(is_plain))), r"[^\p{L}\p{M}\p{N}]+", " ")
    split = pc.split_pattern(pc.replace_with_mask(texts, pc.invert(is_plain), unusual), " ")
    words = split.flatten()
    counts = pc.invert(pc.is_in(words, pa.array(["", *analyser.stop_words], words.type)))
    found = words.filter(counts).dictionary_encode()
    return (
        split.value_parent_indices().filter(counts).to_numpy(),
        found.dictionary.to_pylist(),
        found.indices.to_numpy(),
    )
