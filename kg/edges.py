"""What a reader gives, and the store is built from."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

import pyarrow as pa


class Edge(NamedTuple):
    """A fact as its source has it; ingest normalises the names. For a plain sentence, `head` alone holds it."""

    head: str
    relation: str | None = None
    tail: str | None = None
    weight: float = 1.0
    head_id: str | None = None  # The source's IRI or id, where that is not just `head`.
    tail_id: str | None = None
    attributes: Mapping[str, str] = MappingProxyType({})  # The row's other cells, such as a source or a date.
    sentence: str | None = None  # The source's own words for a triple.


class Entity(NamedTuple):
    """A thing that edges name by its id. Two of them stay two, though they share a name."""

    id: str
    name: str
    aliases: tuple[str, ...] = ()
    type: str | None = None
    description: str | None = None


class CleanEdge(NamedTuple):
    """An edge as it is stored. `head` and `tail` are concepts, and the fields after the ids are None where plain."""

    head: str
    relation: str | None
    tail: str | None
    weight: float
    head_id: str
    tail_id: str | None = None
    head_name: str | None = None  # Where it is spelled otherwise than the concept.
    tail_name: str | None = None
    head_entity: str | None = None  # The id again, where it is an `Entity`'s.
    tail_entity: str | None = None
    annotation: str | None = None  # JSON, with `attributes` and `sentence`.


CLEAN_EDGES = pa.schema((name, pa.float32() if name == "weight" else pa.string()) for name in CleanEdge._fields)
# Edges as columns, which a built-in reader of large dumps may give in their place, except in a preview.
EDGES = pa.schema(list(CLEAN_EDGES)[: Edge._fields.index("attributes")])
