"""The augmented parquet's columns and metadata. `docs/parquet.md` describes them."""

import json
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from kgnli.io.errors import InputError

FORMAT_VERSION = 1
METADATA_KEY = b"kgnli"

SPAN = pa.struct([("side", pa.string()), ("start", pa.int32()), ("end", pa.int32())])
FACT = pa.struct(
    [
        ("kg", pa.string()),
        ("triple_id", pa.int64()),
        ("head", pa.string()),
        ("relation", pa.string()),
        ("tail", pa.string()),
        ("head_id", pa.string()),
        ("tail_id", pa.string()),
        ("weight", pa.float32()),
        ("sentence", pa.string()),
        ("side", pa.string()),
        ("score", pa.float32()),
        ("reason", pa.string()),
        ("spans", pa.list_(SPAN)),
    ]
)
KNOWLEDGE = pa.field("knowledge", pa.list_(FACT), nullable=False)
PAIR_COLUMNS = ("id", "premise", "hypothesis", "label")
GOLD = "gold"  # A carried column; where the source has lists in it, they are kept as JSON text.
# A source's columns never take these names, whichever method or command wrote the file.
RESERVED = (
    *PAIR_COLUMNS,
    *("knowledge", "premise_concepts", "hypothesis_concepts", "premise_linked", "hypothesis_linked"),
    *("prediction", "probabilities", "effects"),
)


def open_augmented(path: Path) -> tuple[pq.ParquetFile, dict[str, Any]]:
    """An augmented file and its metadata, which is empty if another tool has saved the file since."""
    remedy = "Give a file that `kgnli augment` or `dvc repro` wrote."
    try:
        file = pq.ParquetFile(path)
    except (OSError, pa.ArrowException):
        raise InputError("this is no parquet file" if path.exists() else "no such file", remedy, file=path) from None
    if absent := [name for name in (*PAIR_COLUMNS, KNOWLEDGE.name) if name not in file.schema_arrow.names]:
        raise InputError(f"there is no column '{absent[-1]}'", remedy, file=path)
    metadata: dict[str, Any] = json.loads((file.schema_arrow.metadata or {}).get(METADATA_KEY, "{}"))
    if metadata.get("format_version", 0) > FORMAT_VERSION:
        cause = f"this file has format {metadata['format_version']}, and this kgnli reads up to {FORMAT_VERSION}"
        raise InputError(cause, "Upgrade kgnli.", file=path)
    return file, metadata
