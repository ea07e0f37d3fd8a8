"""Choosing the reader for a table."""

from kgnli.io.errors import InputError
from kgnli.io.sources import Source
from kgnli.io.tables.delimited import read_delimited
from kgnli.io.tables.json_tables import is_json, read_json
from kgnli.io.tables.layout import Layout, Table, TableOptions
from kgnli.io.tables.parquet import read_parquet
from kgnli.io.tables.workbook import read_workbook


def is_binary_table(source: Source) -> bool:
    return source.start(4) in (b"PAR1", b"PK\x03\x04")


def leading_lines(source: Source, count: int = 20) -> list[str]:
    """The lines to tell a format by. A binary table has none, and nor has JSON."""
    return [] if is_binary_table(source) or is_json(source) else [line for _, line in source.first_lines(count)]


def open_table(source: Source, layout: Layout, options: TableOptions) -> Table:
    layout = layout.with_columns(options.columns)
    start = source.start(4)
    if start == b"PAR1":
        return read_parquet(source, layout)
    if start == b"PK\x03\x04":
        return read_workbook(source, layout, options)
    if start == b"\xd0\xcf\x11\xe0":
        raise InputError("this is an old or password-protected Office file", "Save it as xlsx or CSV.", file=source)
    return (read_json if is_json(source) else read_delimited)(source, layout, options)
