"""CSV, TSV and their relatives."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import cache
from itertools import islice

from kgnli.io import limits
from kgnli.io.errors import InputError
from kgnli.io.flags import bracketed
from kgnli.io.sources import Source
from kgnli.io.tables.grid import Row, Shape, find_header, first_row_shape, grid_table, trimmed
from kgnli.io.tables.layout import Layout, Table, TableOptions

SEPARATORS = {"\t": "tab", ",": "comma", ";": "semicolon", "|": "bar"}
_KINDS = SEPARATORS | {" ": "space"}

_CELL = r'(?:"(?:[^"]|"")*+"|[^"\t\r\n]*+)'
_QUOTED_ROW = re.compile(rf"{_CELL}(?:\t{_CELL})*+[\r\n]*")
_ALL_QUOTED = re.compile(r'"[^"]*"(?:\t(?:"[^"]*"|[-+.,\d]*))+[\r\n]*')


def read_delimited(source: Source, layout: Layout, options: TableOptions) -> Table:
    csv.field_size_limit(limits.LINE.value)
    lines = source.first_lines()
    # The suffix decides only where the rows cannot, as in a table of one column.
    marks = sorted(SEPARATORS, key=lambda mark: not (mark == "," and source.name.suffix == ".csv"))
    samples = {mark: _sample(lines, mark) for mark in ([options.delimiter] if options.delimiter else marks)}
    delimiter, shape = _find_shape({mark: rows for mark, rows in samples.items() if rows}, layout, options, str(source))
    skipped = shape.header_line or 0

    @cache
    def quoted() -> bool:
        with closing(source.lines()) as all_lines:
            return delimiter != "\t" or _tabs_are_quoted(islice(all_lines, max(skipped - 1, 0), None))

    def rows() -> Iterator[Row]:
        body = islice(source.lines(), skipped, None)
        if quoted():
            return _quoted_rows(body, delimiter, skipped, source)
        return enumerate((line.rstrip("\r\n").split("\t") for line in body), skipped + 1)

    kind = f"{_KINDS.get(delimiter, repr(delimiter))}-separated"
    table = grid_table(str(source), kind, shape, layout, rows, decimal_comma=delimiter == ";")
    return replace(table, delimiter=delimiter, is_quoted=quoted)


def _sample(lines: list[tuple[int, str]], delimiter: str) -> list[Row]:
    """Each line split on its own, so that a stray quote in a title does no harm."""
    rows = []
    for number, line in lines:
        cells = line.rstrip("\r\n").split(delimiter)
        with suppress(csv.Error):
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=True))
        if trimmed(cells):
            rows.append((number, cells))
    return rows


def _find_shape(samples: dict[str, list[Row]], layout: Layout, options: TableOptions, origin: str) -> tuple[str, Shape]:
    if not samples:
        raise InputError("the file has no rows", "Check that it was saved whole.", file=origin)

    def rows_split(delimiter: str) -> int:
        return sum(len(cells) > 1 for _, cells in samples[delimiter])

    if options.header is not False:
        headed = {mark: shape for mark, rows in samples.items() if (shape := find_header(rows, layout, origin))}
        if headed:
            delimiter = max(headed, key=lambda mark: len(headed[mark].roles))
            # A lone word in a title is no header for a table of several columns.
            if len(headed[delimiter].roles) > 1 or "\t" not in samples or delimiter == "\t" or not rows_split("\t"):
                return delimiter, headed[delimiter]

    def fit(delimiter: str) -> tuple[int, int]:
        return sum(bool(layout.positional(trimmed(cells))) for _, cells in samples[delimiter]), rows_split(delimiter)

    best, *others = sorted(samples, key=fit, reverse=True)
    if "\t" in samples and 2 * rows_split("\t") > len(samples["\t"]):
        best = "\t"
    elif others and fit(best)[0] and fit(best) == fit(others[0]):
        cause = f"the cells could be separated by {best!r} or by {others[0]!r}"
        raise InputError(cause, f"Give the `delimiter` option{bracketed('delimiter')}.", file=origin)
    return best, first_row_shape(samples[best], layout, options.header, origin)


def _quoted_rows(lines: Iterable[str], delimiter: str, skipped: int, source: Source) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t", strict=True)
    line = skipped + 1
    try:
        for cells in reader:
            yield line, cells
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise limits.LINE.exceeded(source, line) from None
        remedy = 'Close the quote just before the separator, and write a quote inside a quoted cell as "".'
        raise InputError("a quoted cell is not closed properly", remedy, file=source, line=line) from None


def _tabs_are_quoted(lines: Iterable[str]) -> bool:
    """Whether a TSV was written with CSV quoting, as pandas, R and spreadsheets do, or holds its quotes as text.

    SciTail and GLUE have stray quotes that CSV rules would let swallow whole rows. So quoting is believed only where
    every quote obeys those rules and something shows a writer's hand: a first row all in quotes, a doubled quote, or a
    tab or line break inside a cell.
    """
    tabs: int | None = None
    pending: list[str] = []
    evidence = False
    inside = False
    for line in lines:
        if tabs is None and line.strip():
            tabs = line.count("\t")
            evidence = bool(_ALL_QUOTED.fullmatch(line))
        if not inside and '"' not in line:
            continue
        pending.append(line)
        inside ^= line.count('"') % 2 == 1
        if inside:
            if len(pending) > 1000:
                return False
            continue
        row = "".join(pending)
        broken = any(part.count("\t") != tabs for part in pending)
        if not _QUOTED_ROW.fullmatch(row) or (len(pending) > 1 and not broken):
            return False
        evidence = evidence or broken or '""' in row
        pending.clear()
    return evidence and not inside
