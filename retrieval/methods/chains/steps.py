"""What each step means: the words of its relation, and the kind of thing that it leads to."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from kgnli.kg.arrays import Ids
from kgnli.kg.derived import Arrays, derived
from kgnli.kg.english import template_for
from kgnli.kg.store import Graph
from kgnli.kg.text import relation_key, relation_words, words
from kgnli.kg.union import GraphUnion
from kgnli.retrieval.methods.chains.verbs import Role, Verb, verb_of
from kgnli.retrieval.text.analyser import Analyser

if TYPE_CHECKING:
    from kgnli.embeddings.text.encoder import Encoder

Floats = NDArray[np.float32]
_MOST_NAMES = 3000
_NAMES_PER_STEP = 24
_WORDS_KEPT = 20_000
# Their mean is taken from every vector, so that any encoder's cosines spread alike.
_ORDINARY_WORDS = (  # noqa: SIM905
    "water table run green market idea slowly window carry number music stone write animal early system paper open "
    "river machine small answer travel food change winter school light break power garden metal happy build story road"
).split()


class Affinity(NamedTuple):
    """One word's, to each step."""

    relation: Floats  # The cosine to the relation's name,
    word: Floats  # to the nearest word of that name,
    target: Floats  # and to the things that the step leads to.
    stem: Floats  # 1 where the name has the word's stem.


class Steps:
    def __init__(self, analyser: Analyser, encoder: "Encoder") -> None:
        self._analyser = analyser
        self._encoder = encoder
        graphs = analyser.linker.graphs
        relations = [(graph, name) for graph in graphs.graphs for name in graph.relations]
        self.names = [f"{'<' * back}{relation_key(name)}" for _, name in relations for back in (0, 1)]
        phrases = [_phrase(*each) for each in relations]
        settings = ["steps", encoder.describe(), analyser.settings]
        self._vectors = derived(graphs, settings, lambda: self._encode(graphs, phrases))
        self._first_word = self._vectors["first_word"]
        self._stems = [
            analyser.stems(each.tolist()) for each in np.split(self._vectors["spellings"], self._first_word[1:])
        ]
        # +1 where a step leads to the one whom the relation names or who acts: a father, an owner, a director.
        self.leads_to_agent = np.array([sign * _tail_acts(*each) for each in relations for sign in (1, -1)], np.float32)
        self._known: dict[str, np.ndarray] = {}
        # By a verb's stem and the role of the name that a path starts at, the steps that start at the other end.
        self._reversed: dict[tuple[str, Role], list[int]] = {}
        for at, verb in enumerate(verb_of(_template(*each)) for each in relations):
            if verb is None:
                continue
            (stem,) = analyser.stems([verb.text])
            for role in get_args(Role):
                self._reversed.setdefault((stem, role), []).append(2 * at + (role == verb.role))

    def against(self, verbs: Sequence[Verb]) -> list[int]:
        """The first steps that would give a name the other role than a question's verbs do."""
        stems = self._analyser.stems([verb.text for verb in verbs])
        keys = [(stem, verb.role) for stem, verb in zip(stems, verbs, strict=True)]
        return [step for key in keys for step in self._reversed.get(key, ())]

    def affinities(self, asked: Sequence[str]) -> Affinity:
        """Each is (words, steps). Words are encoded alone, so each is encoded once."""
        if len(self._known) > _WORDS_KEPT:
            self._known.clear()
        new = sorted(set(asked) - self._known.keys())
        if new:
            vectors = _unit(self._encoder.encode(new, 16) - self._vectors["centre"])
            nearest = np.maximum.reduceat(vectors @ self._vectors["words"].T, self._first_word, axis=1)
            stems = np.array(
                [[_has_stem(stem, own) for own in self._stems] for stem in self._analyser.stems(new)], np.float32
            )
            relation, nearest, stems = (
                each.repeat(2, axis=1) for each in (vectors @ self._vectors["relations"].T, nearest, stems)
            )
            found = np.stack((relation, nearest, vectors @ self._vectors["targets"].T, stems), axis=1)
            self._known |= zip(new, found, strict=True)
        rows = [self._known[word] for word in asked]
        return Affinity(*np.stack(rows, axis=1) if rows else np.zeros((4, 0, len(self.names)), np.float32))

    def _encode(self, graphs: GraphUnion, phrases: list[str]) -> Arrays:
        own = [[word for word in words(text) if word not in self._analyser.stop_words] or [text] for text in phrases]
        if self._analyser.languages[0] == "en":
            own = [each + _doers(each[0]) for each in own]
        spellings = [word for each in own for word in each]
        ends = _ends(graphs, max(2, min(_NAMES_PER_STEP, _MOST_NAMES // len(self.names))))
        groups = [_ORDINARY_WORDS, phrases, spellings, *(_kinds(graphs, each) for each in ends)]
        vectors = self._encoder.encode([text for group in groups for text in group], 16)
        ordinary, relations, single, *targets = np.split(vectors, np.cumsum(list(map(len, groups)))[:-1])
        centre = ordinary.mean(axis=0)
        relations = _unit(relations - centre)
        by_name = _unit(np.stack([(each - centre).sum(axis=0) for each in targets]))
        # A thing's kind shows in its relations too: what has a director and a genre is a film.
        by_relations = _unit(np.stack([relations[_steps_from(graphs, each) // 2].sum(axis=0) for each in ends]))
        return {
            "centre": centre,
            "relations": relations,
            "spellings": np.array(spellings),
            "first_word": np.cumsum([0, *map(len, own)])[:-1],
            "words": _unit(single - centre),
            "targets": _unit(by_name + by_relations),
        }


def _has_stem(stem: str, own: Sequence[str]) -> bool:
    """A compound counts as its last part: a screenwriter is a writer."""
    return any(stem == each or (len(each) > 4 and stem.endswith(each)) for each in own)


def _doers(verb: str) -> list[str]:
    """`written` gives `writer`, which is how a question may well ask for it."""
    if not verb.endswith(("ed", "en", "s")):
        return []
    import simplemma

    bare = simplemma.lemmatize(verb, "en").lower()
    nouns = (f"{stem}{end}" for stem in (bare.removesuffix("e"), bare + bare[-1]) for end in ("er", "or"))
    return [noun for noun in nouns if bare != verb and simplemma.is_known(noun, "en")]


def _phrase(graph: Graph, relation: str) -> str:
    """A template that the user or the format gave says more than the name, which may be a code."""
    is_given = relation_key(relation) in graph.manifest.get("thesis", graph.manifest["templates"])
    if is_given and _template(graph, relation) != template_for(relation) and graph.wording().phrase(relation):
        return graph.wording().phrase(relation)
    return relation_words(relation.rstrip("/").rpartition("/")[2]) or relation


def _template(graph: Graph, relation: str) -> str:
    key = relation_key(relation)
    return str(
        graph.manifest["templates"].get(key) or graph.manifest.get("english", {}).get(key) or template_for(relation)
    )


def _tail_acts(graph: Graph, relation: str) -> int:
    template = _template(graph, relation)
    return 1 if not template.startswith("{head} ") or " has " in template or template.endswith("by {tail}") else -1


def _ends(graphs: GraphUnion, count: int) -> list[Ids]:
    """For each step, some of the concepts that it leads to."""
    facts = graphs.triples[np.argsort(graphs.relation[graphs.triples], kind="stable")]
    parts = np.split(facts, np.searchsorted(graphs.relation[facts], np.arange(1, len(graphs.relations))))
    chosen = (np.random.default_rng(0).choice(own, min(count, len(own)), replace=False) for own in parts)
    return [end[own] for own in chosen for end in (graphs.tail, graphs.head)]


def _nodes_of(graphs: GraphUnion, concepts: Ids) -> Ids:
    return np.array([node for concept in concepts.tolist() for node in graphs.adjacency.nodes_of(concept)], int)


def _steps_from(graphs: GraphUnion, concepts: Ids) -> Ids:
    """Each step once for each of these concepts that has it."""
    groups, _ = graphs.adjacency.groups_of(_nodes_of(graphs, concepts))
    return graphs.adjacency.step[groups]


def _kinds(graphs: GraphUnion, concepts: Ids) -> list[str]:
    """Their types where they have any, or else their names."""
    entities = (each for node in _nodes_of(graphs, concepts[:4]).tolist() for each in graphs.entities(node))
    types = [each.types[0] for each in entities if each.types]
    return list(map(relation_words, types)) or list(graphs.names.take(concepts).to_pylist())


def _unit(vectors: np.ndarray) -> Floats:
    unit: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9)
    return unit
