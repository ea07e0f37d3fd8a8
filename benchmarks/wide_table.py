"""A table of a million rows and ten columns, against what pyarrow takes to read and dictionary-encode it."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from benchmarks.measures import Cost, Result, cost

_ROWS = 1_000_000
_PLAIN = """import sys, pyarrow as pa; from pyarrow import csv
names = open(sys.argv[1]).readline().strip().replace('"', '').split(',')
table = csv.read_csv(sys.argv[1], convert_options=csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())))
for column in table.columns: column.combine_chunks().dictionary_encode()"""
_OURS = """import sys; from pathlib import Path
from kgnli.kg.ingest import ingest; from kgnli.kg.options import GraphOptions
ingest(Path(sys.argv[1]), GraphOptions(), Path(sys.argv[1]).with_suffix('.store'))"""


def write_products(path: Path, rows: int) -> Path:
    """An id, a name and a code for each row, and seven columns whose values recur."""
    rng = np.random.default_rng(0)
    words = ["".join(each).title() for each in rng.choice(list("aeioubdgklmnprst"), (3000, 6))]

    def drawn(count: int) -> list[str]:
        return [words[at] for at in rng.integers(0, count, rows).tolist()]

    columns = {
        "id": np.arange(rows),
        "name": [" ".join(parts) for parts in zip(drawn(3000), drawn(3000), drawn(3000), strict=True)],
        "code": [f"P{at:07X}" for at in rng.permutation(rows).tolist()],
        "category": drawn(20),
        "country": drawn(200),
        "maker": drawn(3000),
        "price": rng.integers(100, 100_000, rows) / 100,
        "stock": rng.integers(0, 500, rows),
        "released": np.datetime64("1990-01-01") + rng.integers(0, 12_000, rows),
        "in_sale": rng.random(rows) < 0.5,
    }
    csv.write_csv(pa.table(columns), path)
    return path


def _best(script: str, path: Path) -> Cost:
    return min((cost(sys.executable, "-c", script, path) for _ in range(2)), key=lambda each: each.seconds)


def run(data: Path) -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        small = _best(_OURS, write_products(Path(folder, "few.csv"), _ROWS // 10))
        path = write_products(Path(folder, "products.csv"), _ROWS)
        plain = _best(_PLAIN, path)
        ours = _best(_OURS, path)
    detail = f"{ours.seconds:.1f} against {plain.seconds:.1f} s"
    yield Result("A wide table, time over pyarrow's", ours.seconds / plain.seconds, detail, below=5)
    yield Result("A wide table, peak MB", ours.peak_mb, f"pyarrow's is {plain.peak_mb:.0f}", below=2000)
    yield Result("Ten times the rows, time", ours.seconds / small.seconds, f"from {small.seconds:.1f} s", below=12)
