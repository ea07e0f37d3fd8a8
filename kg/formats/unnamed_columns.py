"""Three columns whose names say nothing: whether they are triples at all, and in which order."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from kgnli.io.errors import InputError
from kgnli.io.flags import bracketed, flag
from kgnli.io.tables.layout import NO_COLUMN, Table, fold
from kgnli.io.tables.records import as_text
from kgnli.kg.formats.base import COLUMN, Reading
from kgnli.kg.formats.cells import Rows, cells_of, looks_like_relation
from kgnli.kg.formats.columns import DATE, ENDS, NUMBER
from kgnli.kg.identifiers import is_bare_id
from kgnli.kg.lexicon import look_up
from kgnli.kg.text import relation_words

_COLUMN_WORDS = re.compile(r"\b(entity|node|name|id|source|target|subject|object|head|tail|relation|type|label)\b")
_RELATION_HEADINGS = ("interaction", "link", "edge", "verb", "rel", "property", "attribute", "relationtype")
_CAPITALISED = re.compile(r"[^\W\d_][^\W\d_A-Z]+([ '.-]+[^\W\d_][^\W\d_A-Z]*)*\.?")


def as_entities() -> str:
    return f"If each row describes one thing, under a header, give `format: entities`{bracketed('format', 'entities')}."


def order_of(table: Table, rows: Rows, reading: Reading) -> tuple[int, int, int]:
    """The places of the head, the relation and the tail. Relations are few, and are seldom ends too."""
    triples = [[as_text(row.get(table.roles[role])).strip() for role in ENDS] for row in rows]
    values = [set(column) for column in zip(*triples, strict=True)]
    likeness = [sum(map(looks_like_relation, each)) / len(each) for each in values]
    place = min((0, 2), key=lambda at: (likeness[at] < 0.5, len(values[at])))
    few = values[place]
    middle = values[1]
    other = values[2 - place]
    if len(few) > len(middle) or likeness[1] >= 0.3:
        return 0, 1, 2
    order = (1, 0, 2) if place == 0 else (0, 2, 1)
    has_shared_ends = len(middle & other) > max(2, len(middle) / 10) and not few & (middle | other)
    is_lopsided = len(rows) >= 6 and 2 * len(few) <= len(middle) and (2 * len(middle) >= len(rows) or len(middle) > 200)
    readings = [(" | ".join(triples[0][at] for at in each), _flags(table, each)) for each in ((0, 1, 2), order)]
    if likeness[place] >= 0.5 or (has_shared_ends and 2 * len(few) <= len(middle)):
        where = "first" if place == 0 else "last"
        as_usual = _flags(table, (0, 1, 2), COLUMN)
        reading.warn(f"The relation is taken to stand {where}: {readings[1][0]}. If not, give {as_usual}.")
        return order
    if is_lopsided and len(few) > 1:
        remedy = "Give the `columns` option: " + ", or ".join(f"{flags} for {fact}" for fact, flags in readings) + "."
        raise InputError("the rows could be read two ways as head | relation | tail", remedy, file=table.origin)
    return 0, 1, 2


def _flags(table: Table, order: Sequence[int], spelled: str = "") -> str:
    numbers = [table.columns.index(table.roles[ENDS[at]]) + 1 for at in order]
    return " ".join(f"{spelled or flag('column')} {role}={number}" for role, number in zip(ENDS, numbers, strict=True))


def check_no_edge_list(table: Table, rows: Rows) -> None:
    """Two ends and a year or a weight, as in `Ann, Bo, 2020`."""
    first, middle, last = (set(cells_of(rows, table.roles[role])) for role in ENDS)
    is_measure = all(NUMBER.fullmatch(cell) or DATE.fullmatch(cell) for cell in last)
    if all(map(str.isdecimal, middle)):  # In a benchmark all three are whole numbers.
        is_measure &= all(map(DATE.fullmatch, last)) or not all(map(str.isdecimal, last))
    if last and middle and is_measure and 3 * len(first & middle) >= len(middle):
        raise _no_relations(table, rows)


def check_relations(table: Table, rows: Rows, reading: Reading) -> None:
    """A table of things, as `Porto, Portugal, Douro`, has names or numbers where its relations should be."""
    heads, relations, tails = (cells_of(rows, table.roles[role]) for role in ENDS)
    distinct = set(relations)
    has_names = reading.options.names or reading.name_files
    are_values = all(NUMBER.fullmatch(cell) or DATE.fullmatch(cell) for cell in relations[1:] or relations)
    if distinct and are_values and not has_names and 2 * sum(map(is_bare_id, heads)) < len(heads):
        raise _no_relations(table, rows)
    if len(distinct) < 2 or not reading.options.is_english or 2 * sum(map(str.islower, heads)) > len(heads):
        return
    are_few = 5 * len(distinct) <= len(rows) and distinct.isdisjoint((*heads, *tails))
    is_doubtful = not are_few or table.header_line or relations.count(relations[0]) == 1
    if is_doubtful and _are_names(distinct):
        raise _no_relations(table, rows)


def check_first_row(table: Table, rows: Rows, reading: Reading) -> None:
    """A header of the user's own words shares no cell with the rows below it."""
    if table.header_line or reading.options.header is not None or len(rows) < 2:
        return
    first = [as_text(rows[0].get(table.roles[role])).strip() for role in ENDS]
    below = {cell for role in ENDS for cell in cells_of(rows[1:], table.roles[role])}
    if not below.isdisjoint(first) or looks_like_relation(first[1]):
        return
    relations = Counter(cells_of(rows[1:], table.roles["relation"]))
    has_column_words = sum(bool(_COLUMN_WORDS.search(relation_words(cell))) for cell in first) >= 2
    is_alone = len(rows) > 5 and min(relations.values(), default=0) > 1 and not _has_verb(first[1])
    if (
        fold(first[1]) in _RELATION_HEADINGS
        or has_column_words
        or is_alone
        or (len(rows) > 3 and all(map(_is_noun, first)) and not any(map(_has_verb, (first[1], *relations))))
    ):
        remedy = (
            f"Give {flag('header')} if it names the columns, or {flag('no-header')} if it is a fact (`header` in "
            "params.yaml)."
        )
        cause = f"the first row, {' | '.join(first)}, could be a header or a fact"
        raise InputError(cause, f"{remedy} {as_entities()}", file=table.origin)


def _no_relations(table: Table, rows: Rows) -> InputError:
    example = " | ".join(as_text(rows[-1].get(table.roles[role])).strip() for role in ENDS)
    first, second, _ = (table.columns.index(table.roles[role]) + 1 for role in ENDS)
    remedy = (
        f"{as_entities()} If a row joins two things, give the `columns` option: {flag('column')} head={first} "
        f"{flag('column')} tail={second} {flag('column')} relation={NO_COLUMN}. If they are triples, give "
        f"{_flags(table, (0, 1, 2))}."
    )
    return InputError(f"rows such as {example} do not read as head | relation | tail", remedy, file=table.origin)


def _are_names(cells: Collection[str]) -> bool:
    capitalised = [
        cell for cell in cells if cell[0].isupper() and _CAPITALISED.fullmatch(cell) and not looks_like_relation(cell)
    ]
    if 2 * len(capitalised) <= len(cells):
        return False
    names = sum(not all(look_up(word).is_known for word in relation_words(cell).split()) for cell in capitalised)
    return 2 * names > len(cells)


def _is_noun(cell: str) -> bool:
    return all(look_up(word).is_noun for word in relation_words(cell).split())


def _has_verb(cell: str) -> bool:
    """In a form that no heading or value would have, as `eats` or `made_of`."""
    word = relation_words(cell).partition(" ")[0]
    entry = look_up(word)
    return looks_like_relation(cell) or entry.is_only_verb or (bool(entry.verbs) and word not in entry.verbs)
