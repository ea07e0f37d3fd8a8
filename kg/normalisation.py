"""Edges with normal names and both ids, less the empty ones and the self-loops: one at a time, or as columns."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, islice

import pyarrow as pa
import pyarrow.compute as pc

from kgnli.kg.edges import EDGES, Edge
from kgnli.kg.text import concept_name, tidy

_GATHERED_AT_ONCE = 16_384
_PLAIN_NAME = r"^[!-@a-~]+(_[!-@a-~]+)*$"  # Lower-case ASCII with single underscores inside, as most of ConceptNet.


def clean(edges: Iterable[Edge], dropped: Counter[str]) -> Iterator[Edge]:
    for head, relation, tail, weight, head_id, tail_id in edges:
        name = concept_name(head)
        if relation is None or tail is None:
            if name:
                yield Edge(name, None, None, weight, tidy(head))
            continue
        other, relation = concept_name(tail), relation if relation.isalpha() and relation.isascii() else tidy(relation)
        if not (name and relation and other):
            dropped["empty cell"] += 1
        elif name == other:
            dropped["self-loop"] += 1
        else:
            yield Edge(name, relation, other, weight, head_id or head.strip(), tail_id or tail.strip())


def clean_batches(stream: Iterable[Edge | pa.RecordBatch], dropped: Counter[str]) -> Iterator[pa.RecordBatch]:
    """What `clean` gives, in batches of which none is empty. The stream's own batches have no nulls."""
    for is_batch, run in groupby(stream, lambda each: isinstance(each, pa.RecordBatch)):
        if is_batch:
            yield from filter(len, (_clean_columns(batch, dropped) for batch in run))
            continue
        edges = clean(run, dropped)
        while rows := list(islice(edges, _GATHERED_AT_ONCE)):
            yield pa.record_batch(list(zip(*rows, strict=True)), schema=EDGES)


def for_each_distinct(convert: Callable[[str], object], texts: pa.Array, kind: pa.DataType) -> pa.Array:
    found = texts.dictionary_encode()
    return pa.array(map(convert, found.dictionary.to_pylist()), kind).take(found.indices)


def _clean_columns(batch: pa.RecordBatch, dropped: Counter[str]) -> pa.RecordBatch:
    head, relation, tail = (
        _names(batch["head"]),
        for_each_distinct(tidy, batch["relation"], pa.string()),
        _names(batch["tail"]),
    )
    filled = pc.greater(pc.min_element_wise(*map(pc.binary_length, (head, relation, tail))), 0)
    kept = pc.and_(filled, pc.not_equal(head, tail))
    dropped["empty cell"] += filled.false_count
    dropped["self-loop"] += filled.true_count - kept.true_count
    return pa.record_batch([head, relation, tail, *batch.columns[3:]], schema=EDGES).filter(kept)


def _names(texts: pa.Array) -> pa.Array:
    unusual = pc.invert(pc.match_substring_regex(texts, _PLAIN_NAME))
    named = for_each_distinct(concept_name, texts.filter(unusual), pa.string())
    return pc.replace_with_mask(pc.replace_substring(texts, "_", " "), unusual, named)
