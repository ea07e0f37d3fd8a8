"""Retrievers and trained runs, as lanes load and use them."""

import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from kgnli.embeddings.hardware import Device
from kgnli.kg.store import Graph
from kgnli.retrieval.options import RetrievalOptions
from kgnli.retriever import Retriever
from kgnli.service.scheduler import Model
from kgnli.service.served import Recipe, Run

if TYPE_CHECKING:
    from kgnli.nli.predictor import Predictor


class Models:
    """All share their encoders, which keep nothing between calls."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._encoders: dict[Any, Any] = {}
        self._loading = threading.Lock()  # Two threads that import transformers at once get half of it.

    def retriever(self, recipe: Recipe) -> Model:
        load = partial(Retriever.of_stores, recipe.graphs, recipe.options, recipe.saved_index, self._encoders)
        return Model(recipe.key, partial(self._alone, load), recipe.graphs)

    def predictor(self, run: Run) -> Model:
        def load() -> "Predictor":
            from kgnli.nli.predictor import Predictor
            from kgnli.runs import open_run

            return Predictor(*open_run(run.folder, self._device, self._encoders))

        return Model((run.name, run.version), partial(self._alone, load))

    def entities(self, graphs: Sequence[Graph]) -> Model:
        """A retriever that needs no encoder."""
        return self.retriever(Recipe(graphs, RetrievalOptions(method="bm25")))

    def _alone(self, load: Callable[[], Any]) -> Any:
        with self._loading:
            return load()
