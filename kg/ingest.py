"""Reading a KG's source into a graph store."""

import shutil
import uuid
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import entry_points
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from kgnli import io, kg
from kgnli.io.atomic import atomic_folder, scratch_beside, write_json
from kgnli.io.cache import cache_root
from kgnli.io.cache_limit import in_use, trim
from kgnli.io.checksums import write_checksums
from kgnli.io.errors import InputError, suggest
from kgnli.io.hashes import hash_path, hash_value
from kgnli.io.progress import log
from kgnli.io.stamps import ChangedError, Watch, files_under, read_unchanged
from kgnli.kg.builder import Built
from kgnli.kg.formats.naming import is_same_type
from kgnli.kg.formats.registry import ENTRY_POINTS
from kgnli.kg.options import GraphOptions
from kgnli.kg.reader import Edges, describe_dropped
from kgnli.kg.schema import derive_schema
from kgnli.kg.store import Graph
from kgnli.kg.tables import FORMAT_VERSION, MANIFEST, content_hash, is_whole, read_manifest, write_tables
from kgnli.kg.text import relation_key

_PREVIEWED = 20_000  # Edges: enough to meet most faults of layout.


class Preview(NamedTuple):
    format: str
    notes: list[str]
    facts: list[dict[str, str | None]]
    unread: dict[str, int]


def preview(path: Path, options: GraphOptions, count: int = 5) -> Preview:
    """How a source is read, and its first facts."""
    edges = Edges.of_file(path, options, preview=True)
    built = edges.build(_PREVIEWED)
    with TemporaryDirectory() as folder:
        _write(built, edges, Path(folder), None)
        first = Graph(Path(folder), "").facts(np.argsort(built.places)[:count])
        facts = first.select(["head", "relation", "tail", "sentence"]).to_pylist()
    return Preview(edges.format, edges.notes, facts, edges.unread)


def ingest(path: Path, options: GraphOptions, folder: Path) -> dict[str, Any]:
    """Build the store of a source in `folder`, and return its manifest."""

    def build(watch: Watch) -> dict[str, Any]:
        edges = Edges.of_file(path, options)
        with atomic_folder(folder) as scratch:
            manifest = _write_store(edges, scratch, _source_key(path, options))
            watch.check()
        return manifest

    return read_unchanged(_paths(path, options), build)


def load(name: str, path: Path, options: GraphOptions, built: Path | None = None) -> Graph:
    """The graph of a source: the store `built` if it is current, else one in the cache, which is made on first use."""
    if built and (built / MANIFEST).exists() and not path.exists():
        return Graph(built, name)

    def open_store(watch: Watch) -> Graph:
        edges = Edges.of_file(path, options)  # A fault at the start of a large file should not wait for its hash.
        key = _source_key(path, options)
        if built and (built / MANIFEST).exists() and read_manifest(built)["source_key"] == key:
            return _warning_again(Graph(built, name), edges)
        folder = cache_root() / "graphs" / key[:32]
        with in_use(folder):
            _remove_if_damaged(folder, name)
            if not folder.exists():
                with atomic_folder(folder, replace=False) as scratch:
                    _write_store(edges, scratch, key)
                    watch.check()  # The key is that of the bytes that were read only if they stayed the same.
                    if _journals(path) and _source_key(path, options) != key:  # SQLite touches it even to read.
                        raise ChangedError(path)
                trim()
            return _warning_again(Graph(folder, name), edges)

    return read_unchanged(_paths(path, options), open_store)


def from_memory(name: str, edges: Edges) -> Graph:
    """The graph of edges that no file holds. It is kept in the cache, where other processes can open it."""
    with scratch_beside(cache_root() / "graphs" / uuid.uuid4().hex) as built:
        built.mkdir()
        folder = cache_root() / "graphs" / hash_value(_write_store(edges, built, None))[:32]
        with in_use(folder):
            _remove_if_damaged(folder, name)
            with suppress(OSError):  # It is there already.
                built.rename(folder)
                trim()
            return Graph(folder, name)


def summary(manifest: Mapping[str, Any]) -> str:
    kept = f"kept {manifest['facts']:,} of {manifest['facts'] + sum(manifest['dropped'].values()):,} facts"
    if manifest["relations"]:
        kept += f" ({manifest['concepts']:,} concepts, {len(manifest['relations']):,} relations)"
    unread = describe_dropped(manifest.get("unread", {}))
    return f"{kept}; dropped: {describe_dropped(manifest['dropped']) or 'none'}{unread and f'; not read: {unread}'}"


def _warning_again(graph: Graph, edges: Edges) -> Graph:
    """What was wrong with a source still is when its store is reused."""
    for warning in graph.manifest.get("warnings", ()):
        edges.reading.warn(warning)
    return graph


def _remove_if_damaged(folder: Path, name: str) -> None:
    if folder.exists() and not is_whole(folder):
        log.warning("The cached copy of %s is damaged; reading its source again", name)
        shutil.rmtree(folder, ignore_errors=True)


def _paths(path: Path, options: GraphOptions) -> list[Path]:
    return [path, *(source.path for source in options.name_sources())]


def _journals(path: Path) -> list[Path]:
    """A SQLite file's latest changes may stand beside it."""
    journal = Path(f"{path}-wal")
    return [journal] if journal.is_file() and journal.stat().st_size else []


def _hash_source(path: Path) -> object:
    if not path.is_dir():
        return hash_path(path)
    return {file.relative_to(path).as_posix(): hash_path(file) for file in files_under(path)}


def _source_key(path: Path, options: GraphOptions) -> str:
    code = [hash_path(Path(package.__path__[0]), "*.py") for package in (kg, io)]
    names = [(_hash_source(source.path), source.path.name, source.member) for source in options.name_sources()]
    plugins = sorted((entry.value, entry.dist and entry.dist.version) for entry in entry_points(group=ENTRY_POINTS))
    return hash_value(
        [
            *map(_hash_source, (path, *_journals(path))),
            path.name,
            options.model_dump(exclude={"names"}),
            names,
            code,
            plugins,
        ]
    )


def _write_store(edges: Edges, folder: Path, source_key: str | None) -> dict[str, Any]:
    built = edges.build()
    for relation in edges.reading.options.templates:
        if relation_key(relation) not in map(relation_key, built.relations):
            cause = f"there is a template for '{relation}', but no such relation"
            raise InputError(cause, suggest(relation, built.relations), file=edges.origin)
    types = edges.reading.name_columns
    for kind in edges.reading.options.name_columns:
        if types and not any(is_same_type(kind, each) for each in types):
            raise InputError(f"there is no type or table '{kind}'", suggest(kind, types), file=edges.origin)
    return _write(built, edges, folder, source_key)


def _write(built: Built, edges: Edges, folder: Path, source_key: str | None) -> dict[str, Any]:
    options = edges.reading.options
    write_tables(built.tables, folder)
    schema = derive_schema(built.tables, built.relations)
    facts = len(built.places)
    wording = {"relations": built.relations} | edges.wording(schema)
    manifest = {
        "format_version": FORMAT_VERSION,
        "hash": content_hash(folder, wording),
        "source_key": source_key,
        "format": edges.format,
        "language": options.language,
        "licence": options.licence or edges.licence,
        **wording,
        "warnings": edges.reading.warnings,
        "notes": edges.notes[:20],
        "dropped": dict(sorted((+edges.reading.dropped).items())),
        "unread": edges.unread,
        "facts": facts,
        "sentences": facts - sum(each.facts for each in schema.relations.values()),
        "concepts": schema.entities + schema.values,
        "name_columns": edges.reading.name_columns,
        "key_columns": edges.reading.key_columns,
        "found_keys": edges.reading.found_keys,
        "schema": schema.model_dump(),
    }
    write_json(folder / MANIFEST, manifest)
    write_checksums(folder)
    return manifest
