"""Augmented rows as a run sees them: cut to its k, under its control condition."""

import hashlib
import heapq
import random
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, pairwise, repeat, starmap
from typing import NamedTuple

import pyarrow as pa

from kgnli.nli.links import FIELDS as LINK_FIELDS
from kgnli.nli.links import Link, links_of, moved
from kgnli.nli.options import RunOptions
from kgnli.retrieval.facts import SIDES

_DONORS = 10_000
_CONCEPTS = ["premise_concepts", "hypothesis_concepts"]


class FactView(NamedTuple):
    head: str | None
    relation: str | None
    tail: str | None
    sentence: str
    side: str


class Example(NamedTuple):
    premise: str
    hypothesis: str
    label: str | None
    facts: Sequence[FactView] = ()
    concepts: Sequence[Sequence[str]] = ((), ())  # The premise's and the hypothesis's.
    links: Sequence[Link] = ()  # The facts again, at their words, for the models that take them so.


def columns_for(options: RunOptions) -> list[str]:
    fields = LINK_FIELDS if options.has("links") else FactView._fields
    known = _CONCEPTS if options.has("concepts") else [f"knowledge.list.element.{field}" for field in fields]
    return ["premise", "hypothesis", "label", *(known if options.reads_facts else [])]


def examples_of(rows: pa.Table | pa.RecordBatch, options: RunOptions, per_side: bool = False) -> list[Example]:
    """With `per_side`, as for `heuristic`, k counts each side's facts on their own."""
    texts = [rows[name].to_pylist() for name in ("premise", "hypothesis", "label")]
    if _CONCEPTS[0] in rows.schema.names:
        # One hop gives a side thousands of concepts, and all pairs draw on the same few.
        sides = ([tuple(map(sys.intern, names)) for names in rows[column].to_pylist()] for column in _CONCEPTS)
        return list(map(Example, *texts, repeat(()), zip(*sides, strict=True)))
    if "knowledge" not in rows.schema.names:
        return list(map(Example, *texts))
    knowledge = pa.table(rows)["knowledge"].combine_chunks().flatten()
    facts = list(map(FactView, *(knowledge.field(name).to_pylist() for name in FactView._fields)))
    kept = ([facts[at] for at in own] for own in _places_kept(rows, options.k, per_side))
    links = links_in(rows, options.k, per_side) if options.has("links") else repeat(())
    return list(map(Example, *texts, kept, repeat(((), ())), links))


def links_in(rows: pa.Table | pa.RecordBatch, k: int | None, per_side: bool) -> Iterator[list[Link]]:
    knowledge = pa.table(rows)["knowledge"].combine_chunks().flatten()
    facts = pa.table({name: knowledge.field(name) for name in LINK_FIELDS}).to_pylist()
    pairs = zip(rows["premise"].to_pylist(), rows["hypothesis"].to_pylist(), strict=True)
    for pair, own in zip(pairs, _places_kept(rows, k, per_side), strict=True):
        yield links_of(pair, [facts[at] for at in own])


def draw(example: Example, seed: int, purpose: str) -> float:
    """A number in [0, 1) from the seed and the example's text, never from its position."""
    digest = hashlib.blake2b(
        f"{seed}|{purpose}|{example.premise}|{example.hypothesis}".encode(), digest_size=6
    ).digest()
    return int.from_bytes(digest) / 2**48


def shuffler(examples: Iterable[Example], seed: int) -> Callable[[Example], Example]:
    """The `shuffled` control: an example gets the facts of another that shares neither of its sentences."""
    donors = heapq.nsmallest(_DONORS, examples, key=lambda example: draw(example, seed, "donor"))

    def shuffled(example: Example) -> Example:
        start = int(draw(example, seed, "receiver") * len(donors))
        for step in range(len(donors)):
            donor = donors[(start + step) % len(donors)]
            if donor.premise != example.premise and (donor.hypothesis != example.hypothesis or not example.hypothesis):
                links = donor.links and moved(donor.links, example[:2], random.Random(draw(example, seed, "words")))
                return example._replace(facts=donor.facts, concepts=donor.concepts, links=links)
        return Example(example.premise, example.hypothesis, example.label)

    return shuffled


def _places_kept(rows: pa.Table | pa.RecordBatch, k: int | None, per_side: bool) -> Iterator[Sequence[int]]:
    """For each row, where its first k facts stand among all the rows' facts."""
    knowledge = pa.table(rows)["knowledge"].combine_chunks()
    sides = knowledge.flatten().field("side").to_pylist() if per_side else []
    for own in starmap(range, pairwise(accumulate(knowledge.value_lengths().to_pylist(), initial=0))):
        yield [at for side in SIDES for at in [at for at in own if sides[at] == side][:k]] if per_side else own[:k]
