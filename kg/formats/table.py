"""A table of head, relation and tail, with an optional weight."""

import re
from collections.abc import Iterator, Sequence

from kg.formats.base import Edge, Format, Reading
from kgio.errors import InputError, excerpt
from kgio.sources import Source
from kgio.tables.layout import Layout, Table, fold
from kgio.tables.opening import open_table

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_NAMES = {
    "head": ("head", "subject", "arg1", "node1", "headentity", "headlabel", "entity1", "concept1", "subj", "start",
             "source", "src", "from", "h", "s"),
    "relation": ("relation", "predicate", "pred", "relationship", "relationlabel", "relationtype", "rel", "property",
                 "edge", "label", "type", "r", "p"),
    "tail": ("tail", "object", "arg2", "node2", "tailentity", "taillabel", "entity2", "concept2", "obj", "end",
             "target", "dst", "destination", "to", "t", "o"),
    "weight": ("weight", "score", "confidence"),
}  # fmt: skip


def _positional(cells: Sequence[str]) -> tuple[str, ...] | None:
    if len(cells) < 3 or fold(cells[1]) in ("relation", "predicate", "relationship"):
        return None
    if len(cells) == 4 and _NUMBER.fullmatch(cells[3].strip()):
        return "head", "relation", "tail", "weight"
    return ("head", "relation", "tail") if len(cells) == 3 else None


TRIPLES = Layout(_NAMES, required=("head", "relation", "tail"), positional=_positional, omissible=("weight",))


def parse_weight(cell: object, file: object, line: int, decimal_comma: bool = False) -> float:
    text = "" if cell is None else str(cell).strip().replace("\N{MINUS SIGN}", "-")
    if not text:
        return 1.0
    if not decimal_comma and re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text):
        cause = f"the comma in the weight {text!r} could mark decimals or thousands"
    elif not _NUMBER.fullmatch(text) or abs(weight := float(text.replace(",", "."))) > 3e38:
        cause = f"the weight {excerpt(text)} is not a usable number"
    else:
        return weight
    raise InputError(cause, "Write it as 1234.5, or leave the cell empty.", file=file, line=line)


def text_cell(record: dict[str, object], column: str, table: Table, line: int) -> str:
    if column not in record:
        raise InputError(f"'{column}' is missing", "Add it, or remove the row.", file=table.origin, line=line)
    cell = record[column] or ""
    if not isinstance(cell, str):
        raise InputError(f"'{column}' is {excerpt(cell)}", "It should be text.", file=table.origin, line=line)
    return cell


def table_edges(table: Table, reading: Reading) -> Iterator[Edge]:
    reading.notes.append(table.describe())
    columns = [table.roles[role] for role in ("head", "relation", "tail")]
    for line, record in table.records():
        head, relation, tail = (text_cell(record, column, table, line) for column in columns)
        weight = record.get(table.roles.get("weight", "weight"))
        yield Edge(head, relation, tail, parse_weight(weight, table.origin, line, table.decimal_comma))


def read_tables(files: Sequence[Source], reading: Reading) -> Iterator[Edge]:
    for source in files:
        yield from table_edges(open_table(source, TRIPLES, reading.options), reading)


FORMAT = Format("table", lambda _: True, read_tables)
