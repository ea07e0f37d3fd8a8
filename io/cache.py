"""Where work that can be redone is kept."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

import platformdirs

from kgnli.io.checksums import CHECKSUMS, recorded_checksums

SECTIONS = {
    "vectors": "encoded facts",
    "graphs": "KGs read outside a stage",
    "indexes": "KGs' words and names",
    "embeddings": "trained KG embeddings",
    "replies": "models' replies in trials",
}

# KGNLI_CACHE may name a folder that holds other things too. An entry is ours by its name and by what it holds.
_ENTRY = re.compile(r"[0-9a-f]{32}(\.(sqlite|safetensors|index))?")
_SCRATCH = re.compile(r"\.[0-9a-f]{32}(\.\w+)?\.[0-9a-f]{8}\.partial")
_EMBEDDINGS = re.compile(r"[0-9a-f]{64}\.(entities\.parquet|relations\.parquet|metrics\.json)")
_OUR_TABLES = (
    b"CREATE TABLE vectors (key BLOB PRIMARY KEY, crc ",
    b"CREATE TABLE replies (key TEXT PRIMARY KEY, reply ",
)
_CHECKPOINTS = ((b'"relation_squares"', b'"losses"', b'"crc"'), (b'"dev_mrr_by_epoch"', b'"crc"'))
_LOCKS = "locks"
_START = 1 << 16  # Bytes that hold SQLite's first page, or the header of a checkpoint.


def cache_root() -> Path:
    return Path(os.environ.get("KGNLI_CACHE") or platformdirs.user_cache_dir("kgnli")).expanduser()


def size(section: str) -> int:
    return sum(file.stat().st_size for entry in _entries(section) for file in _own_files(entry))


def sizes(section: str) -> dict[Path, int]:
    """Of the finished entries, by their names alone. No file is opened, as this process may be using it."""
    found = {}
    for entry in _entries(section):
        if _ENTRY.fullmatch(entry.name) and entry.suffix in ("", ".sqlite"):
            with suppress(OSError):  # Another process has deleted it.
                found[entry] = sum(file.stat().st_size for file in (entry.iterdir() if entry.is_dir() else [entry]))
    return found


def clear(section: str) -> list[Path]:
    """Returns the entries that stay, since they hold something that is not known to be ours."""
    for entry in _entries(section):
        delete(entry)
    for lock in (cache_root() / _LOCKS).glob(f"{section}-{'[0-9a-f]' * 32}"):
        if lock.is_file() and not lock.stat().st_size:
            lock.unlink(missing_ok=True)
    return _entries(section)


def lock_of(entry: Path) -> Path:
    """Apart from the entry, since closing any handle on a SQLite file would drop SQLite's own locks."""
    return entry.parent.parent / _LOCKS / f"{entry.parent.name}-{entry.stem}"


def delete(entry: Path) -> None:
    files = _own_files(entry)
    for file in files:
        file.unlink(missing_ok=True)
    if entry.is_dir() and (files or _SCRATCH.fullmatch(entry.name)):
        with suppress(OSError):  # It holds more.
            entry.rmdir()


def _entries(section: str) -> list[Path]:
    return sorted((cache_root() / section).glob("*"))


def _own_files(entry: Path) -> list[Path]:
    if entry.is_symlink():
        return []
    if _SCRATCH.fullmatch(entry.name):
        return [file for file in (entry, *entry.glob("*")) if file.is_file()]
    if not _ENTRY.fullmatch(entry.name):
        return []
    if entry.is_dir():
        listed = _listed_in(entry)
        return [
            file
            for file in entry.iterdir()
            if file.is_file() and (file.name in listed or _EMBEDDINGS.fullmatch(file.name))
        ]
    with entry.open("rb") as file:
        start = file.read(_START)
    if entry.suffix == ".sqlite" and start.startswith(b"SQLite") and any(table in start for table in _OUR_TABLES):
        return [file for file in (entry, entry.with_suffix(".sqlite-journal")) if file.is_file()]
    is_checkpoint = any(all(key in start for key in keys) for keys in _CHECKPOINTS)
    return [entry] if entry.suffix == ".safetensors" and is_checkpoint else []


def _listed_in(folder: Path) -> set[str]:
    """The files that a folder's own record names. A graph store of format 1 has a manifest, and no checksums."""
    listed = recorded_checksums(folder)
    if listed is not None:
        return {*listed, CHECKSUMS}
    with suppress(OSError, ValueError, AttributeError):
        if {"format_version", "source_key", "hash"} <= json.loads((folder / "graph.json").read_bytes()).keys():
            return {"graph.json", *(file.name for file in folder.iterdir() if file.suffix in (".npy", ".arrow"))}
    return set()
