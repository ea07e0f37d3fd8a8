"""The folder that Microsoft's GraphRAG writes. Of its tables, the relationships are the facts."""

import re
from collections.abc import Iterator, Sequence

from kgnli.io.errors import InputError
from kgnli.io.sources import Source
from kgnli.io.tables.layout import TableOptions
from kgnli.io.tables.readers import open_table
from kgnli.kg.edges import Edge
from kgnli.kg.formats.base import Format, Reading
from kgnli.kg.formats.name_tables import ANY_COLUMNS
from kgnli.kg.formats.table import read_tables


def _is_table(name: str, source: Source) -> bool:
    return bool(re.fullmatch(rf"(create_final_)?{name}\.parquet", source.name.name))


def _recognises(source: Source) -> bool:
    return (
        _is_table("relationships", source)
        and "text_unit_ids" in open_table(source, ANY_COLUMNS, TableOptions()).columns
    )


def _read(files: Sequence[Source], reading: Reading) -> Iterator[Edge]:
    reading.name_files += [source for source in files if _is_table("entities", source)]
    edges = [source for source in files if not _is_table("entities", source)]
    if not edges:
        raise InputError("relationships.parquet is needed too", "Give the folder that holds both.", file=files[0])
    return read_tables(edges, reading)


FORMAT = Format("graphrag", _recognises, _read, exclusive=True, needs=lambda source: _is_table("entities", source))
