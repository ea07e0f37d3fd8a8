"""Augmented rows as a run sees them: cut to its k, under its control condition."""

import hashlib
import heapq
import sys
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, pairwise, repeat
from typing import NamedTuple

import pyarrow as pa

from nli.options import RunOptions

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


def columns_for(options: RunOptions) -> list[str]:
    known = _CONCEPTS if options.has("concepts") else [f"knowledge.list.element.{field}" for field in FactView._fields]
    return ["premise", "hypothesis", "label", *(known if options.reads_facts else [])]


def examples_of(rows: pa.Table | pa.RecordBatch, k: int | None = None, per_side: bool = False) -> list[Example]:
    """With `per_side`, as for `heuristic`, k counts each side's facts on their own."""
    texts = [rows[name].to_pylist() for name in ("premise", "hypothesis", "label")]
    if _CONCEPTS[0] in rows.schema.names:
        # One hop gives a side thousands of concepts, and all pairs draw on the same few.
        sides = ([tuple(map(sys.intern, names)) for names in rows[column].to_pylist()] for column in _CONCEPTS)
        return list(map(Example, *texts, repeat(()), zip(*sides, strict=True)))
    if "knowledge" not in rows.schema.names:
        return list(map(Example, *texts))
    knowledge = pa.table(rows)["knowledge"].combine_chunks()
    facts = list(map(FactView, *(knowledge.flatten().field(name).to_pylist() for name in FactView._fields)))
    bounds = pairwise(accumulate(knowledge.value_lengths().to_pylist(), initial=0))
    return list(map(Example, *texts, (_cut(facts[start:stop], k, per_side) for start, stop in bounds)))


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
                return example._replace(facts=donor.facts, concepts=donor.concepts)
        return Example(example.premise, example.hypothesis, example.label)

    return shuffled


def _cut(facts: list[FactView], k: int | None, per_side: bool) -> list[FactView]:
    if not per_side:
        return facts[:k]
    return [fact for side in ("premise", "hypothesis") for fact in [f for f in facts if f.side == side][:k]]
