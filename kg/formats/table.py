"""A table of head, relation and tail, or of sentences, with an optional weight."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from kgnli.io.errors import InputError, excerpt
from kgnli.io.sources import Source
from kgnli.io.tables.layout import Layout, Table, fold
from kgnli.io.tables.readers import open_table
from kgnli.kg.edges import Edge
from kgnli.kg.formats.base import Format, Reading
from kgnli.kg.identifiers import names_things_by_id, node_name, relation_name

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


ENDS = ("head", "relation", "tail")
TRIPLES = Layout(_NAMES, required=ENDS, positional=_positional, omissible=("weight",))
SENTENCES = Layout(
    {"sentence": ("sentence", "fact", "facts", "genericsentence", "statement", "text"), "weight": _NAMES["weight"]},
    required=("sentence",),
    positional=lambda _: None,
    omissible=("weight",),
)


def parse_weight(cell: object, file: object, line: int | None, decimal_comma: bool = False) -> float:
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


def table_edges(opener: Callable[[Layout], Table], reading: Reading) -> Iterator[Edge]:
    table = _triples_or_sentences(opener, reading)
    reading.notes.append(table.describe())
    columns = [table.roles[role] for role in (*ENDS, "sentence") if role in table.roles]
    for line, record in table.records():
        cells = [text_cell(record, column, table, line) for column in columns]
        weight = parse_weight(record.get(table.roles.get("weight", "weight")), table.origin, line, table.decimal_comma)
        if len(cells) == 1:
            yield Edge(cells[0], weight=weight)
        elif not names_things_by_id(cells[1].strip()):
            yield Edge(cells[0], cells[1], cells[2], weight)
        else:  # A SPARQL result, or a cut of ConceptNet's columns.
            head_id, relation, tail_id = map(str.strip, cells)
            head, tail = (node_name(node, reading.options.language) for node in (head_id, tail_id))
            if head is None or tail is None:
                reading.dropped["other language"] += 1
            else:
                yield Edge(head, relation_name(relation), tail, weight, head_id, tail_id)


def _triples_or_sentences(opener: Callable[[Layout], Table], reading: Reading) -> Table:
    if "sentence" in reading.options.columns:
        return opener(SENTENCES)
    try:
        return opener(TRIPLES)
    except InputError:
        with suppress(InputError):
            table = opener(SENTENCES)
            # Neither a mistyped header nor a cell that reads `text` may turn triples into sentences.
            if (table.header_line or 1) == 1 and len(TRIPLES.find(table.columns).keys() & set(ENDS)) < 2:
                return table
        raise


def read_tables(files: Sequence[Source], reading: Reading) -> Iterator[Edge]:
    for source in files:
        yield from table_edges(partial(open_table, source, options=reading.options), reading)


FORMAT = Format("table", lambda _: True, read_tables)
