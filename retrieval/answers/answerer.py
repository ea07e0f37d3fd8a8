"""From a question to its whole answer, or to the reason why we cannot tell."""

import re
from collections.abc import Iterator
from functools import cache, partial
from itertools import starmap
from typing import TYPE_CHECKING

import numpy as np

from kgnli.io.errors import excerpt
from kgnli.kg.values import Kind
from kgnli.retrieval.answers import algebra as q
from kgnli.retrieval.answers import english
from kgnli.retrieval.answers.coincidence import words_against
from kgnli.retrieval.answers.confidence import confidence_of, evidence_for
from kgnli.retrieval.answers.execution import Execution, answers_of
from kgnli.retrieval.answers.model import load_model
from kgnli.retrieval.answers.parser import EXPLAINED, Parsed, Parser, Prepared
from kgnli.retrieval.answers.ranker import Ranker, columns_of, grams_of
from kgnli.retrieval.answers.reading import Reader
from kgnli.retrieval.answers.search import Beam, Candidate, Scores
from kgnli.retrieval.answers.sparql.rdf import Terms
from kgnli.retrieval.answers.sparql.writing import sparql_for
from kgnli.retrieval.facts import Answer
from kgnli.retrieval.ranking import Verdict
from kgnli.retrieval.text.analyser import Analyser

if TYPE_CHECKING:
    from kgnli.embeddings.text.encoder import Encoder

_LIKE_THE_SCHEMA = 0.5
_NEEDED = 1.0
_NEAREST = 3
_NAMESAKES_SHOWN = 4


class Answerer:
    def __init__(self, analyser: Analyser, encoder: "Encoder") -> None:
        self.parser = Parser(analyser, encoder)
        self.graph = self.parser.graph
        self.ranker: Ranker | None = None
        self._analyser = analyser
        self._model = load_model()
        self._terms = Terms(self.graph)

    def parse(self, text: str, beam: Beam = Beam()) -> Parsed:  # noqa: B008
        prepared = self.parser.prepare(text)
        return self.parser.parsed(prepared, self._model, beam, partial(self._with_ranker, prepared))

    def _with_ranker(self, prepared: Prepared, scores: Scores) -> Scores:
        ranker = self.ranker
        if not ranker:
            return scores
        sums = cache(lambda topic: ranker.sums(grams_of(prepared.question, topic, self._analyser)))
        columns = cache(lambda hops: columns_of(prepared.moves, hops, self.graph, ranker.known))
        bonus = cache(lambda topic, hops: sums(topic)[columns(hops)].sum(axis=1))
        return scores._replace(bonus=bonus, without_topic=ranker.without_topic)

    def verdict(self, parsed: Parsed, least: float) -> tuple[Verdict, Candidate | None]:
        """With the query that gave the answers, if there are any. `least` is the confidence that they need."""
        question = parsed.prepared.question
        if not parsed.candidates:
            return Verdict(None, 0.0, note=f"Cannot tell: {next(self._faults(parsed, None))}"), None
        best, evidence = evidence_for(parsed)
        fault = next(self._faults(parsed, best), None)
        confidence = 0.0 if fault else round(float(confidence_of(evidence, self._model.calibration)), 3)
        reading = Reader(question, self.graph, self.parser.vocabulary).reading_of(best.query)
        if fault or confidence < least:
            return Verdict(None, confidence, note=f"Cannot tell: {fault or self._doubt(parsed, best, reading)}"), None
        result = Execution(self.graph).result(best.query) if best.result is None else best.result
        note = " ".join(starmap(self._on_namesakes, self.namesakes(best.query, _NAMESAKES_SHOWN))) or None
        return Verdict(
            answers_of(result, self.graph), confidence, reading, sparql_for(best.query, self._terms), note
        ), best

    def unknown_names(self, parsed: Parsed, best: Candidate | None) -> Iterator[tuple[str, list[str]]]:
        """What capitals or quotation marks set apart, and nothing accounts for. Each comes with the nearest names."""
        question = parsed.prepared.question
        is_accounted_for = (parsed.nearness_to_schema() > _LIKE_THE_SCHEMA) | ~parsed.is_content
        if best:
            is_accounted_for &= best.explained >= EXPLAINED
            is_accounted_for |= parsed.is_anchor(best)
        linker = self._analyser.linker
        for tokens in question.marked:
            words = [at for at in tokens if question.tokens[at].text not in self._analyser.stop_words]
            is_known = any(
                each.tokens.start <= tokens.start and tokens.stop <= each.tokens.stop for each in question.mentions
            )
            if words and not is_known and not is_accounted_for[words].all():
                name = question.written(tokens)
                yield name, list(map(linker.graphs.name_of, linker.search(name, _NEAREST)))

    def _faults(self, parsed: Parsed, best: Candidate | None) -> Iterator[str]:
        """What rules an answer out, however well it scores."""
        for name, nearest in self.unknown_names(parsed, best):
            offered = f" The nearest names are {', '.join(map(excerpt, nearest))}." * bool(nearest)
            yield f"the graph has nothing named {excerpt(name)}.{offered}"
        if best is None:
            yield "nothing in the graph fits the question."
        elif best.query.ending == "whether" and not english.may_be_yes_or_no(parsed.prepared.question.text):
            yield "the question was not understood."
        elif words := words_against(parsed, best, self._analyser.linker):
            yield f"nothing accounts for {', '.join(map(excerpt, words))}. If a word is a name, give it a capital."

    def _doubt(self, parsed: Parsed, best: Candidate, reading: str) -> str:
        question = parsed.prepared.question
        beyond = next(
            (kind for kind, pattern in english.BEYOND.items() if re.search(pattern, question.text.lower())), None
        )
        if beyond:
            return f"it seems to ask for {beyond}, which is not a kind of question that kgnli answers."
        left = np.flatnonzero((best.explained < EXPLAINED) & (parsed.scores.need > _NEEDED)).tolist()
        words = [
            excerpt(question.written(range(at, at + 1)))
            for at in left
            if question.tokens[at].text not in self._analyser.stop_words
        ]
        if words:
            return f"nothing accounts for {', '.join(dict.fromkeys(words))}. The best reading is: {reading}."
        return f"no reading is likely enough. The best is: {reading}."

    def namesakes(self, query: q.Query, most: int) -> Iterator[tuple[int, dict[int, list[Answer]]]]:
        """For each name of several things that matter: how many they are, and the answers of the first `most` alone."""
        graph = self.graph
        for named in dict.fromkeys(each for each in q.parts_of(query) if isinstance(each, q.Named)):
            nodes = named.nodes
            if len(nodes) < 2 or graph.kind[nodes[0]] != Kind.ENTITY:
                continue
            own = {
                node: answers_of(Execution(graph, replaced={named: np.array([node])}).result(query), graph)
                for node in nodes[:most].tolist()
            }
            if sum(map(bool, own.values())) > 1 or len(nodes) > most:
                yield len(nodes), own

    def _on_namesakes(self, count: int, own: dict[int, list[Answer]]) -> str:
        each = (", ".join(map(str, found[:3])) + ", …" * (len(found) > 3) or "nothing" for found in own.values())
        listed = "; ".join(each) + "; …" * (count > len(own))
        name = excerpt(self.graph.name_of(next(iter(own))))
        return f"{count} things are named {name}. The answer is for all; each alone gives: {listed}."
