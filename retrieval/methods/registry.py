"""The retrieval methods: ours, and those that other packages offer. Each is imported only when it is used."""

from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from kgnli.io.errors import InputError, excerpt, suggest

if TYPE_CHECKING:
    from kgnli.retrieval.methods.base import RetrievalMethod

ENTRY_POINTS = "kgnli.methods"
DEFAULT_METHOD = "hybrid"
METHODS = {
    "heuristic": "kgnli.retrieval.methods.heuristic:HeuristicRetriever",
    "contextual": "kgnli.retrieval.methods.contextual:ContextualRetriever",
    "subgraph": "kgnli.retrieval.methods.subgraph:SubgraphRetriever",
    "paths": "kgnli.retrieval.methods.paths:PathRetriever",
    "chains": "kgnli.retrieval.methods.chains.retriever:ChainRetriever",
    "bm25": "kgnli.retrieval.methods.bm25:BM25Retriever",
    "dense": "kgnli.retrieval.methods.dense:DenseRetriever",
    "hybrid": "kgnli.retrieval.methods.hybrid.retriever:HybridRetriever",
}


def all_methods() -> dict[str, str]:
    """Each one's `module:class`. Another package cannot replace one of ours."""
    from importlib.metadata import entry_points

    return METHODS | {
        entry.name: entry.value for entry in entry_points(group=ENTRY_POINTS) if entry.name not in METHODS
    }


@cache
def method_class(name: str) -> type["RetrievalMethod"]:
    from kgnli.retrieval.methods.base import RetrievalMethod

    known = METHODS if name in METHODS else all_methods()
    if name not in known:
        raise InputError(f"unknown method {excerpt(name)}", suggest(name, known))
    try:
        kind = resolve_name(known[name])
        if not (isinstance(kind, type) and issubclass(kind, RetrievalMethod)):
            raise TypeError("it is no subclass of kgnli.RetrievalMethod")
    except Exception as error:  # Another package's code may raise anything.
        cause = f"the method '{name}' ({known[name]}) cannot be loaded: {error}"
        raise InputError(cause, "Mend or uninstall the package that offers it.") from error
    return kind
