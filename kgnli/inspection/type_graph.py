"""A KG's types and the relations between them, laid out for a picture."""

from typing import Any

import networkx
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from kgnli.inspection.figure import layout
from kgnli.kg.arrays import NO_ID, Ids
from kgnli.kg.schema import first_types
from kgnli.kg.store import Graph
from kgnli.kg.values import Kind

_MOST_TYPES = 24
_SHARED = 0.5  # Of the entities at one end of a relation, for them to be of a kind with those at another.


def type_graph(graph: Graph) -> dict[str, Any]:
    """Entities with no type are grouped by the relations that they have, and a group is named for its first two."""
    rows = np.flatnonzero((graph.relation != NO_ID) & (graph.node_kind[graph.columns["tail"]] == Kind.ENTITY))
    relation = graph.relation[rows]
    nodes = np.concatenate((graph.columns["head"][rows], graph.columns["tail"][rows]))
    names, kind = first_types(graph.nodes)
    names = names[len(Kind) :]
    counts = [graph.schema.types[name] for name in names]
    kinds = kind[nodes].astype(np.int64) - len(Kind)
    untyped = np.flatnonzero(kinds < 0)
    groups = _groups(nodes[untyped], np.concatenate((2 * relation, 2 * relation + 1))[untyped])
    kinds[untyped] = len(names) + groups
    types: list[dict[str, Any]] = [
        {"name": name, "label": name, "count": count} for name, count in zip(names, counts, strict=True)
    ]
    for group in range(groups.max(initial=-1) + 1):
        members, facts = np.unique(nodes[untyped[groups == group]], return_counts=True)
        commonest = map(graph.name_of, members[np.argsort(-facts, kind="stable")[:2]].tolist())
        types.append({"name": None, "label": f"{', '.join(commonest)}, …", "count": len(members)})
    heads, tails = kinds.reshape(2, -1)
    shape = len(types) or 1, len(graph.relations) or 1, len(types) or 1
    keys, facts = np.unique(np.ravel_multi_index((heads, relation, tails), shape), return_counts=True)
    drawn = sorted(range(len(types)), key=lambda at: -types[at]["count"])[:_MOST_TYPES]
    edges = [
        {"head": int(head), "relation": graph.relations[own], "tail": int(tail), "facts": int(count)}
        for head, own, tail, count in zip(*np.unravel_index(keys, shape), facts, strict=True)
        if head in drawn and tail in drawn
    ]
    picture = networkx.Graph((each["head"], each["tail"]) for each in edges)
    picture.add_nodes_from(drawn)
    placed = [{"key": key, "at": at, **types[int(key)]} for key, at in layout(picture).items()]
    return {"types": placed, "edges": edges, "types_left_out": len(types) - len(placed)}


def _groups(nodes: Ids, ends: Ids) -> Ids:
    """For each of these ends of facts."""
    if not len(nodes):
        return np.empty(0, np.int64)
    _, places = np.unique(ends, return_inverse=True)
    has = sparse.csr_array((np.ones(len(nodes), bool), (places, nodes))).astype(np.float32)
    shared = (has @ has.T).toarray()
    sizes = shared.diagonal().copy()
    np.fill_diagonal(shared, 0)
    # Each end joins one other at most, or a mixed one, such as tags, would bridge them all.
    is_alike = np.eye(len(sizes), dtype=bool)[shared.argmax(axis=1)] & (shared > _SHARED * sizes[:, None])
    return np.asarray(connected_components(is_alike, directed=False)[1][places])
