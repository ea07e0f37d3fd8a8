"""A KG's source as a stream of edges, in whichever format it is."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from kgnli.io.errors import InputError
from kgnli.io.flags import bracketed
from kgnli.io.tables.records import read_frame
from kgnli.kg.builder import Built, build
from kgnli.kg.edges import Edge, edge_batches
from kgnli.kg.formats.base import Reading
from kgnli.kg.formats.directions import with_neutral_sentences
from kgnli.kg.formats.entity_table import frame_edges, frame_holds_things
from kgnli.kg.formats.networks import network_edges
from kgnli.kg.formats.registry import files_by_format
from kgnli.kg.formats.relational.server import Database
from kgnli.kg.formats.table import table_edges
from kgnli.kg.name_files import named
from kgnli.kg.options import GraphOptions
from kgnli.kg.schema import Schema
from kgnli.kg.wording import wording_of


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
        """A DataFrame, a dict of them, a database or a networkx graph."""
        reading = Reading(options)
        if isinstance(source, Database):
            return cls(str(source), "database", None, reading, source.edges(reading))
        if isinstance(source, Mapping):
            return cls("the DataFrames", "entities", None, reading, frame_edges(source, reading))
        if hasattr(source, "itertuples") and frame_holds_things(source, options):
            return cls("the DataFrame", "entities", None, reading, frame_edges({"": source}, reading))
        if hasattr(source, "itertuples"):
            stream = table_edges(
                [lambda layout, given: read_frame(source, layout.with_columns(given.columns))], reading
            )
            return cls("the DataFrame", "table", None, reading, stream)
        if hasattr(source, "is_multigraph"):
            return cls("the graph", "networkx", None, reading, network_edges(source, "the graph", reading))
        remedy = "Give a path, a database's URL, a DataFrame, a dict of them or a networkx graph."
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

    def wording(self, schema: Schema) -> dict[str, Any]:
        """The format's templates are known only as far as the edges have been read."""
        return wording_of(schema, self.reading.options, self.reading.templates, self.format)

    def build(self, most: int | None = None) -> Built:
        """The store's tables, of all edges or of the first `most`."""
        reading = self.reading
        edges = with_neutral_sentences(named(self.stream, reading), reading.options)
        built = build(edge_batches(islice(edges, most)), reading.entity_table, reading.dropped)
        if not len(built.places):
            dropped = describe_dropped(+reading.dropped)
            is_foreign = reading.dropped["other language"]
            remedy = (
                f"Check the file, and the `language` option{bracketed('language')}."
                if is_foreign
                else "Check the file."
            )
            raise InputError(f"no facts were found{dropped and f' (dropped: {dropped})'}", remedy, file=self.origin)
        return built


def describe_dropped(dropped: dict[str, int]) -> str:
    return ", ".join(
        f"{count:,} {cause}" for cause, count in sorted(dropped.items(), key=lambda item: (-item[1], item[0]))
    )
