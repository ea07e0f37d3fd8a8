"""Facts from a knowledge graph for pairs of sentences. What this module exports is the whole public API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kgnli.classifier import Classifier
    from kgnli.graphs import KG
    from kgnli.inspection.graph import to_networkx
    from kgnli.io.errors import InputError
    from kgnli.io.sources import Source
    from kgnli.kg.edges import Edge
    from kgnli.kg.formats.base import Format, Reading
    from kgnli.retrieval.facts import Fact, Span
    from kgnli.retriever import Retriever

__all__ = [
    "KG",
    "Classifier",
    "Edge",
    "Fact",
    "Format",
    "InputError",
    "Reading",
    "Retriever",
    "Source",
    "Span",
    "to_networkx",
]

# Imported on first use, so that the command line starts quickly.
_HOMES = {
    "KG": "kgnli.graphs",
    "Retriever": "kgnli.retriever",
    "Classifier": "kgnli.classifier",
    "Fact": "kgnli.retrieval.facts",
    "Span": "kgnli.retrieval.facts",
    "to_networkx": "kgnli.inspection.graph",
    "InputError": "kgnli.io.errors",
    "Format": "kgnli.kg.formats.base",
    "Edge": "kgnli.kg.edges",
    "Reading": "kgnli.kg.formats.base",
    "Source": "kgnli.io.sources",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'kgnli' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
