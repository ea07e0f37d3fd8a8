"""Words, the graph's shape and meaning, in one weighted sum. `docs/retrieval.md` explains it."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from pydantic import Field

from kgnli.kg.store import Ids, distinct
from kgnli.kg.union import GraphUnion
from kgnli.retrieval.facts import Pair, joined
from kgnli.retrieval.methods.base import MethodOptions, RetrievalMethod, best_of
from kgnli.retrieval.methods.hybrid import weights
from kgnli.retrieval.methods.hybrid.lexical_signals import LexicalSignals
from kgnli.retrieval.methods.hybrid.lexicon import Floats, Lexicon
from kgnli.retrieval.methods.hybrid.swaps import Swaps
from kgnli.retrieval.ranking import Hit, Ranking, Unit
from kgnli.retrieval.text.analyser import Analyser
from kgnli.retrieval.text.reasons import placed, shared_words, side_of, text_at, whole_words
from kgnli.retrieval.text.spans import with_roles

if TYPE_CHECKING:
    from kgnli.retrieval.methods.hybrid.dense_signals import DenseSignals

_LEAST_COSINE = 0.25  # For a fact that shares no word with the pair.
_NO_FACTS: Ids = np.empty(0, np.int64)


class Candidates(NamedTuple):
    facts: Ids
    signals: Floats  # (facts, signals)
    leads_to: Ids


class HybridRetriever(RetrievalMethod):
    class Options(MethodOptions):
        shortlist: int = Field(default=100, ge=1)
        encode_all_up_to: int = Field(default=50_000, ge=0)

    options: Options
    needs_encoder = True

    def __init__(self, graphs: GraphUnion, analyser: Analyser, options: Options) -> None:
        super().__init__(graphs, analyser, options)
        self.weights = weights.as_matrix()
        self._is_small = len(graphs) <= options.encode_all_up_to
        # A batch is shortlisted to learn what to encode, and then again to be ranked.
        self._shortlist = lru_cache(maxsize=4096)(self._by_words)

    def warnings(self) -> Iterator[str]:
        if self.options.k > self.options.shortlist:
            yield f"hybrid ranks about {self.options.shortlist} facts for a pair. For more, raise `shortlist`."

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon(self.analyser)

    @cached_property
    def _match(self) -> LexicalSignals:
        return LexicalSignals(self.lexicon)

    def reach(self, pairs: Sequence[Pair]) -> Ids:
        if self._is_small:
            return np.flatnonzero(self.graphs.first)
        return distinct(*(self._shortlist(pair).facts for pair in pairs))

    def forget(self) -> None:
        self._shortlist.cache_clear()

    def retrieve(self, pairs: Sequence[Pair]) -> list[Ranking]:
        swaps, found = Swaps(self.lexicon, self.analyser), {}

        def with_swaps(pair: Pair, hits: list[Hit]) -> Ranking:
            first = swaps.units(pair, 1 + max([0, *(hit.score or 0 for hit in hits)]))
            taken = {hit.fact for unit in first for hit in unit.hits}
            rest = (Unit([hit], hit.score or 0) for hit in hits if hit.fact not in taken)
            return Ranking.of([*first, *rest]).cut(self.options.k)

        # All of a pair's work is done in this loop, while the encoder reads later pairs on other cores.
        for pair, candidates, dense in self.candidates(pairs):
            best = zip(*(part[: self.options.k].tolist() for part in self.rank(candidates)), strict=True)
            hits = [
                self._hit(pair, int(candidates.facts[at]), score, int(candidates.leads_to[at]), dense)
                for at, score in best
            ]
            found[pair] = with_swaps(pair, hits)
        return [found[pair] if pair in found else with_swaps(pair, []) for pair in pairs]

    def candidates(self, pairs: Sequence[Pair]) -> Iterator[tuple[Pair, Candidates, "DenseSignals"]]:
        """All signals for the shortlist of each distinct pair that shares a word with the KG."""
        from kgnli.retrieval.methods.hybrid.dense_signals import DenseSignals

        matched = [pair for pair in set(pairs) if self.lexicon.holds(self._terms(pair))]
        for at, pieces in self.vectors.encoder.pieces([joined(pair) for pair in matched]):
            if not pieces.offsets:
                continue
            pair, dense = matched[at], DenseSignals(matched[at], pieces)
            found = self._by_words(pair, self._nearest(dense)) if self._is_small else self._shortlist(pair)
            signals = np.hstack((found.signals, dense.signals(self.vectors.index.vectors(found.facts))))
            yield pair, found._replace(signals=signals), dense

    def rank(self, candidates: Candidates, repeat: float = weights.REPEAT) -> tuple[Ids, Floats]:
        """Places in `candidates`, best first, and their scores."""
        scores = self._weigh(candidates.facts, candidates.signals)
        ends = np.sort((self.lexicon.head[candidates.facts], self.lexicon.tail[candidates.facts]), axis=0)
        order = np.lexsort((-scores, *ends))
        new = np.diff(ends[:, order], axis=1, prepend=-1).any(axis=0)
        scores[order] += repeat * (np.arange(len(order)) - np.flatnonzero(new)[np.cumsum(new) - 1])
        order = np.argsort(-scores, kind="stable")
        return order, scores[order]

    def _terms(self, pair: Pair) -> Ids:
        return self.lexicon.known({term for text in pair for term in self.analyser.terms(text)})

    def _by_words(self, pair: Pair, also: Ids = _NO_FACTS) -> Candidates:
        terms = self._terms(pair)
        if not self.lexicon.holds(terms):
            return Candidates(_NO_FACTS, np.empty((0, 0), np.float32), _NO_FACTS)
        match = self._match
        with match.against(terms):
            scores, plain = self._weigh(match.facts, match.signals()), self.lexicon.is_sentence(match.facts)
            # Without the signals of meaning, the two kinds' scores are not on one scale.
            kept = (best_of(match.facts[kind], scores[kind], self.options.shortlist) for kind in (~plain, plain))
            facts = distinct(*kept, also)
            return Candidates(facts, match.signals(facts), match.leads_to(facts))

    def _nearest(self, dense: "DenseSignals") -> Ids:
        facts, cosines = self.vectors.search(
            dense.pieces.whole.cpu()[None], (self.options.shortlist + 1) // 2, exact=True
        )
        return np.compress(cosines[0] >= _LEAST_COSINE, facts[0])

    def _weigh(self, facts: Ids, signals: Floats) -> Floats:
        as_triple, as_sentence = (sum(map(np.multiply, signals.T, kind)) + kind[-1] for kind in self.weights)
        scores: Floats = np.where(self.lexicon.is_sentence(facts), as_sentence, as_triple)
        return scores

    def _hit(self, pair: Pair, fact: int, score: float, leads_to: int, dense: "DenseSignals") -> Hit:
        head, tail = (
            self.analyser.term_spans(pair, self.lexicon.stems_of(end[fact]))
            for end in (self.lexicon.head, self.lexicon.tail)
        )
        spans = sorted({*head, *tail}, key=lambda span: (span.side != "premise", span))
        if not self.lexicon.is_sentence(np.array([fact]))[0]:
            ends = [self.lexicon.network.names[end[fact]].as_py() for end in (self.lexicon.head, self.lexicon.tail)]
            spans = with_roles(self.analyser, pair, spans, ends)
        if not spans:
            spans = [whole_words(pair, dense.nearest_phrase(self.vectors.index.vectors(np.array([fact]))[0]))]
            reason = f'near in meaning to "{text_at(pair, spans[0])}" in the {spans[0].side}'
        elif head and tail and set(head) != set(tail):
            reason = f"joins {placed(pair, head, 'in')} to {placed(pair, tail, 'in')}"
        else:
            reason = shared_words(pair, spans)
            if leads_to >= 0 and not (head and tail):
                reason += f'; its other end also links to "{self.lexicon.network.names[leads_to]}"'
        return Hit(fact, side_of(spans), score, reason, spans)
