"""A Kuzu database as files: tables in CSV or parquet, with the Cypher statements that create and copy them."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from kgnli.io.errors import InputError
from kgnli.io.sources import Source
from kgnli.io.tables.layout import Layout, TableOptions, fold
from kgnli.io.tables.parquet import count_rows
from kgnli.io.tables.readers import is_binary_table, open_table
from kgnli.kg.edges import Edge
from kgnli.kg.formats.base import Format, Reading
from kgnli.kg.formats.cells import plain
from kgnli.kg.formats.columns import paired_ends
from kgnli.kg.formats.networks import Link, link_edges

_NAME = r"(`[^`]+`|\w+)"
_CREATE = re.compile(
    rf"(?is)CREATE\s+(NODE|REL)\s+TABLE\s+(?:GROUP\s+|IF\s+NOT\s+EXISTS\s+)*{_NAME}\s*\((.*?)\)\s*(?:;|\Z)"
)
_COPY = re.compile(rf"""(?is)COPY\s+{_NAME}\s*(?:\((.*?)\))?\s*FROM\s+["'](.+?)["']\s*(?:\((.*?)\))?\s*(?:;|\Z)""")
_ENDS = re.compile(rf"(?i)FROM\s+{_NAME}\s+TO\s+{_NAME}")
_KEY = re.compile(rf"(?i)PRIMARY\s+KEY\s*\(\s*{_NAME}\s*\)|{_NAME}\s.*PRIMARY\s+KEY")
_COMMA = re.compile(r",(?![^()]*\))")
_START = "(from)"
_END = "(to)"


class _Table(NamedTuple):
    name: str
    properties: list[str]
    serials: list[str]  # Those that count the rows, and that a file need not hold.
    key: str | None  # Of a table of nodes.
    ends: list[tuple[str, str]]  # Of a table of relationships: the tables that it may join.


def _is_script(source: Source) -> bool:
    return source.name.suffix == ".cypher"


def _recognises(source: Source) -> bool:
    return _is_script(source) and bool(re.search(r"(?i)CREATE\s+NODE\s+TABLE", source.head(1 << 16)))


def _read(files: Sequence[Source], reading: Reading) -> Iterator[Edge]:
    schema = next(filter(_recognises, files), files[0])
    script = ";\n".join("".join(file.lines()) for file in files if _is_script(file))
    script = re.sub(r"(?m)^\s*//.*", "", script)
    tables = {table.name.lower(): table for table in map(_declared, _CREATE.finditer(script))}
    by_name = {file.name.name: file for file in files if not _is_script(file)}
    nodes: dict[str, dict[str, Any]] = {}
    links: list[Link] = []
    copied = set()
    for name, listed, path, options in _COPY.findall(script):
        table = tables.get(_bare(name).lower())
        file = by_name.get(Source(Path(path)).name.name)
        if table is None or file is None:
            missing = "that file" if table else "its definition"
            cause = f"the table {_bare(name)} is copied from {path}, but {missing} is missing"
            raise InputError(cause, "Give the whole folder that EXPORT DATABASE wrote.", file=schema)
        copied.add(file)
        columns = [_bare(column) for column in listed.split(",")] if listed else None
        if table.key:
            for row in _rows(file, table, columns, options, reading):
                nodes[_node(table.name, row.get(table.key))] = row | {
                    "labels": table.name,
                    "id": row.get("id", row.get(table.key)),
                }
        else:
            start, end = _ends(table, options, schema)
            for row in _rows(file, table, columns, options, reading):
                links.append(Link(_node(start, row.pop(_START)), _node(end, row.pop(_END)), row, table.name))
    if not copied:
        raise InputError(
            "no COPY statement names the tables' files", "Give the whole folder, with copy.cypher.", file=schema
        )
    for file in sorted(set(by_name.values()) - copied, key=str):
        reading.pass_over("file that no COPY statement names", file.name)
    return link_edges(nodes, links, str(schema), reading, needs_nodes=True)


def _declared(statement: re.Match[str]) -> _Table:
    parts = [part.strip() for part in _COMMA.split(statement[3])]
    ends = [(_bare(found[1]), _bare(found[2])) for found in map(_ENDS.match, parts) if found]
    keys = [_bare(found[1] or found[2]) for found in map(_KEY.match, parts) if found]
    typed = [re.match(rf"(?i)(?!FROM\s|PRIMARY\s+KEY){_NAME}\s+(\w+)", part) for part in parts]
    properties = [_bare(found[1]) for found in typed if found]
    serials = [_bare(found[1]) for found in typed if found and found[2].upper() == "SERIAL"]
    return _Table(_bare(statement[2]), properties, serials, keys[0] if keys else None, ends)


def _ends(table: _Table, options: str, schema: Source) -> tuple[str, str]:
    start = _option(options, "from")
    end = _option(options, "to")
    if start and end:
        return start, end
    if len(table.ends) != 1:
        cause = f"a COPY into {table.name} does not say which tables its rows join"
        raise InputError(cause, "Add (from='…', to='…') to it.", file=schema)
    return table.ends[0]


def _rows(
    file: Source, table: _Table, listed: list[str] | None, options: str, reading: Reading
) -> Iterator[dict[str, Any]]:
    """Columns are taken by their names where a header has those, and else by their places."""
    if not (count_rows(file) if is_binary_table(file) else file.head()):
        return
    properties = listed or [name for name in table.properties if name not in table.serials]
    columns = properties if table.key else [_START, _END, *properties]
    has_header = is_binary_table(file) or (_option(options, "header") or "").lower() in ("true", "1")

    def places(header: Sequence[str]) -> dict[str, int]:
        found = {} if table.key else next(paired_ends(header), {})
        if found:
            return {_START: found["head"], _END: found["tail"]}
        is_exported = all(re.match(r"[abr]\.", name) for name in header)
        return dict(zip(columns, range(len(header)), strict=False)) if is_exported else {}

    names = {column: (fold(column),) for column in columns}
    required = tuple(columns[:1] if table.key else columns[:2])
    layout = Layout(
        names, required, lambda cells: tuple(columns) if len(cells) >= len(required) else None, together=places
    )
    delimiter = reading.options.delimiter or _option(options, "delim(?:iter)?")
    rows = open_table(file, layout, TableOptions.parse({"delimiter": delimiter}))
    has_unknown_header = has_header and not (rows.header_line or is_binary_table(file))
    for number, (_, record) in enumerate(islice(rows.records(), int(has_unknown_header), None)):
        cells = {role: record.get(column) for role, column in rows.roles.items()}
        yield dict.fromkeys(table.serials, str(number)) | cells


def _option(options: str, name: str) -> str | None:
    found = re.search(rf"""(?i)\b{name}\s*=\s*(?:'([^']*)'|"([^"]*)"|(\w+)\b(?!=))""", options)
    return found[1] or found[2] or found[3] if found else None


def _node(table: str, key: Any) -> str:
    """A key is unique only within its table."""
    return f"{table.lower()}:{plain(key)}"


def _bare(name: str) -> str:
    return name.strip().strip("`")


FORMAT = Format(
    "kuzu",
    _recognises,
    _read,
    exclusive=True,
    needs=lambda file: file.name.suffix in (".cypher", ".csv", ".tsv", ".parquet"),
)
