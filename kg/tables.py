"""A graph store's files: a manifest, and Arrow tables that are mapped from disk. `docs/architecture.md` lists them."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from kgnli.io.checksums import verify_checksums
from kgnli.io.errors import InputError
from kgnli.io.hashes import hash_path, hash_value
from kgnli.kg.arrays import NO_ID

Tables = dict[str, pa.RecordBatch]

FORMAT_VERSION = 3
MANIFEST = "graph.json"
# The tables of strings, each with the columns of `facts` that point into it.
POINTERS = {
    "spellings": ("head_spelling", "tail_spelling"),
    "ids": ("head_id", "tail_id"),
    "qualifiers": ("qualifiers",),
    "provenance": ("provenance",),
    "sentences": ("sentence",),
}
# A column of `facts` that would hold nothing else is left out.
FACT_DEFAULTS: dict[str, np.generic] = {
    "weight": np.float32(1),
    "is_directed": np.True_,
    **dict.fromkeys(("head_id", "tail_id", "qualifiers", "provenance", "sentence"), np.int32(NO_ID)),
}
_REBUILD = "Delete the folder, and it is built again (in a workspace, by `dvc repro`)."


def write_tables(tables: Tables, folder: Path) -> None:
    for name, batch in tables.items():
        with pa.ipc.new_file(str(folder / f"{name}.arrow"), batch.schema) as writer:
            writer.write_batch(batch)


def read_tables(folder: Path) -> Tables:
    return {file.stem: pa.ipc.open_file(pa.memory_map(str(file))).get_batch(0) for file in folder.glob("*.arrow")}


def read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest: dict[str, Any] = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
        is_later = manifest["format_version"] > FORMAT_VERSION
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise damaged(folder, error) from None
    if is_later:
        cause = f"this graph store has format {manifest['format_version']}, and this kgnli reads up to {FORMAT_VERSION}"
        raise InputError(cause, "Upgrade kgnli.", file=folder)
    return manifest


def content_hash(folder: Path, manifest: Mapping[str, Any]) -> str:
    """Of all that bears on results."""
    files = [hash_path(folder, pattern) for pattern in ("*.npy", "*.arrow")]
    return hash_value(
        [*files, *(manifest[key] for key in ("relations", "templates", "english", "plain") if key in manifest)]
    )


def verify(folder: Path, manifest: Mapping[str, Any]) -> None:
    """Format 1 has no checksums."""
    if manifest["format_version"] > 1:
        verify_checksums(folder, _REBUILD)
    elif not {"relations", "templates"} <= manifest.keys() or manifest.get("hash") != content_hash(folder, manifest):
        raise damaged(folder, ValueError("its files have changed since they were written"))


def is_whole(folder: Path) -> bool:
    try:
        verify(folder, read_manifest(folder))
    except InputError:
        return False
    return True


def damaged(folder: Path, error: Exception) -> InputError:
    return InputError(f"the graph store is missing or damaged ({error})", _REBUILD, file=folder)
