"""The steps that a query can take, and which can follow which."""

import json
from typing import Any

import numpy as np
import pyarrow as pa

from kgnli.kg.arrays import NO_ID, Ids, distinct, string_buffers
from kgnli.kg.derived import Arrays
from kgnli.kg.union import GraphUnion
from kgnli.kg.values import Kind
from kgnli.retrieval.answers.edges import Edges, gather_edges

MOST_PREDICATES = 1500
MOST_TYPES = 1000
_TYPES_OF_A_STEP = 8
_SAMPLED = 2000
_LEAST_SHARED = 0.02


def build_steps(graphs: GraphUnion) -> Arrays:
    """An arc is a predicate in one direction: `2p` from its head, and `2p + 1` back. A step is an arc to one type."""
    edges = gather_edges(graphs)
    canonical = edges.canonical()
    head, predicate, tail, fact = (np.concatenate(column) for column in zip(*edges.parts, strict=True))
    tail = canonical[tail]
    arc = np.concatenate((2 * predicate, 2 * predicate + 1))
    source = np.concatenate((head, tail))
    target = np.concatenate((tail, head))
    nodes = len(edges.kind)
    arcs = 2 * len(edges.predicates)
    _, kept = np.unique(np.ravel_multi_index((arc, source, target), (max(arcs, 1), nodes, nodes)), return_index=True)
    arrays = {
        "kind": edges.kind,
        "number": edges.number,
        "type": edges.main_types(),
        "canonical": canonical,
        "arc_start": np.searchsorted(arc[kept], np.arange(arcs + 1)),
        "source": source[kept].astype(np.int32),
        "target": target[kept].astype(np.int32),
        "fact": np.tile(fact, 2)[kept].astype(np.int32),
    }
    members = distinct(*(types.astype(np.int64) << 32 | own for own, types in edges.members))
    arrays["type_start"] = np.searchsorted(members >> 32, np.arange(len(edges.types) + 1))
    arrays["members"] = members.astype(np.int32)
    arrays |= _steps(arrays, edges)
    arrays |= _compatibility(arrays, len(edges.types))
    names = {"types": edges.types, "predicates": list(edges.predicates)}
    texts = pa.chunked_array(edges.texts, pa.large_string()).combine_chunks().fill_null("")
    return arrays | string_buffers(texts, "texts") | {"names": np.frombuffer(json.dumps(names).encode(), np.uint8)}


def _commonest(counts: Ids, most: int) -> Ids:
    return np.sort(np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts))])


def _steps(arrays: Arrays, edges: Edges) -> Arrays:
    """A step's sort is its type. Where it has none, it has a sort of its own, after the types."""
    starts = arrays["arc_start"]
    is_usable = np.zeros(len(edges.types) + 1, bool)
    is_usable[_commonest(np.diff(arrays["type_start"]), MOST_TYPES)] = True
    rows = []
    for predicate in _commonest(np.diff(starts)[::2], MOST_PREDICATES).tolist():
        for arc in (2 * predicate, 2 * predicate + 1):
            sources, targets = (arrays[name][starts[arc] : starts[arc + 1]] for name in ("source", "target"))
            types = arrays["type"][targets]
            counts = np.bincount(types[is_usable[types]], minlength=1)
            own = _commonest(counts, _TYPES_OF_A_STEP).tolist()
            is_of_one_type = counts.max() == len(targets)
            for kind in own if is_of_one_type else [*own, NO_ID]:
                chosen = slice(None) if is_of_one_type or kind == NO_ID else types == kind
                shape = _shape(sources[chosen], targets[chosen], arrays, predicate in edges.mixed_units)
                rows.append((arc, kind, kind != NO_ID and not is_of_one_type, *shape))
    names = ("arc", "type", "is_filtered", "from", "to", "is_of_years", "is_ordered", "fan_out", "fan_in")
    columns = [np.array(column) for column in zip(*rows, strict=True)] or [np.empty(0, int)] * len(names)
    steps = {f"step_{name}": column for name, column in zip(names, columns, strict=True)}
    is_own = steps["step_type"] == NO_ID
    sort = np.where(is_own, len(edges.types) + np.cumsum(is_own) - 1, steps["step_type"])
    return steps | {"step_sort": sort, "is_usable": is_usable[:-1]}


def _shape(sources: Ids, targets: Ids, arrays: Arrays, has_mixed_units: bool) -> tuple[Any, ...]:
    """The commonest kinds at its two ends, what its values are, and how many edges a node has at either end."""
    kinds = [
        int(np.bincount(arrays["kind"][ends[:: len(ends) // _SAMPLED + 1]]).argmax()) for ends in (sources, targets)
    ]
    numbers = arrays["number"][sources if kinds[0] else targets]
    is_of_years = max(kinds) == Kind.NUMBER and np.nanmin(numbers) >= 1000 and np.nanmax(numbers) <= 2100
    is_ordered = max(kinds) in (Kind.NUMBER, Kind.DATE) and not has_mixed_units
    return *kinds, is_of_years, is_ordered, len(sources) / len(distinct(sources)), len(targets) / len(distinct(targets))


def _compatibility(arrays: Arrays, types: int) -> Arrays:
    """Which steps leave each sort, and which sorts share nodes. From a value, a step only leads back."""
    from scipy import sparse

    def incidence(rows: list[Ids]) -> Any:
        pointers = np.cumsum([0, *map(len, rows)])
        indices = np.concatenate([np.empty(0, np.int32), *rows])
        return sparse.csr_array(
            (np.ones(len(indices), np.float32), indices, pointers), (len(rows), len(arrays["kind"]))
        )

    members = np.split(arrays["members"], arrays["type_start"][1:-1])[:types]
    members = [own if is_usable else own[:0] for own, is_usable in zip(members, arrays["is_usable"], strict=True)]
    sources = []
    for arc, kind, is_filtered in zip(
        *(arrays[f"step_{name}"] for name in ("arc", "type", "is_filtered")), strict=True
    ):
        own = slice(*arrays["arc_start"][arc : arc + 2])
        chosen = arrays["type"][arrays["target"][own]] == kind if is_filtered else slice(None)
        sources.append(distinct(arrays["source"][own][chosen]))
        if kind == NO_ID:
            members.append(distinct(arrays["target"][own]))
    sorts = incidence(members)
    is_typed = np.arange(len(members)) < types

    def meet(others: list[Ids]) -> np.ndarray:
        """Without types, a few shared nodes are only things of one name, such as a person and a film about them."""
        smaller = np.minimum.outer(list(map(len, members)), list(map(len, others)))
        return np.asarray((sorts @ incidence(others).T).toarray() > _LEAST_SHARED * smaller * ~is_typed[:, None])

    exits = meet(sources)
    overlaps = meet(members)
    for step in np.flatnonzero(arrays["step_to"] != Kind.ENTITY):
        sort = arrays["step_sort"][step]
        exits[sort] = arrays["step_arc"] == arrays["step_arc"][step] ^ 1
        overlaps[sort] = overlaps[:, sort] = False
        overlaps[sort, sort] = True
    return {"exits": exits, "overlaps": overlaps}
