"""KG vectors as parquet, by name."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from kgnli.embeddings.vectors import FORMAT_VERSION, VERSION_KEY


def write_vectors(
    path: Path, names: Sequence[str], vector: NDArray[np.float32], normal: NDArray[np.float32] | None = None
) -> None:
    """The last row has a null name and the mean of the others: the shared vector for names first seen later."""
    columns = {"name": pa.array([*names, None], pa.string())}
    for name, rows in (("vector", vector), ("normal", normal)):
        if rows is not None:
            values = np.concatenate((rows, rows.mean(axis=0, keepdims=True)))
            columns[name] = pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])
    table = pa.table(columns, metadata={VERSION_KEY: str(FORMAT_VERSION)})
    pq.write_table(table, path, use_dictionary=False, write_page_checksum=True)
