"""Peak memory of an epoch on SciTail's training rows, and on ten copies of them.

The model is tiny, so that the rows, not the weights, are what could grow.
"""

import resource
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.measures import Result
from benchmarks.scitail import prepare
from kgnli.nli.options import RunOptions
from kgnli.nli.run import start
from kgnli.retrieval.execution.writer import BATCH_ROWS


def run(data: Path) -> Iterator[Result]:
    # A process inherits its parent's peak, so the workers come from a small server process, not from this one.
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1) as pool,
    ):
        file, vectors = prepare(data, Path(folder))
        rows = pq.read_table(file)
        pq.write_table(pa.concat_tables([rows] * 10), file.with_name("ten.parquet"), row_group_size=BATCH_ROWS)
        one, ten = pool.map(_peak_megabytes, (file, file.with_name("ten.parquet")), (vectors, vectors))
    detail = f"{ten:,.0f} MB for {10 * len(rows):,} rows, {one:,.0f} MB for {len(rows):,}"
    yield Result("Training, growth of peak memory", ten / one, detail, below=2)


def _peak_megabytes(file: Path, vectors: Path) -> float:
    sizes = dict.fromkeys(("hidden", "word_dim", "filters", "fusion_dim"), 8)
    start(RunOptions(model="bidcam", epochs=1, batch_size=128, **sizes), {"train": file}, vectors)[0].fit()
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
