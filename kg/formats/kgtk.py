"""KGTK edge files, CSKG among them: `node1`, `label` and `node2` hold ids, whose names may stand elsewhere."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from kgnli.io.sources import Source
from kgnli.io.tables.layout import Record, Table
from kgnli.io.tables.readers import is_binary_table, open_table
from kgnli.kg import identifiers
from kgnli.kg.edges import Edge
from kgnli.kg.formats.base import Format, Reading
from kgnli.kg.formats.table import ENDS, TRIPLES, parse_weight, text_cell
from kgnli.kg.identifiers import Labels, is_opaque, language_rank, node_name, relation_name

_LIFTED = {
    "head_name": ("node1;label",),
    "relation_name": ("relation;label", "label;label"),
    "tail_name": ("node2;label",),
}
_LAYOUT = replace(TRIPLES, names={**TRIPLES.names, **_LIFTED}, omissible=("weight", *_LIFTED))
_STRING = re.compile(r"""(["'])(.*)\1(?:@([A-Za-z-]+))?""")
_LIST_ITEM = re.compile(r"(?:\\.|[^|\\])+")


def _recognises(source: Source) -> bool:
    lines = () if is_binary_table(source) else source.first_lines(20)
    return any({"node1", "node2"} <= set(re.split(r'[\s,;|"]+', line.lower())) for _, line in lines)


def _literal(cell: str) -> tuple[str, str | None]:
    """The text and language of `"text"` or `'text'@en`. Any other cell is its own text."""
    string = _STRING.fullmatch(cell)
    if not string or (string[1] == "'" and not string[3]):
        return cell, None
    return re.sub(r"\\(.)", lambda escape: " " if escape[1] in "ntr" else escape[1], string[2]), string[3]


def _texts(cell: str, language: str) -> list[tuple[int, str]]:
    """The texts of a `|` list that are in the language, each with its rank."""
    items = (_literal(item.strip()) for item in _LIST_ITEM.findall(cell))
    return [(rank, text) for text, tag in items if (rank := language_rank(tag, language)) is not None]


def _rows(table: Table) -> Iterator[tuple[Record, list[str]]]:
    for line, record in table.records():
        yield (line, record), [text_cell(record, table.roles[role], table, line).strip() for role in ENDS]


def _read(files: Sequence[Source], reading: Reading) -> Iterator[Edge]:
    language, labels = reading.options.language, Labels()
    tables = [open_table(source, _LAYOUT, reading.options) for source in files]
    for table in tables:
        reading.notes.append(table.describe())
        for _, (node, relation, cell) in reading.looking_ahead(_rows(table)):
            for rank, text in _texts(cell, language) if relation == "label" else ():
                labels.offer(node, text, rank)

    def name(identifier: str, lifted: str) -> str | None:
        if texts := [text for _, text in sorted(_texts(lifted, language), key=lambda item: item[0]) if text]:
            return texts[0]
        text, tag = _literal(identifier)
        if text != identifier:
            return None if language_rank(tag, language) is None else text
        return labels.text(identifier) or node_name(identifier, language)

    for table in tables:
        for (line, record), (head_id, relation_id, tail_id) in _rows(table):
            lifted = [record.get(table.roles.get(role, "")) or "" for role in _LIFTED]
            head, relation, tail = name(head_id, lifted[0]), relation_name(relation_id), name(tail_id, lifted[2])
            if is_opaque(relation):
                relation = name(relation_id, lifted[1]) or relation
            elif relation_id.startswith("rdf") and relation in identifiers.TEMPLATES:
                reading.templates[relation] = identifiers.TEMPLATES[relation]
            if relation_id == "label":
                reading.dropped["label"] += 1
            elif head is None or tail is None:
                reading.dropped["other language"] += 1
            else:
                weight = record.get(table.roles.get("weight", ""))
                weight = parse_weight(weight, table.origin, line, table.decimal_comma)
                yield Edge(head, relation, tail, weight, head_id, tail_id)


FORMAT = Format("kgtk", _recognises, _read)
