"""Edges with normal names and both ids, less the empty ones and the self-loops: one at a time, or as columns."""

import json
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator
from itertools import groupby, islice

import pyarrow as pa
import pyarrow.compute as pc

from kgnli.kg.edges import CLEAN_EDGES, CleanEdge, Edge
from kgnli.kg.file_paths import without_folders
from kgnli.kg.text import concept_name, spelled_name, tidy

_GATHERED_AT_ONCE = 16_384
_PLAIN_NAME = r"^[!-@a-~]+(_[!-@a-~]+)*$"  # Lower-case ASCII with single underscores inside, as most of ConceptNet.


def clean(edges: Iterable[Edge], dropped: Counter[str], entities: Container[str] = ()) -> Iterator[CleanEdge]:
    """A reader adds an entity before it gives an edge of it."""
    for edge in edges:
        head, relation, tail, weight, head_id, tail_id, attributes, sentence = edge
        name = concept_name(head)
        annotation = _annotation(edge) if attributes or sentence else None
        if relation is None or tail is None:
            if name:
                yield CleanEdge(name, None, None, weight, tidy(head), annotation=annotation)
            continue
        other = concept_name(tail)
        relation = relation if relation.isalpha() and relation.isascii() else tidy(relation)
        ends = (
            head_id if head_id and head_id in entities else None,
            tail_id if tail_id and tail_id in entities else None,
        )
        if not (name and relation and other):
            dropped["empty cell"] += 1
        # Ends that are spelled alike may be two things, unless their ids say that they are one, or senses of one word.
        elif name == other and head_id and tail_id and (head_id == tail_id or ends == (None, None)):
            dropped["self-loop"] += 1
        else:
            ids = (head_id or head.strip(), tail_id or tail.strip())
            names = (_name(head, name), _name(tail, other))
            yield CleanEdge(name, relation, other, weight, *ids, *names, *ends, annotation)


def clean_batches(
    stream: Iterable[Edge | pa.RecordBatch], dropped: Counter[str], entities: Container[str] = ()
) -> Iterator[pa.RecordBatch]:
    """What `clean` gives, in batches of which none is empty. The stream's own batches have no nulls."""
    for is_batch, run in groupby(stream, lambda each: isinstance(each, pa.RecordBatch)):
        if is_batch:
            yield from filter(len, (_clean_columns(batch, dropped) for batch in run))
            continue
        edges = clean(run, dropped, entities)
        while rows := list(islice(edges, _GATHERED_AT_ONCE)):
            yield pa.record_batch(list(zip(*rows, strict=True)), schema=CLEAN_EDGES)


def for_each_distinct(convert: Callable[[str], object], texts: pa.Array, kind: pa.DataType) -> pa.Array:
    found = texts.dictionary_encode()
    return pa.array(map(convert, found.dictionary.to_pylist()), kind).take(found.indices)


def _name(text: str, concept: str) -> str | None:
    return None if text == concept or (name := spelled_name(text)) == concept else name


def _annotation(edge: Edge) -> str:
    sentence = edge.sentence and tidy(edge.sentence)
    attributes = without_folders(edge.attributes)
    return json.dumps({"attributes": attributes, "sentence": sentence}, ensure_ascii=False, sort_keys=True)


def _clean_columns(batch: pa.RecordBatch, dropped: Counter[str]) -> pa.RecordBatch:
    head, head_name = _names(batch["head"])
    tail, tail_name = _names(batch["tail"])
    relation = for_each_distinct(tidy, batch["relation"], pa.string())
    nulls = pa.nulls(len(batch), pa.string())
    filled = pc.greater(pc.min_element_wise(*map(pc.binary_length, (head, relation, tail))), 0)
    kept = pc.and_(filled, pc.not_equal(head, tail))
    dropped["empty cell"] += filled.false_count
    dropped["self-loop"] += filled.true_count - kept.true_count
    columns = [head, relation, tail, *batch.columns[3:], head_name, tail_name, nulls, nulls, nulls]
    return pa.record_batch(columns, schema=CLEAN_EDGES).filter(kept)


def _names(texts: pa.Array) -> tuple[pa.Array, pa.Array]:
    """The concepts, and the names that are spelled otherwise."""
    unusual = pc.invert(pc.match_substring_regex(texts, _PLAIN_NAME))
    odd = texts.filter(unusual)
    names = pa.nulls(len(texts), pa.string())
    spelled = for_each_distinct(lambda text: _name(text, concept_name(text)), odd, pa.string())
    if spelled.null_count < len(spelled):
        names = pc.replace_with_mask(names, unusual, spelled)
    concepts = for_each_distinct(concept_name, odd, pa.string())
    return pc.replace_with_mask(pc.replace_substring(texts, "_", " "), unusual, concepts), names
