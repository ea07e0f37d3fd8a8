"""Opening what a plan names."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from kg.store import Graph
from pipeline.workspace import Workspace
from retrieval.augmenting import BATCH_ROWS


def graphs(workspace: Workspace, planned: list[dict[str, Any]]) -> list[Graph]:
    return [Graph(workspace.out("kg", kg["name"]), kg["name"]) for kg in planned]


def batches(*files: Path, columns: list[str] | None = None) -> Iterator[pa.RecordBatch]:
    for file in files:
        yield from pq.ParquetFile(file).iter_batches(BATCH_ROWS, columns=columns)
