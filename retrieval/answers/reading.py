"""A query in plain words."""

import re
from math import isfinite

from kgnli.kg.arrays import NO_ID
from kgnli.kg.text import relation_words
from kgnli.kg.values import Kind
from kgnli.retrieval.answers import algebra as q
from kgnli.retrieval.answers.comparisons import second_of_range
from kgnli.retrieval.answers.graph import QueryGraph
from kgnli.retrieval.answers.question import Quantity, Question
from kgnli.retrieval.answers.vocabulary import Vocabulary

_PROPERTY = re.compile(r"[Tt]he (.+) of \{head\} (?:is|are) \{tail\}|\{head\} has (?:the |an? )?([^{]+) \{tail\}")
_VERB = re.compile(r"\{head\} ([^{]+) \{tail\}")
_ENDINGS = {"list": "{}", "count": "the count of {}", "whether": "whether there is any of {}"}


class Names:
    """Of steps and types, as a sentence takes them."""

    def __init__(self, graph: QueryGraph, vocabulary: Vocabulary) -> None:
        self._graph = graph
        self._vocabulary = vocabulary

    def relation(self, step: int) -> str:
        return relation_words(self._vocabulary.phrases[self._graph.arc[step] // 2]).removeprefix("has ")

    def thing(self, kind: int) -> str:
        return "thing" if kind == NO_ID else relation_words(self._graph.types[kind])

    def things(self, kind: int) -> str:
        thing = self.thing(kind)
        if thing.endswith(("s", "people", "staff")):
            return thing
        return re.sub(r"(?<=[^aeiou])y$", "ie", thing) + ("es" if thing.endswith(("ch", "sh", "x")) else "s")


class Reader:
    def __init__(self, question: Question, graph: QueryGraph, vocabulary: Vocabulary) -> None:
        self._question = question
        self._names = Names(graph, vocabulary)
        self._graph = graph
        self._vocabulary = vocabulary

    def reading_of(self, query: q.Query) -> str:
        tree = query.of
        if query.ending == "count" and isinstance(tree, q.OfType):
            return f"the number of {self._names.things(tree.type)}"
        if query.step is not None:
            ending = "total" if query.ending == "sum" else query.ending
            return f"the {ending} {self._names.relation(query.step)} of {self._words(tree)}"
        if query.ending == "whether" and isinstance(tree, q.Both) and isinstance(tree.other, q.Named):
            return f"whether {self._words(tree.other)} is among {self._words(tree.of)}"
        return _ENDINGS[query.ending].format(self._words(tree))

    def _words(self, tree: q.Set) -> str:
        match _without_type(tree):
            case q.OfType(kind):
                return f"all {self._names.things(kind)}"
            case q.Targets(step):
                return self._followed("anything", step)
            case q.Named(nodes):
                return f'"{self._graph.name_of(int(nodes[0]))}"'
            case q.Within(step, interval, quantity):
                limit = (
                    f"{interval} the average"
                    if isinstance(interval, str)
                    else self._limit(interval, self._question.quantities[quantity or 0])
                )
                things = self._names.things(self._graph.step_type[step])
                return f"the {things} whose {self._names.relation(step)} is {limit}"
            case q.Follow(of, step, apart_from):
                return self._followed(self._inner(of), step) + (
                    f", other than {self._words(apart_from)}" if apart_from else ""
                )
            case q.Except(of, among):
                return f"{self._inner(among)} except {self._inner(of)}"
            case q.Both(of, other):
                return f"those that are both {self._inner(of)} and {self._inner(other)}"
            case q.Either(of, other):
                return f"{self._inner(of)} together with {self._inner(other)}"
            case q.Extreme(of, step, is_greatest):
                return (
                    f"those with the {'greatest' if is_greatest else 'least'} {self._names.relation(step)} among "
                    f"{self._inner(of)}"
                )
            case q.ByCount(of, step, count):
                amount = f"the {count}" if isinstance(count, str) else self._limit(count, None)
                return self._followed(f"{amount} of {self._inner(of)}", step)

    def _inner(self, tree: q.Set) -> str:
        return self._words(tree) if isinstance(_without_type(tree), q.OfType | q.Named) else f"({self._words(tree)})"

    def _followed(self, origin: str, step: int) -> str:
        graph = self._graph
        predicate, is_back = divmod(graph.arc[step], 2)
        template = self._vocabulary.templates[predicate]
        things = self._names.things(graph.step_type[step])
        named = _PROPERTY.fullmatch(template)
        verb = _VERB.fullmatch(template)
        if verb and not named and graph.to_kind[step] == Kind.ENTITY:
            each = "what" if graph.step_type[step] == NO_ID else f"each {self._names.thing(graph.step_type[step])} that"
            noun = re.search(r" the (\w+)$", verb[1])  # As in `is in the language`.
            onward = f"the {noun[1]} of {origin}" if noun else f"{each} {origin} {verb[1]}"
            return f"{each} {verb[1]} {origin}" if is_back else onward
        relation = named[1] or named[2] if named else self._names.relation(step)
        return f"the {things} whose {relation} is {origin}" if is_back else f"the {relation} of {origin}"

    def _limit(self, interval: q.Interval, quantity: Quantity | None) -> str:
        """A date is told as the question wrote it."""
        question = self._question
        low, high = (f"{end:.12g}" for end in interval[:2])
        is_of_dates = quantity is not None and quantity.period is not None and not {quantity.number} & set(interval[:2])
        if quantity and quantity.period and is_of_dates:
            written = question.written(quantity.tokens)
            start, end = quantity.period
            if not isfinite(interval.high):
                return f"after {written}" if interval.low == end else f"in or after {written}"
            if not isfinite(interval.low):
                return f"before {written}" if interval.high == start else f"in or before {written}"
            is_range = interval[:2] != (start, end)
            return (
                f"from {written} to {question.written(second_of_range(question, quantity)[0].tokens)}"
                if is_range
                else f"in {written}"
            )
        if not isfinite(interval.high):
            return f"{'at least' if interval.has_low else 'more than'} {low}"
        if not isfinite(interval.low):
            return f"{'at most' if interval.has_high else 'less than'} {high}"
        return f"exactly {low}" if low == high else f"from {low} to {high}"


def _without_type(tree: q.Set) -> q.Set:
    """`The film Jaws` is `Jaws`."""
    is_typed_name = isinstance(tree, q.Both) and isinstance(tree.of, q.OfType) and isinstance(tree.other, q.Named)
    return tree.other if is_typed_name and isinstance(tree, q.Both) else tree
