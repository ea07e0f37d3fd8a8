"""Changing some of the params that a retrieval or a saved retriever has."""

from collections.abc import Mapping
from typing import Any

from kgnli.retrieval.options import RetrievalOptions

_TIED_TO = {"encoder": ("revision", "query_prefix", "passage_prefix"), "reranker": ("reranker_revision",)}


def overridden(params: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Without those of `params` that belonged to a model or a method that `given` replaces, or that do nothing."""
    kept = RetrievalOptions.parse(params).with_method(given.get("method")).model_dump(exclude_unset=True)
    for model, tied in _TIED_TO.items():
        if given.get(model, kept.get(model)) != kept.get(model):
            kept = {name: value for name, value in kept.items() if name not in tied}
    idle = RetrievalOptions.parse(kept | dict(given)).ignored()
    return {name: value for name, value in kept.items() if name not in idle} | dict(given)
