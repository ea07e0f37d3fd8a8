"""Streaming pairs through the retriever into the augmented parquet, and counting what they got."""

import json
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from kgnli.io.progress import progress
from kgnli.io.tables.questions import ANSWERS
from kgnli.retrieval.augmented.choices import has_choices, queries_of, with_choice_facts
from kgnli.retrieval.augmented.schema import GOLD_ANSWERS, KNOWLEDGE, METADATA_KEY, NOTE, PAIR_COLUMNS
from kgnli.retrieval.execution.executor import Executor
from kgnli.retrieval.facts import SIDES, Pair

BATCH_ROWS = 2048


@dataclass
class RetrievalMetrics:
    max_edges: int | None = None
    pairs: int = 0
    pairs_with_facts: int = 0
    pairs_cut: int = 0
    relations: Counter[str] = field(default_factory=Counter)
    graphs: Counter[tuple[str, str]] = field(default_factory=Counter)  # `subgraph`'s sums, by side and measure.

    def add(self, batch: pa.RecordBatch) -> None:
        knowledge = batch[KNOWLEDGE.name]
        self.pairs += len(knowledge)
        self.pairs_with_facts += pc.sum(pc.greater(knowledge.value_lengths(), 0)).as_py() or 0
        notes = pc.if_else(batch["confidence"].is_null(), batch[NOTE.name], None)  # A question's note is on its answer.
        for note, count in zip(notes.to_pylist(), knowledge.value_lengths().to_pylist(), strict=True):
            self.pairs_cut += bool(note and count)
        counted = knowledge.flatten().field("relation").fill_null("(sentence)").value_counts()
        self.relations.update({each["values"]: each["counts"] for each in counted.to_pylist()})
        for side in (side for side in SIDES if f"{side}_linked" in batch.schema.names):
            held = pc.is_in(knowledge.flatten().field("side"), pa.array([side, "both"]))
            edges = np.bincount(knowledge.value_parent_indices().filter(held))
            self.graphs[side, "linked"] += pc.sum(batch[f"{side}_linked"]).as_py()
            self.graphs[side, "concepts"] += len(batch[f"{side}_concepts"].flatten())
            self.graphs[side, "edges"] += int(edges.sum())
            if self.max_edges:
                self.graphs[side, "share_at_max_edges"] += int((edges >= self.max_edges).sum())

    def metrics(self, named: int = 8) -> dict[str, Any]:
        """The mix names the commonest relations and sums the rest; Aristo has over a thousand."""
        facts = self.relations.total()
        mix = dict(sorted(self.relations.items(), key=lambda item: (-item[1], item[0]))[:named])
        rest = facts - sum(mix.values())
        if rest:
            mix["(other)"] = rest
        means: dict[str, dict[str, float]] = {}
        for (side, measure), total in self.graphs.items():
            means.setdefault(side, {})[measure] = round(total / self.pairs, 3)
        return {
            "pairs": self.pairs,
            "share_with_facts": round(self.pairs_with_facts / max(self.pairs, 1), 4),
            "facts_per_pair": round(facts / max(self.pairs, 1), 2),
            "relations": {relation: round(count / facts, 4) for relation, count in mix.items()},
            **({"pairs_cut": self.pairs_cut} if self.pairs_cut else {}),
            **means,
        }


def summary(metrics: dict[str, Any]) -> str:
    text = "{pairs:,} pairs, {share_with_facts:.1%} with facts, {facts_per_pair} facts per pair".format(**metrics)
    for side in (side for side in SIDES if side in metrics):
        text += "; {0}: {concepts:.1f} concepts, {edges:.1f} edges".format(side, **metrics[side])
        capped = metrics[side].get("share_at_max_edges")
        if capped:
            text += f", {capped:.1%} at max_edges"
    if metrics.get("pairs_cut") or not metrics["share_with_facts"]:
        text += (
            f"; {metrics.get('pairs_cut', 0):,} were cut short" * ("pairs_cut" in metrics)
            + f" (`{NOTE.name}` says why)"
        )
    return text


def augmented_names(schema: pa.Schema) -> list[str]:
    """Of a source's columns, as `answers` is for our own."""
    return [GOLD_ANSWERS if name == ANSWERS else name for name in schema.names]


def augmented(executor: Executor, batches: Iterable[pa.RecordBatch], total: int) -> Iterator[pa.RecordBatch]:
    """The executor has prepared for these pairs, or has a saved index."""
    executor.share_vectors()
    metadata = {METADATA_KEY: json.dumps(executor.metadata())}
    size = executor.shard_rows(total)
    sent: deque[pa.RecordBatch] = deque()

    def shards() -> Iterator[list[Pair]]:
        for whole in batches:
            rows = max(1, size * len(whole) // len(queries_of(whole))) if has_choices(whole.schema) else size
            for start in range(0, len(whole), rows):
                sent.append(whole.slice(start, rows))
                yield queries_of(sent[-1])

    with progress("Retrieving", total, "pairs") as bar:
        for columns in executor.columns(shards()):
            batch = sent.popleft()
            found = with_choice_facts(columns, batch)
            batch = batch.rename_columns(augmented_names(batch.schema))
            for at, (name, column) in enumerate(zip(found.schema, found.columns, strict=True), len(PAIR_COLUMNS)):
                batch = batch.add_column(at, name, column)
            yield batch.replace_schema_metadata(metadata)
            bar.update(len(batch))


def write_batches(batches: Iterator[pa.RecordBatch], path: Path) -> Iterator[pa.RecordBatch]:
    """Yields each batch once it is written. There is always one, as a file with no pairs is refused when it is read."""
    first = next(batches)
    with pq.ParquetWriter(path, first.schema, compression="zstd") as writer:
        for batch in chain([first], batches):
            writer.write_batch(batch)
            yield batch


def write_augmented(executor: Executor, batches: Iterable[pa.RecordBatch], total: int, path: Path) -> RetrievalMetrics:
    tally = RetrievalMetrics(executor.engine.options.params().get("max_edges"))
    for batch in write_batches(augmented(executor, batches, total), path):
        tally.add(batch)
    return tally
