"""Pages of an augmented file's examples. A page reads only the row groups that it needs."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kgnli.io.interrupts import interruption_point
from kgnli.retrieval.augmented.reader import open_augmented
from kgnli.retrieval.augmented.schema import PAIR_COLUMNS
from kgnli.retrieval.facts import SIDES

Mask = NDArray[np.bool_]

_SAMPLED_GROUPS = 4
_COMPARED = 2000


@dataclass(frozen=True)
class Filter:
    search: str = ""  # An id, or pieces of text that the pair must all hold.
    label: str = ""
    relation: str = ""
    no_facts: bool = False
    among: Sequence[Mask] = ()  # Each has an entry for every row of the file.

    def passed_by(self, rows: pa.Table, first: int) -> Mask:
        kept = np.ones(len(rows), bool)
        if self.search.strip():
            text = pc.binary_join_element_wise(*(rows[side].cast(pa.string()) for side in SIDES), " ")
            for piece in self.search.split():
                kept &= _mask(pc.match_substring(text, piece, ignore_case=True))
            kept |= _mask(pc.equal(rows["id"].cast(pa.string()), self.search.strip()))
        if self.label:
            kept &= _mask(pc.equal(rows["label"].cast(pa.string()), self.label.strip().lower()))
        knowledge = rows["knowledge"].combine_chunks()
        if self.relation:
            relations = pc.utf8_lower(knowledge.flatten().field("relation"))
            holders = knowledge.value_parent_indices().filter(pc.equal(relations, self.relation.strip().lower()))
            kept &= np.bincount(holders.to_numpy(), minlength=len(rows)) > 0
        if self.no_facts:
            kept &= _mask(pc.equal(knowledge.value_lengths(), 0))
        for mask in self.among:
            kept &= mask[first : first + len(rows)]
        return kept


class Examples:
    """The file stays open, so it can be read while `dvc repro` replaces it. Threads may share it."""

    def __init__(self, path: Path) -> None:
        self._file, self.metadata = open_augmented(path)
        self._lock = threading.Lock()
        self._starts = np.cumsum([0, *(self._file.metadata.row_group(at).num_rows for at in range(self.groups))])
        # Other tools name a list's items otherwise.
        paths = (column.path for column in self._file.schema)
        self._relation = next(path for path in paths if path.startswith("knowledge.") and path.endswith(".relation"))

    def __len__(self) -> int:
        return int(self._starts[-1])

    @property
    def groups(self) -> int:
        return int(self._file.num_row_groups)

    @cached_property
    def commonest(self) -> dict[str, list[str]]:
        """The labels and relations near the file's start, for a page to offer."""
        parts = [self._summaries(group) for group in range(min(self.groups, _SAMPLED_GROUPS))]
        if not parts:
            return {"labels": [], "relations": []}
        rows = pa.concat_tables(parts)
        values = {"labels": rows["label"], "relations": rows["knowledge"].combine_chunks().flatten().field("relation")}
        counts = {name: column.drop_null().value_counts().to_pylist() for name, column in values.items()}
        return {
            name: [each["values"] for each in sorted(counted, key=lambda each: -each["counts"])[:100]]
            for name, counted in counts.items()
        }

    def row(self, at: int) -> dict[str, Any]:
        group = self._group_of(at)
        row: dict[str, Any] = self.group(group).slice(at - self._starts[group], 1).to_pylist()[0]
        return row

    def group(self, index: int, columns: list[str] | None = None) -> pa.Table:
        interruption_point()
        with self._lock:
            return self._file.read_row_group(index, columns, use_threads=False)

    def page(self, wanted: Filter, start: int, limit: int, backwards: bool = False) -> dict[str, Any]:
        """The matches from row `start` on, or else the last before it. `more` says whether there are others beyond."""
        found = list(islice(self._matches(wanted, start, limit + 1, backwards), limit + 1))
        return {"examples": found[:limit][:: -1 if backwards else 1], "more": len(found) > limit}

    def count(self, wanted: Filter) -> int:
        if not (wanted.search or wanted.label or wanted.relation or wanted.no_facts or wanted.among):
            return len(self)
        groups = enumerate(self._starts[:-1].tolist())
        return sum(int(wanted.passed_by(self._summaries(group), first).sum()) for group, first in groups)

    def rows_with_id(self, wanted: str) -> list[int]:
        rows: list[int] = np.flatnonzero(_mask(pc.equal(self._ids, wanted))).tolist()
        return rows

    def nearest_ids(self, wanted: str) -> list[str]:
        return _nearest(self._ids, wanted[:100])

    @cached_property
    def _ids(self) -> pa.ChunkedArray:
        return pa.chunked_array(
            [self.group(at, ["id"])["id"].cast(pa.string()) for at in range(self.groups)], pa.string()
        )

    def _matches(self, wanted: Filter, start: int, most: int, backwards: bool) -> Iterator[dict[str, Any]]:
        here = min(self._group_of(start), self.groups - 1)
        for group in range(here, -1, -1) if backwards else range(max(here, 0), self.groups):
            rows = self._summaries(group)
            first = int(self._starts[group])
            places = np.flatnonzero(wanted.passed_by(rows, first))
            places = (places[places + first < start][::-1] if backwards else places[places + first >= start])[:most]
            for at, row in zip(places.tolist(), rows.take(places).to_pylist(), strict=True):
                facts = len(row.pop("knowledge") or ())
                yield {"row": first + at, **row, "facts": facts}

    def _summaries(self, group: int) -> pa.Table:
        return self.group(group, [*PAIR_COLUMNS, self._relation])

    def _group_of(self, row: int) -> int:
        return int(np.searchsorted(self._starts, row, side="right")) - 1


def _nearest(ids: pa.ChunkedArray, wanted: str) -> list[str]:
    """Where there are too many to compare, among those that start or end as it does."""
    for length in range(1, len(wanted) + 1):
        alike = ids.filter(pc.or_(pc.starts_with(ids, wanted[:length]), pc.ends_with(ids, wanted[-length:])))
        if len(ids) <= _COMPARED or not len(alike):
            break
        ids = alike
    return get_close_matches(wanted, list(dict.fromkeys(ids.slice(0, _COMPARED).to_pylist())), n=3, cutoff=0)


def _mask(condition: Any) -> Mask:
    return np.asarray(condition.fill_null(False))
