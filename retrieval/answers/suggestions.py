"""Questions made from a graph's schema. One is offered only if it gets the very answer that it was made for."""

import re
from collections.abc import Iterator
from itertools import chain, islice, zip_longest

import numpy as np

from kgnli.kg.arrays import NO_ID
from kgnli.kg.english import is_plural
from kgnli.kg.values import Kind
from kgnli.retrieval.answers import algebra as q
from kgnli.retrieval.answers.answerer import Answerer
from kgnli.retrieval.answers.execution import Execution, answers_of
from kgnli.retrieval.answers.reading import Names

_TRIED = 16
_LONGEST_NAME = 40
_PASSIVE = re.compile(r"\{head\} ((?:is|was) [^{]+) \{tail\}")
_ACTIVE = re.compile(r"\{head\} (\w+(?:s|ed)(?: \w+)?) \{tail\}")

Made = tuple[str, q.Query]


def suggestions(answerer: Answerer, least_confidence: float, count: int) -> list[str]:
    maker = _Maker(answerer)
    kinds = (maker.of_names(), maker.extremes(), maker.counts(), maker.by_ends())
    found = []
    for question, query in islice(filter(None, chain.from_iterable(zip_longest(*kinds))), _TRIED):
        expected = answers_of(Execution(answerer.graph).result(query), answerer.graph)
        if expected and answerer.verdict(answerer.parse(question), least_confidence)[0].answers == expected:
            found.append(question)
        if len(found) == count:
            break
    return found


class _Maker:
    def __init__(self, answerer: Answerer) -> None:
        self._graph = graph = answerer.graph
        self._names = Names(graph, answerer.parser.vocabulary)
        self._templates = answerer.parser.vocabulary.templates
        stated = [step for step in range(len(graph.arc)) if graph.predicate(step).origin == "relation"]
        # A row that is only numbered, such as `Order 7`, makes a dull question.
        self._is_named = np.append(answerer.parser.vocabulary.has_name, True)
        ends = {step: graph.type[graph.source[graph.all_edges(step)[0]]] for step in stated}
        self._steps = sorted(
            stated,
            key=lambda step: (not self._is_named[[ends[step], graph.step_type[step]]].all(), -graph.edge_count(step)),
        )

    def of_names(self) -> Iterator[Made]:
        for step in (step for step in self._steps if self._graph.arc[step] % 2 == 0):
            name, query = self._from_a_name(step)
            verb = _PASSIVE.fullmatch(self._templates[self._graph.arc[step] // 2])
            if verb and len(name) < _LONGEST_NAME:
                auxiliary, _, rest = verb[1].partition(" ")
                yield f"{'Who' if rest.endswith(' by') else 'What'} {auxiliary} {name} {rest}?", query
            elif len(name) < _LONGEST_NAME and not _ACTIVE.fullmatch(self._templates[self._graph.arc[step] // 2]):
                noun = self._names.relation(step)
                yield f"What {'are' if is_plural(noun) else 'is'} the {noun} of {name}?", query

    def by_ends(self) -> Iterator[Made]:
        for step in (step for step in self._steps if self._graph.arc[step] % 2):
            template = self._templates[self._graph.arc[step] // 2]
            verb = _PASSIVE.fullmatch(template) or _ACTIVE.fullmatch(template)
            name, query = self._from_a_name(step)
            kind = int(self._graph.step_type[step])
            if verb and len(name) < _LONGEST_NAME:
                yield f"What {verb[1]} {name}?", query
            elif kind != NO_ID and len(name) < _LONGEST_NAME and self._graph.from_kind[step] != Kind.NUMBER:
                yield f"Which {self._names.things(kind)} have the {self._names.relation(step)} {name}?", query

    def extremes(self) -> Iterator[Made]:
        graph = self._graph
        for step in (step for step in self._steps if graph.to_kind[step] == Kind.NUMBER and graph.is_ordered[step]):
            for kind in np.flatnonzero(graph.exits[: len(graph.types), step])[:1].tolist():
                question = f"Which {self._names.thing(kind)} has the highest {self._names.relation(step)}?"
                yield question, q.Query(q.Extreme(q.OfType(kind), step, is_greatest=True), "list")

    def counts(self) -> Iterator[Made]:
        graph = self._graph
        for kind in sorted(
            graph.usable_types.tolist(), key=lambda kind: (not self._is_named[kind], -len(graph.members(kind)))
        ):
            if not graph.is_qualified_fact(graph.members(kind)[0]):
                yield f"How many {self._names.things(kind)} are there?", q.Query(q.OfType(kind), "count")

    def _from_a_name(self, step: int) -> Made:
        """Its source's name, and the query. Edges are sorted by name, and the first names are often only digits."""
        graph = self._graph
        edges = graph.all_edges(step)
        node = int(graph.source[edges[len(edges) // 2]])
        return graph.name_of(node), q.Query(q.Follow(q.Named(np.array([node]), 0), step), "list")
