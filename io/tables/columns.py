"""A table with a header of any names, as columns of text."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, time
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from kgnli.io.sources import SMALL, Source
from kgnli.io.tables.delimited import SEPARATORS
from kgnli.io.tables.grid import trimmed
from kgnli.io.tables.layout import Layout, Table, TableOptions
from kgnli.io.tables.readers import leading_lines, open_table
from kgnli.io.tables.records import as_text
from kgnli.io.tables.workbook import ERROR_CELLS

_AT_ONCE = 65_536
_NULLS = ["NULL", r"\N", *ERROR_CELLS]
_NO_NUMBER = r"(?i)^(na|n/a|nan|null|none|-|\?)$"  # In a column of numbers. Elsewhere these are words.


def open_headed(source: Source, options: TableOptions) -> Table:
    """The header is the first row that is as wide as most. What stands above it is a title."""
    lines = leading_lines(source, 100)
    shapes = {mark: _header_width(lines, mark) for mark in ([options.delimiter] if options.delimiter else SEPARATORS)}
    delimiter = max(shapes, key=shapes.__getitem__)
    width = shapes[delimiter][1] if lines else 2

    def as_header(cells: Sequence[str]) -> dict[str, int]:
        return {"first": 0} if len(cells) >= width else {}

    layout = Layout({"first": ()}, ("first",), lambda _: None, together=as_header, may_repeat=True)
    return open_table(
        source, layout, options.model_copy(update={"columns": {}, "header": True, "delimiter": delimiter})
    )


def read_columns(source: Source, table: Table) -> dict[str, pa.Array]:
    """Null where a cell is empty, or holds what an export writes for none."""
    columns = (_by_arrow(source, table) if source.path.stat().st_size > SMALL else None) or _by_rows(table)
    columns = {name: _without_placeholders(cells) for name, cells in columns.items()}
    is_filled = pa.repeat(False, len(next(iter(columns.values()))))
    is_header = pa.repeat(bool(table.header_line), len(is_filled))
    for name, cells in columns.items():
        is_filled = pc.or_(is_filled, cells.is_valid())
        is_header = pc.and_(is_header, pc.equal(cells, name).fill_null(name == "column 1"))
    is_kept = pc.and_not(is_filled, is_header)
    return {name: cells.filter(is_kept) for name, cells in columns.items()} if is_kept.false_count else columns


def text_column(cells: Sequence[Any] | pa.Array) -> pa.Array:
    """Null where a cell is empty."""
    texts = None
    with suppress(pa.ArrowException, OverflowError):
        typed = pa.array(cells, from_pandas=True)
        if pa.types.is_integer(typed.type) or pa.types.is_string(typed.type) or pa.types.is_large_string(typed.type):
            texts = typed.cast(pa.string())
    if texts is None:
        plain = cells.to_pylist() if isinstance(cells, pa.Array) else cells
        texts = pa.array([as_text(_as_day(cell)) for cell in plain], pa.string())
    texts = pc.utf8_trim_whitespace(texts)
    texts = pc.utf8_normalize(texts, "NFC") if pc.string_is_ascii(texts).false_count else texts
    return pc.if_else(pc.equal(texts, ""), None, texts)


def _as_day(cell: object) -> object:
    return cell.date() if isinstance(cell, datetime) and cell.time() == time() and not cell.tzinfo else cell


def _header_width(lines: list[str], delimiter: str) -> tuple[int, int]:
    """How many rows have the commonest number of cells, and the width of the first row that fills most of those."""
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t"))
    if not rows:
        return 0, 1
    usual, count = max(Counter(map(len, rows)).items(), key=lambda each: each[::-1])
    if usual < 2:
        return 0, 1
    filled = [sum(bool(cell.strip()) for cell in cells) for cells in rows]
    most = max(own for own, cells in zip(filled, rows, strict=True) if len(cells) == usual)
    # R leaves the name of the first column out. That is refused, where a row of data would pass for the header.
    least = usual - (usual > 3)
    widths = (
        len(trimmed(cells)) for own, cells in zip(filled, rows, strict=True) if len(cells) >= least and 2 * own > most
    )
    return count, next(widths, 0)


def _by_rows(table: Table) -> dict[str, pa.Array]:
    """A row of JSON may bring a column that those before it lack."""
    parts: dict[str, list[pa.Array]] = {name: [] for name in table.columns}
    records = (record for _, record in table.records())
    done = 0
    while rows := list(islice(records, _AT_ONCE)):
        for name in dict.fromkeys(name for row in rows for name in row if name not in parts):
            parts[name] = [pa.nulls(done, pa.string())]
        for name, part in parts.items():
            part.append(text_column([row.get(name) for row in rows]))
        done += len(rows)
    return {name: pa.chunked_array(part, pa.string()).combine_chunks() for name, part in parts.items()}


def _by_arrow(source: Source, table: Table) -> dict[str, pa.Array] | None:
    """None if the file has anything unusual, which is left to the reader of rows, as every fault is."""
    if not table.delimiter:
        return None
    names = list(table.columns)
    with source.open() as stream, suppress(pa.ArrowInvalid, UnicodeError):
        read = arrow_csv.read_csv(
            stream,
            arrow_csv.ReadOptions(skip_rows=table.header_line or 0, column_names=names, encoding=source.encoding),
            arrow_csv.ParseOptions(
                delimiter=table.delimiter, quote_char='"' if table.is_quoted() else False, newlines_in_values=True
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
        columns = {name: read[name].combine_chunks() for name in names}
        has_late_quote = any(pc.starts_with(cells, ' "').true_count for cells in columns.values())
        return None if has_late_quote else {name: text_column(cells) for name, cells in columns.items()}
    return None


def _without_placeholders(cells: pa.Array) -> pa.Array:
    is_null = pc.is_in(cells, pa.array(_NULLS))
    first = [
        cell for cell in cells[:1000].to_pylist() if cell and not re.match(_NO_NUMBER, cell) and cell not in _NULLS
    ]
    if first and all(re.fullmatch(r"[-+.,\d]+", cell) for cell in first):
        is_null = pc.or_(is_null, pc.match_substring_regex(cells, _NO_NUMBER).fill_null(False))
    return pc.if_else(is_null, None, cells) if is_null.true_count else cells
