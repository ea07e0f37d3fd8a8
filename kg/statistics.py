"""What a KG holds."""

from typing import Any

import numpy as np

from kgnli.kg.store import NO_ID, Graph


def describe(graph: Graph, top: int) -> dict[str, Any]:
    """The manifest's counts, the facts of each relation, and the `top` concepts with the most facts."""
    linked = graph.relation != NO_ID
    per_relation = np.bincount(graph.relation[linked], minlength=len(graph.relations))
    degree = np.bincount(np.concatenate((graph.head[linked], graph.tail[linked])))
    hubs = [at for at in np.argsort(-degree, kind="stable")[:top].tolist() if degree[at]]
    keys = ("format", "notes", "language", "licence", "facts", "sentences", "concepts", "dropped")
    return {
        "name": graph.name,
        **{key: graph.manifest[key] for key in keys},
        "unread": graph.manifest.get("unread", {}),
        "relations": {graph.relations[at]: int(per_relation[at]) for at in np.argsort(-per_relation, kind="stable")},
        "best_connected": {graph.concepts[at].as_py(): int(degree[at]) for at in hubs},
    }
