"""What a KG holds: its types, and what each relation joins. It is derived once, at ingest."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel

from kgnli.kg.arrays import NO_ID, Ids, distinct
from kgnli.kg.tables import Tables
from kgnli.kg.values import Kind

TYPE_RELATIONS = ("type", "rdftype", "instanceof", "hastype", "entitytype")  # A bare table gives types by these.
_MOST_TYPES = 10  # In a domain or a range.


class Relation(BaseModel):
    """An end counts under its first type. One that has none counts under its `Kind`, such as `entity` or `number`."""

    facts: int
    heads: int
    tails: int
    domain: dict[str, int]  # The commonest first.
    range: dict[str, int]
    has_one_value: bool  # No head has two tails.
    example: int  # One of its facts.
    extent: tuple[float, float] | None  # The least and the greatest of its numbers.

    @property
    def kind(self) -> Kind:
        """Of most of its tails."""
        commonest = next(iter(self.range))
        return Kind[commonest.upper()] if commonest in (each.name.lower() for each in Kind) else Kind.ENTITY

    @property
    def is_of_years(self) -> bool:
        return self.kind == Kind.NUMBER and self.extent is not None and 1000 <= self.extent[0] <= self.extent[1] <= 2100


class Schema(BaseModel):
    entities: int
    values: int
    types: dict[str, int]  # The commonest first.
    relations: dict[str, Relation]  # Likewise.


def derive_schema(tables: Tables, relations: Sequence[str]) -> Schema:
    facts = tables["facts"]
    nodes = tables["nodes"]
    is_triple = facts["relation"].to_numpy() != NO_ID
    head, relation, tail = (facts[name].to_numpy()[is_triple] for name in ("head", "relation", "tail"))
    names, type_of = first_types(nodes)

    def pairs(ids: Ids, count: int) -> Ids:
        return np.asarray(relation.astype(np.int64) * count + ids)

    def count_distinct(end: Ids) -> list[int]:
        return list(np.bincount(distinct(pairs(end, len(nodes))) // len(nodes), minlength=len(relations)).tolist())

    def count_types(end: Ids) -> list[dict[str, int]]:
        keys, counts = np.unique(pairs(type_of[end], len(names)), return_counts=True)
        found: list[dict[str, int]] = [{} for _ in relations]
        for at in np.argsort(-counts, kind="stable").tolist():
            own, kind = divmod(int(keys[at]), len(names))
            if len(found[own]) < _MOST_TYPES:
                found[own].setdefault(names[kind], int(counts[at]))
        return found

    example = np.zeros(len(relations), np.int64)
    example[relation[::-1]] = np.flatnonzero(is_triple)[::-1]
    counts = np.bincount(relation, minlength=len(relations))
    columns = count_distinct(head), count_distinct(tail), count_types(head), count_types(tail)
    numbers = np.where(nodes["kind"].to_numpy() == Kind.NUMBER, nodes["number"].to_numpy(), np.nan)[tail]
    extents = np.full((2, len(relations)), np.nan)
    np.fmin.at(extents[0], relation, numbers)
    np.fmax.at(extents[1], relation, numbers)
    described = [
        Relation(
            facts=counts[at],
            heads=heads,
            tails=tails,
            domain=domain,
            range=range_,
            has_one_value=counts[at] == heads,
            example=example[at],
            extent=None if np.isnan(extents[0, at]) else tuple(extents[:, at]),
        )
        for at, (heads, tails, domain, range_) in enumerate(zip(*columns, strict=True))
    ]
    values = int(np.count_nonzero(nodes["kind"].to_numpy()))
    is_sentence = np.zeros(len(nodes), bool)
    is_sentence[facts["head"].to_numpy()[~is_triple]] = True
    is_sentence[head] = is_sentence[tail] = False
    sentences = np.count_nonzero(is_sentence)
    types = sorted(pc.value_counts(nodes["types"].flatten()).to_pylist(), key=lambda each: -each["counts"])
    return Schema(
        entities=len(nodes) - values - int(sentences),
        values=values,
        types={each["values"]: each["counts"] for each in types},
        relations={relations[at]: described[at] for at in np.argsort(-counts, kind="stable")},
    )


def first_types(nodes: pa.RecordBatch) -> tuple[list[str], Ids]:
    """The names of the kinds and the types, and each node's number among them."""
    first = pc.list_slice(nodes["types"], 0, 1)
    found = first.flatten().dictionary_encode()
    type_of = nodes["kind"].to_numpy().astype(np.int32)
    type_of[first.value_parent_indices().to_numpy()] = len(Kind) + found.indices.to_numpy()
    return [*(kind.name.lower() for kind in Kind), *found.dictionary.to_pylist()], type_of
