"""What a reader gives, and the store is built from."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby, islice
from types import MappingProxyType
from typing import NamedTuple

import pyarrow as pa

from kgnli.kg.qualifiers import is_qualifier, packed
from kgnli.kg.text import tidy

_GATHERED_AT_ONCE = 16_384


class Edge(NamedTuple):
    """A fact as its source has it; ingest normalises the names. For a plain sentence, `head` alone holds it."""

    head: str
    relation: str | None = None
    tail: str | None = None
    weight: float = 1.0
    head_id: str | None = None  # The source's IRI or id, where that is not just `head`.
    tail_id: str | None = None
    attributes: Mapping[str, str] = MappingProxyType(
        {}
    )  # Qualifiers, such as a date, unless their names say otherwise.
    sentence: str | None = None  # The source's own words for a triple.
    is_directed: bool = True
    is_literal: bool = False  # The tail is a value, and no entity.
    provenance: Mapping[str, str] = MappingProxyType({})  # Attributes that are no part of what the fact says.


class Entity(NamedTuple):
    """A thing that edges name by its id. Two of them stay two, though they share a name."""

    id: str
    name: str
    aliases: tuple[str, ...] = ()
    types: tuple[str, ...] = ()
    description: str | None = None


# Edges and entities as columns, which a built-in reader of large sources may give in their place. A batch of edges
# may lack any column after the third, and its texts may be dictionary-encoded.
EDGES = pa.schema(
    [
        *((name, pa.string()) for name in ("head", "relation", "tail")),
        ("weight", pa.float32()),
        *((name, pa.string()) for name in ("head_id", "tail_id", "qualifiers", "provenance", "sentence")),
        ("is_directed", pa.bool_()),
        ("is_literal", pa.bool_()),
    ]
)
ENTITIES = pa.schema(
    [
        ("id", pa.large_string()),
        ("name", pa.large_string()),
        ("aliases", pa.list_(pa.string())),
        ("types", pa.list_(pa.string())),
        ("description", pa.large_string()),
    ]
)


def edge_batches(stream: Iterable[Edge | pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for is_batch, run in groupby(stream, lambda each: isinstance(each, pa.RecordBatch)):
        if is_batch:
            yield from run
            continue
        while edges := list(islice(run, _GATHERED_AT_ONCE)):
            yield _as_batch(edges)


def entity_table(entities: Iterable[Entity]) -> pa.Table:
    return pa.table(list(zip(*entities, strict=True)) or [()] * len(ENTITIES), schema=ENTITIES)


def _packed_attributes(edge: Edge) -> tuple[str | None, str | None]:
    """The qualifiers and the provenance. A plain sentence says all that it has to."""
    if not (edge.attributes or edge.provenance):
        return None, None
    qualifiers = {name: text for name, text in edge.attributes.items() if edge.relation and is_qualifier(name)}
    others = {name: text for name, text in edge.attributes.items() if name not in qualifiers}
    return packed(qualifiers), packed({**others, **edge.provenance})


def _as_batch(edges: list[Edge]) -> pa.RecordBatch:
    *triples, _, sentences, is_directed, is_literal, _ = zip(*edges, strict=True)
    qualifiers, provenance = zip(*map(_packed_attributes, edges), strict=True)
    tidied = [tidy(each) or None if each else None for each in sentences]
    return pa.record_batch([*triples, qualifiers, provenance, tidied, is_directed, is_literal], schema=EDGES)
