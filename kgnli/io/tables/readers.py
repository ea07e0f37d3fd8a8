"""Choosing the reader for a table."""

import re

from kgnli.io.errors import InputError
from kgnli.io.sources import Source
from kgnli.io.tables.delimited import read_delimited
from kgnli.io.tables.layout import Layout, Table, TableOptions
from kgnli.io.tables.records import read_json_lines, read_parquet
from kgnli.io.tables.workbook import read_workbook


def is_binary_table(source: Source) -> bool:
    return source.start(4) in (b"PAR1", b"PK\x03\x04")


def open_table(source: Source, layout: Layout, options: TableOptions) -> Table:
    layout = layout.with_columns(options.columns)
    start = source.start(4)
    if start == b"PAR1":
        return read_parquet(source, layout)
    if start == b"PK\x03\x04":
        return read_workbook(source, layout, options)
    if start == b"\xd0\xcf\x11\xe0":
        raise InputError("this is an old or password-protected Office file", "Save it as xlsx or CSV.", file=source)
    line, first = source.first_lines(1)[0]
    if re.match(r"\s*\[\s*(\{|\[|\]|$)", first):
        remedy = "Save it as JSON Lines, one object on each line (in pandas: orient='records', lines=True)."
        raise InputError("this is a JSON array", remedy, file=source, line=line)
    if source.name.suffix in (".jsonl", ".ndjson", ".json") or re.match(r'\s*\{\s*("|$)', first):
        return read_json_lines(source, layout)
    return read_delimited(source, layout, options)
