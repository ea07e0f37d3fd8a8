"""The nodes and facts of a graph that get vectors."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kgnli.io.errors import InputError
from kgnli.kg.arrays import NO_ID, Ids, distinct, taken
from kgnli.kg.schema import TYPE_RELATIONS
from kgnli.kg.store import Graph
from kgnli.kg.union import GraphUnion
from kgnli.kg.values import Kind


class Numbered(NamedTuple):
    """A row is a place among the vectors. The entities' come before the values'."""

    nodes: Ids  # Each row's, in the union.
    entities: int
    relations: list[str]
    facts: Ids  # (facts, 3): a head's row, a relation and a tail's row.
    ids: Ids  # Of those facts in the union.


def numbered(graphs: GraphUnion) -> Numbered:
    """A value that only one fact has says nothing of any other, and is left out with that fact."""
    ids = graphs.triples
    heads, tails = (graphs.node_at(end)[ids] for end in ("head", "tail"))
    kind = graphs.nodes.kind
    is_kept = (kind[tails] == Kind.ENTITY) | (np.bincount(tails, minlength=len(kind))[tails] > 1)
    if not is_kept.any():
        cause = "the KG has no fact that joins two entities, or whose value another fact has too"
        raise InputError(cause, "Embeddings need a graph of triples.")
    ids, heads, tails = ids[is_kept], heads[is_kept], tails[is_kept]
    nodes = distinct(heads, tails)
    nodes = nodes[np.argsort(kind[nodes] != Kind.ENTITY, kind="stable")]
    row_of = np.zeros(len(kind), np.int64)
    row_of[nodes] = np.arange(len(nodes))
    keys, first, key_of = np.unique(graphs.relation_keys, return_index=True, return_inverse=True)
    used, relations = np.unique(key_of[graphs.relation[ids]], return_inverse=True)
    facts = np.column_stack((row_of[heads], relations, row_of[tails]))
    # Facts that differ only in their qualifiers are one here.
    _, kept = np.unique(np.ravel_multi_index(tuple(facts.T), (len(nodes), len(keys), len(nodes))), return_index=True)
    names = [graphs.relations[at] for at in first[used].tolist()]
    return Numbered(nodes, int((kind[nodes] == Kind.ENTITY).sum()), names, facts[kept], ids[kept])


def described(graphs: GraphUnion, nodes: Ids) -> pa.Table:
    """Their `id`, `name` and `type`, from the first KG that has each. A value's type is its kind."""
    tables = pa.concat_tables(map(_described, graphs.graphs))
    own = np.concatenate([numbering[:-1] for numbering in graphs.nodes.numbering])
    _, first = np.unique(own, return_index=True)
    table = tables.take(first)
    stating = np.isin([*graphs.relation_keys, ""], TYPE_RELATIONS)[graphs.relation]
    classes = np.full(len(table), NO_ID)
    classes[graphs.node_at("head")[stating][::-1]] = graphs.node_at("tail")[stating][::-1]
    types = pc.coalesce(table["type"], taken(table["name"].combine_chunks(), classes))
    return table.set_column(2, "type", types).take(nodes)


def _described(graph: Graph) -> pa.Table:
    nodes = graph.nodes
    is_entity = graph.node_kind == Kind.ENTITY
    names = pc.if_else(
        is_entity, graph.spellings.take(nodes["spelling"]), graph.texts("spellings").take(nodes["spelling"])
    )
    ids = pc.coalesce(taken(graph.texts("ids"), nodes["id"].to_numpy()), names)
    first = pc.list_slice(nodes["types"], 0, 1)
    places = np.full(len(nodes), NO_ID)
    places[first.value_parent_indices().to_numpy()] = np.arange(len(first.flatten()))
    kinds = pa.array([None if kind == Kind.ENTITY else kind.name.lower() for kind in Kind], pa.string())
    types = pc.coalesce(kinds.take(graph.node_kind), taken(first.flatten().cast(pa.string()), places))
    return pa.table({"id": ids.cast(pa.string()), "name": names.cast(pa.string()), "type": types})


def type_numbers(table: pa.Table) -> Ids:
    """NO_ID for none."""
    return np.asarray(table["type"].combine_chunks().dictionary_encode().indices.fill_null(NO_ID))
