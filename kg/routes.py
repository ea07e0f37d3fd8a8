"""How two concepts are joined: by edges, and by the most telling paths of two steps."""

from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from kg.network import Network

_PATHS = 3  # Between two concepts.
_ANY_SENSE = -1


class Step(NamedTuple):
    """A fact as seen from one of its ends."""

    fact: int
    relation: str  # Its key.
    outward: bool
    sense: int  # Of the far end.


Steps = dict[int, list[Step]]  # By far end.


class Routes:
    """Paths use only `path_relations`. In WordNet, whose ids are synsets, they never slip from sense to sense."""

    def __init__(self, network: Network, path_relations: set[str]) -> None:
        self.network, self._path_relations = network, path_relations
        graphs = network.graphs.graphs
        self._keys = [key for graph in graphs for key in graph.relation_keys]
        self._head_sense, self._tail_sense = (
            np.concatenate(
                [
                    getattr(graph, end)
                    if graph.manifest["format"] == "wordnet"
                    else np.full(len(graph), _ANY_SENSE, np.int32)
                    for graph in graphs
                ]
            )
            for end in ("head_spelling", "tail_spelling")
        )
        self._around = lru_cache(maxsize=16_384)(self._find_steps)
        self.paths = lru_cache(maxsize=200_000)(self._find_paths)

    def edges(self, one: int, other: int) -> list[Step]:
        return self._around(one)[0].get(other, [])

    def _find_paths(self, one: int, other: int) -> list[tuple[int, Step, Step]]:
        """Each path's middle, and the steps to it from either end. No two are of one pattern or through one middle.

        Siblings and chains, which repeat one relation, come first; and a middle with few links says more than a hub.
        """
        ours, theirs = self._around(one)[1], self._around(other)[1]
        ranked = sorted(
            (a.relation != b.relation, not (a.outward or b.outward), self.network.degree[middle], middle, a, b)
            for middle in ours.keys() & theirs.keys()
            for a, b in product(ours[middle], theirs[middle])
            if a.sense == b.sense or _ANY_SENSE in (a.sense, b.sense)
        )
        kept: dict[object, tuple[int, Step, Step]] = {}
        for *_, middle, a, b in ranked:
            if len(kept) < _PATHS and all(middle != path[0] for path in kept.values()):
                kept.setdefault((a.relation, a.outward, b.relation, b.outward), (middle, a, b))
        return list(kept.values())

    def _find_steps(self, concept: int) -> tuple[Steps, Steps]:
        """All of them, and those that a path may take. Of a relation that holds both ways, the outward fact is kept."""
        facts, _, far = self.network.around(np.array([concept]))
        outward = self.network.head[facts] == concept
        senses = np.where(outward, self._tail_sense[facts], self._head_sense[facts])
        columns = far, facts, self.network.relation[facts], outward, senses
        order = np.argsort(~outward, kind="stable")
        every: Steps = {}
        onward: Steps = {}
        for end, fact, relation, *rest in zip(*(column[order].tolist() for column in columns), strict=True):
            step, known = Step(fact, self._keys[relation], *rest), every.setdefault(end, [])
            if all(each.relation != step.relation for each in known):
                known.append(step)
                if step.relation in self._path_relations:
                    onward.setdefault(end, []).append(step)
        return every, onward
