"""Facts from a knowledge graph for pairs of sentences. What this module exports is the whole public API."""

import os
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kgnli.classifier import Classifier
    from kgnli.graphs import KG
    from kgnli.inspection.graph import to_networkx
    from kgnli.io.errors import InputError
    from kgnli.io.sources import Source
    from kgnli.kg.edges import Edge, Entity
    from kgnli.kg.formats.base import Format, Reading
    from kgnli.link_prediction import Embeddings
    from kgnli.reader import Reader
    from kgnli.results import Facts
    from kgnli.retrieval.augmented.schema import Output
    from kgnli.retrieval.facts import Chain, Fact, Span
    from kgnli.retrieval.methods.base import MethodOptions, RetrievalMethod
    from kgnli.retrieval.ranking import Hit, Ranking
    from kgnli.retriever import Retriever
    from kgnli.trials.api import trial
    from kgnli.trials.result import Trial

# A wheel holds the lower layers inside this package. In a checkout they stand beside it.
if not Path(__path__[0], "kg", "__init__.py").exists():
    __path__.append(str(Path(__path__[0]).parent))

# An idle OpenMP thread spins for milliseconds. Beside one busy process, that makes training tens of times as slow.
# GNU's and LLVM's runtimes read these when torch loads.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")
    os.environ.setdefault("KMP_BLOCKTIME", "0")

__all__ = [
    "KG",
    "Chain",
    "Classifier",
    "Edge",
    "Embeddings",
    "Entity",
    "Fact",
    "Facts",
    "Format",
    "Hit",
    "InputError",
    "MethodOptions",
    "Output",
    "Ranking",
    "Reader",
    "Reading",
    "RetrievalMethod",
    "Retriever",
    "Source",
    "Span",
    "Trial",
    "to_networkx",
    "trial",
]

# Imported on first use, so that the command line starts quickly.
_HOMES = {
    "KG": "kgnli.graphs",
    "Retriever": "kgnli.retriever",
    "Classifier": "kgnli.classifier",
    "Embeddings": "kgnli.link_prediction",
    "Reader": "kgnli.reader",
    "trial": "kgnli.trials.api",
    "Trial": "kgnli.trials.result",
    "Chain": "kgnli.retrieval.facts",
    "RetrievalMethod": "kgnli.retrieval.methods.base",
    "MethodOptions": "kgnli.retrieval.methods.base",
    "Output": "kgnli.retrieval.augmented.schema",
    "Hit": "kgnli.retrieval.ranking",
    "Ranking": "kgnli.retrieval.ranking",
    "Entity": "kgnli.kg.edges",
    "Fact": "kgnli.retrieval.facts",
    "Facts": "kgnli.results",
    "Span": "kgnli.retrieval.facts",
    "to_networkx": "kgnli.inspection.graph",
    "InputError": "kgnli.io.errors",
    "Format": "kgnli.kg.formats.base",
    "Edge": "kgnli.kg.edges",
    "Reading": "kgnli.kg.formats.base",
    "Source": "kgnli.io.sources",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("kgnli")
    if name not in _HOMES:
        raise AttributeError(f"module 'kgnli' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
