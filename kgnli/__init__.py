"""Facts from a knowledge graph for pairs of sentences. What this module exports is the whole public API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kg.formats.base import Edge, Format, Reading
    from kgio.errors import InputError
    from kgio.sources import Source
    from kgnli.classifier import Classifier
    from kgnli.graphs import KG
    from kgnli.retriever import Retriever
    from retrieval.facts import Fact, Span
    from retrieval.graphing import to_networkx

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
    "Fact": "retrieval.facts",
    "Span": "retrieval.facts",
    "to_networkx": "retrieval.graphing",
    "InputError": "kgio.errors",
    "Format": "kg.formats.base",
    "Edge": "kg.formats.base",
    "Reading": "kg.formats.base",
    "Source": "kgio.sources",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'kgnli' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
