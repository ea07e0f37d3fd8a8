"""Primary and foreign keys: those that are declared, and those that names and values show."""

import re
from collections.abc import Iterator, Mapping

import pyarrow.compute as pc

from kgnli.io.tables.layout import fold
from kgnli.kg.formats.base import Reading
from kgnli.kg.formats.naming import is_key_name, is_same_type, name_columns, stands_for
from kgnli.kg.formats.relational.tables import DataTable, ForeignKey
from kgnli.kg.text import relation_words

Tables = Mapping[str, DataTable]

_LEAST_FOUND = 0.9  # The share of a foreign key's values that the other table must have.
_KEY_ENDING = re.compile(r" ?(id|key|no|nr|num|number|code|fk|uuid)$")
_OF_ITS_OWN_TABLE = re.compile(r"(parent|manager|supervisor|mentor|boss|spouse|previous|next|reports to)\b")


def settle_keys(tables: Tables, reading: Reading) -> None:
    """Afterwards each foreign key names a table and columns that are there."""
    for table in tables.values():
        table.primary_key = table.primary_key or _own_key(table)
    for table in tables.values():
        table.foreign_keys = list(dict.fromkeys(_resolved(table, tables, reading)))
    if len(tables) > 1:
        referable = [(table, column) for table in tables.values() for column in _referable(table)]
    else:
        referable = [(table, column) for table in tables.values() for column in table.primary_key]
    for table in tables.values():
        declared = {column for key in table.foreign_keys for column in key.columns}
        for column in table.columns:
            key = None if column in declared or not table.sample[column] else _found(table, column, referable)
            if key:
                table.foreign_keys.append(key)
                reading.found_keys.append(f"{table.name}.{column} -> {key.table}.{key.referred[0]}")
        table.foreign_keys.sort(key=lambda key: list(table.columns).index(key.columns[0]))


def stem_of(column: str) -> str:
    """`home team` for `home_team_id`."""
    words = relation_words(column)
    is_key = is_key_name(column) or words.endswith((" code", " fk"))
    return _KEY_ENDING.sub("", words).removeprefix("id ").removeprefix("fk ") if is_key else words.removeprefix("id ")


def _own_key(table: DataTable) -> tuple[str, ...]:
    """An id or a code of its own, if that tells the rows apart."""
    columns = list(table.columns)
    declared = {column for key in table.foreign_keys for column in key.columns}
    keys = [each for each in columns if is_key_name(each) or relation_words(each).endswith("code")]
    own = [each for each in keys if not stem_of(each) or stands_for(stem_of(each), table.type) or fold(each) == "code"]
    # In `book_author`, both ids stand for a word of its name.
    is_of_two = len({stem_of(each) for each in own} - {""}) > 1
    own = [each for each in own if not (is_of_two and stem_of(each)) or is_same_type(stem_of(each), table.type)]
    first = columns[:1] if keys == columns[:1] else []
    return next(((each,) for each in (*own, *first) if each not in declared and table.is_unique(each)), ())


def _resolved(table: DataTable, tables: Tables, reading: Reading) -> Iterator[ForeignKey]:
    """SQL's names have no case."""
    by_name = {name.lower(): each for name, each in tables.items()}

    def spelled(columns: tuple[str, ...], holder: DataTable) -> tuple[str, ...]:
        known = {name.lower(): name for name in holder.columns}
        return tuple(known[name.lower()] for name in columns if name.lower() in known)

    for key in table.foreign_keys:
        other = by_name.get(key.table.lower())
        referred = () if other is None else spelled(key.referred or other.primary_key, other)
        columns = spelled(key.columns, table)
        if other is not None and len(referred) == len(columns) == len(key.columns):
            yield ForeignKey(columns, other.name, referred)
        else:
            reading.pass_over("foreign key to a missing table or column", f"{table.name}.{key.columns[0]}")


def _found(table: DataTable, column: str, referable: list[tuple[DataTable, str]]) -> ForeignKey | None:
    """Numbers alone prove nothing, as any small count is some row's id. The best name wins, and a tie is no key."""
    ranked = []
    for other, referred in referable:
        rank = _rank(table, column, other, referred)
        if rank and _holds(other, referred, table, column):
            ranked.append((rank, ForeignKey((column,), other.name, (referred,))))
    ranked.sort(reverse=True)
    is_tie = len(ranked) > 1 and ranked[0][0] == ranked[1][0] and ranked[0][1].table != ranked[1][1].table
    return ranked[0][1] if ranked and not is_tie else None


def _referable(table: DataTable) -> list[str]:
    """Its key, its name and its code, if each is one column that tells the rows apart."""
    named = name_columns(table.type, table.sample, table.sampled)
    codes = [each for each in table.columns if relation_words(each).endswith("code")]
    own = [each for each in codes if not stem_of(each) or stands_for(stem_of(each), table.type) or fold(each) == "code"]
    single = [columns[0] for columns in (table.primary_key, named) if len(columns) == 1]
    return [each for each in dict.fromkeys([*single, *own]) if (each,) == table.primary_key or table.is_unique(each)]


def _rank(table: DataTable, column: str, other: DataTable, referred: str) -> int:
    """How well the names say that the column refers to the other table. 0 is not at all."""
    stem = stem_of(column)
    words = stem.split()
    is_key = (referred,) == other.primary_key
    has_letters = all(any(map(str.isalpha, cell)) for cell in table.sample[column][:50])
    if other is table:
        is_own = is_key and column != referred and bool(words)
        names_it = is_own and len(words) > 1 and is_same_type(words[-1], table.type) and is_key_name(column)
        return 1 if is_own and (names_it or _OF_ITS_OWN_TABLE.match(stem)) else 0
    if (column,) == table.primary_key and (not stem or stands_for(stem, table.type)):
        return 0
    may_refer = has_letters or stem != relation_words(column) or not relation_words(column).endswith("s")
    if may_refer and is_same_type(stem.removesuffix(" name"), other.type):
        return 4
    if is_key and stem and fold(column) == fold(referred) and stands_for(stem, other.type):
        return 3
    is_marked = has_letters or stem != relation_words(column)
    if (
        is_marked
        and words
        and (is_same_type(words[-1], other.type) or (len(stem) > 1 and stands_for(stem, other.type)))
    ):
        return 2
    # Codes such as `OSR` are their own evidence, if there are several.
    return int(is_key and has_letters and len(set(table.sample[column])) > 2)


def _holds(other: DataTable, referred: str, table: DataTable, column: str) -> bool:
    values = table.as_key([column]).drop_null().unique()
    return bool(pc.is_in(values, other.as_key([referred])).true_count >= _LEAST_FOUND * len(values))
