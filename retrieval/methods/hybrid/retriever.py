"""Words, the graph's shape and meaning, in one weighted sum. `docs/retrieval.md` explains it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

from kgnli.io.interrupts import interruption_point
from kgnli.kg.arrays import Ids, distinct
from kgnli.kg.union import GraphUnion
from kgnli.retrieval.answers.english import is_question
from kgnli.retrieval.augmented.schema import Output
from kgnli.retrieval.facts import Pair, joined
from kgnli.retrieval.fitted import read_fitted
from kgnli.retrieval.methods.base import RetrievalMethod, best_of
from kgnli.retrieval.methods.chains.retriever import ChainRetriever
from kgnli.retrieval.methods.hybrid.lexical_signals import LexicalSignals
from kgnli.retrieval.methods.hybrid.lexicon import Floats, Lexicon
from kgnli.retrieval.methods.hybrid.near_words import NearWords
from kgnli.retrieval.methods.hybrid.reasons import Reasons
from kgnli.retrieval.methods.hybrid.relevance import evidence, relevance_of
from kgnli.retrieval.methods.hybrid.shortlists import IN_MEMORY, Candidates, Shortlists
from kgnli.retrieval.methods.hybrid.signals import LEXICAL, SIGNALS, as_matrix
from kgnli.retrieval.methods.hybrid.swaps import Swaps
from kgnli.retrieval.methods.weights import default_weights
from kgnli.retrieval.ranking import Hit, Ranking, Unit
from kgnli.retrieval.text.analyser import Analyser
from kgnli.retrieval.text.reasons import side_of

if TYPE_CHECKING:
    from kgnli.retrieval.methods.chains.units import Chains
    from kgnli.retrieval.methods.hybrid.calibration import Calibration
    from kgnli.retrieval.methods.hybrid.dense_signals import DenseSignals

_LEAST_COSINE = 0.25  # For a fact that shares no word with the pair,
_LEAST_COSINE_ALONE = 0.3  # and where no fact does.
_LEAST_CONFIDENCE, _LEAST_SHARE = 0.1, 0.002  # That the text asks for a query, and for a given one.
_JOINED_WORDS = 64
# For each better fact between the same two concepts. Set by judgement, as the gold sets hardly have such facts.
_REPEAT = -1.0
_NO_FACTS: Ids = np.empty(0, np.int64)


class HybridRetriever(RetrievalMethod):
    class Options(ChainRetriever.Options):
        shortlist: int = Field(default=100, ge=1)
        encode_all_up_to: int = Field(default=2000, ge=0)
        chains: bool = True

    options: Options
    needs_encoder = True
    takes_int8 = True

    def __init__(self, graphs: GraphUnion, analyser: Analyser, options: Options) -> None:
        super().__init__(graphs, analyser, options)
        fitted = read_fitted(Path(options.ranker)) if options.ranker else {}
        self.weights = as_matrix(fitted.get("hybrid", default_weights("hybrid")))
        self._is_small = len(graphs) <= options.encode_all_up_to
        self._shortlists = Shortlists(self._shortlist)

    @classmethod
    def output(cls, options: Options) -> Output:
        return Output(relevance=True)

    def warnings(self) -> Iterator[str]:
        if self.options.k > self.options.shortlist:
            yield f"hybrid ranks about {self.options.shortlist} facts for a pair. For more, raise `shortlist`."

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon(self.analyser)

    @cached_property
    def _match(self) -> LexicalSignals:
        return LexicalSignals(self.lexicon)

    @cached_property
    def _near_words(self) -> NearWords:
        return NearWords(self.lexicon, self.analyser, self.vectors.encoder)

    @cached_property
    def _chains(self) -> ChainRetriever:
        method = ChainRetriever(self.graphs, self.analyser, self.options)
        method.vectors = self.vectors
        return method

    @cached_property
    def _calibration(self) -> "Calibration":
        from kgnli.retrieval.methods.hybrid.calibration import Calibration, calibrate

        return calibrate(self.vectors.encoder) if self.vectors.calibrates else Calibration()

    def explanation(self, question: str) -> dict[str, Any]:
        return self._chains.explanation(question)

    def suggestions(self, count: int) -> list[str]:
        return self._chains.suggestions(count) if self.options.chains else []

    def why_empty(self, pair: Pair) -> str:
        return (
            "No fact of the KG shares a word with the text, or is near it in meaning. "
            "Facts that only restate a word do not count."
        )

    def facts_to_encode(self, pairs: Sequence[Pair]) -> Ids:
        if self._is_small:
            return np.flatnonzero(self.graphs.first)
        return distinct(*(self._shortlists.of(pair).facts for pair in pairs))

    @property
    def chooses_slowly(self) -> bool:
        return not self._is_small

    def clear_cache(self) -> None:
        self._shortlists.clear()

    def export_cache(self, pairs: Sequence[Pair]) -> dict[Pair, Candidates]:
        return {pair: found for pair in pairs if (found := self._shortlists.get(pair))}

    def import_cache(self, work: Mapping[Pair, Candidates]) -> None:
        for pair, found in work.items():
            self._shortlists.put(pair, found)

    def job(self, pairs: int) -> AbstractContextManager[None]:
        return nullcontext() if self._is_small or pairs <= IN_MEMORY else self._shortlists.on_disk()

    def saving_cache(self, index: Path) -> AbstractContextManager[None]:
        return nullcontext() if self._is_small else self._shortlists.saving(index)

    def reading_cache(self, index: Path) -> AbstractContextManager[None]:
        return self._shortlists.reading(index)

    def retrieve(self, pairs: Sequence[Pair]) -> list[Ranking]:
        swaps = Swaps(self.lexicon, self.analyser)
        found = {}
        hits = {}
        # A pair's work is done in this loop, while the encoder reads later pairs on other cores.
        for pair, candidates, dense in self.candidates(pairs):
            hits[pair] = self._hits(pair, candidates, dense)
            if not _is_asked(pair):
                found[pair] = self._merged(pair, hits[pair], swaps)
        # In this order, a question is searched once for all its choices.
        for pair in sorted(set(pairs) - found.keys()):
            found[pair] = self._merged(pair, hits.get(pair, []), swaps)
        return [found[pair] for pair in pairs]

    def candidates(self, pairs: Sequence[Pair]) -> Iterator[tuple[Pair, Candidates, "DenseSignals"]]:
        """All signals for the shortlist of each distinct pair that has one."""
        from kgnli.retrieval.methods.hybrid.dense_signals import DenseSignals

        matched = [pair for pair in dict.fromkeys(pairs) if any(map(self.analyser.words, pair))]
        calibration = self._calibration
        for at, pieces in self.vectors.encoder.pieces([joined(pair) for pair in matched], self.vectors.int8_pairs):
            if not pieces.offsets:
                continue
            interruption_point()
            pair = matched[at]
            dense = DenseSignals(matched[at], pieces, calibration)
            found = self._by_words(pair, self._nearest(pair, dense)) if self._is_small else self._shortlists.of(pair)
            if len(found.facts):
                signals = np.hstack((found.signals, dense.signals(self.vectors.index.vectors(found.facts))))
                found = self._without_far_facts(pair, found._replace(signals=signals))
            if len(found.facts):
                yield pair, found, dense

    def rank(self, candidates: Candidates) -> tuple[Ids, Floats]:
        """Places in `candidates`, best first, and their scores. A fact's mirror image is left out."""
        facts = candidates.facts
        lexicon = self.lexicon
        as_triple, as_sentence = (_sum(np.ascontiguousarray(candidates.signals.T), kind) for kind in self.weights)
        scores = np.where(lexicon.is_sentence(facts), as_sentence, as_triple)
        is_kept = ~lexicon.circular[facts]
        order = np.argsort(-scores, kind="stable")
        repeats = list[int]()
        # For any two concepts, the triples between them so far.
        listed: dict[tuple[int, int], list[tuple[int, int, int]]] = {}
        columns = (column[facts[order]].tolist() for column in (lexicon.head, lexicon.relation, lexicon.tail))
        for triple in zip(*columns, strict=True):
            head, _, tail = triple
            before = listed.setdefault((head, tail) if head < tail else (tail, head), [])
            if before and head != tail and triple[::-1] in before:
                is_kept[order[len(repeats)]] = False
            repeats.append(len(before))
            before.append(triple)
        scores[order] += _REPEAT * np.array(repeats)
        order = np.argsort(-scores, kind="stable")
        return order[is_kept[order]], scores[order[is_kept[order]]]

    def evidence(self, pair: Pair, candidates: Candidates, order: Ids, scores: Floats) -> Floats:
        return evidence(self.lexicon, self.analyser, pair, candidates.facts[order], candidates.signals[order], scores)

    def _hits(self, pair: Pair, candidates: Candidates, dense: "DenseSignals") -> list[Hit]:
        order, scores = self.rank(candidates)
        order = order[: self.options.k]
        scores = scores[: self.options.k]
        if not len(order):
            return []
        facts = candidates.facts[order]
        is_sentence = self.lexicon.is_sentence(facts)
        relevance = relevance_of(self.evidence(pair, candidates, order, scores), is_sentence)
        reasons = Reasons(self.lexicon, self.analyser, self.vectors.index, pair, dense)
        said = map(reasons.of, facts.tolist(), candidates.leads_to[order].tolist(), is_sentence.tolist())
        return [
            Hit(fact, side_of(spans), score, reason, spans, own)
            for fact, score, (reason, spans), own in zip(facts.tolist(), scores.tolist(), said, relevance, strict=True)
        ]

    def _merged(self, pair: Pair, hits: list[Hit], swaps: Swaps) -> Ranking:
        may_ask = self.options.chains and len(self.graphs.triples) and any(map(self.analyser.words, pair))
        found, verdict = self._chains.chains(pair) if may_ask and _is_asked(pair) else (None, None)
        return self._ranking(pair, hits, swaps, found)._replace(verdict=verdict)

    def _ranking(self, pair: Pair, hits: list[Hit], swaps: Swaps, found: "Chains | None") -> Ranking:
        """The facts between swapped words, then the chains that a question asks for, then the rest."""
        above = 1 + max([0, *(hit.score or 0 for hit in hits)])
        swapped = swaps.units(pair, above + 1)
        chains = self._chain_units(found, above) if found else iter(())
        rest = (Unit([hit], hit.score or 0) for hit in hits)
        first = next(chains, None)
        if first is not None and len(first.hits) <= self.options.k:
            return Ranking.of_distinct(self._without_mirrors(chain(swapped, [first], chains, rest)), self.options.k)
        taken = {hit.fact for unit in swapped for hit in unit.hits}
        return Ranking.of([*swapped, *(unit for unit in rest if unit.hits[0].fact not in taken)]).cut(self.options.k)

    def _without_mirrors(self, units: Iterator[Unit]) -> Iterator[Unit]:
        """An undirected edge is stored both ways with one sentence, which a chain may have given already."""
        lexicon = self.lexicon
        mirrors: set[tuple[int, int, int]] = set()
        for unit in units:
            facts = np.array([hit.fact for hit in unit.hits])
            worded = facts[lexicon.is_sentence(facts)].tolist()
            triples = [(lexicon.head[fact], lexicon.relation[fact], lexicon.tail[fact]) for fact in worded]
            if unit.end is not None or mirrors.isdisjoint(triples):
                yield unit
            mirrors.update(triple[::-1] for triple in triples)

    def _chain_units(self, found: "Chains", above: float) -> Iterator[Unit]:
        for hits, score, end in found.units(_LEAST_SHARE) if found.confidence >= _LEAST_CONFIDENCE else ():
            # Where a source words its edges itself, as GraphRAG does, their relations may say nothing.
            answers_a_word = any(span.role is None for hit in hits for span in hit.spans)
            if answers_a_word or not self.lexicon.is_sentence(np.array([hit.fact for hit in hits])).all():
                yield Unit([hit._replace(score=above + score) for hit in hits], above + score, end)

    def _terms(self, pair: Pair) -> Ids:
        return self.lexicon.known({term for text in pair for term in self.analyser.terms(text)})

    def _shortlist(self, pair: Pair) -> Candidates:
        """Near words add recall to sentences. To triples they add only noise, once the text's own words find enough."""
        if not self.lexicon.is_mostly_sentences:
            found = self._by_words(pair)
            if len(found.facts) >= self.options.shortlist:
                return found
        return self._by_words(pair, self._near_words.facts(pair, self.options.shortlist))

    def _by_words(self, pair: Pair, also: Ids = _NO_FACTS) -> Candidates:
        terms = self._terms(pair)
        if not self.lexicon.holds(terms):
            return Candidates(distinct(also), np.zeros((len(also), len(LEXICAL)), np.float32), np.full(len(also), -1))
        joining = _NO_FACTS
        if self.lexicon.is_pruned(terms):  # A fact between two common words may be far down both their lists.
            words = list({word: 0 for text in pair for word in self.analyser.words(text)})[:_JOINED_WORDS]
            joining = distinct(np.array([fact for _, _, fact, _ in self.graphs.among(words)], np.int64))
        facts, bm25 = self.lexicon.bm25(terms, joining)
        count = len(facts)
        is_sentence = self.lexicon.is_sentence(facts)
        if len(also):
            facts = np.append(facts, np.setdiff1d(also, facts, assume_unique=True))
            bm25 = np.append(bm25, np.zeros(len(facts) - count, np.float32))
        found = self._match.of(terms, facts, bm25)
        kept: list[Ids] = [np.flatnonzero(np.isin(facts, also))] if len(also) else []
        # Without the signals of meaning, the two kinds' scores are not on one scale.
        for weighed, is_kind in zip(self.weights, (~is_sentence, is_sentence), strict=True):
            places = np.flatnonzero(is_kind)
            if len(places):
                kept.append(best_of(places, _sum(found.signals, weighed).take(places), self.options.shortlist))
        chosen = distinct(*kept)
        chosen = chosen[np.argsort(facts[chosen])]
        return Candidates(facts[chosen], found.signals[:, chosen].T, found.leads_to(chosen))

    def _nearest(self, pair: Pair, dense: "DenseSignals") -> Ids:
        count = max(3, (self.options.shortlist + 1) // 2 // len(dense.windows))
        facts, cosines = self.vectors.search(dense.windows, count, exact=True)
        return distinct(facts[self._calibration.of(cosines) >= self._least_cosine(pair)])

    def _without_far_facts(self, pair: Pair, found: Candidates) -> Candidates:
        """Near words only propose a fact. The encoder judges it."""
        shares_a_word = found.signals[:, SIGNALS.index("words")] > 0
        if self._is_small or shares_a_word.all():
            return found
        is_near = found.signals[:, SIGNALS.index("whole")] >= self._least_cosine(pair)
        return Candidates._make(part[shares_a_word | is_near] for part in found)

    def _least_cosine(self, pair: Pair) -> float:
        return _LEAST_COSINE if self.lexicon.holds(self._terms(pair)) else _LEAST_COSINE_ALONE


def _is_asked(pair: Pair) -> bool:
    """A lone text, or a question with a choice. A premise such as `When ice melts, it cools the air.` is neither."""
    premise, hypothesis = pair
    is_sentence = premise.rstrip().endswith(".") and "?" not in premise
    return not hypothesis.strip() or (is_question(premise) and not is_sentence)


def _sum(signals: Floats, weights: Floats) -> Floats:
    """Of the first signals, in rows, and the offset. Not BLAS, whose rounding would tell equal facts apart."""
    scores: Floats = (signals * weights[: len(signals), None]).sum(axis=0) + weights[-1]
    return scores
