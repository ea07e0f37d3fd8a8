"""Reading a KG's source into a graph store."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from importlib.metadata import entry_points
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa

import kg
import kgio
from kg.building import write_arrays
from kg.cleaning import clean, clean_batches
from kg.formats.base import Edge, Reading
from kg.formats.graphml import network_edges
from kg.formats.registry import ENTRY_POINTS, files_by_format
from kg.formats.table import table_edges
from kg.options import GraphOptions
from kg.store import FORMAT_VERSION, MANIFEST, Graph, content_hash, is_whole, read_manifest
from kg.text import relation_key, sentence
from kgio.atomic import atomic_folder, write_json
from kgio.cache import cache_root
from kgio.errors import InputError, suggest
from kgio.hashing import hash_path, hash_value
from kgio.progress import log
from kgio.tables.keyed import read_frame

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


def ingest(path: Path, options: GraphOptions, folder: Path) -> dict[str, Any]:
    """Build the store of a source in `folder`, and return its manifest."""
    edges = Edges.of_file(path, options)
    with atomic_folder(folder) as scratch:
        return _write_store(edges, scratch, _source_key(path, options))


def load(name: str, path: Path, options: GraphOptions, built: Path | None = None) -> Graph:
    """The graph of a source: the store `built` if it is current, else one in the cache, which is made on first use."""
    if built and (built / MANIFEST).exists() and not path.exists():
        return Graph(built, name)
    edges = Edges.of_file(path, options)  # A fault at the start of a large file should not wait for its hash.
    key = _source_key(path, options)
    if built and (built / MANIFEST).exists() and read_manifest(built)["source_key"] == key:
        return Graph(built, name)
    folder = cache_root() / "graphs" / key[:32]
    if folder.exists() and not is_whole(folder):
        log.warning("The cached copy of %s is damaged; reading its source again", name)
        shutil.rmtree(folder, ignore_errors=True)
    if not folder.exists():
        with atomic_folder(folder, replace=False) as scratch:
            log.info("%s: %s", name, summary(_write_store(edges, scratch, key)))
    return Graph(folder, name)


def from_memory(name: str, edges: Edges) -> Graph:
    """The graph of edges that no file holds. Its arrays stay mapped after their files are gone."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        _write_store(edges, Path(folder), None)
        return Graph(Path(folder), name)


def summary(manifest: Mapping[str, Any]) -> str:
    kept = f"kept {manifest['facts']:,} of {manifest['facts'] + sum(manifest['dropped'].values()):,} facts"
    if manifest["relations"]:
        kept += f" ({manifest['concepts']:,} concepts, {len(manifest['relations']):,} relations)"
    return f"{kept}; dropped: {describe_dropped(manifest['dropped']) or 'none'}"


def describe_dropped(dropped: dict[str, int]) -> str:
    return ", ".join(
        f"{count:,} {cause}" for cause, count in sorted(dropped.items(), key=lambda item: (-item[1], item[0]))
    )


def _source_key(path: Path, options: GraphOptions) -> str:
    code = [hash_path(Path(package.__path__[0]), "*.py") for package in (kg, kgio)]
    plugins = sorted((entry.value, entry.dist and entry.dist.version) for entry in entry_points(group=ENTRY_POINTS))
    return hash_value([hash_path(path), path.name, options.model_dump(), code, plugins])


def _write_store(edges: Edges, folder: Path, source_key: str | None) -> dict[str, Any]:
    options, dropped = edges.reading.options, edges.reading.dropped
    counts = write_arrays(edges.cleaned_batches(), folder)
    dropped["duplicate"] += counts.pop("duplicates")
    for relation in options.templates:
        if relation_key(relation) not in map(relation_key, counts["relations"]):
            cause = f"there is a template for '{relation}', but no such relation"
            raise InputError(cause, suggest(relation, counts["relations"]), file=edges.origin)
    manifest = {
        "format_version": FORMAT_VERSION,
        "hash": content_hash(folder, counts["relations"], edges.templates),
        "source_key": source_key,
        "format": edges.format,
        "language": options.language,
        "licence": options.licence or edges.licence,
        "templates": edges.templates,
        "notes": edges.notes[:20],
        "dropped": dict(sorted((+dropped).items())),
        **counts,
    }
    write_json(folder / MANIFEST, manifest)
    return manifest
