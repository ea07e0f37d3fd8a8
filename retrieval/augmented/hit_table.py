"""A batch's hits as columns, the form in which they reach the parquet."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from kgnli.kg.store import Ids
from kgnli.kg.union import GraphUnion
from kgnli.retrieval.augmented.schema import FACT, KNOWLEDGE
from kgnli.retrieval.facts import Hit, Span

_SAID = ("side", "score", "reason", "spans")


class HitTable(NamedTuple):
    counts: list[int]  # Of each pair's facts.
    facts: Ids
    said: dict[str, pa.Array]  # For each fact, the fields that the method gives.
    more: dict[str, pa.Array]  # For each pair, the method's own columns.

    @classmethod
    def of(cls, found: Sequence[list[Hit]]) -> "HitTable":
        hits = [hit for pair_hits in found for hit in pair_hits]
        said = {name: pa.array([getattr(hit, name) for hit in hits], FACT.field(name).type) for name in _SAID}
        return cls([*map(len, found)], np.array([hit.fact for hit in hits], np.int64), said, {})

    def hits(self) -> list[list[Hit]]:
        rows = zip(self.facts.tolist(), *(self.said[name].to_pylist() for name in _SAID), strict=True)
        hits = (Hit(fact, side, score, why, [Span(**each) for each in spans]) for fact, side, score, why, spans in rows)
        return [list(islice(hits, count)) for count in self.counts]

    def columns(self, graphs: GraphUnion) -> pa.RecordBatch:
        """`knowledge`, and then the method's own."""
        facts = graphs.facts(self.facts)
        fields = [self.said[name] if name in self.said else facts[name].combine_chunks() for name in FACT.names]
        knowledge = as_lists(self.counts, pa.StructArray.from_arrays(fields, fields=FACT))
        schema = pa.schema([KNOWLEDGE, *((name, column.type) for name, column in self.more.items())])
        return pa.record_batch([knowledge, *self.more.values()], schema=schema)


def as_lists(lengths: Sequence[int] | Ids, values: pa.Array) -> pa.ListArray:
    return pa.ListArray.from_arrays(pa.array(np.append(0, np.cumsum(lengths)), pa.int32()), values)
