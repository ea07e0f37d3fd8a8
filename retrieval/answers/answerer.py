"""From a question to its whole answer, or to the reason why we cannot tell."""

import re
from collections.abc import Iterator
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np

from kgnli.io.errors import excerpt
from kgnli.kg.arrays import NO_ID
from kgnli.kg.values import Kind
from kgnli.retrieval.answers import algebra as q
from kgnli.retrieval.answers import english
from kgnli.retrieval.answers.confidence import confidence_of, evidence_for
from kgnli.retrieval.answers.execution import Execution, answers_of
from kgnli.retrieval.answers.model import load_model
from kgnli.retrieval.answers.parser import Parsed, Parser, Prepared
from kgnli.retrieval.answers.ranker import Ranker, columns_of, grams_of
from kgnli.retrieval.answers.reading import Reader
from kgnli.retrieval.answers.search import Beam, Candidate, Scores
from kgnli.retrieval.answers.sparql.rdf import Terms
from kgnli.retrieval.answers.sparql.writing import sparql_for
from kgnli.retrieval.ranking import Verdict
from kgnli.retrieval.text.analyser import Analyser

if TYPE_CHECKING:
    from kgnli.embeddings.text.encoder import Encoder

_EXPLAINED = 0.3  # Below this, nothing accounts for a word.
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
            return Verdict(None, 0.0, note="Cannot tell: nothing in the graph fits the question."), None
        best, evidence = evidence_for(parsed)
        fault = next(self._faults(parsed, best), None)
        confidence = 0.0 if fault else round(float(confidence_of(evidence, self._model.calibration)), 3)
        reading = Reader(question, self.graph, self.parser.vocabulary).reading_of(best.query)
        if fault or confidence < least:
            return Verdict(None, confidence, note=f"Cannot tell: {fault or self._doubt(parsed, best, reading)}"), None
        result = Execution(self.graph).result(best.query) if best.result is None else best.result
        note = " ".join(self._namesakes(best.query)) or None
        return Verdict(
            answers_of(result, self.graph), confidence, reading, sparql_for(best.query, self._terms), note
        ), best

    def _faults(self, parsed: Parsed, best: Candidate) -> Iterator[str]:
        """What rules an answer out, however well it scores."""
        question = parsed.prepared.question
        features = parsed.prepared.features
        near = np.max([features.nearness(element) for element in range(parsed.prepared.chosen.first_mention)], axis=0)
        is_accounted_for = (best.explained >= _EXPLAINED) & ((near > _LIKE_THE_SCHEMA) | ~parsed.is_content)
        for anchor in set(parsed.prepared.moves.parts[list(best.moves), :, 2].ravel().tolist()) - {NO_ID}:
            is_accounted_for[question.anchors[anchor]] = True
        for tokens in question.marked:
            words = [at for at in tokens if question.tokens[at].text not in self._analyser.stop_words]
            is_known = any(
                each.tokens.start <= tokens.start and tokens.stop <= each.tokens.stop for each in question.mentions
            )
            if words and not is_known and not is_accounted_for[words].all():
                name = question.written(tokens)
                linker = self._analyser.linker
                nearest = ", ".join(excerpt(linker.graphs.name_of(each)) for each in linker.search(name, _NEAREST))
                yield f"the graph has nothing named {excerpt(name)}." + f" The nearest names are {nearest}." * bool(
                    nearest
                )
        if best.query.ending == "whether" and not english.may_be_yes_or_no(question.text):
            yield "the question was not understood."

    def _doubt(self, parsed: Parsed, best: Candidate, reading: str) -> str:
        question = parsed.prepared.question
        beyond = next(
            (kind for kind, pattern in english.BEYOND.items() if re.search(pattern, question.text.lower())), None
        )
        if beyond:
            return f"it seems to ask for {beyond}, which is not a kind of question that kgnli answers."
        left = np.flatnonzero((best.explained < _EXPLAINED) & (parsed.scores.need > _NEEDED)).tolist()
        words = [
            excerpt(question.written(range(at, at + 1)))
            for at in left
            if question.tokens[at].text not in self._analyser.stop_words
        ]
        if words:
            return f"nothing accounts for {', '.join(dict.fromkeys(words))}. The best reading is: {reading}."
        return f"no reading is likely enough. The best is: {reading}."

    def _namesakes(self, query: q.Query) -> Iterator[str]:
        graph = self.graph
        for named in dict.fromkeys(each for each in q.parts_of(query) if isinstance(each, q.Named)):
            nodes = named.nodes
            if len(nodes) < 2 or graph.kind[nodes[0]] != Kind.ENTITY:
                continue
            results = (
                Execution(graph, replaced={named: nodes[at : at + 1]}).result(query)
                for at in range(min(len(nodes), _NAMESAKES_SHOWN))
            )
            own = [answers_of(result, graph) for result in results]
            if sum(map(bool, own)) > 1 or len(nodes) > _NAMESAKES_SHOWN:
                each = "; ".join(
                    ", ".join(map(str, answers[:3])) + ", …" * (len(answers) > 3) or "nothing" for answers in own
                )
                more = "; …" * (len(nodes) > len(own))
                name = excerpt(graph.name_of(int(nodes[0])))
                yield f"{len(nodes)} things are named {name}. The answer is for all; each alone gives: {each}{more}."
