"""The words of a graph's predicates and types, and how near a question's word is to each."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kgnli.kg.arrays import Ids
from kgnli.kg.derived import Arrays, derived
from kgnli.kg.english import template_for
from kgnli.kg.store import Graph
from kgnli.kg.text import relation_key, relation_words, words
from kgnli.kg.values import Kind
from kgnli.retrieval.answers import english
from kgnli.retrieval.answers.graph import QueryGraph
from kgnli.retrieval.text.analyser import Analyser

if TYPE_CHECKING:
    from kgnli.embeddings.text.encoder import Encoder

_WORDS_OF_A_NAME = 6
_NAMES_OF_A_SORT = 12
_MOST_NAMES = 3000
_WORDS_KEPT = 20_000


class Likeness(NamedTuple):
    """Of some words, in rows. The last column of each stands for nothing, and is 0."""

    stem: np.ndarray  # To each word of the vocabulary: whether they have one stem,
    spelling: np.ndarray  # whether one is a part or an abbreviation of the other,
    cosine: np.ndarray  # and their cosine.
    phrase: np.ndarray  # To each predicate's whole name.
    sort: np.ndarray  # To the things of each sort.


class Vocabulary:
    def __init__(self, graph: QueryGraph, analyser: Analyser, encoder: "Encoder") -> None:
        self._graph = graph
        self._analyser = analyser
        self._encoder = encoder
        holders = {key: each for each in reversed(graph.graphs.graphs) for key in each.relation_keys}
        own = [
            (holders.get(relation_key(each.name)) if each.origin == "relation" else None, each.name)
            for each in graph.predicates
        ]
        self.templates = [_template(*each) for each in own]
        self.phrases = [_phrase(*each) for each in own]
        named_by = {
            kind: column
            for each in graph.graphs.graphs
            for kind, column in each.manifest.get("name_columns", {}).items()
        }
        self._numbers: dict[str, int] = {}
        self.of_predicate = self._numbered(self.phrases)
        self.of_type = self._numbered(list(map(relation_words, graph.types)))
        self.of_name_column = self._numbered(
            [relation_words(named_by.get(kind) or "name").replace("+", " ") for kind in graph.types]
        )
        self.has_name = np.array([named_by.get(kind) != "" for kind in graph.types], bool)
        self.words = list(self._numbers)
        self._stems = np.array(analyser.stems(self.words))
        self._vectors = derived(graph.graphs, ["vocabulary", encoder.describe(), analyser.settings], self._encode)
        self._known: dict[str, tuple[np.ndarray, ...]] = {}

    def likeness(self, asked: Sequence[str]) -> Likeness:
        """Each word is encoded alone, and so only once."""
        if len(self._known) > _WORDS_KEPT:
            self._known.clear()
        new = {word: english.senses_of(word) for word in asked if word not in self._known}
        senses = sorted({sense for own in new.values() for sense in own})
        vectors = _unit(self._encoder.encode(senses, 16) - self._vectors["centre"]) if senses else np.empty(0)
        for word, own in new.items():
            mine = vectors[[senses.index(each) for each in own]]
            rows = (
                np.isin(self._stems, self._analyser.stems(own)),
                np.array([english.is_spelled_alike(word, each) for each in self.words]),
                *((mine @ self._vectors[name].T).max(axis=0) for name in ("words", "phrases", "sorts")),
            )
            self._known[word] = tuple(np.append(row, 0).astype(np.float32) for row in rows)
        return Likeness(*map(np.stack, zip(*(self._known[word] for word in asked), strict=True)))

    def _numbered(self, names: Sequence[str]) -> Ids:
        """Each name's words in a row, which is filled up with NO_ID. So is one more row."""
        table = np.full((len(names) + 1, _WORDS_OF_A_NAME), -1, np.int32)
        for row, name in zip(table, names, strict=False):
            spelled = [word for each in words(name) for word in english.spelled_out(each)]
            own = [word for word in spelled if word not in self._analyser.stop_words] or spelled
            for at, word in enumerate(own[-_WORDS_OF_A_NAME:]):
                row[at] = self._numbers.setdefault(word, len(self._numbers))
        return table

    def _encode(self) -> Arrays:
        graph = self._graph
        count = max(2, min(_NAMES_OF_A_SORT, _MOST_NAMES // max(len(graph.exits), 1)))
        own_sorts = np.flatnonzero(graph.step_type == -1).tolist()
        members = [*map(graph.members, range(len(graph.types))), *map(graph.targets, own_sorts)]
        rng = np.random.default_rng(0)
        samples = [rng.choice(own, min(count, len(own)), replace=False) for own in members]
        names = [self._names(own) for own in samples]
        groups = [english.ORDINARY_WORDS, self.words, self.phrases, *names]
        vectors = self._encoder.encode([text for group in groups for text in group], 16)
        ordinary, single, phrases, *named = np.split(vectors, np.cumsum(list(map(len, groups)))[:-1])
        centre = ordinary.mean(axis=0)
        phrases = _unit(phrases - centre)
        sorts = np.zeros((len(members), len(centre)), np.float32)
        for at, (own, nodes) in enumerate(zip(named, samples, strict=True)):
            # A thing's kind shows in its relations too: what has a director and a genre is a film.
            arcs = np.concatenate([graph.arc[graph.steps_from(nodes[one : one + 1])] for one in range(len(nodes))])
            sorts[at] = _unit((own - centre).sum(axis=0)) + _unit(phrases[arcs // 2].sum(axis=0))
        return {"centre": centre, "words": _unit(single - centre), "phrases": phrases, "sorts": _unit(sorts)}

    def _names(self, nodes: Ids) -> list[str]:
        graph = self._graph
        kinds = {Kind.DATE: "date", Kind.BOOLEAN: "yes or no"}
        if graph.kind[nodes[0]] == Kind.NUMBER:
            return ["year" if 1000 <= graph.number[nodes[0]] <= 2100 else "number"]
        if graph.kind[nodes[0]] in kinds or graph.is_qualified_fact(nodes[0]):
            return [kinds.get(graph.kind[nodes[0]], "record")]
        return [graph.name_of(node)[:60] for node in nodes.tolist()]


def _phrase(graph: Graph | None, name: str) -> str:
    """A template that the user or the format gave says more than the name, which may be a code."""
    is_given = graph is not None and relation_key(name) in graph.manifest.get("thesis", graph.manifest["templates"])
    if graph and is_given and not set(words(relation_words(name))) <= set(words(_template(graph, name))):
        return graph.wording().phrase(name) or name
    return " ".join(relation_words(part.rpartition("/")[2]) for part in re.split(r"\./", name.rstrip("/"))) or name


def _template(graph: Graph | None, name: str) -> str:
    if graph is None:
        return f"the {name} of {{head}} is {{tail}}"
    key = relation_key(name)
    return str(graph.manifest["templates"].get(key) or graph.manifest.get("english", {}).get(key) or template_for(name))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9), np.float32)
