"""Arrow imports pandas at its first array, to ask if that is a Series. That is a sixth of a short command's time."""

import sys

import pyarrow as pa


class _NoPandas:
    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def defer_pandas() -> None:
    """Arrow then imports it only to make or read a DataFrame. Not for a library: until then, it knows no Series."""
    sys.meta_path.insert(0, finder := _NoPandas())
    try:
        pa.array([])
    finally:
        sys.meta_path.remove(finder)


def require_pandas() -> None:
    """Undoes `defer_pandas`. Arrow needs it for times in nanoseconds."""
    pa.array([0]).to_pandas()
