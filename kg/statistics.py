"""What a KG holds and what was left out of it, as the commands, the API, the service and the tools give that."""

from typing import Any

import numpy as np

from kgnli.kg.arrays import NO_ID
from kgnli.kg.store import Graph
from kgnli.kg.values import Kind


def describe(graph: Graph, top: int = 10) -> dict[str, Any]:
    """The manifest's counts, the schema, and the `top` concepts with the most facts."""
    linked = graph.relation != NO_ID
    is_entity = linked & (graph.node_kind[graph.columns["tail"]] == Kind.ENTITY)
    degree = np.bincount(np.concatenate((graph.head[linked], graph.tail[is_entity])))
    hubs = [at for at in np.argsort(-degree, kind="stable")[:top].tolist() if degree[at]]
    manifest = graph.manifest
    schema = graph.schema
    sentences = graph.sentences(np.array([each.example for each in schema.relations.values()], np.int64))
    named_by = manifest.get("name_columns", {})
    return {
        "name": graph.name,
        **{key: manifest[key] for key in ("format", "notes", "language", "licence", "facts", "sentences", "concepts")},
        "entities": schema.entities,
        "values": schema.values,
        "types": {
            name: {"count": count, "name_column": named_by.get(name) or None} for name, count in schema.types.items()
        },
        "relations": {name: each.facts for name, each in schema.relations.items()},
        "schema": {
            name: {
                "domain": list(each.domain),
                "range": list(each.range),
                "has_one_value": each.has_one_value,
                "sentence": text,
            }
            for (name, each), text in zip(schema.relations.items(), sentences, strict=True)
        },
        "found_keys": manifest.get("found_keys", []),
        "dropped": manifest["dropped"],
        "unread": manifest.get("unread", {}),
        "best_connected": {graph.concepts[at].as_py(): int(degree[at]) for at in hubs},
    }
