"""How two concepts are joined: by edges, by the most telling paths of two steps, or further off in a taxonomy."""

from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from kgnli.kg.union import GraphUnion

_PATHS = 3  # Between two concepts.
_LONGEST = 4  # Steps of a path in a taxonomy.
_ANY_SENSE = -1


class Step(NamedTuple):
    """A fact as seen from one of its ends."""

    fact: int
    relation: str  # Its key.
    outward: bool
    sense: int  # Of the far end.


class Path(NamedTuple):
    facts: tuple[int, ...]  # From the first concept to the second.
    middle: int


Steps = dict[int, list[Step]]  # By far end.
Sense = tuple[int, int]  # A concept and its sense.
Climb = tuple[int, ...]  # Facts that each lead to a broader concept.


class PathFinder:
    """Paths use only `path_relations`. In WordNet, whose ids are synsets, they never slip from sense to sense."""

    def __init__(self, graphs: GraphUnion, path_relations: set[str], broader_relations: set[str]) -> None:
        self.graphs = graphs
        self._path_relations = path_relations
        self._keys = graphs.relation_keys
        self._is_broader = np.array([key in broader_relations for key in self._keys])
        self._head_sense, self._tail_sense = (
            np.concatenate(
                [
                    graph.senses(end)
                    if graph.manifest["format"] == "wordnet"
                    else np.full(len(graph), _ANY_SENSE, np.int32)
                    for graph in graphs.graphs
                ]
            )
            for end in ("head", "tail")
        )
        self._around = lru_cache(maxsize=16_384)(self._find_steps)
        self._parents = lru_cache(maxsize=65_536)(self._find_parents)
        self._above = lru_cache(maxsize=16_384)(self._find_above)
        self.paths = lru_cache(maxsize=200_000)(self._find_paths)

    def edges(self, one: int, other: int) -> list[Step]:
        return self._around(one)[0].get(other, [])

    def _find_paths(self, one: int, other: int) -> list[Path]:
        """Where something shorter joins the two, a longer way round adds only noise."""
        if any(step.relation in self._path_relations for step in self.edges(one, other)):
            return []
        return self._two_steps(one, other) or self._in_taxonomy(one, other)

    def _two_steps(self, one: int, other: int) -> list[Path]:
        """No two are of one pattern or through one middle.

        Siblings and chains, which repeat one relation, come first; and a middle with few links says more than a hub.
        """
        ours = self._around(one)[1]
        theirs = self._around(other)[1]
        ranked = sorted(
            (a.relation != b.relation, not (a.outward or b.outward), self.graphs.adjacency.degree[middle], middle, a, b)
            for middle in ours.keys() & theirs.keys()
            for a, b in product(ours[middle], theirs[middle])
            if a.sense == b.sense or _ANY_SENSE in (a.sense, b.sense)
        )
        kept: dict[object, Path] = {}
        for *_, middle, a, b in ranked:
            if len(kept) < _PATHS and all(middle != path.middle for path in kept.values()):
                kept.setdefault((a.relation, a.outward, b.relation, b.outward), Path((a.fact, b.fact), middle))
        return list(kept.values())

    def _in_taxonomy(self, one: int, other: int) -> list[Path]:
        """A chain from one up to the other, or else the shortest path through a grandparent."""
        ours, our_kin = self._above(one)
        theirs, their_kin = self._above(other)
        chain = ours.get(other, ()) or theirs.get(one, ())[::-1]
        if chain:
            return [Path(chain, int(self.graphs.tail[chain[0 if other in ours else -1]]))] if len(chain) > 2 else []
        paths = (Path(our_kin[top] + their_kin[top][::-1], top[0]) for top in our_kin.keys() & their_kin.keys())
        far = (path for path in paths if len(path.facts) > 2)
        return sorted(far, key=lambda path: (len(path.facts), self.graphs.adjacency.degree[path.middle], path))[:1]

    def _find_above(self, concept: int) -> tuple[dict[int, Climb], dict[Sense, Climb]]:
        """The shortest climb to each broader concept, and to each parent and grandparent."""
        found: dict[Sense, Climb] = {}
        level: dict[Sense, Climb] = {(concept, sense): () for sense in self._parents(concept)}
        for _ in range(_LONGEST):
            level = {
                parent: (*climb, fact)
                for (own, sense), climb in level.items()
                for fact, parent in self._parents(own).get(sense, ())
                if parent not in found and parent[0] != concept
            }
            found |= level
        kin = {sense: climb for sense, climb in found.items() if len(climb) <= _LONGEST // 2}
        return {sense[0]: climb for sense, climb in reversed(found.items())}, kin

    def _find_parents(self, concept: int) -> dict[int, list[tuple[int, Sense]]]:
        """For each sense, the facts that lead up, and where to."""
        facts = self.graphs.adjacency.around(np.array([concept]))[0]
        facts.sort()
        facts = facts[(self.graphs.head[facts] == concept) & self._is_broader[self.graphs.relation[facts]]]
        columns = facts, self._head_sense[facts], self.graphs.tail[facts], self._tail_sense[facts]
        parents: dict[int, list[tuple[int, Sense]]] = {}
        for fact, own, parent, sense in zip(*(column.tolist() for column in columns), strict=True):
            parents.setdefault(own, []).append((fact, (parent, sense)))
        return parents

    def _find_steps(self, concept: int) -> tuple[Steps, Steps]:
        """All of them, and those that a path may take. Of a relation that holds both ways, the outward fact is kept."""
        facts, _, far = self.graphs.adjacency.around(np.array([concept]))
        outward = self.graphs.head[facts] == concept
        senses = np.where(outward, self._tail_sense[facts], self._head_sense[facts])
        columns = far, facts, self.graphs.relation[facts], outward, senses
        order = np.lexsort((facts, ~outward))
        every: Steps = {}
        onward: Steps = {}
        for end, fact, relation, *rest in zip(*(column[order].tolist() for column in columns), strict=True):
            step = Step(fact, self._keys[relation], *rest)
            known = every.setdefault(end, [])
            if all(each.relation != step.relation for each in known):
                known.append(step)
                if step.relation in self._path_relations and not self.graphs.is_literal[fact]:
                    onward.setdefault(end, []).append(step)
        return every, onward
