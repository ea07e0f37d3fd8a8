"""A SQLite file, opened read-only."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import groupby
from pathlib import Path

import pyarrow as pa

from kgnli.io.errors import InputError
from kgnli.io.sources import Source
from kgnli.kg.formats.base import Format, Reading
from kgnli.kg.formats.relational.mapping import relational_edges
from kgnli.kg.formats.relational.tables import DataTable, ForeignKey, text_columns

_MAGIC = b"SQLite format 3\0"
_AT_ONCE = 65_536
_OF_VIRTUAL_TABLES = (
    "config",
    "content",
    "data",
    "docsize",
    "idx",
    "node",
    "parent",
    "rowid",
    "segdir",
    "segments",
    "stat",
)


def _recognises(source: Source) -> bool:
    return source.start(len(_MAGIC)) == _MAGIC


def _read(files: Sequence[Source], reading: Reading) -> Iterator[pa.RecordBatch]:
    for source in files:
        # Two databases may each have a table `users`.
        prefix = f"{source.name.stem}." if len(files) > 1 else ""
        try:
            with _unpacked(source) as path, closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
                database.execute("BEGIN")
                tables = [_table(database, name, prefix, source, reading) for name in _names(database, reading)]
        except sqlite3.Error as error:
            remedy = "Check it with `PRAGMA integrity_check`, and that no program holds it locked."
            raise InputError(f"this SQLite database cannot be read ({error})", remedy, file=source) from None
        yield from relational_edges(tables, reading)


@contextmanager
def _unpacked(source: Source) -> Iterator[Path]:
    with source.path.open("rb") as file:
        is_plain = file.read(len(_MAGIC)) == _MAGIC
    if is_plain:
        yield source.path.absolute()
        return
    with tempfile.TemporaryDirectory() as folder:
        with source.open() as stream, Path(folder, "copy").open("wb") as copy:
            shutil.copyfileobj(stream, copy)
        yield Path(folder, "copy")


def _names(database: sqlite3.Connection, reading: Reading) -> Iterator[str]:
    """A view repeats what tables hold, and so does a virtual table, such as a full-text index, with its own."""
    listed = database.execute("SELECT name, type, sql FROM sqlite_master WHERE type IN ('table', 'view')").fetchall()
    virtual = [name for name, _, sql in listed if (sql or "").upper().startswith("CREATE VIRTUAL")]
    own = {f"{name}_{part}" for name in virtual for part in _OF_VIRTUAL_TABLES}
    for name, kind, _ in listed:
        if kind == "view" or name in virtual:
            reading.pass_over("view or virtual table", name)
        elif not name.startswith("sqlite_") and name not in own:
            yield name


def _table(database: sqlite3.Connection, name: str, prefix: str, source: Source, reading: Reading) -> DataTable:
    primary = database.execute("SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", [name]).fetchall()
    declared = database.execute(
        'SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?) ORDER BY id, seq', [name]
    )
    keys = []
    for (_, table), group in groupby(declared.fetchall(), lambda row: row[:2]):
        rows = list(group)
        keys.append(ForeignKey(tuple(row[2] for row in rows), prefix + table, tuple(row[3] for row in rows if row[3])))
    cursor = database.execute('SELECT * FROM "{}"'.format(name.replace('"', '""')))  # sqlite3 cannot quote a name.
    names = [column[0] for column in cursor.description]
    columns = text_columns(names, iter(lambda: cursor.fetchmany(_AT_ONCE), []), name, reading)
    return DataTable(prefix + name, str(source), columns, tuple(column for (column,) in primary), keys)


FORMAT = Format("sqlite", _recognises, _read, exclusive=True)
