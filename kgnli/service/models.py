"""The engines, encoders and trained runs in memory. Only the batcher's thread may use them."""

from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from kgnli.embeddings.hardware import Device
from kgnli.io.errors import InputError
from kgnli.kg.store import Graph
from kgnli.retrieval.engine import Engine
from kgnli.retrieval.facts import SIDES, Pair
from kgnli.retrieval.options import RetrievalOptions
from kgnli.service.catalogue import Catalogue, Retrieval, Run

if TYPE_CHECKING:
    from kgnli.nli.predictor import Predictor

T = TypeVar("T")

_ENCODED_ON_REQUEST = 50_000
KEPT = 8  # Engines, and as many runs.


class Recipe(NamedTuple):
    graphs: Sequence[Graph]
    options: RetrievalOptions

    @property
    def key(self) -> Hashable:
        graphs = tuple((graph.name, graph.manifest["hash"], graph.manifest["language"]) for graph in self.graphs)
        return graphs, self.options.model_dump_json(exclude={"k"})


class Models:
    def __init__(self, catalogue: Catalogue, device: Device) -> None:
        self._catalogue, self._device = catalogue, device
        self._encoders: dict[Any, Any] = {}
        self._engines: dict[Hashable, Engine] = {}
        self._runs: dict[Hashable, Predictor] = {}

    def recipe(
        self, retrieval: Retrieval, kgs: list[str] | None = None, method: str | None = None, k: int | None = None
    ) -> Recipe:
        """The retrieval as it was built, with these changes. It loads nothing, so any thread may ask."""
        built = RetrievalOptions.as_built(retrieval.metadata, self._catalogue.workspace.model, self._device)
        changes = {"method": built.method if method is None else method, "k": k or built.k}
        options = RetrievalOptions.parse(built.with_method(method).model_dump() | changes)
        names = list(dict.fromkeys(kgs or retrieval.kgs))
        graphs = [self._catalogue.kg(name) for name in names]
        facts, is_built = sum(map(len, graphs)), built.method == "dense" and set(names) <= set(retrieval.kgs)
        if options.method == "dense" and facts > _ENCODED_ON_REQUEST and not is_built:
            remedy = "Add a `dense` retrieval to the workspace, run `dvc repro`, and name it."
            raise InputError(f"`dense` would first encode all {facts:,} facts", remedy)
        return Recipe(graphs, options)

    def retrieve(self, recipe: Recipe, pairs: list[Pair]) -> list[dict[str, Any]]:
        engine = self._engine(recipe)
        if engine.options.k != recipe.options.k:
            engine.set_k(recipe.options.k)
        rows: list[dict[str, Any]] = engine.columns(pairs).to_pylist()
        return rows

    def embed(self, recipe: Recipe, sentences: list[str]) -> list[list[float]]:
        vectors: list[list[float]] = self._engine(recipe).method.vectors.encoder.encode(sentences, 512).tolist()
        return vectors

    def predict(self, run: Run, pairs: list[Pair], attention: bool, explain: bool) -> list[dict[str, Any]]:
        from kgnli.nli.predictor import Predictor
        from kgnli.runs import open_run

        def load() -> Predictor:
            return Predictor(*open_run(run.folder, self._device, self._encoders))

        return _kept(self._runs, (run.name, run.stamp), load).predict(pairs, attention, explain)

    def warm_up(self, retrieval: Retrieval) -> None:
        first = next(iter(retrieval.splits.values())).group(0, list(SIDES)).slice(0, 1).to_pylist()[0]
        self.retrieve(self.recipe(retrieval), [(first["premise"], first["hypothesis"])])

    def _engine(self, recipe: Recipe) -> Engine:
        return _kept(self._engines, recipe.key, lambda: Engine(*recipe, encoders=self._encoders))


def _kept(recent: dict[Hashable, T], key: Hashable, load: Callable[[], T]) -> T:
    recent[key] = recent.pop(key) if key in recent else load()
    if len(recent) > KEPT:
        del recent[next(iter(recent))]
    return recent[key]
