"""Augmented rows as a run sees them: cut to its k, in the form that its model reads."""

import sys
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise, repeat, starmap
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kgnli.nli.links import FIELDS as LINK_FIELDS
from kgnli.nli.links import Link, links_of
from kgnli.nli.options import Condition
from kgnli.retrieval.facts import SIDES

TEXTS = ["premise", "hypothesis", "label"]
_CONCEPTS = ["premise_concepts", "hypothesis_concepts"]

Rows: TypeAlias = pa.Table | pa.RecordBatch


class FactView(NamedTuple):
    head: str | None
    relation: str | None
    tail: str | None
    sentence: str
    side: str
    mentions: int = 0  # Bits, from the lowest: the premise names its head, or its tail; the hypothesis does.


MENTIONS = 16
_STORED = FactView._fields[:-1]


class Example(NamedTuple):
    premise: str
    hypothesis: str
    label: str | None
    facts: Sequence[FactView] = ()
    concepts: Sequence[Sequence[str]] = ((), ())  # The premise's and the hypothesis's.
    links: Sequence[Link] = ()  # The facts again, at their words, for the models that take them so.


def columns_for(condition: Condition) -> list[str]:
    if not condition.reads_facts:
        return TEXTS
    if condition.form == "concepts":
        return TEXTS + _CONCEPTS
    fields, chains = (LINK_FIELDS, ["chains"]) if condition.form == "links" else ((*_STORED, "spans"), [])
    return [*TEXTS, *(f"knowledge.list.element.{field}" for field in fields), *chains]


def examples_of(rows: Rows, condition: Condition, per_side: bool = False) -> list[Example]:
    """With each row's own facts. With `per_side`, k counts each side's facts on their own."""
    texts = [rows[name].to_pylist() for name in TEXTS]
    if not condition.reads_facts:
        return list(map(Example, *texts))
    if condition.form == "concepts":
        # One hop gives a side thousands of concepts, and all pairs draw on the same few.
        sides = ([tuple(map(sys.intern, names)) for names in rows[column].to_pylist()] for column in _CONCEPTS)
        return list(map(Example, *texts, repeat(()), zip(*sides, strict=True)))
    knowledge = _knowledge(rows).flatten()
    facts = list(map(FactView, *(knowledge.field(name).to_pylist() for name in _STORED), _mentions(knowledge)))
    kept = ([facts[at] for at in own] for own in _places_kept(rows, condition.k, per_side))
    links = links_in(rows, condition.k, per_side) if condition.form == "links" else repeat(())
    return list(map(Example, *texts, kept, repeat(((), ())), links))


def links_in(rows: Rows, k: int | None, per_side: bool) -> Iterator[list[Link]]:
    knowledge = _knowledge(rows).flatten()
    facts = pa.table({name: knowledge.field(name) for name in LINK_FIELDS}).to_pylist()
    pairs = zip(rows["premise"].to_pylist(), rows["hypothesis"].to_pylist(), strict=True)
    for pair, own, chains in zip(pairs, _places_kept(rows, k, per_side), rows["chains"].to_pylist(), strict=True):
        # A cut for each side moves the facts to which a chain points.
        yield links_of(pair, [facts[at] for at in own], () if per_side else chains)


def facts_kept(rows: Rows, k: int | None, per_side: bool) -> list[list[dict[str, Any]]]:
    """Each row's first k facts, with all their fields."""
    facts = _knowledge(rows).flatten().to_pylist()
    return [[facts[at] for at in own] for own in _places_kept(rows, k, per_side)]


def _mentions(facts: pa.StructArray) -> list[int]:
    """A sentence has no ends, and counts as a head."""
    spans = facts.field("spans").flatten()
    owners = facts.field("spans").value_parent_indices().to_numpy()
    is_sentence = facts.field("relation").is_null().take(owners)
    is_head = pc.or_(pc.is_in(spans.field("role"), pa.array(["head", "both"])), is_sentence)
    is_tail = pc.is_in(spans.field("role"), pa.array(["tail", "both"]))
    shifts = 2 * np.asarray(pc.equal(spans.field("side"), SIDES[1]))
    found = np.zeros(len(facts), int)
    np.bitwise_or.at(found, owners, (np.asarray(is_head) + 2 * np.asarray(is_tail)) << shifts)
    return list(found.tolist())


def _knowledge(rows: Rows) -> pa.ListArray:
    return pa.table(rows)["knowledge"].combine_chunks()


def _places_kept(rows: Rows, k: int | None, per_side: bool) -> Iterator[Sequence[int]]:
    """For each row, where its first k facts stand among all the rows' facts."""
    knowledge = _knowledge(rows)
    sides = knowledge.flatten().field("side").to_pylist() if per_side else []
    for own in starmap(range, pairwise(accumulate(knowledge.value_lengths().to_pylist(), initial=0))):
        yield [at for side in SIDES for at in [at for at in own if sides[at] == side][:k]] if per_side else own[:k]
