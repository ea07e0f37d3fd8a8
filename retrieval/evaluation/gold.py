"""Gold facts: reading a cell of them, and finding them in the KGs."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from kgnli.io.errors import InputError, excerpt
from kgnli.io.tables.records import as_cell, parse_json
from kgnli.kg.arrays import Ids
from kgnli.kg.text import concept_name, relation_key, relation_words
from kgnli.kg.union import GraphUnion

Key = tuple[str, ...]
# A pair's gold facts, each under the form in which it is compared, with its text for people.
Gold = dict[Key, str]

_REMEDY = 'Write a list of sentences, or of triples, such as ["dogs bark"] or [["dog", "IsA", "animal"]].'
_READ_AT_ONCE = 65_536


def is_list(cell: Any) -> bool:
    """A column named `gold` may well hold labels instead."""
    return isinstance(cell, list) or (isinstance(cell, str) and cell.lstrip().startswith("["))


def parse_gold(cell: Any, file: object = None, line: int | None = None) -> Gold:
    """From a list, or from its JSON text in a table's cell."""
    if not is_list(cell):
        raise InputError(f"`gold` is {'missing' if cell is None else excerpt(cell)}", _REMEDY, file=file, line=line)
    try:
        facts = parse_json(cell, file, line or 0) if isinstance(cell, str) else cell
    except InputError as error:
        raise InputError(f"`gold` is {error.cause}", _REMEDY, file=file, line=line) from None
    gold = {}
    for fact in facts:
        if isinstance(fact, dict):
            fact = [fact.get(role) for role in ("head", "relation", "tail")]
        is_triple = not isinstance(fact, str) and isinstance(fact, Iterable)
        parts = [as_cell(part) for part in (fact if is_triple else [fact])]
        if len(parts) != (3 if is_triple else 1) or not all(isinstance(part, str) and part.strip() for part in parts):
            raise InputError(f"the gold fact {excerpt(fact)} is no sentence or triple", _REMEDY, file=file, line=line)
        gold[_key(*parts)] = " | ".join(parts)
    return gold


def find_gold(graphs: GraphUnion, wanted: set[Key]) -> dict[int, list[Key]]:
    """The gold facts that each of the KGs' facts is."""
    found = {}
    listed = np.flatnonzero(graphs.first)
    for start in range(0, len(listed), _READ_AT_ONCE):
        ids = listed[start : start + _READ_AT_ONCE]
        for fact, keys in zip(ids.tolist(), keys_of(graphs, ids), strict=True):
            matched = sorted(wanted.intersection(keys))
            if matched:
                found[fact] = matched
    return found


def keys_of(graphs: GraphUnion, ids: Ids) -> Iterator[list[Key]]:
    """A fact may be written as its sentence, in either wording, or by its ends' names or the source's ids for them."""
    columns = graphs.facts(ids).select(["sentence", "head", "relation", "tail", "head_id", "tail_id"]).to_pydict()
    for text, head, relation, tail, head_id, tail_id in zip(*columns.values(), strict=True):
        if relation is None:
            yield [_key(text)]
        else:
            plain = f"{head} {relation_words(relation)} {tail}"
            yield [_key(text), _key(plain), _key(head, relation, tail), _key(head_id, relation, tail_id)]


def _key(*parts: str) -> Key:
    if len(parts) == 1:
        return (concept_name(parts[0]).rstrip(". "),)
    head, relation, tail = parts
    return concept_name(head), relation_key(relation.strip().removeprefix("/r/")), concept_name(tail)
