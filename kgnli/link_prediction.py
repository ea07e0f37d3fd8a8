"""A whole graph's embeddings from Python: what is similar, and what may be missing."""

import os
import threading
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self, TypeVar

import numpy as np
import pyarrow.compute as pc
import torch

from kgnli.embeddings.graph.options import WholeGraphOptions
from kgnli.embeddings.links.calibration import Calibration, ranked
from kgnli.embeddings.links.candidates import Candidates
from kgnli.embeddings.links.doubts import plausibility
from kgnli.embeddings.links.folder import MANIFEST, Stored, sources_from, verdict_on
from kgnli.embeddings.links.nodes import type_numbers
from kgnli.embeddings.links.scorers import Scorer
from kgnli.graphs import locate
from kgnli.io import limits
from kgnli.io.errors import InputError, excerpt, suggest
from kgnli.io.replacing import replacing
from kgnli.io.settings import one_of
from kgnli.kg.store import Graph
from kgnli.kg.text import relation_key
from kgnli.pipeline.outputs import check_place
from kgnli.retrieval.entities import Entities, Named
from kgnli.retrieval.options import RetrievalOptions
from kgnli.retriever import Retriever

T = TypeVar("T")
Direction = Literal["out", "in", "both"]
_LONGEST_SUPPORT = 3
_ALIKE = 15
_SHARE_OF_THE_SAME_KG = 0.5


class Similar(NamedTuple):
    id: str
    name: str
    type: str | None
    cosine: float


class Prediction(NamedTuple):
    """No fact of the graph, but a guess. `support` has stated facts that lead from its head to its tail."""

    head: str
    relation: str
    tail: str
    probability: float | None  # None if the graph was too small to calibrate on.
    support: list[str]
    head_id: str
    tail_id: str
    predicted: bool = True


class Doubt(NamedTuple):
    """A stated fact. `plausibility` is in standard deviations above the median fact of its relation."""

    sentence: str
    fact_id: str
    plausibility: float


class Found(list[T]):
    """Best first. `note` says what a reader must know besides."""

    def __init__(self, items: Sequence[T], *notes: str | None) -> None:
        super().__init__(items)
        self.note = " ".join(filter(None, notes)) or None


class Embeddings:
    """A folder that `train` or `kgnli embed` wrote. Threads may share it."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self._stored = Stored(Path(folder).expanduser())
        self._numbered = self._stored.numbered
        self._table = self._stored.table.drop_columns("vector")
        self._lock = threading.Lock()
        self.metrics: dict[str, Any] = self._stored.manifest["metrics"]
        changed = self._stored.changed_sources()
        stale = changed and f"{changed[0]} has changed since these embeddings were trained; run `kgnli embed` again."
        self.notes = [note for note in (stale, verdict_on(self.metrics)) if note]

    @classmethod
    def train(cls, kgs: Any, folder: str | os.PathLike[str], **options: Any) -> Self:
        """`kgs` is what a `Retriever` takes. A run that was stopped goes on where it was."""
        from kgnli.embeddings.links.build import build

        parsed = WholeGraphOptions.parse(options)
        located = locate(kgs)
        sources = [path for each in located for path in each.paths]
        path = Path(folder).expanduser().resolve()
        check_place(path, sources)
        with replacing(path, MANIFEST, "folder of embeddings") as scratch:
            read = sources_from(path, sources)
            build([each.open() for each in located], read, parsed, scratch)
        return cls(path)

    @property
    def frame(self) -> Any:
        """The entities' `id`, `name`, `type` and `vector`."""
        return self._stored.table.slice(0, self._numbered.entities).drop_columns("node").to_pandas()

    def check(self, graphs: Sequence[Graph]) -> str | None:
        """A note if these KGs have changed since, and an error if they are others."""
        own = self._stored.graphs
        if {graph.manifest["hash"] for graph in graphs} == {graph.manifest["hash"] for graph in own}:
            return None
        shared = sum(max(pc.is_in(mine.concepts, other.concepts).true_count for other in graphs) for mine in own)
        if shared < _SHARE_OF_THE_SAME_KG * sum(len(graph.concepts) for graph in own):
            cause = f"these embeddings are of another KG, {' and '.join(excerpt(graph.name) for graph in own)}"
            raise InputError(cause, "Make this one's with `kgnli embed`.", file=self._stored.folder)
        return "These embeddings are of another state of the KG; run `kgnli embed` again."

    def similar(self, name: str, k: int = 10, type: str | None = None) -> Found[Similar]:
        """The entities whose vectors are nearest, of one `type` if given."""
        is_wanted = np.arange(len(self._table)) < self._numbered.entities
        if type is not None:
            is_wanted &= np.asarray(pc.equal(self._table["type"], self._type_named(type)).fill_null(False))
        with self._lock:
            rows, cosines = self._nearest(self._row_of(name), _checked(k), is_wanted)
        about = self._table.drop_columns("node").take(rows).to_pylist()
        return Found(
            [Similar(**each, cosine=own) for each, own in zip(about, cosines.tolist(), strict=True)], *self.notes
        )

    def complete(self, name: str, relation: str, k: int = 10, direction: Direction = "both") -> Found[Prediction]:
        """Likely facts that the graph does not state. With `out`, the named entity is their head."""
        one_of(direction, ("out", "in", "both"), "direction")
        with self._lock:
            row = self._row_of(name)
            number = self._relation_named(relation)
            count = len(self._numbered.relations)
            wanted = {"out": [number], "in": [number + count], "both": [number, number + count]}[direction]
            arcs = [arc for arc in wanted if self._candidates.fitting((arc + count) % (2 * count))[row]]
            if not arcs:
                return Found([], f"Nothing like {excerpt(name)} has the relation {excerpt(relation)}, that way round.")
            guesses = sorted((each for arc in arcs for each in self._guesses(row, arc, _checked(k))), reverse=True)[:k]
            predictions = [self._prediction(*each[2:], number, each[0]) for each in guesses]
        return Found(predictions, self._if_settled(row, number) if number in arcs else None, *self.notes)

    def missing(self, name: str, k: int = 10) -> Found[Prediction]:
        """The best guess for each relation that it lacks, and that most of the entities like it have."""
        with self._lock:
            row = self._row_of(name)
            alike = self._nearest(row, _ALIKE, np.arange(len(self._table)) < self._numbered.entities)[0].tolist()
            stated = self._candidates.stated
            lacking = [number for number in range(len(self._numbered.relations)) if not len(stated(row, number))]
            usual = [
                number for number in lacking if 2 * sum(len(stated(each, number)) > 0 for each in alike) > len(alike)
            ]
            guesses = sorted(
                ((each, number) for number in usual for each in self._guesses(row, number, 1)), reverse=True
            )
            return Found(
                [self._prediction(*each[2:], number, each[0]) for each, number in guesses[: _checked(k)]], *self.notes
            )

    def doubtful(self, k: int = 10, relation: str | None = None) -> Found[Doubt]:
        """The stated facts that fit the rest of the graph least, of one `relation` if given."""
        facts = self._numbered.facts
        rows = (
            np.arange(len(facts)) if relation is None else np.flatnonzero(facts[:, 1] == self._relation_named(relation))
        )
        with self._lock:
            scores = plausibility(self._scorer, facts[rows], self._candidates)
            least = np.argsort(scores, kind="stable")[: min(_checked(k), np.isfinite(scores).sum())]
            stated = self._entities.graphs.facts(self._numbered.ids[rows[least]]).to_pylist()
        doubts = [
            Doubt(each["sentence"], each["fact_id"], float(own))
            for each, own in zip(stated, scores[least], strict=True)
        ]
        return Found(doubts, *self.notes)

    @cached_property
    def _entities(self) -> Entities:
        return Retriever.of_stores(self._stored.graphs, RetrievalOptions(method="bm25"), None, {}).entities

    @cached_property
    def _scorer(self) -> Scorer:
        return self._stored.scorer()

    @cached_property
    def _candidates(self) -> Candidates:
        facts = self._numbered.facts
        both_ways = facts[~self._entities.graphs.is_directed[self._numbered.ids], ::-1]
        return Candidates(np.concatenate((facts, both_ways)), type_numbers(self._table), len(self._numbered.relations))

    @cached_property
    def _unit_vectors(self) -> np.ndarray:
        vectors = self._stored.vectors
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-20))

    def _nearest(self, row: int, k: int, is_wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Rows, and their cosines."""
        import faiss

        vectors = self._unit_vectors
        rows = np.flatnonzero(is_wanted & (np.arange(len(vectors)) != row))
        cosines, places = faiss.knn(vectors[row : row + 1], vectors[rows], k, faiss.METRIC_INNER_PRODUCT)
        return rows[places[places >= 0]], cosines[places >= 0]

    def _row_of(self, name: str) -> int:
        named = self._entities.required(name)[0]
        rows = np.flatnonzero(np.isin(self._numbered.nodes, self._entities.nodes(named)))
        rows = rows[rows < self._numbered.entities] if (rows < self._numbered.entities).any() else rows
        if not len(rows):
            raise InputError(f"{excerpt(name)} has no vector, as no fact joins it to the rest of the graph")
        if len(rows) > 1:
            listed = [f"{excerpt(each['id'])} ({each['type']})" for each in self._table.take(rows[:10]).to_pylist()]
            raise InputError(f"{len(rows)} things are named {excerpt(name)}", f"Give an id: {', '.join(listed)}.")
        return int(rows[0])

    def _relation_named(self, relation: str) -> int:
        names = self._numbered.relations
        keys = list(map(relation_key, names))
        if relation_key(relation) not in keys:
            raise InputError(f"the embeddings have no relation {excerpt(relation)}", suggest(relation, names))
        return keys.index(relation_key(relation))

    def _type_named(self, name: str) -> str:
        types = self._table["type"].slice(0, self._numbered.entities).drop_null().unique().to_pylist()
        found = next((each for each in types if relation_key(each) == relation_key(name)), None)
        if found is None:
            raise InputError(
                f"there is no type {excerpt(name)}", suggest(name, types) if types else "The KG has no types."
            )
        return str(found)

    def _guesses(self, row: int, arc: int, k: int) -> list[tuple[float, float, int, int]]:
        """Each with its probability, or -1 for none, its score, and the rows of its head and its tail."""
        scores = self._scorer.scores(torch.tensor([row]), torch.tensor([arc]))[0].numpy()
        best = ranked(scores, self._candidates.is_open(row, arc), k)
        stored = self._stored.manifest["calibration"]
        has_chances = stored and len(best.rows)
        chances = Calibration(**stored).probabilities(best.scores) if has_chances else np.full(len(best.rows), -1.0)
        is_out = arc < len(self._numbered.relations)
        listed = zip(chances.tolist(), best.scores.tolist(), best.rows[:k].tolist(), strict=False)
        return [(chance, score, *((row, other) if is_out else (other, row))) for chance, score, other in listed]

    def _prediction(self, head: int, tail: int, relation: int, chance: float) -> Prediction:
        graphs = self._entities.graphs
        ends = self._table.take([head, tail]).to_pylist()
        named = [Named(int(graphs.adjacency.concept[each["node"]]), each["node"]) for each in ends]
        chains = self._entities.chains(named[0], named[1], 1, _LONGEST_SUPPORT)
        support = graphs.sentences(np.array(chains[0])) if chains else []
        name = self._numbered.relations[relation]
        probability = None if chance < 0 else chance
        return Prediction(ends[0]["name"], name, ends[1]["name"], probability, support, ends[0]["id"], ends[1]["id"])

    def _if_settled(self, row: int, relation: int) -> str | None:
        """A probability takes it that an answer is missing."""
        stated = self._table["name"].take(self._candidates.stated(row, relation)).to_pylist()
        if not stated:
            return None
        shown = ", ".join(map(excerpt, stated[:3])) + ", …" * (len(stated) > 3)
        return f"The graph already states {shown}. The probabilities hold only if another answer is missing."


def _checked(k: int) -> int:
    if not isinstance(k, int) or k < 1:
        raise InputError(f"k is {excerpt(k)}", "Give a whole number, of 1 or more.")
    if k > limits.K.value:
        raise limits.K.exceeded()
    return k
