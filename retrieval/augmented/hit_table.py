"""A batch's rankings as columns, the form in which they reach the parquet."""

from collections.abc import Sequence
from itertools import islice, zip_longest
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from kgnli.kg.arrays import Ids
from kgnli.kg.union import GraphUnion
from kgnli.retrieval.augmented.schema import CHAINS, FACT, NOTE, RETRIEVED, SPAN
from kgnli.retrieval.augmented.verdicts import verdict_columns
from kgnli.retrieval.facts import Chain, Span
from kgnli.retrieval.ranking import Hit, Ranking, Verdict

_OF_A_HIT = Hit._fields[1:]


class HitTable(NamedTuple):
    counts: list[int]  # Of each pair's facts.
    facts: Ids
    fields: dict[str, pa.Array]  # For each fact, those that the method gives.
    chains: Sequence[Sequence[Chain]]
    notes: Sequence[str | None]
    more: dict[str, pa.Array]  # For each pair, the method's own columns.
    verdicts: Sequence[Verdict | None] = ()

    @classmethod
    def of(cls, found: Sequence[Ranking]) -> "HitTable":
        hits = [hit for ranking in found for hit in ranking.hits]
        plain = (name for name in _OF_A_HIT if name != "spans")
        fields = {name: pa.array([getattr(hit, name) for hit in hits], FACT.field(name).type) for name in plain}
        spans = pa.array([span for hit in hits for span in hit.spans], SPAN)
        fields["spans"] = as_lists([len(hit.spans) for hit in hits], spans)
        counts = [len(ranking.hits) for ranking in found]
        facts = np.array([hit.fact for hit in hits], np.int64)
        return cls(
            counts,
            facts,
            fields,
            [each.chains for each in found],
            [each.note for each in found],
            {},
            [each.verdict for each in found],
        )

    def rankings(self) -> list[Ranking]:
        columns = {name: self.fields[name].to_pylist() for name in _OF_A_HIT}
        columns["spans"] = [[Span(**span) for span in spans] for spans in columns["spans"]]
        hits = map(Hit, self.facts.tolist(), *columns.values())
        return list(map(Ranking, (list(islice(hits, count)) for count in self.counts), self.chains, self.notes))

    def columns(self, graphs: GraphUnion) -> pa.RecordBatch:
        """Those of every method, and then the method's own."""
        facts = graphs.facts(self.facts)
        fields = [self.fields[name] if name in self.fields else facts[name].combine_chunks() for name in FACT.names]
        knowledge = as_lists(self.counts, pa.StructArray.from_arrays(fields, fields=FACT))
        chains = pa.array([[chain._asdict() for chain in own] for own in self.chains], CHAINS.type)
        schema = pa.schema([*RETRIEVED, *((name, column.type) for name, column in self.more.items())])
        said = zip_longest((verdict and verdict.note for verdict in self.verdicts), self.notes)
        notes = pa.array([" ".join(filter(None, own)) or None for own in said], NOTE.type)
        verdicts = verdict_columns(self.verdicts, len(self.counts))
        return pa.record_batch([knowledge, chains, notes, *verdicts, *self.more.values()], schema=schema)


def as_lists(lengths: Sequence[int] | Ids, values: pa.Array) -> pa.ListArray:
    return pa.ListArray.from_arrays(pa.array(np.append(0, np.cumsum(lengths)), pa.int32()), values)
