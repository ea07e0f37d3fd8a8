"""A question's answers, and the chains of facts that lead to them. `docs/answers.md` explains both."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, islice, product
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import Field

from kgnli.embeddings.text.windows import windows_of
from kgnli.retrieval.answers.english import is_statement
from kgnli.retrieval.augmented.schema import Output
from kgnli.retrieval.entities import Entities, Named
from kgnli.retrieval.facts import SIDES, Pair, Span
from kgnli.retrieval.methods.base import NO_TRIPLES, MethodOptions, RetrievalMethod
from kgnli.retrieval.ranking import Hit, Ranking, Unit, Verdict
from kgnli.retrieval.text.reasons import side_of, text_at

if TYPE_CHECKING:
    from kgnli.retrieval.answers.answerer import Answerer
    from kgnli.retrieval.answers.parser import Parsed
    from kgnli.retrieval.methods.chains.units import Chains

_LEAST_SHARE = 0.0002
_NAMES_JOINED = 3  # Of each side.


class ChainRetriever(RetrievalMethod):
    class Options(MethodOptions):
        ranker: str | None = Field(default=None, min_length=1)
        min_confidence: float = Field(default=0.5, ge=0, le=1)

    options: Options
    needs_encoder = True
    _latest: "tuple[object, list[tuple[int, Parsed]]]" = (None, [])  # A question comes again with each of its choices.

    @classmethod
    def output(cls, options: Any) -> Output:
        return Output(relevance=True)

    @cached_property
    def answerer(self) -> "Answerer":
        from kgnli.retrieval.answers.answerer import Answerer
        from kgnli.retrieval.answers.ranker import read_ranker

        answerer = Answerer(self.analyser, self.vectors.encoder)
        if self.options.ranker:
            answerer.ranker = read_ranker(Path(self.options.ranker), answerer.graph)
        return answerer

    def chains(self, pair: Pair) -> "tuple[Chains, Verdict | None]":
        """A pair or a statement has no verdict. A long text is searched a sentence at a time."""
        from kgnli.retrieval.answers.question import MOST_TOKENS
        from kgnli.retrieval.methods.chains.units import Chains

        text = pair[0]
        windows = self._windows(text)
        is_long = len(windows) > 1
        verdict = answered = None
        if not pair[1].strip() and not is_statement(text):
            too_long = Verdict(None, 0.0, note=f"Cannot tell: a question may have at most {MOST_TOKENS} words.")
            verdict, answered = (
                (too_long, None) if is_long else self.answerer.verdict(windows[0][1], self.options.min_confidence)
            )
        confidence = verdict.confidence if verdict else 0
        return Chains(pair, windows, self.answerer.graph, self.analyser.linker, answered, confidence), verdict

    def _windows(self, text: str) -> "list[tuple[int, Parsed]]":
        from kgnli.retrieval.answers.question import MOST_TOKENS, tokens_of

        key = text, id(self.answerer.ranker)
        if self._latest[0] != key:
            places = [token[:2] for token in tokens_of(text)[1:]]
            is_long = len(places) > MOST_TOKENS
            spans = [each.span for each in windows_of(text, places, MOST_TOKENS)] if is_long else [(0, len(text))]
            self._latest = key, [(start, self.answerer.parse(text[start:end])) for start, end in spans]
        return self._latest[1]

    def explanation(self, question: str) -> dict[str, Any]:
        from kgnli.retrieval.answers.explanation import explanation_of

        return explanation_of(self.answerer, self._windows(question)[0][1])

    def suggestions(self, count: int) -> list[str]:
        from kgnli.retrieval.answers.suggestions import suggestions

        return suggestions(self.answerer, self.options.min_confidence, count) if len(self.graphs.triples) else []

    def retrieve(self, pairs: Sequence[Pair]) -> list[Ranking]:
        return [self._for_pair(pair) if len(self.graphs.triples) else Ranking() for pair in pairs]

    def warnings(self) -> Iterator[str]:
        yield from [] if self.relations else [NO_TRIPLES]

    def why_empty(self, pair: Pair) -> str:
        return "The text names no entity of the KG." if self.relations else NO_TRIPLES

    def _for_pair(self, pair: Pair) -> Ranking:
        chains, verdict = self.chains(pair)
        units = chain(() if chains.joins else self._shortest(pair), chains.units(_LEAST_SHARE))
        first = list(islice(units, 1))
        ranking = Ranking.of_distinct(chain(first, units), self.options.k)
        if first and not ranking.hits:
            ranking = Ranking(
                note=f"The best chain has more facts than k, which is {self.options.k}, and no chain is cut."
            )
        return ranking._replace(verdict=verdict)

    def _shortest(self, pair: Pair) -> Iterator[Unit]:
        """Chains between the two sides' names, where the premise asks for none that ends in the hypothesis."""
        graphs = self.graphs
        linker = self.analyser.linker
        for sides in product(*(linker.mentions(text)[:_NAMES_JOINED] for text in pair)):
            start, end = (Span(side, each.start, each.end) for side, each in zip(SIDES, sides, strict=True))
            concepts = [each.concept for each in sides]
            for facts in (
                Entities(linker).chains(Named(concepts[0]), Named(concepts[1]), 1) if concepts[0] != concepts[1] else ()
            ):
                hits = []
                for at, fact in enumerate(facts):
                    own = [
                        (span, concept)
                        for span, concept, place in zip((start, end), concepts, (0, len(facts) - 1), strict=True)
                        if at == place
                    ]
                    spans = [span.naming("head" if graphs.head[fact] == concept else "tail") for span, concept in own]
                    reason = f'step {at + 1} from "{text_at(pair, start)}" to "{text_at(pair, end)}"'
                    hits.append(
                        Hit(fact, side_of(spans) if spans else "both", 1.0, reason, spans, 1 / (1 + len(facts)))
                    )
                yield Unit(hits, 1.0, graphs.name_in(facts[-1], concepts[1]))
