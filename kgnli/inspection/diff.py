"""Two retrievals of the same pairs, side by side. Pairs are matched by their text, as ids may be row numbers."""

from array import array
from collections import Counter
from collections.abc import Iterator, Mapping
from heapq import nsmallest
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from kgnli.io.errors import InputError
from kgnli.io.progress import progress
from kgnli.kg.text import concept_name, relation_key
from kgnli.retrieval.augmented.reader import open_augmented

Files = Mapping[str, Path]  # By split.

_FIELDS = ("head", "relation", "tail", "sentence")


def fact_key(fact: Mapping[str, Any]) -> tuple[str, ...]:
    """The same for one fact in two KGs, however each spells the relation or words the sentence."""
    if fact["relation"] is None:
        return (concept_name(fact["sentence"]),)
    return fact["head"], relation_key(fact["relation"]), fact["tail"]


def compare(first: Files, second: Files, count: int) -> dict[str, Any]:
    """Totals over the pairs that both have, and the `count` pairs in which most facts differ."""
    others: dict[int, array[int]] = {}  # Hashes only, so that SNLI fits in memory.
    unmatched: Counter[int] = Counter()
    for _, row, facts in _rows(second):
        others[_pair_key(row)] = array("q", facts)
        unmatched[_pair_key(row)] += 1
    totals: Counter[str] = Counter()

    def changes() -> Iterator[dict[str, Any]]:
        for split, row, ours in _rows(first):
            if _pair_key(row) not in others:
                totals["pairs_only_a"] += 1
                continue
            unmatched.pop(_pair_key(row), None)
            theirs = set(others[_pair_key(row)])
            counts = {"shared": len(ours & theirs), "only_a": len(ours - theirs), "only_b": len(theirs - ours)}
            totals.update(counts, pairs=1, same=ours == theirs, with_facts_a=bool(ours), with_facts_b=bool(theirs))
            if ours != theirs:
                yield {"split": split, **row, **counts}

    changed = nsmallest(count, changes(), key=lambda row: (-row["only_a"] - row["only_b"], row["shared"]))
    if not totals["pairs"]:
        raise InputError("the two have no pair in common", "Compare retrievals of one data set.")
    distinct = totals["shared"] + totals["only_a"] + totals["only_b"]
    return {
        "pairs": totals["pairs"],
        "unmatched_pairs": {"a": totals["pairs_only_a"], "b": unmatched.total()},
        "unchanged_pairs": totals["same"],
        "overlap": round(totals["shared"] / distinct, 4) if distinct else None,
        **{key: totals[key] for key in ("shared", "only_a", "only_b")},
        "share_with_facts": {side: round(totals[f"with_facts_{side}"] / totals["pairs"], 4) for side in "ab"},
        "changed_most": changed,
    }


def find_same_pair(files: Files, row: Mapping[str, Any]) -> dict[str, Any] | None:
    for path in files.values():
        file = open_augmented(path)[0]
        for group in range(file.num_row_groups):
            keys = list(map(_pair_key, file.read_row_group(group, ["premise", "hypothesis"]).to_pylist()))
            if _pair_key(row) in keys:
                found: dict[str, Any] = file.read_row_group(group).slice(keys.index(_pair_key(row)), 1).to_pylist()[0]
                return found
    return None


def _pair_key(row: Mapping[str, Any]) -> int:
    return hash((row["premise"], row["hypothesis"]))


def _rows(files: Files) -> Iterator[tuple[str, dict[str, Any], set[int]]]:
    opened: dict[str, pq.ParquetFile] = {split: open_augmented(path)[0] for split, path in files.items()}
    with progress("Comparing", sum(file.metadata.num_rows for file in opened.values()), "pairs") as bar:
        for split, file in opened.items():
            for batch in file.iter_batches(2048, columns=["id", "premise", "hypothesis", "knowledge"]):
                facts = pa.RecordBatch.from_struct_array(batch["knowledge"].flatten()).select(_FIELDS).to_pylist()
                keys = (hash(fact_key(fact)) for fact in facts)
                lengths = batch["knowledge"].value_lengths().to_pylist()
                for row, length in zip(batch.drop_columns("knowledge").to_pylist(), lengths, strict=True):
                    yield split, row, {next(keys) for _ in range(length)}
                bar.update(len(batch))
