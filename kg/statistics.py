"""A KG's counts, as the commands, the service and the tools give them."""

from typing import Any

import numpy as np

from kgnli.kg.arrays import NO_ID
from kgnli.kg.store import Graph


def describe(graph: Graph, top: int) -> dict[str, Any]:
    """The manifest's counts, the facts of each relation, and the `top` concepts with the most facts."""
    linked = graph.relation != NO_ID
    degree = np.bincount(np.concatenate((graph.head[linked], graph.tail[linked])))
    hubs = [at for at in np.argsort(-degree, kind="stable")[:top].tolist() if degree[at]]
    keys = ("format", "notes", "language", "licence", "facts", "sentences", "concepts", "dropped")
    return {
        "name": graph.name,
        **{key: graph.manifest[key] for key in keys},
        "unread": graph.manifest.get("unread", {}),
        "relations": {name: each.facts for name, each in graph.schema.relations.items()},
        "best_connected": {graph.concepts[at].as_py(): int(degree[at]) for at in hubs},
    }
