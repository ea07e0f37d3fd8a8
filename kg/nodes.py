"""Numbering the ends of facts as nodes: entities and values, in the order of their concepts."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from kgnli.kg.arrays import NO_ID, Ids, mapping_of
from kgnli.kg.literals import AS_ENTITY, READINGS


class End(NamedTuple):
    """The head or the tail of each fact."""

    concept: Ids
    entity: Ids  # NO_ID where the source has no more of it than a name.
    reading: Ids | int = AS_ENTITY


class Nodes(NamedTuple):
    concept: Ids
    entity: Ids
    head: Ids  # Of each fact.
    tail: Ids


def number_nodes(concepts: int, concept_of_entity: Ids, head: End, tail: End) -> Nodes:
    """Every entity is a node, with facts or without. A bare name stands for the one entity that has it, if any."""
    entities = len(concept_of_entity)
    only_entity = np.full(concepts + 1, NO_ID, np.int32)
    is_alone = np.bincount(concept_of_entity, minlength=concepts)[concept_of_entity] == 1
    only_entity[concept_of_entity[is_alone]] = np.flatnonzero(is_alone)
    first_entity = concepts * len(READINGS)

    def keys_of(end: End) -> Ids:
        """One for each reading of each concept, and after those one for each entity."""
        keys = end.concept * len(READINGS) + end.reading
        if entities:
            is_bare = (end.entity == NO_ID) & (end.reading == AS_ENTITY)
            entity = np.where(is_bare, only_entity[end.concept], end.entity)
            keys = np.where(entity == NO_ID, keys, first_entity + entity)
        return np.where(end.concept == NO_ID, NO_ID, keys)

    head_keys = keys_of(head)
    tail_keys = keys_of(tail)
    is_used = np.zeros(first_entity + entities + 1, bool)
    is_used[head_keys] = True
    is_used[tail_keys] = True
    bare = np.flatnonzero(is_used[:first_entity])
    keys = np.append(bare, first_entity + np.arange(entities))
    concept = np.append(bare // len(READINGS), concept_of_entity).astype(np.int32)
    order = np.argsort(concept, kind="stable")
    node_of_key = np.full(len(is_used), NO_ID, np.int32)
    node_of_key[keys[order]] = np.arange(len(order))
    entity = np.maximum(keys[order] - first_entity, NO_ID).astype(np.int32)
    return Nodes(concept[order], entity, node_of_key[head_keys], node_of_key[tail_keys])


def node_table(nodes: Nodes, spelling: Ids, entities: pa.RecordBatch, ids: Ids) -> dict[str, pa.Array | Ids]:
    """The store's columns, but for those of values. `ids` points from each entity to its id."""
    places = pa.array(nodes.entity, mask=nodes.entity == NO_ID)
    described = entities.select(["aliases", "types", "description"]).take(places)
    return {
        "concept": nodes.concept,
        "spelling": spelling,
        "id": mapping_of(ids)[nodes.entity],
        **dict(zip(described.schema.names, described.columns, strict=True)),
    }


def commonest_spellings(concept_of_spelling: Ids, concepts: int, *used: Ids) -> Ids:
    """For each concept. Among equals it is the first, which is the one with capitals."""
    counts = sum(np.bincount(each + 1, minlength=len(concept_of_spelling) + 1)[1:] for each in used)
    order = np.argsort(-np.asarray(counts), kind="stable")[::-1]
    commonest = np.full(concepts, NO_ID, np.int32)
    commonest[concept_of_spelling[order]] = order
    return commonest
