"""From tables with their keys to entities and edges, a column at a time."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kgnli.io.tables.layout import fold
from kgnli.kg.arrays import NO_ID, Ids, ranges
from kgnli.kg.edges import ENTITIES
from kgnli.kg.formats.base import Reading
from kgnli.kg.formats.naming import is_key_name, name_columns
from kgnli.kg.formats.relational.keys import Tables, settle_keys
from kgnli.kg.formats.relational.relations import Named, as_join, name_of_key
from kgnli.kg.formats.relational.rows import Rows, entities_of
from kgnli.kg.formats.relational.tables import DataTable, ForeignKey
from kgnli.kg.qualifiers import packed


class _Links(NamedTuple):
    """The rows that a foreign key joins."""

    own: Ids
    other: Ids


class _Column(NamedTuple):
    """The facts of one relation."""

    relation: str
    rows: Ids
    tails: pa.DictionaryArray
    ids: pa.Array | None = None  # For the dictionary of `tails`, if those are entities.


def relational_edges(found: Iterable[DataTable], reading: Reading) -> Iterator[pa.RecordBatch]:
    tables = {table.name: table for table in found}
    settle_keys(tables, reading)
    joins = [name for name, table in tables.items() if _is_join(table, tables)]
    rows: dict[str, Rows] = {}
    # One with no names of its own may take those of a table that it extends.
    for table in sorted(tables.values(), key=lambda table: len(table.foreign_keys)):
        if table.name not in joins:
            rows[table.name] = entities_of(table, _extended(table, tables, rows), reading)
    for name in joins:
        batch, rest = _join_edges(tables[name], tables, rows, reading)
        yield batch
        if len(rest):
            tables[name] = rest
            rows[name] = entities_of(rest, None, reading)
    for name, own in rows.items():
        reading.entity_tables.append(pa.table(own.entities, schema=ENTITIES))
        columns = list(_columns(tables[name], tables, rows, reading))
        if columns:
            yield _batch(own, columns)
    reading.notes.append(f"{len(tables)} table{'s' * (len(tables) != 1)}, with a row for each thing")
    if reading.found_keys:
        reading.notes.append(
            f"found the keys {', '.join(reading.found_keys[:3])}{', …' * (len(reading.found_keys) > 3)}"
        )


def _is_join(table: DataTable, tables: Tables) -> bool:
    """Whether a row only says that two others are related, and is no thing with a name or a key of its own."""
    if len(table.foreign_keys) != 2:
        return False
    if any(key.table == table.name for other in tables.values() for key in other.foreign_keys):
        return False
    foreign = {column for key in table.foreign_keys for column in key.columns}
    others = {column: cells for column, cells in table.sample.items() if column not in foreign}
    has_own_key = len(table.primary_key) == 1 and table.primary_key[0] in others
    is_thing = has_own_key and (len(others) > 1 or not is_key_name(table.primary_key[0]))
    return not is_thing and not name_columns(table.type, others, table.sampled)


def _linked(table: DataTable, key: ForeignKey, tables: Tables) -> _Links:
    """A key to columns that do not tell the other table's rows apart joins each row to all that match."""
    referred = tables[key.table].as_key(key.referred).dictionary_encode()
    codes = referred.indices.fill_null(NO_ID).to_numpy()
    order = np.argsort(codes, kind="stable")
    starts = np.searchsorted(codes[order], np.arange(len(referred.dictionary) + 1))
    wanted = pc.index_in(table.as_key(key.columns), referred.dictionary).fill_null(NO_ID).to_numpy()
    own = np.flatnonzero(wanted != NO_ID)
    first = starts[wanted[own]]
    last = starts[wanted[own] + 1]
    return _Links(np.repeat(own, last - first), order[ranges(first, last)])


def _extended(table: DataTable, tables: Tables, rows: dict[str, Rows]) -> pa.Array | None:
    """For each row, the name of the one row of another table that it says more about."""
    for key in table.foreign_keys[:1]:
        is_its_key = table.primary_key in ((), key.columns) and table.is_unique(*key.columns)
        if is_its_key and key.table in rows:
            links = _linked(table, key, tables)
            if np.array_equal(links.own, np.arange(len(table))):
                return rows[key.table].names.take(links.other)
    return None


def _offered(named: Named, reading: Reading) -> str:
    if named.template and reading.options.is_english:
        reading.templates.setdefault(named.relation, named.template)
    return named.relation


def _columns(table: DataTable, tables: Tables, rows: dict[str, Rows], reading: Reading) -> Iterator[_Column]:
    """A key that refers to no row stays, as a value."""
    is_read = {name: np.zeros(len(table), bool) for name in table.columns}
    for key in table.foreign_keys:
        links = _linked(table, key, tables)
        other = rows[key.table]
        used, places = np.unique(links.other, return_inverse=True)
        tails = pa.DictionaryArray.from_arrays(places.astype(np.int32), other.names.take(used))
        yield _Column(_offered(name_of_key(key, tables), reading), links.own, tails, other.ids.take(used))
        for name in key.columns:
            is_read[name][links.own] = True
            is_read[name] |= np.asarray(pc.equal(table.columns[name], "NULL").fill_null(False))
    for name, cells in table.columns.items():
        if name not in rows[table.name].used:
            own = np.flatnonzero(np.asarray(cells.is_valid()) & ~is_read[name]).astype(np.int32)
            yield _Column(name, own, (cells if len(own) == len(cells) else cells.take(own)).dictionary_encode())


def _batch(rows: Rows, columns: list[_Column]) -> pa.RecordBatch:
    counts = [len(column.rows) for column in columns]
    heads = pa.array(np.concatenate([column.rows for column in columns], dtype=np.int32))
    texts = [column.tails.dictionary for column in columns]
    offsets = np.cumsum([0, *map(len, texts)], dtype=np.int32)
    tails = np.concatenate([each.tails.indices.to_numpy() + at for each, at in zip(columns, offsets, strict=False)])
    is_literal = np.repeat([column.ids is None for column in columns], counts)
    # The foreign keys come first, so their places in the two dictionaries are the same.
    ids = pa.chunked_array([column.ids for column in columns if column.ids is not None], pa.string()).combine_chunks()
    relations = np.repeat(np.arange(len(columns), dtype=np.int32), counts)
    encoded = {
        "head": (heads, rows.names),
        "relation": (relations, pa.array([column.relation for column in columns])),
        "tail": (tails, pa.concat_arrays([each.cast(pa.large_string()) for each in texts])),
        "head_id": (heads, rows.ids),
        "tail_id": (pa.array(tails, mask=is_literal), ids),
    }
    arrays = {name: pa.DictionaryArray.from_arrays(*parts) for name, parts in encoded.items()}
    return pa.record_batch(arrays | {"is_literal": is_literal})


def _join_edges(
    table: DataTable, tables: Tables, rows: dict[str, Rows], reading: Reading
) -> tuple[pa.RecordBatch, DataTable]:
    """A fact for each row that joins two others, and the table of the remaining rows."""
    join = as_join(table, tables)
    links = [_linked(table, key, tables) for key in (join.head, join.tail)]
    is_joined = np.logical_and(*(np.bincount(each.own, minlength=len(table)) == 1 for each in links))
    columns = {}
    for end, key, (own, other) in zip(("head", "tail"), (join.head, join.tail), links, strict=True):
        columns[end] = rows[key.table].names.take(other[is_joined[own]])
        columns[f"{end}_id"] = rows[key.table].ids.take(other[is_joined[own]])
    count = int(is_joined.sum())
    columns["relation"] = pa.repeat(_offered(join.named, reading), count)
    keys = {*join.head.columns, *join.tail.columns, *table.primary_key[: len(table.primary_key) == 1]}
    others = {
        name: cells.filter(is_joined)
        for name, cells in table.columns.items()
        if name not in keys and fold(name) != "id"
    }
    if others:
        records = pa.table(others).to_pylist()
        qualifiers = [packed({name: cell for name, cell in record.items() if cell}) for record in records]
        columns["qualifiers"] = pa.array(qualifiers, pa.string())
    left = {name: cells.filter(~is_joined) for name, cells in table.columns.items()}
    return pa.record_batch(columns), DataTable(table.name, table.origin, left, table.primary_key, table.foreign_keys)
