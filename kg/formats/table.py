"""A table of head, relation and tail, or of sentences. Its other columns are kept with each fact."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

from kgnli.io.errors import InputError
from kgnli.io.sources import Source
from kgnli.io.tables.layout import NO_COLUMN, Layout, Table, fold
from kgnli.io.tables.readers import leading_lines, open_table
from kgnli.io.tables.workbook import ERROR_CELLS
from kgnli.kg.edges import Edge, Entity
from kgnli.kg.formats.base import Format, Reading
from kgnli.kg.formats.cells import (
    TERM,
    Rows,
    attributes_of,
    cells_of,
    plain,
    relation_properties,
    relation_term,
    term_name,
    text_cell,
    weight_of,
)
from kgnli.kg.formats.columns import ENDS, LINKS, NUMBER, SENTENCES, TRIPLES, paired_ends
from kgnli.kg.formats.denials import is_denied
from kgnli.kg.formats.directions import is_directed
from kgnli.kg.formats.nodes import ROLES as NODE_ROLES
from kgnli.kg.formats.ontology import Ontology, Statement
from kgnli.kg.formats.roles import UNNAMED, settled, unused_columns
from kgnli.kg.formats.unnamed_columns import as_entities
from kgnli.kg.identifiers import iri_in, is_bare_id, literal_in, names_things_by_id, relation_name
from kgnli.kg.options import GraphOptions

Opener = Callable[[Layout, GraphOptions], Table]


def is_spaced(source: Source) -> bool:
    """Whether single spaces separate three cells, where prose of three words a line would not look so."""
    lines = leading_lines(source, 100)
    rows = [line.split() for line in lines]
    if not rows or any(re.search(r"[\t,;|]|[.!?]\s*$", line) for line in lines):
        return False
    if not all(len(row) == 3 or (len(row) == 4 and NUMBER.fullmatch(row[3])) for row in rows):
        return False
    coded = sum(
        any(re.search(r"\w_\w|^[_/<]|[a-z][A-Z]", cell) or is_bare_id(cell) for cell in row[:3]) for row in rows
    )
    return len(rows) >= 20 or 2 * coded > len(rows) or len(TRIPLES.find(rows[0])) >= 3


def open_file(source: Source, layout: Layout, options: GraphOptions) -> Table:
    if options.delimiter is None and layout is not SENTENCES and is_spaced(source):
        options = options.model_copy(update={"delimiter": " "})
    return open_table(source, layout, options)


def read_tables(files: Sequence[Source], reading: Reading) -> Iterator[Edge]:
    return table_edges([partial(open_file, source) for source in files], reading)


def table_edges(openers: Sequence[Opener], reading: Reading) -> Iterator[Edge]:
    of_edges = {role: column for role, column in reading.options.columns.items() if role not in NODE_ROLES}
    options = reading.options.model_copy(update={"columns": of_edges})
    tables = settled([_opened(opener, options) for opener in openers], reading)
    reading.notes.extend(table.describe() for table in tables)
    if all(map(_is_rdf, tables)):
        ontology = Ontology(reading, lambda: chain.from_iterable(map(reading.looking_ahead, map(_statements, tables))))
        yield from ontology.edges(chain.from_iterable(map(_statements, tables)))
        return
    for table in tables:
        yield from (_triples if "head" in table.roles else _sentences)(table, reading)


def _opened(opener: Opener, options: GraphOptions) -> Table:
    if _has_only_sentences(opener, options):
        return opener(SENTENCES, options)
    if options.columns.get("relation") == NO_COLUMN:
        return opener(LINKS, options)
    try:
        return opener(TRIPLES, options)
    except InputError as error:
        with suppress(InputError):
            return opener(LINKS, options)
        with suppress(InputError):
            table = opener(SENTENCES, options)
            # Neither a mistyped header nor a cell that reads `text` may turn triples into sentences.
            if (table.header_line or 1) == 1 and len(TRIPLES.find(table.columns).keys() & set(ENDS)) < 2:
                return table
        if options.header and not options.columns:  # Three names of the user's own stand in the usual order.
            with suppress(InputError):
                return opener(replace(TRIPLES, together=_in_order), options)
        if error.cause.startswith("no column for the head"):
            raise InputError(error.cause, f"{error.remedy} {as_entities()}", file=error.file, line=error.line) from None
        raise


def _has_only_sentences(opener: Opener, options: GraphOptions) -> bool:
    """Whether the user has named a column of sentences, and no edge stands beside it."""
    if options.columns.get("sentence", NO_COLUMN) == NO_COLUMN or not options.columns.keys() <= SENTENCES.names.keys():
        return False
    table = opener(SENTENCES, options)
    others = [column for column in table.columns if column not in table.roles.values()]
    return not (TRIPLES.find(others).keys() >= set(ENDS) or any(paired_ends(others)))


def _in_order(header: Sequence[str]) -> dict[str, int]:
    return {role: at for at, role in enumerate(ENDS)} if len(header) == 3 else {}


def _is_rdf(table: Table) -> bool:
    """Such as the result of `SELECT ?s ?p ?o`, whose rows hold the labels too."""
    if len(table.columns) != 3 or table.roles.keys() != set(ENDS):
        return False
    rows = table.sample(100)
    return bool(rows) and all(
        iri_in(cell) for role in ENDS[:2] for cell in cells_of(rows, table.roles[role]) if cell[:2] != "_:"
    )


def _statements(table: Table) -> Iterator[Statement]:
    for line, record in table.records():
        head, relation, tail = (text_cell(record, table.roles[role], table, line).strip() for role in ENDS)
        node = iri_in(tail) or (tail if tail.startswith("_:") else None)
        text, language = literal_in(tail)
        yield Statement(iri_in(head) or head, iri_in(relation) or relation, node or text, node is None, language)


def _unused(table: Table, rows: Rows, reading: Reading) -> set[str]:
    """The columns that are no attributes."""
    unused = {*table.roles.values(), "weight", *unused_columns(table.columns, rows, reading)}
    if table.header_line:
        unused.add("column 1")  # An index that pandas or R wrote.
    return unused


def _weight(record: dict[str, Any], attributes: dict[str, str], table: Table, reading: Reading) -> float:
    return weight_of(record.get(table.roles.get("weight", "weight")), attributes, reading, table.decimal_comma)


def _fact_columns(table: Table) -> set[str]:
    return {column for role, column in table.roles.items() if role != "truth"}


def _properties(record: dict[str, Any], fact_columns: set[str]) -> dict[str, Any]:
    """The cells that say something of a fact, and are no part of it."""
    return {column: cell for column, cell in record.items() if column not in fact_columns}


def _sentences(table: Table, reading: Reading) -> Iterator[Edge]:
    unused = _unused(table, table.sample(100), reading)
    fact_columns = _fact_columns(table)
    for line, record in table.records():
        text = text_cell(record, table.roles["sentence"], table, line).strip()
        if not text or text in ERROR_CELLS:
            reading.dropped["spreadsheet error" if text else "empty cell"] += 1
        elif not is_denied("", _properties(record, fact_columns), reading, table.origin, line):
            attributes = attributes_of(record, unused)
            yield Edge(text, weight=_weight(record, attributes, table, reading), attributes=attributes)


def _triples(table: Table, reading: Reading) -> Iterator[Edge]:
    roles = table.roles
    rows = table.sample(100)
    unused = _unused(table, rows, reading)
    fact_columns = _fact_columns(table)
    stand_in = _stand_in_relation(table)
    has_terms = _has_terms(table, rows)
    # Gephi's edges, which have their direction in `Type`, need no label.
    if_empty = UNNAMED if any(fold(column) == "type" for column in unused - set(roles.values())) else ""
    has_entities = any(role.endswith(("_id", "_type")) for role in roles)
    head_column, relation_column, tail_column = (roles.get(role, "") for role in ENDS)
    sentence_column = roles.get("sentence") or roles.get("description", "")
    for line, record in table.records():
        head = text_cell(record, head_column, table, line)
        relation = text_cell(record, relation_column, table, line).strip() if relation_column else stand_in
        tail = text_cell(record, tail_column, table, line)
        if "#" in head + relation + tail and not ERROR_CELLS.isdisjoint((head.strip(), relation, tail.strip())):
            reading.dropped["spreadsheet error"] += 1
            continue
        is_wide = len(record) > 3 or not relation_column
        properties = _properties(record, fact_columns) if is_wide else {}
        if relation.startswith("[:"):
            properties |= relation_properties(relation)
        if is_denied(relation, properties, reading, table.origin, line, roles.get("truth")):
            continue
        relation = relation or plain(record.get(roles.get("relation_id", ""))) or if_empty
        attributes = attributes_of(properties, unused) if properties else {}
        has_direction = not properties or is_directed(properties)
        weight = _weight(record, attributes, table, reading) if is_wide else 1.0
        head_id = tail_id = None
        # A SPARQL or Cypher result, or a cut of ConceptNet's columns.
        is_coded = has_terms or names_things_by_id(relation)
        if is_coded or has_entities:
            ends = [_end(end, record, table, reading, is_coded) for end in ("head", "tail")]
            if ends[0] is None or ends[1] is None:
                reading.dropped["other language"] += 1
                continue
            relation = relation_name(relation_term(relation)) if is_coded else relation
            head, head_id = ends[0]
            tail, tail_id = ends[1]
        sentence = plain(record.get(sentence_column)) if sentence_column else ""
        yield Edge(head, relation, tail, weight, head_id, tail_id, attributes, sentence or None, has_direction)


def _has_terms(table: Table, rows: Sequence[dict[str, Any]]) -> bool:
    """Whether the cells are written in a query language's syntax, and are not the names themselves."""
    heads, *others = (cells_of(rows, table.roles.get(role, "")) for role in ENDS)
    if any(column.startswith("?") for column in table.columns):
        return True
    if heads and all(iri_in(cell) or TERM.fullmatch(cell) for cell in heads):
        return True
    return bool(heads and others[0]) and all(cell[0] == cell[-1] == '"' for cell in (*heads, *others[0]))


def _stand_in_relation(table: Table) -> str:
    """`?filmLabel ?directorLabel` says what the tail is to the head."""
    found = re.fullmatch(r"\??(\w+)Label", table.roles["tail"])
    return found[1] if found and not any(paired_ends(table.columns)) else UNNAMED


def _end(
    role: str, record: dict[str, Any], table: Table, reading: Reading, is_coded: bool
) -> tuple[str, str | None] | None:
    """An end's name and id, or None if it is in another language."""
    cell, key, kind = (plain(record.get(table.roles.get(role + part, ""))) for part in ("", "_id", "_type"))
    language = reading.options.language
    name, own = term_name(cell or key, language) if is_coded or not cell else (cell, None)
    if name is None:
        return None
    kind = (term_name(kind, language)[0] or "") if is_coded else kind
    key = iri_in(key) or ("" if key.startswith('"') else key) or (own if own and iri_in(own) else "")
    if not name or not (key or kind):
        return name, own
    return name, reading.add(Entity(key or f"{kind}:{name}", name, types=(kind,) if kind else ()))


FORMAT = Format("table", lambda _: True, read_tables)
