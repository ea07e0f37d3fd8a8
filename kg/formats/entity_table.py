"""A table with a row for each thing, and a column for each of its properties. Only the `format` option chooses it."""

from collections.abc import Iterator, Sequence

from kgnli.io.sources import Source
from kgnli.io.tables.layout import Layout, fold
from kgnli.io.tables.readers import open_table
from kgnli.kg.edges import Edge
from kgnli.kg.formats.base import Format, Reading
from kgnli.kg.formats.cells import attributes_of, plain
from kgnli.kg.formats.roles import is_bookkeeping


def _name_column(header: Sequence[str]) -> dict[str, int]:
    """`name` or `title`, or else the first that is no id. A title above the table has one cell, and is no header."""
    usable = [at for at, column in enumerate(header) if not is_bookkeeping(column)]
    named = [at for at in usable if fold(header[at]) in ("name", "title")]
    return {"head": (named or usable)[0]} if len(usable) > 1 else {}


_LAYOUT = Layout({"head": ()}, required=("head",), positional=lambda _: None, together=_name_column)


def _read(files: Sequence[Source], reading: Reading) -> Iterator[Edge]:
    for source in files:
        table = open_table(source, _LAYOUT, reading.options.model_copy(update={"header": True}))
        reading.notes.append(table.describe())
        unused = {*table.roles.values(), *filter(is_bookkeeping, table.columns), "column 1"}
        for _, record in table.records():
            name = plain(record.get(table.roles["head"]))
            yield from (Edge(name, column, value) for column, value in attributes_of(record, unused).items())


FORMAT = Format("entities", lambda _: False, _read)
