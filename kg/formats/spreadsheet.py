"""What people add to a table of things for the eye: a row of totals or of units, and points between thousands."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kgnli.io.errors import InputError, excerpt
from kgnli.io.tables.layout import Table
from kgnli.kg.formats.base import Reading
from kgnli.kg.values import Kind, parse, parse_column

Columns = dict[str, pa.Array]

_TOTAL = re.compile(r"(?i)(grand )?(totals?|sum|summe|gesamt|totale|totaal):?")
_GROUPED = r"^-?([1-9]\d{0,2}(\.\d{3})*|0)(,\d+)?$"
_SAMPLE = 200


def only_data(columns: Columns, table: Table, reading: Reading) -> Columns:
    if table.decimal_comma:
        columns = _without_grouping(columns)
    rows = len(next(iter(columns.values())))
    if rows < 3:
        return columns
    _refuse_second_header(columns, table)
    if _ends_in_totals(columns):
        reading.pass_over("row of totals", table.origin)
        return {name: cells.slice(0, rows - 1) for name, cells in columns.items()}
    return columns


def _without_grouping(columns: Columns) -> Columns:
    """Between semicolons, `1.868` is a whole number, unless the file has decimal points elsewhere."""
    if any(
        pc.match_substring_regex(cells, r"^-?(\d+\.(\d\d?|\d{4,})|0\.\d+)$").true_count for cells in columns.values()
    ):
        return columns
    is_grouped = {name: not pc.match_substring_regex(cells, _GROUPED).false_count for name, cells in columns.items()}
    return {
        name: pc.replace_substring(cells, ".", "") if is_grouped[name] else cells for name, cells in columns.items()
    }


def _refuse_second_header(columns: Columns, table: Table) -> None:
    """Its cells are words or empty in every column of numbers."""
    first = {name: cells[0].as_py() for name, cells in columns.items()}
    measured = [name for name, cells in columns.items() if _are_numbers(cells.slice(1, _SAMPLE).drop_null())]
    words = [first[name] for name in measured if first[name]]
    others = [first[name] for name in columns if name not in measured and first[name]]
    if words and (len(words) > 1 or not others) and all(parse(word).kind != Kind.NUMBER for word in words):
        cause = (
            f"the row below the header has {excerpt(words[0])} above numbers, as a row of units or a second header does"
        )
        raise InputError(cause, "Join it to the header, or delete it. If it is data, move it down.", file=table.origin)


def _are_numbers(cells: pa.Array) -> bool:
    return len(cells) > 1 and bool((parse_column(cells).kinds == Kind.NUMBER).all())


def _ends_in_totals(columns: Columns) -> bool:
    """A firm may be called Total, so a column must add up too."""
    if not any(_TOTAL.fullmatch(cells[-1].as_py() or "") for cells in columns.values()):
        return False
    readings = (each for cells in columns.values() for each in parse_column(cells.fill_null("")).numbers)
    return any(numbers[-1] and np.isclose(np.nansum(numbers[:-1]), numbers[-1], rtol=1e-3) for numbers in readings)
