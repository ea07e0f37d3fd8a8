"""A KG's source as a stream of clean edges, in whichever format it is."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa

from kgnli.io.errors import InputError
from kgnli.io.tables.records import read_frame
from kgnli.kg.edges import Edge
from kgnli.kg.formats.base import Reading
from kgnli.kg.formats.graphml import network_edges
from kgnli.kg.formats.registry import files_by_format
from kgnli.kg.formats.table import table_edges
from kgnli.kg.normalisation import clean, clean_batches
from kgnli.kg.options import GraphOptions
from kgnli.kg.text import relation_key, sentence

T = TypeVar("T")


@dataclass(frozen=True)
class Preview:
    format: str
    notes: list[str]
    facts: list[dict[str, str | None]]


@dataclass(frozen=True)
class Edges:
    """A KG on its way in."""

    origin: str
    format: str
    licence: str | None
    reading: Reading
    stream: Iterable[Edge]

    @classmethod
    def of_file(cls, path: Path, options: GraphOptions, preview: bool = False) -> "Edges":
        source, reading = options.source_at(path), Reading(options, preview)
        groups = files_by_format(source, reading)
        stream = (edge for known, files in groups.items() for edge in known.read(files, reading))
        licences = ", ".join(known.licence for known in groups if known.licence)
        return cls(str(source), "+".join(known.name for known in groups), licences or None, reading, stream)

    @classmethod
    def of_object(cls, source: Any, options: GraphOptions) -> "Edges":
        """A DataFrame or a networkx graph."""
        reading = Reading(options)
        if hasattr(source, "itertuples"):
            stream = table_edges(lambda layout: read_frame(source, layout.with_columns(options.columns)), reading)
            return cls("the DataFrame", "table", None, reading, stream)
        if hasattr(source, "is_multigraph"):
            return cls("the graph", "networkx", None, reading, network_edges(source, "the graph", reading))
        remedy = "Give a path, a DataFrame or a networkx graph."
        raise InputError(f"a KG cannot be read from a {type(source).__name__}", remedy)

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(self.reading.notes))

    @property
    def templates(self) -> dict[str, str]:
        """By relation key. The format's are known only as far as the edges have been read."""
        both = (*sorted(self.reading.templates.items()), *self.reading.options.templates.items())
        return {relation_key(name): text for name, text in both}

    def cleaned(self) -> Iterator[Edge]:
        return self._not_empty(clean(self.stream, self.reading.dropped))

    def cleaned_batches(self) -> Iterator[pa.RecordBatch]:
        return self._not_empty(clean_batches(self.stream, self.reading.dropped))

    def _not_empty(self, edges: Iterator[T]) -> Iterator[T]:
        first = next(edges, None)
        if first is None:
            dropped = describe_dropped(+self.reading.dropped)
            remedy = "Check the file, and the `language` option (--language)." if dropped else "Check the file."
            raise InputError(f"no facts were found{dropped and f' (dropped: {dropped})'}", remedy, file=self.origin)
        yield first
        yield from edges


def preview(path: Path, options: GraphOptions, count: int = 5) -> Preview:
    """How a source is read, and its first facts. Reads far enough to meet most faults of layout."""
    edges = Edges.of_file(path, options, preview=True)
    first, templates = list(islice(edges.cleaned(), 20_000))[:count], edges.templates
    facts: list[dict[str, str | None]] = [
        {"head": None, "relation": None, "tail": None, "sentence": spelling}
        if relation is None or tail is None
        else {"head": head, "relation": relation, "tail": tail, "sentence": sentence(head, relation, tail, templates)}
        for head, relation, tail, _, spelling, _ in first
    ]
    return Preview(edges.format, edges.notes, facts)


def describe_dropped(dropped: dict[str, int]) -> str:
    return ", ".join(
        f"{count:,} {cause}" for cause, count in sorted(dropped.items(), key=lambda item: (-item[1], item[0]))
    )
