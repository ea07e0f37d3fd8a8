"""Why `hybrid` gives a fact: the words that it shares with the pair, or else the phrase that is nearest in meaning."""

from typing import TYPE_CHECKING

import numpy as np

from kgnli.retrieval.facts import Pair, Span
from kgnli.retrieval.methods.hybrid.lexicon import Lexicon
from kgnli.retrieval.text.analyser import Analyser
from kgnli.retrieval.text.reasons import text_at, whole_words
from kgnli.retrieval.text.spans import SharedWords

if TYPE_CHECKING:
    from kgnli.embeddings.text.index import FactIndex
    from kgnli.retrieval.methods.hybrid.dense_signals import DenseSignals


class Reasons:
    """For one pair."""

    def __init__(
        self, lexicon: Lexicon, analyser: Analyser, index: "FactIndex", pair: Pair, dense: "DenseSignals"
    ) -> None:
        self._lexicon = lexicon
        self._analyser = analyser
        self._index = index
        self._pair = pair
        self._dense = dense
        self._shared = SharedWords(analyser, pair)

    def of(self, fact: int, leads_to: int, is_sentence: bool) -> tuple[str, list[Span]]:
        lexicon = self._lexicon
        shared = self._shared
        pair = self._pair
        head = None
        tail = None
        ends: tuple[str | None, str | None] = (None, None)
        first = lexicon.head.item(fact)
        second = lexicon.tail.item(fact)
        if second == lexicon.nothing:
            places = shared.of_stems(lexicon.stems_of(first))
            spans = shared.spans(places, None, None)
        else:
            ends = lexicon.name(first), lexicon.name(second)
            head = shared.of_end(lexicon.name(first))[0]
            tail = shared.of_end(lexicon.name(second))[0]
            places = head | tail
            if is_sentence:
                (sentence,) = lexicon.graphs.sentences(np.array([fact]))
                places |= shared.of_stems(self._analyser.terms_of_fact(sentence))
            spans = shared.spans(places, *ends)
        if not spans:
            span = whole_words(pair, self._dense.nearest_phrase(self._index.vectors(np.array([fact]))[0]))
            return f'near in meaning to "{text_at(pair, span)}" in the {span.side}', [span]
        if head and tail and head != tail:
            return f"joins {shared.quoted(head)} to {shared.quoted(tail)}", spans
        if leads_to >= 0 and not (head and tail):
            return f'{shared.reason(places, *ends)}; its other end also links to "{lexicon.name(leads_to)}"', spans
        return shared.reason(places, *ends), spans
