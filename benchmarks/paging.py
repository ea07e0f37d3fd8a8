"""Opening a page of examples through the service in a file of 500,000 rows, and in one of 5,000."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import numpy as np
import pyarrow.parquet as pq

from benchmarks.measures import CONCEPTNET, Result
from benchmarks.service import Client, served
from kgnli import Retriever
from kgnli.retrieval.execution.writer import BATCH_ROWS


def run(data: Path) -> Iterator[Result]:
    first, later = [], []
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "rows.parquet")
        Retriever(data / CONCEPTNET, "heuristic").write(data / "scitail/scitail_1.0_test.tsv.gz", file)
        group = pq.read_table(file).slice(0, BATCH_ROWS)
        for rows in (500_000, 5000):
            with pq.ParquetWriter(file, group.schema, compression="zstd") as writer:
                for start in range(0, rows, BATCH_ROWS):
                    writer.write_table(group.slice(0, rows - start))
            with served(file) as (port, _):
                client, times = Client(port), []
                for start in np.linspace(0, rows - 25, 50, dtype=int):
                    began = time.perf_counter()
                    assert client.ask(f"/v1/retrievals/rows/all?start={start}") == 200
                    times.append(1000 * (time.perf_counter() - began))
            first.append(times[0])
            later.append(median(times))
    for name, (large, small) in {"The first page": first, "A page anywhere, median": later}.items():
        yield Result(f"{name}, large over small", large / small, f"{large:.1f} against {small:.1f} ms", below=3)
