"""A parquet file, read within the limit on what it may unpack to."""

import json
from collections.abc import Iterator
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from kgnli.io import limits
from kgnli.io.arrow_pandas import require_pandas
from kgnli.io.errors import InputError
from kgnli.io.sources import SMALL, Source
from kgnli.io.tables.layout import Layout, Table
from kgnli.io.tables.records import bounded, keyed_table


def read_parquet(source: Source, layout: Layout) -> Table:
    require_pandas()

    def rows() -> Iterator[dict[str, Any]]:
        with source.open() as stream:
            try:
                for batch in _batches(stream, source):
                    classes = _class_names(batch.schema)
                    for start in range(0, len(batch), 256):
                        for row in batch.slice(start, 256).to_pylist():
                            yield row | {name: names.get(row[name]) for name, names in classes.items()}
            except (pa.ArrowException, OSError) as error:
                raise _unreadable(source, error) from None

    return keyed_table(str(source), "parquet", layout, lambda: bounded(rows(), source))


def count_rows(source: Source) -> int:
    with source.open() as stream:
        try:
            return int(pq.read_metadata(stream).num_rows)
        except (pa.ArrowException, OSError) as error:
            raise _unreadable(source, error) from None


def _unreadable(source: Source, error: Exception) -> InputError:
    cause = f"the parquet file is damaged, or has a type that pyarrow cannot read ({error})"
    return InputError(cause, "Write it again, or as CSV.", file=source)


def _batches(stream: IO[bytes], source: Source) -> Iterator[pa.RecordBatch]:
    """A dictionary lets a few bytes stand for any amount of text, so each batch is measured before it is decoded."""
    file = pq.ParquetFile(stream)
    left = max(SMALL, limits.EXPANSION.value * source.path.stat().st_size)
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    columns = range(len(file.schema))
    chunks = [(file.schema.column(at), group.column(at)) for group in groups for at in columns]
    least = (max(chunk.total_uncompressed_size, chunk.num_values * max(column.length, 1)) for column, chunk in chunks)
    if sum(least) > left:
        raise limits.EXPANSION.exceeded(source)
    # Arrow cannot keep delta-encoded text as a dictionary, so that is read a few rows at a time.
    texts = [(column.path, chunk.encodings) for column, chunk in chunks if column.physical_type == "BYTE_ARRAY"]
    deltas = {path for path, encodings in texts if any(encoding.startswith("DELTA") for encoding in encodings)}
    encoded = pq.ParquetFile(stream, metadata=file.metadata, read_dictionary=list({path for path, _ in texts} - deltas))
    # Nor can it join the dictionaries of two row groups inside a list.
    for group in range(file.num_row_groups):
        for batch in encoded.iter_batches(32 if deltas else 8192, row_groups=[group]):
            left -= sum(map(_decoded_size, batch.columns))
            if left < 0:
                raise limits.EXPANSION.exceeded(source)
            yield batch.cast(file.schema_arrow)


def _decoded_size(array: pa.Array) -> int:
    if pa.types.is_dictionary(array.type):
        values = array.dictionary
        is_text = not pa.types.is_primitive(values.type)
        return int(pc.sum(pc.binary_length(values).take(array.indices)).as_py() or 0) if is_text else len(array)
    if pa.types.is_struct(array.type):
        return sum(map(_decoded_size, array.flatten()))
    if pa.types.is_nested(array.type):
        return _decoded_size(array.values)
    return len(array) if pa.types.is_primitive(array.type) else int(array.nbytes)


def _class_names(schema: pa.Schema) -> dict[str, dict[int, str]]:
    """Hugging Face stores a `ClassLabel` as a number, with -1 for none, and its names in the metadata."""
    try:
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        return {
            field.name: dict(enumerate(features[field.name]["names"]))
            for field in schema
            if pa.types.is_integer(field.type) and features.get(field.name, {}).get("_type") == "ClassLabel"
        }
    except (KeyError, TypeError, ValueError, AttributeError):
        return {}
