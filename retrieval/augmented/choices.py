"""Retrieving for each choice of a question. Only the choices' texts are read, never which is right."""

import numpy as np
import pyarrow as pa

from kgnli.retrieval.augmented.schema import KNOWLEDGE
from kgnli.retrieval.facts import SIDES, Pair

CHOICES = "choices"
CHOICE_FACTS = pa.field("choice_facts", pa.list_(KNOWLEDGE.type), nullable=False)


def has_choices(schema: pa.Schema) -> bool:
    """A source's other columns are carried as text, so one that is only named so does not count."""
    return CHOICES in schema.names and pa.types.is_list(schema.field(CHOICES).type)


def queries_of(batch: pa.RecordBatch) -> list[Pair]:
    """The rows' pairs, and after them each pair again with each of its choices at the end of the hypothesis."""
    pairs: list[Pair] = list(zip(*(batch[side].to_pylist() for side in SIDES), strict=True))
    if not has_choices(batch.schema):
        return pairs
    rows = zip(pairs, batch[CHOICES].to_pylist(), strict=True)
    return pairs + [(first, f"{second} {choice}".strip()) for (first, second), choices in rows for choice in choices]


def with_choice_facts(found: pa.RecordBatch, batch: pa.RecordBatch) -> pa.RecordBatch:
    """From what was `found` for `queries_of(batch)`, one row for each of the batch's."""
    if not has_choices(batch.schema):
        return found
    offsets = pa.array(np.append(0, np.cumsum(batch[CHOICES].value_lengths())), pa.int32())
    facts = pa.ListArray.from_arrays(offsets, found[KNOWLEDGE.name].slice(len(batch)), CHOICE_FACTS.type)
    return found.slice(0, len(batch)).append_column(CHOICE_FACTS, facts)
