"""Facts whose words are near a text's in meaning, by the encoder's table of word pieces. No fact is encoded for it."""

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from kgnli.kg.arrays import Ids
from kgnli.retrieval.facts import Pair
from kgnli.retrieval.methods.base import best_of
from kgnli.retrieval.methods.hybrid.lexicon import Floats, Lexicon
from kgnli.retrieval.text.analyser import Analyser

if TYPE_CHECKING:
    from kgnli.embeddings.text.encoder import Encoder

_COMMONEST_WORDS = 10_000  # Of the KG. Rarer ones are mostly names, whose pieces say little.
_NEIGHBOURS = 30  # For each word of a text.


class NearWords:
    def __init__(self, lexicon: Lexicon, analyser: Analyser, encoder: "Encoder") -> None:
        self._lexicon = lexicon
        self._analyser = analyser
        self._encoder = encoder
        index = lexicon.graphs.words
        commonest = best_of(np.arange(len(index.words)), np.diff(index.starts), _COMMONEST_WORDS)
        words = [word for word in index.words.take(commonest).to_pylist() if word not in analyser.stop_words]
        self._terms = np.array([analyser.postings.term(stem) for stem in analyser.stems(words)], np.int64)
        self._vectors = encoder.static_vectors(words)
        self._neighbours = lru_cache(maxsize=50_000)(self._find_neighbours)

    def facts(self, pair: Pair, count: int) -> Ids:
        """The best by BM25, where each word of the text stands for its neighbours, as far as they resemble it."""
        words = sorted(self._analyser.vocabulary(pair))
        if not words or not len(self._terms):
            return np.empty(0, np.int64)
        neighbours, cosines = map(np.concatenate, zip(*map(self._neighbours, words), strict=True))
        terms, places = np.unique(neighbours, return_inverse=True)
        if not self._lexicon.holds(terms):
            return np.empty(0, np.int64)
        return best_of(*self._lexicon.bm25(terms, counts=np.bincount(places, cosines)), count)

    def _find_neighbours(self, word: str) -> tuple[Ids, Floats]:
        # One word at a time, or its cosines would be rounded by what else was asked.
        cosines = (self._vectors @ self._encoder.static_vectors([word])[0]).numpy()
        nearest = best_of(np.arange(len(cosines)), cosines, _NEIGHBOURS)
        nearest = nearest[np.argsort(-cosines[nearest], kind="stable")]
        terms, best = np.unique(self._terms[nearest], return_index=True)
        return terms, cosines[nearest[best]].clip(min=0)
