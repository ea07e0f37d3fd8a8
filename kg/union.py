"""Several KGs searched as one."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kgnli.io.errors import InputError, suggest
from kgnli.kg.store import NO_ID, Graph, Ids, distinct
from kgnli.kg.text import WHOLE_NAME, relation_key


class GraphUnion:
    """Fact ids run through the graphs in order. A fact that an earlier graph also has is never returned."""

    def __init__(self, graphs: Sequence[Graph], relations: Sequence[str] = (), dropped: Sequence[str] = ()) -> None:
        """With `relations`, only their facts are returned; those of the `dropped` relations never are."""
        self.graphs = list(graphs)
        self.starts = np.cumsum([0, *map(len, graphs)])
        self.first = np.concatenate([~_repeats(graph, graphs[:at]) for at, graph in enumerate(graphs)])
        known = {relation_key(name): name for graph in graphs for name in graph.relations}
        self._kept, self._dropped = ({_key_among(name, known) for name in names} for names in (relations, dropped))
        for graph, start in zip(graphs, self.starts, strict=False) if relations or dropped else ():
            is_kept = np.array([*map(self._keeps, graph.relation_keys), not relations])  # The last is a sentence's.
            self.first[start : start + len(graph)] &= is_kept[graph.relation]
        self.with_head_word = lru_cache(maxsize=100_000)(self._with_head_word)
        self.concept_ids = lru_cache(maxsize=100_000)(self._look_up)

    def __len__(self) -> int:
        return int(self.starts[-1])

    def reachable(self, words: Iterable[str]) -> Ids:
        """The facts with any of these words in their head, in order."""
        return distinct(*map(self.with_head_word, words))

    def headed_by(self, name: str, relations: Iterable[str]) -> Ids:
        """The facts with exactly this head and one of these relation keys."""
        found: list[Ids] = [np.empty(0, np.int64)]
        for graph, start, concept in zip(self.graphs, self.starts, self.concept_ids(name), strict=False):
            if concept != NO_ID:
                rows = graph.headed_by(np.array([concept]))
                found.append(rows[graph.with_relations(rows, relations)] + start)
        return self._firsts(found)

    def among(self, names: Sequence[str]) -> list[tuple[int, int, int, str]]:
        """The facts among these concepts: the places of head and tail in `names`, the id, and the relation key."""
        concepts = np.array([self.concept_ids(name) for name in names], np.int64).reshape(-1, len(self.graphs))
        links: list[tuple[int, int, int, str]] = []
        for graph, start, ids in zip(self.graphs, self.starts, concepts.T, strict=False):
            known = np.flatnonzero(ids != NO_ID)
            rows, heads, tails = graph.between(ids[known], ids[known])
            columns = known[heads], known[tails], rows + start, graph.relation[rows], self.first[rows + start]
            links += [
                (head, tail, fact, graph.relation_keys[relation])
                for head, tail, fact, relation, first in zip(*(column.tolist() for column in columns), strict=True)
                if first
            ]
        return links

    def facts(self, ids: Ids) -> pa.Table:
        """These facts, in this order, under the augmented parquet's field names."""
        rows, order = np.unique(ids, return_inverse=True)
        return pa.concat_tables(
            graph.facts(part) for graph, part in self.by_graph(rows) if len(part) or not len(ids)
        ).take(order)

    def sentences(self, ids: Ids, thesis: bool = False) -> list[str]:
        rows, order = np.unique(ids, return_inverse=True)
        sentences = [text for graph, part in self.by_graph(rows) for text in graph.sentences(part, thesis)]
        return [sentences[at] for at in order.tolist()]

    def ends(self, ids: Ids) -> list[list[str | None]]:
        """The heads and the tails of these facts, which are in order."""
        parts = [graph.ends(part) for graph, part in self.by_graph(ids)]
        return [[name for own in parts for name in own[end].to_pylist()] for end in (0, 1)]

    @property
    def identity(self) -> list[object]:
        """All that a structure derived from these graphs depends on."""
        return [[graph.manifest["hash"] for graph in self.graphs], sorted(self._kept), sorted(self._dropped)]

    def _keeps(self, key: str) -> bool:
        return key not in self._dropped and (not self._kept or key in self._kept)

    def by_graph(self, ids: Ids) -> list[tuple[Graph, Ids]]:
        """For sorted ids, each graph's rows."""
        parts = np.split(ids, np.searchsorted(ids, self.starts[1:-1]))
        return [(graph, part - start) for graph, part, start in zip(self.graphs, parts, self.starts, strict=False)]

    def _with_head_word(self, word: str) -> Ids:
        if word.startswith(WHOLE_NAME):
            return self.headed_by(word.removeprefix(WHOLE_NAME), {key for g in self.graphs for key in g.relation_keys})
        return self._firsts(
            [graph.with_head_word(word) + at for graph, at in zip(self.graphs, self.starts, strict=False)]
        )

    def _look_up(self, name: str) -> tuple[int, ...]:
        return tuple(NO_ID if (found := graph.concept_id(name)) is None else found for graph in self.graphs)

    def _firsts(self, parts: Sequence[Ids]) -> Ids:
        ids = np.concatenate(parts)
        return np.compress(self.first[ids], ids)


def _key_among(relation: str, known: dict[str, str]) -> str:
    if relation_key(relation) not in known:
        raise InputError(f"the KG has no relation '{relation}'", suggest(relation, known.values()))
    return relation_key(relation)


def _repeats(graph: Graph, earlier: Sequence[Graph]) -> NDArray[np.bool_]:
    """Which of a graph's facts an earlier graph has, however it spells the relation."""
    repeated = np.zeros(len(graph), bool)
    for other in earlier:
        absent = len(other.concepts)
        # One more place at the end of each mapping keeps NO_ID, which indexes it, distinct.
        concept = np.append(pc.index_in(graph.concepts, other.concepts).fill_null(absent).to_numpy(), absent + 1)
        keys = {key: at for at, key in enumerate(dict.fromkeys(other.relation_keys + graph.relation_keys))}
        ours, theirs = (np.array([*map(keys.get, each.relation_keys), len(keys)]) for each in (graph, other))
        shape = (absent + 2, len(keys) + 1, absent + 2)
        repeated |= np.isin(
            np.ravel_multi_index((concept[graph.head], ours[graph.relation], concept[graph.tail]), shape),
            np.ravel_multi_index((other.head, theirs[other.relation], other.tail), shape, mode="wrap"),
        )
    return repeated
