"""Edges that have no direction, and sentences that claim none."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from kgnli.kg.edges import Edge
from kgnli.kg.formats.cells import plain, truth_in
from kgnli.kg.formats.denials import property_name
from kgnli.kg.formats.roles import UNNAMED
from kgnli.kg.options import GraphOptions
from kgnli.kg.text import relation_key, relation_words, spelled_name

_KEYS = ("directed", "undirected", "type", "direction")
_DIRECTIONS = {"directed": True, "undirected": False}


def is_directed(properties: Mapping[str, Any], default: bool = True) -> bool:
    """As the edge itself says: `directed: false`, `undirected: true`, or Gephi's `Type`."""
    for key, value in properties.items():
        name = property_name(key)
        if name not in _KEYS:
            continue
        text = plain(value).lower()
        if text in _DIRECTIONS:
            return _DIRECTIONS[text]
        truth = truth_in(text)
        if name in _DIRECTIONS and truth is not None:
            return truth == _DIRECTIONS[name]
    return default


def with_neutral_sentences(edges: Iterable[Edge], options: GraphOptions) -> Iterator[Edge]:
    """An undirected edge keeps the source's own sentence, or the user's template."""
    as_given = {relation_key(relation) for relation in (UNNAMED, *options.templates)}
    for edge in edges:
        is_undirected = isinstance(edge, Edge) and not edge.is_directed
        if is_undirected and not edge.sentence and relation_key(edge.relation or UNNAMED) not in as_given:
            yield edge._replace(sentence=_neutral_sentence(edge, options))
        else:
            yield edge


def _neutral_sentence(edge: Edge, options: GraphOptions) -> str:
    one, other = sorted(map(spelled_name, (edge.head, edge.tail or "")))
    relation = relation_words(edge.relation or "")
    if options.is_in_english:
        return f"{one} and {other} are linked ({relation})"
    return f"{one} \N{EN DASH} {other} ({relation})"
