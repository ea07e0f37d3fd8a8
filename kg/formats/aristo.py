"""Aristo Tuple KB: a table whose triple is `Arg1`, `Pred`, `Arg2`, weighted by `Score`."""

from kgnli.io.sources import Source
from kgnli.io.tables.readers import is_binary_table
from kgnli.kg.formats.base import Format
from kgnli.kg.formats.table import read_tables


def _recognises(source: Source) -> bool:
    headers = () if is_binary_table(source) else (line.lower() for _, line in source.first_lines(20))
    return any("qstrength" in header and "arg1" in header for header in headers)


FORMAT = Format("aristo", _recognises, read_tables, licence="CC BY-SA 4.0 (Aristo Tuple KB)")
