"""JSON Lines, and tables in one JSON document."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from kgnli.io.errors import InputError, excerpt
from kgnli.io.sources import Source
from kgnli.io.tables.grid import find_header, first_row_shape, grid_table
from kgnli.io.tables.layout import Layout, Record, Table, TableOptions
from kgnli.io.tables.records import as_text, bounded, keyed_table, parse_json

_LONG = 1 << 20


def is_json(source: Source) -> bool:
    suffixes = (".json", ".jsonl", ".ndjson", ".jsonld")
    return source.name.suffix in suffixes or bool(re.match(r'\{\s*("|$)|\[\s*([{[\]]|$|".*"\]\s*\n)', source.head()))


def json_values(source: Source) -> Iterator[tuple[int, Any]]:
    """Each line's value, with its number; or the one value of a file that is not JSON Lines."""
    if _has_lines(source):
        for line, text in enumerate(source.lines(), 1):
            if text.strip():
                yield line, parse_json(text.lstrip("\ufeff"), source, line)
    elif (text := "".join(source.chunks())).strip():
        yield 1, parse_json(text, source, 1)
    else:
        raise InputError("the file is empty", "Check that it was saved or downloaded whole.", file=source)


def read_json(source: Source, layout: Layout, options: TableOptions) -> Table:
    first = [value for _, value in islice(json_values(source), 2)]
    items = _items(first[0], layout) if len(first) == 1 else None
    kind = "JSON Lines" if items is None else "JSON"
    is_grid = isinstance(next(iter(first if items is None else items), None), list)

    def values() -> Iterator[Any]:
        for line, value in json_values(source) if items is None else enumerate(items, 1):
            if not isinstance(value, list if is_grid else dict):
                cause = f"{excerpt(value)} is no JSON {'array' if is_grid else 'object'}"
                if items is None:
                    raise InputError(cause, "Put one on each line (JSON Lines).", file=source, line=line)
                raise InputError(f"item {line}: {cause}", "Give one for each row.", file=source)
            yield line, [as_text(cell) for cell in value] if is_grid else value

    if not is_grid:

        def objects() -> Iterator[Record]:
            return values() if items is None else bounded((value for _, value in values()), source)

        return keyed_table(str(source), kind, layout, objects)
    sample = list(islice(values(), 100))
    shape = options.header is not False and find_header(sample, layout, str(source))
    shape = shape or first_row_shape(sample, layout, options.header, str(source))
    skipped = shape.header_line or 0
    return grid_table(str(source), kind, shape, layout, lambda: (row for row in values() if row[0] > skipped))


def _has_lines(source: Source) -> bool:
    first, *others = re.split(r"\s*[\r\n]\s*", source.head(_LONG).rstrip(), maxsplit=1)
    return bool(others) and (source.name.suffix in (".jsonl", ".ndjson") or first[-1] + others[0][0] in ("}{", "]["))


def _items(document: Any, layout: Layout) -> list[Any] | None:
    """The rows of a document, or None if it is itself a row."""
    if isinstance(document, list):
        return document if all(isinstance(item, list | dict) for item in document[:1]) else None
    if not isinstance(document, dict) or not document:
        return None
    columns = document.get("columns")
    if isinstance(columns, list) and isinstance(document.get("data"), list):
        return [columns, *document["data"]]  # pandas, with orient="split".
    cells = list(document.values())
    if all(isinstance(cell, dict) and cell.keys() == cells[0].keys() for cell in cells):
        if layout.find(list(document)).keys() >= set(layout.required) and all(map(str.isdecimal, cells[0])):
            return [{column: cell[row] for column, cell in document.items()} for row in cells[0]]  # pandas' default.
        if layout.find(list(cells[0])).keys() >= set(layout.required):
            return cells
    lists = [cell for cell in cells if isinstance(cell, list) and cell and isinstance(cell[0], list | dict)]
    return lists[0] if len(lists) == 1 and not layout.find(list(document)).keys() >= set(layout.required) else None


@contextmanager
def expecting(kind: str, source: Source) -> Iterator[None]:
    """Around code that takes the shape of some JSON for granted."""
    try:
        yield
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        fault = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(
            f"this looks like {kind}, but is not valid ({fault})", "Export it again.", file=source
        ) from None
