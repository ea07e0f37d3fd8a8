"""Files that give names to ids: telling them from files of edges, and reading their rows."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from kgnli.io.errors import InputError
from kgnli.io.sources import Source
from kgnli.io.tables.json_tables import is_json, json_values
from kgnli.io.tables.layout import Layout, Table, TableOptions, fold
from kgnli.io.tables.readers import leading_lines, open_table
from kgnli.kg.formats import nodes
from kgnli.kg.formats.cells import cells_of, looks_like_relation
from kgnli.kg.formats.columns import ENDS, SENTENCES, TRIPLES

IDS = ("id", "nodeid", "entityid", "identifier", "key", "uri", "iri", "curie", "qid", "mid", "code", "nodeindex",
       "index", "abbreviation", "relationid", "propertyid", "pid")  # fmt: skip
_PLACES = tuple(f"column {at}" for at in range(1, 9))
OF_RELATIONS = re.compile(r"rel|propert|predicate|edge")
_FILE_NAME = re.compile(
    r"(?<![a-z])(entit(y|ies)|ent2|rel2|nodes?(?![a-z])|vert(ex|ices)|names(?![a-z])|labels|mid2|id2|vocab|metaedge"
    r"|relation(s?\.|2))"
)


def _together(header: Sequence[str]) -> dict[str, int]:
    """A header has two of the usual names, or one and a name that ends in `id`."""
    known = {*IDS, *(name for names in nodes.NAMES.values() for name in names)}
    usual = [
        at
        for at, name in enumerate(header)
        if fold(name) in known or re.fullmatch(r"\??\w+(_id|_name|_label|Id|ID|Name|Label)|\w+ (id|ID|name|Name)", name)
    ]
    return {_PLACES[0]: usual[0]} if len(usual) > 1 else {}


def _fold_in(columns: Sequence[str], cells: list[str]) -> list[str]:
    """Wikidata5M has as many cells in a row as the entity has aliases."""
    if columns[0] != _PLACES[0] or len(cells) <= len(columns):
        return cells
    return [*cells[: len(columns) - 1], "\t".join(cells[len(columns) - 1 :])]


ANY_COLUMNS = Layout({}, (), lambda _: None)
_HEADED = Layout({_PLACES[0]: ()}, _PLACES[:1], lambda _: None, together=_together)
_BARE = Layout(dict.fromkeys(_PLACES, ()), _PLACES[:1], lambda cells: _PLACES[: len(cells)], _PLACES[1:], mend=_fold_in)


def open_names(source: Source) -> Table:
    with suppress(InputError):
        table = open_table(source, _HEADED, TableOptions())
        if (table.header_line or 1) <= 6:
            return table
    lines = leading_lines(source, 100)
    # Names hold commas and spaces, so a tab comes first; a space separates only where nothing else does.
    marks = [mark for mark in "\t,;| " if sum(mark in line.strip() for line in lines) >= max(0.9 * len(lines) - 1, 1)]
    delimiter = next((mark for mark in marks if mark == "\t" or not all(f"{mark} " in line for line in lines)), None)
    return open_table(source, _BARE, TableOptions(header=False, delimiter=delimiter or (marks or ["\t"])[0]))


def name_rows(source: Source) -> Iterator[dict[str, Any]]:
    """A table's rows, or those of a JSON object with an entry for each id."""
    if is_json(source):
        values = [value for _, value in islice(json_values(source), 2)]
        if len(values) == 1 and isinstance(values[0], dict) and not _is_table(values[0]):
            return (_entry(key, value) for key, value in values[0].items())
        with suppress(InputError):
            table = open_table(source, ANY_COLUMNS, TableOptions())
            return (record for _, record in table.records())
    if source.start(4) == b"PAR1":
        return (record for _, record in open_table(source, ANY_COLUMNS, TableOptions()).records())
    return (record for _, record in open_names(source).records())


def _is_table(document: dict[str, Any]) -> bool:
    return any(isinstance(value, list) and value and isinstance(value[0], dict | list) for value in document.values())


def _entry(key: str, value: Any) -> dict[str, Any]:
    if isinstance(value, dict):
        return value | {"id": key}
    return dict(zip(_PLACES, [key, "\t".join(map(str, value)) if isinstance(value, list) else value], strict=False))


def is_named_for_names(source: Source) -> bool:
    return bool(_FILE_NAME.search(source.name.name))


def lists_names(source: Source) -> bool:
    """Whether a text file that stands beside others has a name on each line, and no fact."""
    lines = [line.strip() for line in leading_lines(source, 100)]
    sentences = sum(len(line.split()) > 4 or (line.endswith(".") and len(line.split()) > 1) for line in lines)
    return is_named_for_names(source) and 2 * sentences <= len(lines)


def gives_names(source: Source, given: Mapping[str, str | int]) -> bool:
    """Whether a table that stands beside others lists nodes or names, and not facts."""
    try:
        rows = list(islice(name_rows(source), 200))
    except InputError:
        return False
    if not rows:
        return False
    is_headed = not rows[0].keys() <= set(_PLACES)
    header = list(rows[0]) if is_headed else [str(cell) for cell in rows[0].values()]
    named = {role: column for role, column in given.items() if role in ENDS and isinstance(column, str)}
    if TRIPLES.with_columns(named).find(header).keys() >= {"head", "tail"}:
        return False
    if "sentence" in SENTENCES.find(header) and not is_named_for_names(source):
        return False
    if is_headed:
        return bool(_together(header)) or is_named_for_names(source)
    width = max(map(len, rows))
    are_distinct = [len({str(row.get(column)) for row in rows}) == len(rows) for column in _PLACES[:2]]
    if width < 3:
        return (width == 2 and any(are_distinct)) or is_named_for_names(source)
    middle = set(cells_of(rows, _PLACES[1]))
    if 2 * sum(map(looks_like_relation, middle)) > len(middle) and not OF_RELATIONS.search(source.name.name):
        return False
    # `relations.tsv` may hold the edges.
    return is_named_for_names(source) and are_distinct[0] and (width > 3 or "relation" not in source.name.name)
