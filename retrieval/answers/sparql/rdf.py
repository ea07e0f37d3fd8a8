"""The graph that questions are answered on, as Turtle. `docs/answers.md` describes it."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cached_property

import numpy as np

from kgnli.kg.arrays import NO_ID
from kgnli.kg.text import folded
from kgnli.kg.values import Kind
from kgnli.retrieval.answers.edges import Predicate
from kgnli.retrieval.answers.graph import QueryGraph

PREFIXES = {
    "e": "urn:kgnli:entity:",
    "r": "urn:kgnli:relation:",
    "t": "urn:kgnli:type:",
    "kgnli": "urn:kgnli:",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
}
MAIN_TYPE = "kgnli:mainType"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LONGEST_NAME = 60


class Terms:
    """Each node, predicate and type as Turtle and SPARQL write it."""

    def __init__(self, graph: QueryGraph) -> None:
        self.graph = graph

    @cached_property
    def predicates(self) -> list[str]:
        return _told_apart("r", list(map(_predicate_name, self.graph.predicates)))

    @cached_property
    def types(self) -> list[str]:
        return _told_apart("t", self.graph.types)

    def node(self, node: int) -> str:
        graph = self.graph
        kind = graph.kind[node]
        if kind == Kind.ENTITY:
            return f"e:{'fact' if graph.is_qualified_fact(node) else _local_name(graph.name_of(node))}-{node}"
        if kind == Kind.BOOLEAN:
            return "true" if graph.number[node] else "false"
        return (
            text_literal(graph.name_of(node)) if kind == Kind.TEXT else ordered_literal(float(graph.number[node]), kind)
        )

    def turtle(self) -> Iterator[str]:
        """In lines."""
        graph = self.graph
        yield from declarations(PREFIXES)
        used = np.unique(graph.source).tolist()
        nodes = dict(zip(used, map(self.node, used), strict=True))
        for kind, name in enumerate(self.types):
            for node in graph.members(kind).tolist():
                yield f"{nodes.setdefault(node, self.node(node))} a {name} ."
        for node, term in nodes.items():
            if graph.kind[node] == Kind.ENTITY:
                yield f"{term} rdfs:label {text_literal(graph.name_of(node))} ."
            if graph.type[node] != NO_ID:
                yield f"{term} {MAIN_TYPE} {self.types[graph.type[node]]} ."
        for at, name in enumerate(self.predicates):
            own = slice(*graph.arc_start[2 * at : 2 * at + 2])
            for head, tail in zip(graph.source[own].tolist(), graph.target[own].tolist(), strict=True):
                if graph.kind[head] == Kind.ENTITY:
                    yield f"{nodes[head]} {name} {nodes[tail]} ."


def declarations(prefixes: dict[str, str]) -> list[str]:
    return [f"PREFIX {prefix}: <{iri}>" for prefix, iri in prefixes.items()]


def text_literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def ordered_literal(number: float, kind: int) -> str:
    if kind == Kind.DATE:
        return f'"{(_EPOCH + timedelta(seconds=number)).isoformat()}"^^xsd:dateTime'
    return str(int(number)) if number % 1 == 0 and abs(number) < 2**53 else np.format_float_scientific(number, trim="0")


def _predicate_name(predicate: Predicate) -> str:
    if predicate.origin in ("head", "tail"):
        return f"{predicate.of}_{predicate.origin}"
    return f"{predicate.of}_{predicate.name}" if predicate.origin == "qualifier" else predicate.name


def _local_name(name: str) -> str:
    plain = name if name.isascii() else folded(name)
    return re.sub(r"[^A-Za-z0-9]+", "_", plain[-_LONGEST_NAME:]).strip("_") or "_"


def _told_apart(prefix: str, names: list[str]) -> list[str]:
    found: dict[str, None] = {}
    for at, name in enumerate(names):
        term = f"{prefix}:{_local_name(name)}"
        found[f"{term}-{at}" if term in found else term] = None
    return list(found)
