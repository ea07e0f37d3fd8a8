"""Neo4j's CSV files: those for `neo4j-admin import`, and the one that APOC exports."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from kgnli.io.errors import InputError
from kgnli.io.sources import Source
from kgnli.io.tables.layout import Layout, Table
from kgnli.io.tables.readers import open_table
from kgnli.kg.edges import Edge
from kgnli.kg.formats.base import Format, Reading
from kgnli.kg.formats.cells import plain
from kgnli.kg.formats.networks import Link, link_edges

# As `personId:ID(Person)`, `:START_ID` and `born:int`.
_FIELD = re.compile(r"([^:]*):(\w+)(?:\[\])?(?:\((.*?)\))?(?:\{.*\})?")
_KEYWORDS = {"ID": "id", "START_ID": "start", "END_ID": "end", "TYPE": "type", "LABEL": "labels", "IGNORE": "ignore"}
_ID_PARTS = "+"
_APOC = {"_id": "id", "_start": "start", "_end": "end", "_type": "type", "_labels": "labels"}
_HEADER = re.compile(
    r'(^|[,;|\t])\s*"?(?:[\w.]*:(ID|START_ID)(\([^)]*\))?(\{.*\})?|_start|_labels)"?\s*([,;|\t]|$)', re.IGNORECASE
)


def _role(column: str) -> str | None:
    field = _FIELD.fullmatch(column)
    return _KEYWORDS.get(field[2].upper()) if field else _APOC.get(column.lower())


def _together(header: Sequence[str]) -> dict[str, int]:
    return next(({"first": at} for at, column in enumerate(header) if _role(column) in ("id", "start")), {})


_LAYOUT = Layout({"first": ()}, required=("first",), positional=lambda _: None, together=_together, may_repeat=True)


def _has_header(source: Source) -> bool:
    start = source.head()
    return not start.startswith(("{", "[", "<")) and any(map(_HEADER.search, start.splitlines()[:8]))


def _stem(source: Source) -> str:
    """The same for `movies-header.csv` and `movies-part1.csv`."""
    name = PurePosixPath(source.member or source.path).name.partition(".")[0]
    return re.sub(r"(?i)(^|[-_])(headers?|data|part[-_]?\d+)(?![a-z])", "", name).strip("-_")


def _parts(source: Source, headers: Sequence[Source]) -> list[Source]:
    """The headers that a file without one may belong to."""
    return [each for each in headers if "header" in each.name.name and _stem(each) == _stem(source)]


def _tables(files: Sequence[Source], reading: Reading) -> Iterator[tuple[str, Table]]:
    options = reading.options.model_copy(update={"columns": {}})
    headed = {source: open_table(source, _LAYOUT, options) for source in files if _has_header(source)}
    for source in files:
        if source in headed:
            yield _stem(source), headed[source]
        elif headers := _parts(source, list(headed)):
            yield _stem(source), _under(headed[headers[0]], source, reading)
        else:
            reading.pass_over("file with no header of Neo4j's", source.name)
            reading.warn(f"{source.name} is not read, as it has no header with :ID or :START_ID.")


def _under(header: Table, source: Source, reading: Reading) -> Table:
    roles = tuple(header.columns)
    layout = Layout(dict.fromkeys(roles, ()), roles[:1], lambda _: roles, omissible=roles[1:])
    table = open_table(source, layout, reading.options.model_copy(update={"columns": {}, "header": False}))

    def records() -> Iterator[tuple[int, dict[str, Any]]]:
        return ((line, dict(zip(roles, record.values(), strict=False))) for line, record in table.records())

    return replace(table, columns=roles, records=records, header=header.header)


def _rows(table: Table) -> Iterator[tuple[dict[str, str], dict[str, Any]]]:
    """Each row's ids, type and labels, and its properties. An id is unique only within its group."""
    names = zip(table.columns, table.header or table.columns, strict=True)
    fields = [(column, _role(name), _FIELD.fullmatch(name)) for column, name in names]
    for _, record in table.records():
        own: dict[str, str] = {}
        properties = {}
        for column, role, field in fields:
            cell = plain(record.get(column))
            if not cell or role == "ignore":
                continue
            if role in own:  # An id of several columns, or labels in several.
                own[role] += f"{';' if role == 'labels' else _ID_PARTS}{cell}"
            elif role:
                own[role] = f"{field[3]}:{cell}" if field and field[3] else cell
            if role is None or (role == "id" and field and field[1]):
                properties[field[1] if field else column] = cell.split(";") if "[]" in column else cell
            if role == "id" and field and field[3]:
                properties |= {"labels": field[3], "id": properties.get("id", cell)}
        yield own, properties


def _read(files: Sequence[Source], reading: Reading) -> Iterator[Edge]:
    tables = list(_tables(files, reading))
    origin = str(files[0] if len(files) == 1 else files[0].path.parent)
    nodes = {
        own["id"]: properties | ({"labels": own["labels"]} if "labels" in own else {})
        for _, table in tables
        if "id" in map(_role, table.columns)
        for own, properties in _rows(table)
        if "id" in own and "start" not in own
    }
    of_edges = [(stem, table) for stem, table in tables if "start" in map(_role, table.columns)]
    if not of_edges:
        raise InputError("there are nodes, but no relationships", "Give the folder that holds both.", file=origin)

    # One column may also hold the parts of such an id, with nothing between them.
    joined = {node.replace(_ID_PARTS, ""): node for node in nodes if _ID_PARTS in node}

    def node_of(end: str) -> str:
        return end if end in nodes else joined.get(end, end)

    def links() -> Iterator[Link]:
        for stem, table in of_edges:
            # Without :TYPE, the type is given on the command line of the import, and usually names the file.
            is_typed = "type" in map(_role, table.columns) or stem.lower() in ("relationships", "rels", "edges")
            for own, properties in _rows(table):
                if "start" in own or "end" in own:
                    relation = own.get("type") or (None if is_typed else stem)
                    yield Link(node_of(own.get("start", "")), node_of(own.get("end", "")), properties, relation)

    return link_edges(nodes, links(), origin, reading, needs_nodes=bool(nodes))


FORMAT = Format("neo4j", _has_header, _read, exclusive=True, needs=lambda file: file.name.suffix in (".csv", ".tsv"))
