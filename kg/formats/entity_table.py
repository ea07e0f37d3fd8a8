"""Tables with a row for each thing, and a column for each property: files, a workbook's sheets or DataFrames."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

import pyarrow as pa

from kgnli.io.errors import InputError
from kgnli.io.settings import free_name
from kgnli.io.sources import Source
from kgnli.io.tables.columns import open_headed, read_columns, text_column
from kgnli.io.tables.layout import Table, fold
from kgnli.io.tables.workbook import sheet_names
from kgnli.kg.formats.base import Format, Reading
from kgnli.kg.formats.cells import Rows, cells_of, looks_like_relation
from kgnli.kg.formats.columns import ENDS, NAMES, SENTENCES, TRIPLES, paired_ends
from kgnli.kg.formats.naming import is_key_name, name_columns, naming_by_contents
from kgnli.kg.formats.relational.mapping import relational_edges
from kgnli.kg.formats.relational.tables import DataTable
from kgnli.kg.formats.spreadsheet import only_data
from kgnli.kg.lexicon import look_up
from kgnli.kg.options import GraphOptions
from kgnli.kg.text import relation_words
from kgnli.kg.values import Kind, parse

_SAMPLE = 200
_ALSO_OF_THINGS = ("label", "type", "kind", "r", "p")  # Among the names of a relation's column.


def hold_things(files: Sequence[Source], options: GraphOptions) -> bool:
    """Whether all have a header, none is a list of edges, and some plainly have a thing in each row."""
    if options.header is False or options.columns.keys() - {"name"}:
        return False
    try:
        samples = [(name, table.columns, table.sample(_SAMPLE)) for _, name, table in _opened(files, options)]
    except InputError:
        return False
    return _describe_things(samples, options)


def frame_holds_things(frame: Any, options: GraphOptions) -> bool:
    if options.format or options.columns.keys() - {"name"}:
        return options.format == FORMAT.name
    first = frame.head(_SAMPLE).reset_index() if any(frame.index.names) else frame.head(_SAMPLE)
    header = list(map(str, first.columns))
    rows = [dict(zip(header, row, strict=True)) for row in first.itertuples(index=False, name=None)]
    return _describe_things([("", header, rows)], options)


def _describe_things(samples: Sequence[tuple[str, Sequence[str], Rows]], options: GraphOptions) -> bool:
    """Of each table's name, header and first rows."""
    if not all(_is_header(header) and not _lists_facts(header, rows) for _, header, rows in samples):
        return False
    return bool(options.name_columns) or any(_has_things(*sample, is_alone=len(samples) == 1) for sample in samples)


def frame_edges(frames: Mapping[str, Any], reading: Reading) -> Iterator[pa.RecordBatch]:
    """By their names. An index that has a name is a column."""
    tables = []
    for name, frame in frames.items():
        if not hasattr(frame, "itertuples"):
            raise InputError(f"'{name}' is a {type(frame).__name__}", "Give a DataFrame for each name in the dict.")
        whole = frame.reset_index() if any(frame.index.names) else frame
        columns: dict[str, pa.Array] = {}
        for at, column in enumerate(whole.columns):
            cells = whole.iloc[:, at]
            columns[free_name(str(column), columns)] = text_column(
                cells.astype(object).where(cells.notna(), None).tolist()
            )
        tables.append(DataTable(str(name), "the DataFrame", columns))
    return relational_edges(tables, reading)


def _opened(files: Sequence[Source], options: GraphOptions) -> Iterator[tuple[Source, str, Table]]:
    for source in files:
        stem = PurePosixPath(source.member or source.path).name.partition(".")[0]
        is_workbook = source.start(4) == b"PK\x03\x04"
        for sheet in sheet_names(source) if is_workbook and not options.sheet else [options.sheet]:
            name = stem if not sheet or re.fullmatch(r"(Sheet|Tabelle|Feuil|Hoja) ?1", sheet) else sheet
            yield source, name, open_headed(source, options.model_copy(update={"sheet": sheet}))


def _read(files: Sequence[Source], reading: Reading) -> Iterator[pa.RecordBatch]:
    tables: dict[str, DataTable] = {}
    for source, name, table in _opened(files, reading.options):
        columns = only_data(read_columns(source, table), table, reading)
        unique = free_name(name, tables)
        tables[unique] = DataTable(unique, str(source), columns)
    return relational_edges(tables.values(), reading)


def _is_header(names: Sequence[str]) -> bool:
    """A table may have a column for each of many years."""
    values = [name for name in names if parse(name).kind in (Kind.NUMBER, Kind.DATE)]
    return not values or (len(values) > 2 and names[0] not in values and all(len(name) == 4 for name in values))


def _lists_facts(header: Sequence[str], rows: Rows) -> bool:
    roles = {role: header[at] for role, at in TRIPLES.find(header).items() if role in ENDS}
    has_relation = "relation" in roles and fold(roles["relation"]) not in _ALSO_OF_THINGS
    if has_relation and len(roles) > 1:
        return True
    has_name = any(fold(name) in ("name", "title") for name in header)
    if "sentence" in SENTENCES.find(header) and not has_name:
        return True
    for pair in paired_ends(header):
        start, end = (header[pair[role]] for role in ("head", "tail"))
        is_measured = fold(start) in ("x", "start", "from") and _are_values(cells_of(rows, start) + cells_of(rows, end))
        is_dated = is_measured and not all(cell.isdecimal() and len(cell) != 4 for cell in cells_of(rows, start))
        if not (is_dated or (is_measured and fold(start) == "x")) or has_relation:
            return True
    middles = (cells_of(rows, name) for name in header[:3] if len(header) < 5)
    is_mistyped = len(header) < 5 and "head" in roles and fold(roles["head"]) in NAMES["head"][:2] and not has_name
    return is_mistyped or any(2 * sum(map(looks_like_relation, cells)) > len(cells) for cells in middles)


def _has_things(name: str, header: Sequence[str], rows: Rows, is_alone: bool) -> bool:
    """Three columns may as well be triples, so their header must be plain to see."""
    values = {column: cells_of(rows, column) for column in header}
    if not rows:
        return is_alone and len(header) > 3 and "name" in map(fold, header)
    if any(column in cells for column, cells in values.items() if len(set(cells)) > 1 and column != header[0]):
        return False
    named = name_columns(name, values, len(rows))
    has_key = is_key_name(header[0]) and header[0] != "column 1"
    is_measured = [_are_values(cells) for cells in values.values()]
    if len(header) < 4:
        is_first = header[0] in named or (has_key and bool(named))
        return (is_first and (len(header) == 3 or not is_alone or is_measured[-1])) or (
            len(header) == 3 and all(is_measured[1:])
        )
    has_subject = named or has_key or naming_by_contents({header[0]: values[header[0]]}, len(rows)).name
    are_nouns = all(look_up(word).is_noun for column in header for word in relation_words(column).split())
    return bool(has_subject and (named or has_key or any(is_measured) or are_nouns)) or (
        len(header) > 5 and any(is_measured)
    )


def _are_values(cells: Sequence[str]) -> bool:
    return 2 * sum(parse(cell).kind in (Kind.NUMBER, Kind.DATE) for cell in cells) > len(cells)


FORMAT = Format("entities", lambda _: False, _read)
