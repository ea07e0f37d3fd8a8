"""ConSeqNet's graphs (its section 3.2): each side's concepts, and the edges among or around them."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pydantic import Field

from kgnli.kg.arrays import Ids, distinct, ranges
from kgnli.retrieval.augmented.hit_table import HitTable, as_lists
from kgnli.retrieval.augmented.schema import SPAN, Output
from kgnli.retrieval.facts import ENDS, SIDES, Pair
from kgnli.retrieval.methods.base import NO_TRIPLES, MethodOptions, RetrievalMethod
from kgnli.retrieval.ranking import Ranking
from kgnli.retrieval.text.linker import Mention

_HOLDERS = (*SIDES, "both")
_PLACES = ("the premise", "the hypothesis", "both sides")
_INNER = "joins two concepts of {}"
_OUTER = {"concepts": "", "one_hop": "leads from a concept of {}", "two_hop": "on a path between two concepts of {}"}


class Side(NamedTuple):
    mentions: list[Mention]
    linked: int
    concepts: Ids  # The linked ones in text order, then the added ones by name.
    edges: Ids
    inner: NDArray[np.bool_]  # For each edge, whether both its ends are linked.
    hubs: list[int]  # The linked concepts of which `max_degree` left edges out.


class SubgraphRetriever(RetrievalMethod):
    class Options(MethodOptions):
        never_ignored = ("hops", "max_edges")

        hops: Literal["concepts", "one_hop", "two_hop"] = "concepts"
        max_edges: int | None = Field(default=None, ge=1)
        max_degree: int = Field(default=10_000, ge=1)

    options: Options

    @classmethod
    def output(cls, options: Options) -> Output:
        return Output(scored=False, graphs=True, added_concepts=options.hops != "concepts")

    def warnings(self) -> Iterator[str]:
        yield from [] if self.relations else [NO_TRIPLES]

    def why_empty(self, pair: Pair) -> str:
        if not self.relations:
            return NO_TRIPLES
        if not any(map(self.analyser.linker.mentions, pair)):
            return "The text names no concept of the KG."
        return "No edge joins two concepts of one side. `hops: one_hop` gives the edges around them."

    @property
    def batch_rows(self) -> int:
        """One hop gives a pair thousands of edges."""
        return {"one_hop": 64, "two_hop": 512}.get(self.options.hops, super().batch_rows)

    def retrieve(self, pairs: Sequence[Pair]) -> list[Ranking]:
        return self.hit_table(pairs).rankings()

    def side(self, text: str) -> Side:
        found = self.analyser.linker.mentions(text)
        linked = np.array(list(dict.fromkeys(each.concept for each in found)), np.int64)
        facts, near, far = self.graphs.adjacency.around(linked)
        self._marked[linked] = True
        inner = self._marked[far]
        self._marked[linked] = False
        kept = inner & (near < far)  # An inner edge is met from both its ends.
        hubs = []
        if self.options.hops == "one_hop":
            hubs = linked[self.graphs.adjacency.degree[linked] > self.options.max_degree].tolist()
            kept |= ~inner
            stops = dict(zip(linked.tolist(), np.cumsum(self.graphs.adjacency.degree[linked]).tolist(), strict=True))
            for hub in hubs:
                own = slice(stops[hub] - self.graphs.adjacency.degree[hub], stops[hub])
                kept[own] &= inner[own] | self._heaviest(hub)
        elif self.options.hops == "two_hop":
            # Whichever neighbour is written last, a concept has two if any other differs from it.
            self._neighbour[far] = near
            self._marked[far[self._neighbour[far] != near]] = True
            kept |= self._marked[far] & ~inner
            self._marked[far] = False
        facts = facts[kept]
        far = far[kept]
        inner = inner[kept]
        if self.options.max_edges:
            strongest = self._order(facts, inner)[: self.options.max_edges]
            facts = facts[strongest]
            far = far[strongest]
            inner = inner[strongest]
        return Side(found, len(linked), np.concatenate((linked, distinct(far[~inner]))), facts, inner, hubs)

    def hit_table(self, pairs: Sequence[Pair]) -> HitTable:
        built = {text: self.side(text) for text in {text for pair in pairs for text in pair}}
        graphs = [[built[text] for text in pair] for pair in pairs]
        merged = [self._merge(sides) for sides in graphs]
        facts, holder, inner, lengths, spans = map(np.concatenate, zip(*merged, strict=True))
        reasons = [form.format(place) for form in (_OUTER[self.options.hops], _INNER) for place in _PLACES]
        span_fields = [pa.array(SIDES).take(spans[:, 0]), pa.array(spans[:, 1]), pa.array(spans[:, 2])]
        span_fields += [pa.array(ENDS).take(spans[:, 3]), pa.repeat(True, len(spans))]
        fields = {
            "side": pa.array(_HOLDERS).take(holder),
            "score": pa.nulls(len(facts), pa.float32()),
            "relevance": pa.nulls(len(facts), pa.float32()),
            "reason": pa.array(reasons).take(holder + len(_PLACES) * inner),
            "spans": as_lists(lengths, pa.StructArray.from_arrays(span_fields, fields=SPAN)),
        }
        concepts = {}
        linked = {}
        for name, sides in zip(SIDES, zip(*graphs, strict=True), strict=True):
            names = self.graphs.names.take(np.concatenate([side.concepts for side in sides])).cast(pa.string())
            concepts[f"{name}_concepts"] = as_lists([len(side.concepts) for side in sides], names)
            linked[f"{name}_linked"] = pa.array([side.linked for side in sides], pa.int32())
        counts = [len(each[0]) for each in merged]
        notes = list(map(self._note, graphs))
        return HitTable(counts, facts, fields, [()] * len(pairs), notes, concepts | linked)

    def _note(self, sides: list[Side]) -> str | None:
        hubs = dict.fromkeys(hub for side in sides for hub in side.hubs)
        listed = ", ".join(f'"{self.graphs.names[hub]}" has {self.graphs.adjacency.degree[hub]:,}' for hub in hubs)
        return (
            f"A concept adds its heaviest {self.options.max_degree:,} edges (`max_degree`); {listed}." if hubs else None
        )

    @cached_property
    def _heaviest(self) -> Callable[[int], NDArray[np.bool_]]:
        """Marks the `max_degree` heaviest of a hub's edges."""

        @lru_cache(maxsize=1024)
        def heaviest(hub: int) -> NDArray[np.bool_]:
            facts = self.graphs.adjacency.around(np.array([hub]))[0]
            marked = np.zeros(len(facts), bool)
            marked[np.lexsort((facts, -self.graphs.weight[facts]))[: self.options.max_degree]] = True
            return marked

        return heaviest

    @cached_property
    def _marked(self) -> NDArray[np.bool_]:
        """Scratch space by concept, left all False. It spares a sort or a hash of each side's neighbours."""
        return np.zeros(self.graphs.nothing, bool)

    @cached_property
    def _neighbour(self) -> Ids:
        return np.zeros(self.graphs.nothing, np.int64)

    def _order(self, facts: Ids, inner: NDArray[np.bool_]) -> Ids:
        return np.lexsort((facts, -self.graphs.weight[facts], ~inner))

    def _merge(self, sides: list[Side]) -> tuple[np.ndarray, ...]:
        """A pair's edges: for each, who holds it, whether it is inner and its count of spans; then the spans."""
        facts, places = np.unique(np.concatenate([side.edges for side in sides]), return_inverse=True)
        held = np.zeros((2, len(facts)), np.int64)
        inner = np.zeros((2, len(facts)), bool)
        for at, own in enumerate(np.split(places, [len(sides[0].edges)])):
            held[at, own], inner[at, own] = at + 1, sides[at].inner
        is_inner = (inner | (held == 0)).all(axis=0)
        order = self._order(facts, inner[0] | inner[1])
        facts = facts[order]
        rows = sorted((each.concept, at, each.start, each.end) for at in (0, 1) for each in sides[at].mentions)
        table = np.array(rows, np.int32).reshape(-1, 4)
        ends = np.stack((self.graphs.head[facts], self.graphs.tail[facts]), axis=1).ravel()
        first, last = np.searchsorted(table[:, 0], (ends, ends + 1))
        lengths = (last - first).reshape(-1, 2).sum(axis=1)
        roles = np.repeat(np.arange(len(ends), dtype=np.int32) % 2, last - first)
        spans = np.column_stack((table[ranges(first, last), 1:], roles))
        return facts, held.sum(axis=0)[order] - 1, is_inner[order], lengths, spans
