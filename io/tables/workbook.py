"""A sheet of an xlsx workbook."""

import datetime
import zipfile
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from typing import Any

from kgnli.io import limits
from kgnli.io.errors import InputError, suggest
from kgnli.io.flags import bracketed
from kgnli.io.sources import SMALL, Source
from kgnli.io.tables.grid import Row, find_header, first_row_shape, grid_table, trimmed
from kgnli.io.tables.layout import Layout, Table, TableOptions
from kgnli.io.tables.records import as_cell

# What a failed formula leaves in a cell, and in a CSV file saved from the sheet.
ERROR_CELLS = {"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#ERROR!"}


def read_workbook(source: Source, layout: Layout, options: TableOptions) -> Table:
    with closing(_rows(source, options.sheet)) as rows:
        sample = list(islice((row for row in rows if trimmed(row[1])), 100))
    shape = options.header is not False and find_header(sample, layout, str(source))
    shape = shape or first_row_shape(sample, layout, options.header, str(source))
    skipped = shape.header_line or 0
    blanks = [""] * len(shape.columns)

    def body() -> Generator[Row, None, None]:
        return ((line, cells + blanks[len(cells) :]) for line, cells in _rows(source, options.sheet) if line > skipped)

    return grid_table(str(source), "xlsx", shape, layout, body)


def sheet_names(source: Source) -> list[str]:
    """Those that hold anything."""
    with _opened(source) as sheets:
        return list(sheets)


def _rows(source: Source, name: str | None) -> Generator[Row, None, None]:
    with _opened(source) as sheets:
        if name is None and len(sheets) > 1:
            cause = f"the workbook has several sheets ({', '.join(sheets)})"
            raise InputError(cause, f"Choose one with the `sheet` option{bracketed('sheet')}.", file=source)
        if name is not None and name not in sheets:
            raise InputError(f"there is no sheet '{name}' with data", suggest(name, sheets), file=source)
        for line, row in enumerate(sheets[name or next(iter(sheets))].iter_rows(values_only=True), 1):
            yield line, [_text(value) for value in row]


@contextmanager
def _opened(source: Source) -> Iterator[dict[str, Any]]:
    import openpyxl

    with source.open() as stream:
        parts = zipfile.ZipFile(stream).infolist()
        if any(part.file_size > max(SMALL, limits.EXPANSION.value * part.compress_size) for part in parts):
            raise limits.EXPANSION.exceeded(source)
        try:
            with closing(openpyxl.load_workbook(stream, read_only=True, data_only=True)) as book:
                for sheet in book.worksheets:
                    sheet.reset_dimensions()  # Some writers record a wrong size, and rows beyond it would be lost.
                filled = [sheet for sheet in book.worksheets if any(map(any, sheet.iter_rows(values_only=True)))]
                if not filled:
                    raise InputError("the workbook is empty", "Check that it was saved whole.", file=source)
                yield {sheet.title: sheet for sheet in filled}
        except (KeyError, SyntaxError) as error:
            raise InputError(f"the workbook is damaged ({error})", "Save it again.", file=source) from None


def _text(value: object) -> str:
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    return as_cell(value) or ""
