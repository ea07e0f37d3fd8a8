"""Opening an augmented file, and finding examples in it without reading all of it."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from kgnli.io.errors import InputError
from kgnli.retrieval.augmented.migration import EarlierFile, format_of, migrated_metadata
from kgnli.retrieval.augmented.schema import FORMAT_VERSION, KNOWLEDGE, METADATA_KEY, PAIR_COLUMNS


def open_augmented(path: Path) -> tuple[pq.ParquetFile, dict[str, Any]]:
    """An augmented file in today's format, and its metadata, which is empty if another tool has saved it since."""
    remedy = "Give a file that `kgnli augment` or `dvc repro` wrote."
    try:
        file = pq.ParquetFile(path)
    except (OSError, pa.ArrowException):
        raise InputError("this is no parquet file" if path.exists() else "no such file", remedy, file=path) from None
    absent = [name for name in (*PAIR_COLUMNS, KNOWLEDGE.name) if name not in file.schema_arrow.names]
    if absent:
        raise InputError(f"there is no column '{absent[-1]}'", remedy, file=path)
    metadata: dict[str, Any] = json.loads((file.schema_arrow.metadata or {}).get(METADATA_KEY, "{}"))
    if metadata.get("format_version", 0) > FORMAT_VERSION:
        cause = f"this file has format {metadata['format_version']}, and this kgnli reads up to {FORMAT_VERSION}"
        raise InputError(cause, "Upgrade kgnli.", file=path)
    if format_of(file) < FORMAT_VERSION:
        return EarlierFile(path), metadata and migrated_metadata(metadata)
    return file, metadata


def rows(path: Path) -> Iterator[dict[str, Any]]:
    for batch in open_augmented(path)[0].iter_batches(4):
        yield from batch.to_pylist()


def find_row(path: Path, example_id: str) -> dict[str, Any] | None:
    file, _ = open_augmented(path)
    for group in range(file.num_row_groups):
        ids = file.read_row_group(group, ["id"])["id"].to_pylist()
        if example_id in ids:
            row: dict[str, Any] = file.read_row_group(group).slice(ids.index(example_id), 1).to_pylist()[0]
            return row
    return None
