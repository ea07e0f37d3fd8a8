"""KG vectors as parquet, by name."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

FORMAT_VERSION = 1


def write_vectors(path: Path, names: Sequence[str], vectors: NDArray[np.float32]) -> None:
    """The last row has a null name and the mean of the others: the shared vector for names first seen later."""
    values = np.concatenate((vectors, vectors.mean(axis=0, keepdims=True)))
    columns = {
        "name": pa.array([*names, None], pa.string()),
        "vector": pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1]),
    }
    pq.write_table(
        pa.table(columns, metadata={"kgnli.format_version": str(FORMAT_VERSION)}), path, use_dictionary=False
    )
