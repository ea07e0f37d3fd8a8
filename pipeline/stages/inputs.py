"""Opening what a plan names."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from kgnli.kg.store import Graph
from kgnli.pipeline.workspace import Workspace
from kgnli.retrieval.execution.executor import Executor
from kgnli.retrieval.execution.factory import open_executor
from kgnli.retrieval.execution.writer import BATCH_ROWS
from kgnli.retrieval.options import RetrievalOptions, ScaleOptions


def graphs(workspace: Workspace, planned: list[dict[str, Any]]) -> list[Graph]:
    return [Graph(workspace.out("kg", kg["name"]), kg["name"]) for kg in planned]


def executor(
    workspace: Workspace, name: str, plan: dict[str, Any], index: Path | None = None
) -> AbstractContextManager[Executor]:
    """Where a retrieval runs is no part of its plan, so other workers rerun nothing."""
    scale = workspace.params.retrievals[name].part(ScaleOptions)
    return open_executor(graphs(workspace, plan["kgs"]), RetrievalOptions(**plan["options"]), scale, index)


def batches(*files: Path, columns: list[str] | None = None) -> Iterator[pa.RecordBatch]:
    for file in files:
        yield from pq.ParquetFile(file).iter_batches(BATCH_ROWS, columns=columns)
