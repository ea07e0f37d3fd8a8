"""A KG's source as a stream of clean edges, in whichever format it is."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa

from kgnli.io.errors import InputError
from kgnli.io.tables.records import read_frame
from kgnli.kg.edges import CleanEdge, Edge
from kgnli.kg.formats.base import Reading
from kgnli.kg.formats.directions import with_neutral_sentences
from kgnli.kg.formats.networks import network_edges
from kgnli.kg.formats.registry import files_by_format
from kgnli.kg.formats.table import table_edges
from kgnli.kg.name_files import named
from kgnli.kg.normalisation import clean, clean_batches
from kgnli.kg.options import GraphOptions
from kgnli.kg.wording import Wording, wording_of

T = TypeVar("T")


@dataclass(frozen=True)
class Preview:
    format: str
    notes: list[str]
    facts: list[dict[str, str | None]]
    unread: dict[str, int]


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
        source = options.source_at(path)
        reading = Reading(options, preview)
        groups = files_by_format(source, reading)
        stream = (edge for known, files in groups.items() for edge in known.read(files, reading))
        licences = ", ".join(known.licence for known in groups if known.licence)
        return cls(str(source), "+".join(known.name for known in groups), licences or None, reading, stream)

    @classmethod
    def of_object(cls, source: Any, options: GraphOptions) -> "Edges":
        """A DataFrame or a networkx graph."""
        reading = Reading(options)
        if hasattr(source, "itertuples"):
            stream = table_edges(
                [lambda layout, given: read_frame(source, layout.with_columns(given.columns))], reading
            )
            return cls("the DataFrame", "table", None, reading, stream)
        if hasattr(source, "is_multigraph"):
            return cls("the graph", "networkx", None, reading, network_edges(source, "the graph", reading))
        remedy = "Give a path, a DataFrame or a networkx graph."
        raise InputError(f"a KG cannot be read from a {type(source).__name__}", remedy)

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(self.reading.notes))

    @property
    def unread(self) -> dict[str, int]:
        """Each cause with its first example."""
        examples = self.reading.first_unread
        return {
            f"{cause} ({examples[cause]}{', …' * (count > 1)})": count for cause, count in self.reading.unread.items()
        }

    def wording(self, relations: Sequence[str]) -> dict[str, Any]:
        """The format's templates are known only as far as the edges have been read."""
        return wording_of(relations, self.reading.options, self.reading.templates, self.format)

    def cleaned(self) -> Iterator[CleanEdge]:
        return self._not_empty(clean(self._worded(), self.reading.dropped, self.reading.entities))

    def cleaned_batches(self) -> Iterator[pa.RecordBatch]:
        return self._not_empty(clean_batches(self._worded(), self.reading.dropped, self.reading.entities))

    def _worded(self) -> Iterator[Edge]:
        return with_neutral_sentences(named(self.stream, self.reading), self.reading.options)

    def _not_empty(self, edges: Iterator[T]) -> Iterator[T]:
        first = next(edges, None)
        if first is None:
            dropped = describe_dropped(+self.reading.dropped)
            is_foreign = self.reading.dropped["other language"]
            remedy = "Check the file, and the `language` option (--language)." if is_foreign else "Check the file."
            raise InputError(f"no facts were found{dropped and f' (dropped: {dropped})'}", remedy, file=self.origin)
        yield first
        yield from edges


def preview(path: Path, options: GraphOptions, count: int = 5) -> Preview:
    """How a source is read, and its first facts. Reads far enough to meet most faults of layout."""
    edges = Edges.of_file(path, options, preview=True)
    first = list(islice(edges.cleaned(), 20_000))[:count]
    wording = Wording(edges.wording([edge.relation for edge in first if edge.relation]))

    def sentence(edge: CleanEdge) -> str:
        if edge.relation is None or edge.tail is None:
            return edge.head_id
        names = (edge.head_name, edge.tail_name) if wording.uses_names else (None, None)
        own = json.loads(edge.annotation or "{}").get("sentence")
        return own or wording.sentence(names[0] or edge.head, edge.relation, names[1] or edge.tail)

    facts = [
        {"head": edge.relation and edge.head, "relation": edge.relation, "tail": edge.tail, "sentence": sentence(edge)}
        for edge in first
    ]
    return Preview(edges.format, edges.notes, facts, edges.unread)


def describe_dropped(dropped: dict[str, int]) -> str:
    return ", ".join(
        f"{count:,} {cause}" for cause, count in sorted(dropped.items(), key=lambda item: (-item[1], item[0]))
    )
