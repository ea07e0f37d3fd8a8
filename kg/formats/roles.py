"""Which of a table's columns hold a fact's parts, where only their cells can tell."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from kgnli.io.errors import InputError, excerpt
from kgnli.io.flags import bracketed, flag
from kgnli.io.tables.layout import NO_COLUMN, Table, fold
from kgnli.io.tables.records import as_text
from kgnli.kg.formats.base import Reading
from kgnli.kg.formats.cells import Rows, cells_of, looks_like_relation, truth_in
from kgnli.kg.formats.columns import DATE, ENDS, NAMES, NUMBER, TRIPLES, paired_ends
from kgnli.kg.formats.denials import OPPOSITES, PERHAPS_NEGATIONS, is_truth_mark, property_name
from kgnli.kg.formats.unnamed_columns import check_first_row, check_no_edge_list, check_relations, order_of
from kgnli.kg.identifiers import iri_in, is_bare_id

UNNAMED = "RelatedTo"
_LABELS = ("label", "goldlabel", "gold")
# A column of ones and zeros under one of these names may mark the false rows, or say something else of each fact.
_PERHAPS_TRUTH = (*_LABELS, "correct", "iscorrect", "valid", "isvalid", "class", "positive", "ispositive", "holds",
                  "plausible", "y", "target", *PERHAPS_NEGATIONS)  # fmt: skip
# What an exporter writes for its own use.
_BOOKKEEPING = re.compile(
    r"|(edge|humanreadable|tripletsource)?id|key|index|unnamed:0|indexlevel0|textunitids|\w*degree|\w*embedding"
    r"|undirected|directed|suid|selected|shared(name|interaction)|truncate"
)
_DIRECTIONS = {"directed", "undirected", "mixed", "mutual"}
_LONGEST_SENTENCE = 300  # Characters. A longer `text` is the passage that a fact was found in.
_CYPHER_ENDS = (("a", "b"), ("n", "m"), ("n1", "n2"), ("s", "o"), ("s", "t"), ("h", "t"), ("source", "target"))
_SAMPLE = 2000


def is_bookkeeping(column: str) -> bool:
    return bool(_BOOKKEEPING.fullmatch(fold(column)))


def unused_columns(columns: Sequence[str], rows: Rows, reading: Reading) -> set[str]:
    """Those that are no attributes of a fact, though they have no role."""
    reads_truth = reading.options.columns.get("truth") != NO_COLUMN
    return {
        column
        for column in columns
        if is_bookkeeping(column)
        or (reads_truth and is_truth_mark(column))
        or (fold(column) == "type" and says_direction(rows, column))
    }


def sentence_column(columns: Sequence[str], rows: Rows) -> str | None:
    """The one that puts each triple in the source's own words."""
    by_name = {property_name(column): column for column in reversed(columns)}
    for name in ("sentence", "fact", "text"):
        cells = cells_of(rows, by_name.get(name, "")) if name in by_name else []
        is_prose = 2 * sum(" " in cell or not cell.isascii() for cell in cells) > len(cells)
        if is_prose and (name != "text" or max(map(len, cells)) <= _LONGEST_SENTENCE):
            return by_name[name]
    return None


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
        check_no_edge_list(tables[largest], samples[largest])
        order = order_of(tables[largest], samples[largest], reading)
    done = []
    for at, (table, rows) in enumerate(zip(tables, samples, strict=True)):
        roles = dict(table.roles)
        if at in unnamed:
            roles |= {role: table.roles[ENDS[place]] for role, place in zip(ENDS, order, strict=True)}
            check_relations(replace(table, roles=roles), rows, reading)
            check_first_row(table, rows, reading)
        elif rows:
            if not table.given and "head" not in TRIPLES.find(table.columns):  # `header` put three names in order.
                check_no_edge_list(table, rows)
                check_relations(table, rows, reading)
            roles = _with_relation(table, rows, _with_sentence(table, rows, _with_ends(table, rows)))
        roles = _with_truth(table, roles, reading) if rows else roles
        done.append(replace(table, roles={role: roles[role] for role in NAMES if role in roles}))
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
    texts = [column for column in texts if not is_truth_mark(column)]
    texts = [column for column in texts if _is_text(cells_of(rows, column))]
    if texts:
        likely = max(texts, key=lambda column: looks_like_relation(cells_of(rows, column)[0]))
        raise InputError(
            f"no column for the relation among {excerpt(sorted(texts), 160)}",
            f"If {excerpt(cells_of(rows, likely)[0])} is one, give the `columns` "
            f"option{bracketed('column', f'relation={_typed(likely)}')}. "
            f"To read every edge as {UNNAMED}, give {flag('column')} relation={NO_COLUMN}.",
            file=origin,
        )
    return None


def _typed(column: str) -> str:
    """As it can be typed in a shell."""
    numbered = re.fullmatch(r"column (\d+)", column)
    if numbered:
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


def _with_ends(table: Table, rows: Rows) -> dict[str, str]:
    roles = dict(table.roles)

    def are_dates(ends: Mapping[str, str]) -> bool:
        return all(DATE.fullmatch(cell) for end in ("head", "tail") for cell in cells_of(rows, ends[end]))

    _check_variables(table)
    pairs = [{role: table.columns[at] for role, at in pair.items()} for pair in paired_ends(table.columns)]
    if table.given.keys().isdisjoint(("head", "tail")) and are_dates(roles):
        better = next((pair for pair in pairs if not are_dates(pair)), None)
        if better:
            roles = {role: column for role, column in roles.items() if not role.startswith(("head", "tail"))} | better
    found = TRIPLES.together(table.columns)
    for end in ENDS:
        key = f"{end}_id"
        kind = f"{end}_type"
        if end in table.given and (end not in found or table.columns[found[end]] != roles.get(end)):
            roles = {role: column for role, column in roles.items() if role not in (key, kind) or role in table.given}
        # SPARQL's label is a name, but Neo4j's is a type.
        elif key in roles and fold(roles[end]).endswith("label") and table.given.keys().isdisjoint((end, key)):
            labels, keys = (set(cells_of(rows, roles[role])) for role in (end, key))
            if len(labels) < len(keys) and not any(iri_in(cell) or is_bare_id(cell) for cell in keys):
                roles |= {kind: roles[end], end: roles.pop(key)}
    return roles


def _check_variables(table: Table) -> None:
    """A Cypher result does not show its arrow. `a` usually points to `b`, and the first column to the last."""
    head = table.roles["head"]
    tail = table.roles["tail"]
    variables = tail.partition(".")[0], head.partition(".")[0]
    if "." in head and variables in _CYPHER_ENDS and table.given.keys().isdisjoint(("head", "tail")):
        remedy = (
            f"Give the `columns` option: {flag('column')} head={_typed(tail)} {flag('column')} tail={_typed(head)}, "
            "or the reverse."
        )
        raise InputError(f"either of '{head}' and '{tail}' could be the head", remedy, file=table.origin)


def _with_sentence(table: Table, rows: Rows, roles: dict[str, str]) -> dict[str, str]:
    free = [column for column in table.columns if column not in roles.values()]
    column = None if "sentence" in table.given else sentence_column(free, rows)
    return roles | {"sentence": column} if column else roles


def _with_relation(table: Table, rows: Rows, roles: dict[str, str]) -> dict[str, str]:
    is_usual = fold(roles.get("relation", "label")) in NAMES["relation"] and "relation_id" not in roles
    if "relation" not in table.given and is_usual:
        roles.pop("relation", None)
        free = [column for column in table.columns if column not in roles.values()]
        column = relation_column(free, rows, table.origin)
        if column:
            roles["relation"] = column
    if roles.keys().isdisjoint(("relation", "sentence", "description")) and "description" not in table.given:
        roles |= next(({"description": column} for column in table.columns if fold(column) == "description"), {})
    return roles


def _with_truth(table: Table, roles: dict[str, str], reading: Reading) -> dict[str, str]:
    """Benchmarks for classifying triples mark the false ones, which may come last. None is left out on a guess."""
    if "truth" in table.given:
        return roles
    is_bare = table.columns[0] == "column 1" and not table.header_line
    free = [column for column in table.columns if column not in roles.values()]
    if is_bare and "weight" not in table.given:
        free += [roles["weight"]] if "weight" in roles else []
    for column in (column for column in free if is_bare or fold(column) in _PERHAPS_TRUTH):
        marks = _marks_in(table, column, reading)
        as_truth = {role: each for role, each in roles.items() if each != column} | {"truth": column}
        if marks and marks <= {"true", "false", "yes", "no"} and (is_bare or fold(column) in _LABELS):
            return as_truth
        denying = [mark for mark in marks if truth_in(mark) == (fold(column) in OPPOSITES)]
        if denying:
            keeping = f"weight={_typed(column)}" if column == roles.get("weight") else f"truth={NO_COLUMN}"
            raise InputError(
                f"{excerpt(min(denying))} in '{column}' may mark a row as false, or mean something else",
                f"Give the `columns` option: {flag('column')} truth={_typed(column)} to leave those rows out, "
                f"or {flag('column')} {keeping} to keep them.",
                file=table.origin,
            )
    return roles


def _marks_in(table: Table, column: str, reading: Reading) -> set[str]:
    """Its cells that read as true or false, in lower case. Empty if more than a few do not."""
    marks: set[str] = set()
    seen = Counter[bool]()
    for _, record in reading.looking_ahead(table.records()):
        cell = as_text(record.get(column)).strip().lower()
        if not cell:
            continue
        is_mark = truth_in(cell) is not None
        seen[is_mark] += 1
        if is_mark:
            marks.add(cell)
        elif NUMBER.fullmatch(cell) or seen[False] > 100 + seen.total() / 5:  # Weights, classes or text.
            return set()
    return marks if seen[False] <= seen.total() / 5 else set()
