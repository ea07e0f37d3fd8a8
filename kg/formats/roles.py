"""Which of a table's columns hold a fact's parts, where only their cells can tell."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from kgnli.io.errors import InputError, excerpt
from kgnli.io.tables.layout import NO_COLUMN, Table, fold
from kgnli.io.tables.records import as_text
from kgnli.kg.formats.base import Reading
from kgnli.kg.formats.cells import truth_in
from kgnli.kg.formats.columns import DATE, ENDS, NAMES, NUMBER, TRIPLES, paired_ends
from kgnli.kg.identifiers import iri_in, is_bare_id
from kgnli.kg.text import relation_words

Rows = Sequence[Mapping[str, Any]]

UNNAMED = "RelatedTo"
NEGATIONS = ("negated", "negative", "isnegative", "false", "isfalse", "corrupted")
_TRUTH = ("truth", "true", "istrue", "label", "gold", "goldlabel", "correct", "iscorrect", "valid", "isvalid", "class",
          "truthvalue", "positive", "ispositive", "holds", "plausible", "y", "target", *NEGATIONS)  # fmt: skip
# What an exporter writes for its own use.
_BOOKKEEPING = re.compile(
    r"|(edge|humanreadable|tripletsource)?id|key|index|unnamed:0|indexlevel0|textunitids|\w*degree|\w*embedding"
    r"|undirected|directed|suid|selected|shared(name|interaction)|truncate"
)
_DIRECTIONS = {"directed", "undirected", "mixed", "mutual"}
_RELATION_WORDS = re.compile(
    r"(is|are|was|has|have|can|not) .+|.+ (of|by|in|to|for|at|on|with|from|as)|synonym|antonym|causes|desires|contains"
)
_RELATION_SHAPE = re.compile(r"_[a-z_]+|/r/.+|(/[a-z_.]{2,}){3,}|P\d+|[a-z]{2,}([A-Z][a-z]+)+")
_COLUMN_WORDS = re.compile(r"\b(entity|node|name|id|source|target|subject|object|head|tail|relation|type|label)\b")
_SAMPLE = 2000


def is_bookkeeping(column: str) -> bool:
    return bool(_BOOKKEEPING.fullmatch(fold(column)))


def looks_like_relation(cell: str) -> bool:
    return bool(_RELATION_SHAPE.fullmatch(cell) or _RELATION_WORDS.fullmatch(relation_words(cell)))


def cells_of(rows: Rows, column: str) -> list[str]:
    """Those that are not empty."""
    return [cell for row in rows if (cell := as_text(row.get(column)).strip())]


def says_direction(rows: Rows, column: str) -> bool:
    """As Gephi's `Type`."""
    return {cell.lower() for cell in cells_of(rows, column)} <= _DIRECTIONS


def settled(tables: Sequence[Table], reading: Reading) -> list[Table]:
    """The files of one benchmark have one order of columns, which the largest shows best."""
    samples = [table.sample(_SAMPLE) if "head" in table.roles else [] for table in tables]
    unnamed = [at for at, table in enumerate(tables) if samples[at] and _is_unnamed(table)]
    order = (0, 1, 2)
    if unnamed:
        largest = max(unnamed, key=lambda at: len(samples[at]))
        order = _order(tables[largest], samples[largest], reading)
    done = []
    for at, (table, rows) in enumerate(zip(tables, samples, strict=True)):
        roles = dict(table.roles)
        if at in unnamed:
            _check_first_row(table, rows, reading)
            roles |= {role: table.roles[ENDS[place]] for role, place in zip(ENDS, order, strict=True)}
        elif rows:
            roles = _with_relation(table, rows, _with_ends(table, rows))
        roles = _with_truth(table, roles, reading) if rows else roles
        done.append(replace(table, roles={role: roles[role] for role in (*NAMES, "sentence") if role in roles}))
    return done


def relation_column(columns: Sequence[str], rows: Rows, origin: str, others: Sequence[str] = ()) -> str | None:
    """None if the edges have no relation, and an error if a column of another name might hold it."""
    by_name = {fold(column): column for column in reversed(columns)}
    usable = [column for column in columns if not says_direction(rows, column)]
    named = [by_name[name] for name in (*NAMES["relation"], *others) if by_name.get(name) in usable]
    if named:
        return max(named, key=lambda column: _is_text(cells_of(rows, column), ids=False))
    known = ("description", "keywords", "sourceid", "filepath", "color", "timeset", *NAMES["weight"])
    texts = [column for column in usable if not is_bookkeeping(column) and fold(column) not in known]
    if texts := [column for column in texts if _is_text(cells_of(rows, column))]:
        likely = max(texts, key=lambda column: looks_like_relation(cells_of(rows, column)[0]))
        raise InputError(
            f"no column for the relation among {excerpt(sorted(texts), 160)}",
            f"If {excerpt(cells_of(rows, likely)[0])} is one, give the `columns` option (--column "
            f"relation={_typed(likely)}). To read every edge as {UNNAMED}, give --column relation={NO_COLUMN}.",
            file=origin,
        )
    return None


def _typed(column: str) -> str:
    """As it can be typed in a shell."""
    if numbered := re.fullmatch(r"column (\d+)", column):
        return numbered[1]
    return column if re.fullmatch(r"[\w.:-]+", column) else repr(column)


def _is_text(cells: Sequence[str], ids: bool = True) -> bool:
    return not all(
        NUMBER.fullmatch(cell) or DATE.fullmatch(cell) or truth_in(cell) is not None or (not ids and is_bare_id(cell))
        for cell in cells
    )


def _is_unnamed(table: Table) -> bool:
    columns = [table.roles.get(role, "") for role in ENDS]
    return table.given.keys().isdisjoint(ENDS) and all(re.fullmatch(r"(column )?\d+", column) for column in columns)


def _order(table: Table, rows: Rows, reading: Reading) -> tuple[int, int, int]:
    """The places of the head, the relation and the tail. Relations are few, and are seldom ends too."""
    triples = [[as_text(row.get(table.roles[role])).strip() for role in ENDS] for row in rows]
    values = [set(column) for column in zip(*triples, strict=True)]
    likeness = [sum(map(looks_like_relation, each)) / len(each) for each in values]
    place = min((0, 2), key=lambda at: (likeness[at] < 0.5, len(values[at])))
    few, middle, other = values[place], values[1], values[2 - place]
    if len(few) > len(middle) or likeness[1] >= 0.3:
        return 0, 1, 2
    order = (1, 0, 2) if place == 0 else (0, 2, 1)
    has_shared_ends = len(middle & other) > max(2, len(middle) / 10) and not few & (middle | other)
    is_lopsided = len(rows) >= 6 and 2 * len(few) <= len(middle) and (2 * len(middle) >= len(rows) or len(middle) > 200)
    readings = [(" | ".join(triples[0][at] for at in each), _flags(table, each)) for each in ((0, 1, 2), order)]
    if likeness[place] >= 0.5 or (has_shared_ends and 2 * len(few) <= len(middle)):
        where = "first" if place == 0 else "last"
        reading.warn(f"The relation is taken to stand {where}: {readings[1][0]}. If not, give {readings[0][1]}.")
        return order
    if is_lopsided and len(few) > 1:
        remedy = "Give the `columns` option: " + ", or ".join(f"{flags} for {fact}" for fact, flags in readings) + "."
        raise InputError("the rows could be read two ways as head | relation | tail", remedy, file=table.origin)
    return 0, 1, 2


def _flags(table: Table, order: Sequence[int]) -> str:
    numbers = [table.columns.index(table.roles[ENDS[at]]) + 1 for at in order]
    return " ".join(f"--column {role}={number}" for role, number in zip(ENDS, numbers, strict=True))


def _check_first_row(table: Table, rows: Rows, reading: Reading) -> None:
    """A header of the user's own words shares no cell with the rows below it."""
    if table.header_line or reading.options.header is not None or len(rows) < 2:
        return
    first = [as_text(rows[0].get(table.roles[role])).strip() for role in ENDS]
    below = {cell for role in ENDS for cell in cells_of(rows[1:], table.roles[role])}
    if not below.isdisjoint(first) or looks_like_relation(first[1]):
        return
    remedy = "Give --header if it names the columns, or --no-header if it is a fact (`header` in params.yaml)."
    is_usual = fold(first[1]) in ("interaction", "link", "edge", "verb", "rel", "property", "attribute", "relationtype")
    if is_usual or sum(bool(_COLUMN_WORDS.search(relation_words(cell))) for cell in first) >= 2:
        raise InputError(f"the first row, {' | '.join(first)}, could be a header or a fact", remedy, file=table.origin)
    if len(rows) > 5 and min(Counter(cells_of(rows[1:], table.roles["relation"])).values(), default=0) > 1:
        reading.warn(f"The first row, {' | '.join(first)}, is read as a fact, but is unlike the others. {remedy}")


def _with_ends(table: Table, rows: Rows) -> dict[str, str]:
    roles = dict(table.roles)

    def are_dates(ends: Mapping[str, str]) -> bool:
        return all(DATE.fullmatch(cell) for end in ("head", "tail") for cell in cells_of(rows, ends[end]))

    pairs = [{role: table.columns[at] for role, at in pair.items()} for pair in paired_ends(table.columns)]
    if table.given.keys().isdisjoint(("head", "tail")) and are_dates(roles):  # noqa: SIM102
        if better := next((pair for pair in pairs if not are_dates(pair)), None):
            roles = {role: column for role, column in roles.items() if not role.startswith(("head", "tail"))} | better
    found = TRIPLES.together(table.columns)
    for end in ENDS:
        key, kind = f"{end}_id", f"{end}_type"
        if end in table.given and (end not in found or table.columns[found[end]] != roles.get(end)):
            roles = {role: column for role, column in roles.items() if role not in (key, kind) or role in table.given}
        # SPARQL's label is a name, but Neo4j's is a type.
        elif key in roles and fold(roles[end]).endswith("label") and table.given.keys().isdisjoint((end, key)):
            labels, keys = (set(cells_of(rows, roles[role])) for role in (end, key))
            if len(labels) < len(keys) and not any(iri_in(cell) or is_bare_id(cell) for cell in keys):
                roles |= {kind: roles[end], end: roles.pop(key)}
    return roles


def _with_relation(table: Table, rows: Rows, roles: dict[str, str]) -> dict[str, str]:
    is_usual = fold(roles.get("relation", "label")) in NAMES["relation"] and "relation_id" not in roles
    if "relation" not in table.given and is_usual:
        roles.pop("relation", None)
        free = [column for column in table.columns if column not in roles.values()]
        if column := relation_column(free, rows, table.origin):
            roles["relation"] = column
    if "relation" not in roles and "description" not in table.given:
        roles |= next(({"description": column} for column in table.columns if fold(column) == "description"), {})
    return roles


def _with_truth(table: Table, roles: dict[str, str], reading: Reading) -> dict[str, str]:
    """Benchmarks for classifying triples mark the false ones, which may all come last."""
    if "truth" in table.given:
        return roles
    is_bare = table.columns[0] == "column 1" and not table.header_line
    free = [column for column in table.columns if column not in roles.values()]
    if is_bare and "weight" not in table.given:
        free += [roles["weight"]] if "weight" in roles else []
    for column in (column for column in free if is_bare or fold(column) in _TRUTH):
        seen = Counter[bool | None]()
        for _, record in reading.looking_ahead(table.records()):
            if cell := as_text(record.get(column)).strip():
                seen[truth_in(cell)] += 1
            # Under a name that says so, a few odd cells are faults, to be named. With no name they make it a weight.
            if seen[None] > (0 if is_bare else 100 + seen.total() / 5):
                break
        if seen[None] <= (0 if is_bare else seen.total() / 5) and seen[fold(column) in NEGATIONS]:
            flag = f"weight={_typed(column)}" if is_bare else f"truth={NO_COLUMN}"
            reading.warn(
                f"Rows that '{column}' marks as false are left out. If it means otherwise, give --column {flag}."
            )
            return {role: each for role, each in roles.items() if each != column} | {"truth": column}
        if is_bare and seen.keys() == {True}:
            return {role: each for role, each in roles.items() if each != column} | {"truth": column}
    return roles
