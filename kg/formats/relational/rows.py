"""A table's rows as entities: their ids, names, aliases and type."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kgnli.io.tables.layout import fold
from kgnli.kg.formats.base import Reading
from kgnli.kg.formats.naming import are_codes, given_name_columns, is_key_name, name_columns, naming_by_contents
from kgnli.kg.formats.nodes import NAMES
from kgnli.kg.formats.relational.tables import DataTable
from kgnli.kg.lexicon import look_up
from kgnli.kg.text import relation_words


class Rows(NamedTuple):
    ids: pa.Array
    names: pa.Array
    entities: list[pa.Array]  # As `ENTITIES`.
    used: set[str]  # The columns that are the key or the name, and so no facts.


def entities_of(table: DataTable, extended: pa.Array | None, reading: Reading) -> Rows:
    """`extended` has the names of the rows that these say more about."""
    foreign = {column for key in table.foreign_keys for column in key.columns}
    has_key = bool(table.primary_key) and table.is_unique(*table.primary_key)
    numbers = pa.array(np.arange(1, len(table) + 1)).cast(pa.string())
    keys = table.joined(table.primary_key) if has_key else numbers
    ids = pc.binary_join_element_wise(f"{table.name}:{'' if has_key else '#'}", keys, "")
    own_key = table.primary_key[0] if has_key and len(table.primary_key) == 1 else None

    naming, codes = _naming(table, foreign, reading)
    if extended is not None:
        unnamed = pc.binary_join_element_wise(extended, f"({table.type})", " ")
    else:
        unnamed = pc.binary_join_element_wise(table.type or "row", keys if own_key else numbers, " ")
    names = unnamed
    if naming:
        parts = [table.columns[column] for column in naming]
        names = pc.coalesce(table.joined(naming, " "), *parts, unnamed)

    used = set(naming) if len(naming) == 1 else set()
    if own_key and own_key not in foreign and is_key_name(own_key):
        used.add(own_key)
    if table.type:
        reading.name_columns.setdefault(table.type, "+".join(naming))
    if table.type and own_key:
        reading.key_columns.setdefault(table.type, own_key)
    types = [pa.repeat(table.type, len(table))] if table.type else []
    described = [
        cells for name, cells in table.columns.items() if fold(name) in NAMES["description"] and name not in used
    ]
    description = described[0] if described else pa.nulls(len(table), pa.string())
    aliases = _as_lists([table.columns[column] for column in codes], len(table))
    return Rows(ids, names, [ids, names, aliases, _as_lists(types, len(table)), description], used)


def _naming(table: DataTable, foreign: set[str], reading: Reading) -> tuple[list[str], list[str]]:
    """The columns of the name, and those of codes."""
    values = {column: cells for column, cells in table.sample.items() if column not in foreign and cells}
    if not values:
        return [], []
    given = reading.options.name_columns
    for_all = reading.options.columns.get("name", reading.options.columns.get("head"))
    if isinstance(for_all, int):
        for_all = next(iter(list(table.columns)[for_all - 1 :]), for_all)
    naming = given_name_columns(table.type, table.columns, given, table.origin)
    if naming is None and for_all is not None:
        naming = given_name_columns("", table.columns, {"": str(for_all)}, table.origin)
    if naming is None:
        naming = name_columns(table.type, values, table.sampled) or _by_contents(table, values)
    found = naming_by_contents(values, table.sampled, table.type)
    codes = [each for each in (*found.codes, found.name) if each and each not in naming and are_codes(values[each])]
    return naming, codes


def _by_contents(table: DataTable, values: dict[str, list[str]]) -> list[str]:
    """A table starts with what its rows are. A later column that tells them apart is a property, unless it says so."""
    others = [column for column in values if not is_key_name(column)]
    first = next(iter(table.columns))
    describing = [each for each in others if relation_words(each).endswith(("description", "details", "desc", "label"))]
    # A word that the dictionary lacks may be the type's own, in another language.
    leading = [each for each in others[:1] if each == first or not look_up(relation_words(each).split()[-1]).is_known]
    for column in (*describing[:1], *leading, *table.primary_key[: len(table.primary_key) == 1]):
        kind = "" if column == first else table.type
        if column in values and naming_by_contents({column: values[column]}, table.sampled, kind).name:
            return [column]
    return []


def _as_lists(columns: list[pa.Array], rows: int) -> pa.Array:
    """For each row, its cells that are not empty."""
    cells = pa.chunked_array(columns, pa.string()).combine_chunks()
    by_row = cells.take(np.arange(len(cells)).reshape(len(columns), rows).T.ravel())
    counts = np.asarray(by_row.is_valid()).reshape(rows, len(columns)).sum(axis=1)
    return pa.ListArray.from_arrays(np.append(0, np.cumsum(counts)).astype(np.int32), by_row.drop_null())
