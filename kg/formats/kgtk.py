"""KGTK edge files, CSKG among them: `node1`, `label` and `node2` hold ids, whose names may stand elsewhere."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from kgnli.io.errors import InputError
from kgnli.io.sources import Source
from kgnli.io.tables.layout import Record, Table, TableOptions
from kgnli.io.tables.readers import leading_lines, open_table
from kgnli.kg import identifiers
from kgnli.kg.edges import Edge, Entity
from kgnli.kg.formats.base import Format, Reading
from kgnli.kg.formats.cells import attributes_of, plain, text_cell, weight_of
from kgnli.kg.formats.columns import ENDS, TRIPLES
from kgnli.kg.formats.denials import is_denied
from kgnli.kg.identifiers import Labels, is_opaque, language_rank, node_name, relation_name

_LIFTED = {
    "head_name": ("node1;label",),
    "relation_name": ("relation;label", "label;label"),
    "tail_name": ("node2;label",),
}
_LAYOUT = replace(
    TRIPLES,
    names={**TRIPLES.names, **_LIFTED, "id": ("id",)},
    omissible=("weight", "id", *_LIFTED),
    together=lambda _: {},
    mend=lambda _, cells: [] if cells and cells[0].startswith("#") else cells,
)
_ABOUT = ("label", "alias", "description")  # Edges that describe their node.
_STRING = re.compile(r"""(["'])(.*)\1(?:@([A-Za-z-]+))?""")
_LIST_ITEM = re.compile(r"(?:\\.|[^|\\])+")


def _recognises(source: Source) -> bool:
    """Other tables name their ends so too, but have no relation."""
    if not any({"node1", "node2"} <= set(re.split(r'[\s,;|"]+', line.lower())) for line in leading_lines(source, 100)):
        return False
    with suppress(InputError):
        return bool(open_table(source, _LAYOUT, TableOptions()))
    return False


def _literal(cell: str) -> tuple[str, str | None]:
    """The text and language of `"text"` or `'text'@en`. Any other cell is its own text."""
    date = re.fullmatch(r"\^\+?(-?\d+)(-\d\d)(-\d\d)T[\d:]+Z?(?:/(\d+))?", cell)
    if date:  # Precision 9 is a year.
        return "".join(date.groups()[: min(max(int(date[4] or 11) - 8, 1), 3)]), None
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
        head, relation, tail = (text_cell(record, table.roles[role], table, line).strip() for role in ENDS)
        yield (line, record), [head, relation.lower() if relation.lower() in _ABOUT else relation, tail]


class _Nodes:
    """What edges and lifted columns say of each node."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._language = reading.options.language
        self._texts = {relation: Labels() for relation in _ABOUT}

    def learn(self, node: str, relation: str, cell: str) -> None:
        for rank, text in _texts(cell, self._language):
            self._texts[relation].offer(node, text, rank)

    def name(self, identifier: str, lifted: str = "") -> str | None:
        return next(iter(self._names(identifier, lifted)), None) or self._own_name(identifier)

    def end(self, identifier: str, lifted: str) -> tuple[str | None, str]:
        """A node's name and id. It is an entity if it has a label, but ConceptNet's terms are only words."""
        names = self._names(identifier, lifted)
        if not names or identifier.startswith("/c/") or _literal(identifier)[0] != identifier:
            return self.name(identifier, lifted), identifier
        aliases = (*names[1:], *self._all("alias", identifier))
        description = self._texts["description"].text(identifier)
        return names[0], self._reading.add(Entity(identifier, names[0], aliases, (), description))

    def _names(self, identifier: str, lifted: str) -> list[str]:
        texts = sorted(_texts(lifted, self._language), key=lambda item: item[0]) if lifted else ()
        return [*(text for _, text in texts if text), *self._all("label", identifier)]

    def _all(self, relation: str, identifier: str) -> list[str]:
        texts = self._texts[relation]
        return [texts[identifier][1], *texts.others.get(identifier, ())] if identifier in texts else []

    def _own_name(self, identifier: str) -> str | None:
        text, tag = _literal(identifier)
        if text != identifier:
            return None if language_rank(tag, self._language) is None else text
        return node_name(identifier, self._language)

    def relation(self, identifier: str, lifted: str = "") -> str:
        relation = relation_name(identifier)
        if identifier.startswith("rdf") and relation in identifiers.TEMPLATES:
            self._reading.templates[relation] = identifiers.TEMPLATES[relation]
        return (self.name(identifier, lifted) or relation) if is_opaque(relation) else relation


def _first_pass(tables: Sequence[Table], nodes: _Nodes, reading: Reading) -> dict[str, dict[str, str]]:
    """Learns the labels, and returns the qualifiers: edges whose `node1` is the id of another edge, by that id."""
    heads = set[str]()
    ids = set[str]()
    has_ids = any("id" in table.roles for table in tables)
    for table in tables:
        for (_, record), (node, relation, cell) in reading.looking_ahead(_rows(table)):
            if relation in _ABOUT:
                nodes.learn(node, relation, cell)
            elif has_ids:
                heads.add(node)
                own = plain(record.get(table.roles.get("id", "")))
                if own != node:
                    ids.add(own)
    qualifiers: dict[str, dict[str, str]] = {edge: {} for edge in heads & ids - {""}}
    for table in tables if qualifiers else ():
        for _, (node, relation, cell) in reading.looking_ahead(_rows(table)):
            if node in qualifiers and (value := nodes.name(cell)):
                found = qualifiers[node]
                name = nodes.relation(relation)
                found[name] = f"{found[name]}; {value}" if name in found else value
    return qualifiers


def _read(files: Sequence[Source], reading: Reading) -> Iterator[Edge]:
    tables = [open_table(source, _LAYOUT, reading.options) for source in files]
    nodes = _Nodes(reading)
    reading.notes.extend(table.describe() for table in tables)
    qualifiers = _first_pass(tables, nodes, reading)
    for table in tables:
        used = set(table.roles.values())
        for (line, record), (head_id, relation_id, tail_id) in _rows(table):
            if relation_id in _ABOUT or head_id in qualifiers:
                cause = "qualifier" if head_id in qualifiers else "label" if relation_id == "alias" else relation_id
                reading.dropped[cause] += 1
                continue
            attributes = {name: _literal(cell)[0] for name, cell in attributes_of(record, used).items()}
            own = qualifiers.get(plain(record.get(table.roles.get("id", ""))), {})
            truth = table.roles.get("truth", "")
            if is_denied(
                relation_id, attributes | own | {truth: record.get(truth)}, reading, table.origin, line, truth
            ):
                continue
            if tail_id in ("novalue", "somevalue"):  # Wikidata's ways to say that there is none, or none known.
                reading.dropped["no value"] += 1
                continue
            lifted = [record.get(table.roles.get(role, "")) or "" for role in _LIFTED]
            is_literal = _literal(tail_id)[0] != tail_id
            head, head_id = nodes.end(head_id, lifted[0])
            tail, tail_id = nodes.end(tail_id, lifted[2])
            if head is None or tail is None:
                reading.dropped["other language"] += 1
                continue
            weight = weight_of(record.get(table.roles.get("weight", "")), attributes, reading, table.decimal_comma)
            relation = nodes.relation(relation_id, lifted[1])
            yield Edge(
                head, relation, tail, weight, head_id, tail_id, own, is_literal=is_literal, provenance=attributes
            )


FORMAT = Format("kgtk", _recognises, _read)
