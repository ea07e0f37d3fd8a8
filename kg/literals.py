"""Which tails are values, and how each is to be read. A relation's facts settle that together."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from kgnli.kg.arrays import NO_ID, Ids, ranks_of
from kgnli.kg.values import Kind, ParsedColumn, parse_column

# A name stands for an entity, for a text, or for the first or second of its `Parsed` numbers.
AS_ENTITY, AS_TEXT, AS_FIRST, AS_SECOND = READINGS = range(4)
_MOST = 0.8


class Literals(NamedTuple):
    reading: Ids  # Of each fact's tail.
    parsed: ParsedColumn
    place: Ids  # Of each spelling in `parsed`.


def read_literals(facts: dict[str, np.ndarray], spellings: pa.Array) -> Literals:
    """A reader marks the values that it knows of. In a bare table, they are the tails that look it."""
    relation = facts["relation"]
    tail = facts["tail_spelling"]
    is_literal = facts["is_literal"]
    is_candidate = is_literal | ((facts["tail_id"] == NO_ID) & (tail != NO_ID))
    is_parsed = np.zeros(len(spellings) + 1, bool)
    is_parsed[tail[is_candidate]] = True
    is_parsed[facts["head_spelling"][is_candidate & ~is_literal]] = True
    chosen = np.flatnonzero(is_parsed[:-1])
    # The last text stands for all that are not parsed.
    parsed = parse_column(pa.concat_arrays([spellings.take(chosen), pa.array([""], spellings.type)]))
    place = np.full(len(spellings) + 1, NO_ID, np.int32)
    place[chosen] = ranks_of(np.arange(len(chosen)))[:-1]
    reading = is_literal.astype(np.int8)
    at = np.where(is_candidate, place[tail], NO_ID)
    kind = parsed.kinds[at]
    if (kind == Kind.TEXT).all():
        return Literals(reading, parsed, place)

    relations = int(relation.max()) + 2

    def count(flags: np.ndarray) -> Ids:
        return np.bincount(relation[flags] % relations, minlength=relations)

    total = count(relation != NO_ID)
    is_typed = count((kind == Kind.NUMBER) | (kind == Kind.DATE)) >= _MOST * total
    is_boolean = count(kind == Kind.BOOLEAN) == total
    is_value = np.where(kind == Kind.BOOLEAN, is_boolean[relation], is_typed[relation] & (kind != Kind.TEXT))

    # Numbers that have facts of their own, or that are joined to others like them, are the ids of entities.
    is_head = np.zeros(len(spellings) + 1, bool)
    is_head[facts["head_spelling"]] = True
    is_whole = (parsed.kinds == Kind.NUMBER) & (parsed.numbers[0] % 1 == 0)
    are_ids = 2 * count(is_head[tail] | (is_whole[at] & is_whole[place[facts["head_spelling"]]])) > total
    is_value &= is_literal | ~are_ids[relation]

    has_first, has_second = (np.isfinite(numbers)[at] for numbers in parsed.numbers)
    lead = count(has_second & ~has_first) - count(has_first & ~has_second)
    is_ambiguous = has_first & has_second & (parsed.numbers[0] != parsed.numbers[1])[at]
    takes_second = ~has_first | (is_ambiguous & (lead > 0)[relation])
    reading[is_value] = np.where(takes_second[is_value], AS_SECOND, AS_FIRST)
    # Nothing says whether 03/04/2011 is in March.
    reading[is_value & is_ambiguous & (kind == Kind.DATE) & (lead == 0)[relation]] = AS_TEXT
    return Literals(reading, parsed, place)
