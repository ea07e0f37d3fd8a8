"""Earlier formats as they are read. 2 has no answers. 1 also has no chains and no spans' roles, which are inferred."""

from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from kgnli.kg.fact_ids import fact_id
from kgnli.kg.text import concept_name, relation_key, words
from kgnli.retrieval.augmented.schema import (
    CHAINS,
    GOLD_ANSWERS,
    KNOWLEDGE,
    NOTE,
    PAIR_COLUMNS,
    RETRIEVED,
    VERDICT,
    Output,
)
from kgnli.retrieval.facts import SIDES

Row = Mapping[str, Any]
_LINKING_METHODS = ("joins ", "a path through", "nothing joins", "leads from", "on a path")  # How their reasons start.
_LEAST_ALIKE = 0.6


def format_of(file: pq.ParquetFile) -> int:
    """By its columns, as another tool may have saved the file without the metadata."""
    if _lacks_roles(file):
        return 1
    return 3 if {column.name for column in VERDICT} <= set(file.schema_arrow.names) else 2


def _lacks_roles(file: pq.ParquetFile) -> bool:
    return not any(column.path.startswith("knowledge.") and column.name == "role" for column in file.schema)


def migrated_metadata(metadata: dict[str, Any]) -> dict[str, Any]:
    if "output" in metadata:
        return metadata
    graphs, per_side = (metadata.get("method") == name for name in ("subgraph", "heuristic"))
    added = graphs and metadata["params"]["hops"] != "concepts"
    return {"output": Output(not (graphs or per_side), per_side, graphs, added)._asdict()} | metadata


def migrated_row(row: Row) -> Row:
    """A row of any format, in today's."""
    if all("role" in span for fact in row["knowledge"] for span in fact["spans"]) and CHAINS.name in row:
        return row
    facts = [_migrated_fact(row, fact) for fact in row["knowledge"]]
    return {**row, KNOWLEDGE.name: facts, CHAINS.name: list(_chains(facts)), NOTE.name: None}


class EarlierFile(pq.ParquetFile):  # type: ignore[misc]
    """Its rows are migrated only for a reader that asks for what they lack."""

    @cached_property
    def _is_format_1(self) -> bool:
        return _lacks_roles(self)

    @property
    def schema_arrow(self) -> pa.Schema:
        return self._migrated(super().schema_arrow.empty_table(), None).schema

    def read_row_group(self, i: int, columns: list[str] | None = None, use_threads: bool = True) -> pa.Table:
        if self._has(columns):
            return super().read_row_group(i, columns, use_threads)
        return self._migrated(super().read_row_group(i, use_threads=use_threads), columns)

    def read(self, columns: list[str] | None = None) -> pa.Table:
        return super().read(columns) if self._has(columns) else self._migrated(super().read(), columns)

    def iter_batches(self, batch_size: int = 65_536, columns: list[str] | None = None) -> Iterator[pa.RecordBatch]:
        if self._has(columns):
            yield from super().iter_batches(batch_size, columns=columns)
        else:
            for batch in super().iter_batches(batch_size):
                yield from self._migrated(pa.table(batch), columns).to_batches()

    def _has(self, columns: list[str] | None) -> bool:
        changed = RETRIEVED if self._is_format_1 else VERDICT
        unchanged = {*super().schema_arrow.names, *(column.path for column in self.schema)}
        unchanged -= {GOLD_ANSWERS, *(column.name for column in changed)}
        return columns is not None and unchanged.issuperset(columns)

    def _migrated(self, table: pa.Table, columns: list[str] | None) -> pa.Table:
        added = {column: pa.nulls(len(table), column.type) for column in VERDICT}
        if self._is_format_1:
            rows = [migrated_row(row) for row in table.select([*SIDES, KNOWLEDGE.name]).to_pylist()]
            table = table.drop_columns(KNOWLEDGE.name)
            added = {
                column: pa.array([row[column.name] for row in rows], column.type)
                for column in (KNOWLEDGE, CHAINS, NOTE)
            } | added
        # A source's own column may have a name that is reserved now.
        renamed = {name: f"source_{name}" for name in (GOLD_ANSWERS, *(column.name for column in added))}
        if "answers" in table.column_names and pa.types.is_list(table["answers"].type):
            renamed["answers"] = GOLD_ANSWERS
        metadata = table.schema.metadata
        table = table.rename_columns([renamed.get(name, name) for name in table.column_names])
        first = len(PAIR_COLUMNS) + len(RETRIEVED) - len(added)
        for at, (column, values) in enumerate(added.items(), min(first, table.num_columns)):
            table = table.add_column(at, column, values)
        table = table.replace_schema_metadata(metadata)
        return (
            table if columns is None else table.select(list(dict.fromkeys(name.partition(".")[0] for name in columns)))
        )


def _migrated_fact(row: Row, fact: Row) -> Row:
    def migrated(span: Row) -> Row:
        if "role" in span or fact["relation"] is None:
            return {"role": None, "whole": False, **span}
        written = concept_name(row[span["side"]][span["start"] : span["end"]])
        role = _likelier_end(written, fact["head"], fact["tail"])
        is_linked = fact["reason"].startswith(_LINKING_METHODS) and len(words(fact[role])) == len(words(written))
        return {**span, "role": role, "whole": is_linked or _likeness(written, fact[role]) >= _LEAST_ALIKE}

    if fact["relation"] is None:
        identity = fact_id(concept_name(fact["sentence"]))
    else:
        identity = fact_id(fact["head"], relation_key(fact["relation"]), fact["tail"])
    added = {"relevance": None, "fact_id": identity, "head_name": fact["head"], "tail_name": fact["tail"]}
    return {**added, "attributes": [], **fact, "spans": list(map(migrated, fact["spans"]))}


@lru_cache(maxsize=200_000)
def _likelier_end(written: str, head: str, tail: str) -> str:
    """The span may be an inflection, or one word of a name, so likeness decides."""
    if written in (head, tail):
        return "head" if written == head else "tail"
    ours, theirs = (max(_likeness(written, part) for part in (end, *end.split())) for end in (head, tail))
    return "head" if ours >= theirs else "tail"


@lru_cache(maxsize=200_000)
def _likeness(written: str, name: str) -> float:
    return SequenceMatcher(None, written, name).ratio()


def _chains(facts: Sequence[Row]) -> Iterator[Row]:
    first = 0
    while first < len(facts):
        path = facts[first : first + _path_length(facts, first)]
        if len(path) > 1:
            end = path[-1]["head" if path[-1]["tail"] in (path[-2]["head"], path[-2]["tail"]) else "tail"]
            yield {"facts": list(range(first, first + len(path))), "end": end, "score": path[0]["score"]}
        first += len(path)


def _path_length(facts: Sequence[Row], first: int) -> int:
    """A path's facts share a reason, and run from the premise to the hypothesis. One cut short by k is none."""
    for last in range(first + 1, len(facts)) if facts[first]["side"] == SIDES[0] else ():
        fact = facts[last]
        before = facts[last - 1]
        meets = {fact["head"], fact["tail"]} & {before["head"], before["tail"]} - {None}
        if not meets or fact["reason"] != before["reason"] or fact["side"] == SIDES[0]:
            break
        if fact["side"] == SIDES[1]:
            return last - first + 1 if fact["reason"].startswith("a path through") else 1
    return 1
