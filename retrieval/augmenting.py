"""Streaming pairs through the retriever into the augmented parquet, and counting what they got."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from kgio.progress import progress
from retrieval.engine import Engine, pairs_of
from retrieval.schema import KNOWLEDGE, METADATA_KEY, PAIR_COLUMNS

BATCH_ROWS = 2048  # Also the parquet's row group, which is what `show` reads for one example.


@dataclass
class Tally:
    pairs: int = 0
    pairs_with_facts: int = 0
    relations: Counter[str] = field(default_factory=Counter)

    def add(self, knowledge: pa.ListArray) -> None:
        self.pairs += len(knowledge)
        self.pairs_with_facts += pc.sum(pc.greater(knowledge.value_lengths(), 0)).as_py() or 0
        self.relations.update(knowledge.flatten().field("relation").fill_null("(sentence)").to_pylist())

    def metrics(self, named: int = 8) -> dict[str, Any]:
        """The mix names the commonest relations and sums the rest; Aristo has over a thousand."""
        facts = self.relations.total()
        mix = dict(sorted(self.relations.items(), key=lambda item: (-item[1], item[0]))[:named])
        if rest := facts - sum(mix.values()):
            mix["(other)"] = rest
        return {
            "pairs": self.pairs,
            "share_with_facts": round(self.pairs_with_facts / max(self.pairs, 1), 4),
            "facts_per_pair": round(facts / max(self.pairs, 1), 2),
            "relations": {relation: round(count / facts, 4) for relation, count in mix.items()},
        }


def summary(metrics: dict[str, Any]) -> str:
    return "{pairs:,} pairs, {share_with_facts:.1%} with facts, {facts_per_pair} facts per pair".format(**metrics)


def augmented(engine: Engine, batches: Iterable[pa.RecordBatch], total: int) -> Iterator[pa.RecordBatch]:
    metadata = {METADATA_KEY: json.dumps(engine.metadata())}
    with progress("Retrieving", total, "pairs") as bar:
        for batch in batches:
            knowledge = engine.knowledge(pairs_of(batch))
            yield batch.add_column(len(PAIR_COLUMNS), KNOWLEDGE, knowledge).replace_schema_metadata(metadata)
            bar.update(len(batch))


def write_batches(batches: Iterator[pa.RecordBatch], path: Path) -> Iterator[pa.RecordBatch]:
    """Yields each batch once it is written. There is always one, as a file with no pairs is refused when it is read."""
    first = next(batches)
    with pq.ParquetWriter(path, first.schema, compression="zstd") as writer:
        for batch in chain([first], batches):
            writer.write_batch(batch)
            yield batch


def write_augmented(engine: Engine, batches: Iterable[pa.RecordBatch], total: int, path: Path) -> Tally:
    tally = Tally()
    for batch in write_batches(augmented(engine, batches, total), path):
        tally.add(batch[KNOWLEDGE.name])
    return tally
