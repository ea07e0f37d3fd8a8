"""What a service offers, wherever that comes from. Nothing here loads a model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import pyarrow as pa

from kgnli.inspection.pages import Examples
from kgnli.io.errors import InputError
from kgnli.kg.store import Graph
from kgnli.retrieval.options import RetrievalOptions
from kgnli.service.refusals import not_found

if TYPE_CHECKING:  # Its statistics take a second to import.
    from kgnli.trials.result import Trial

T = TypeVar("T")

_ENCODED_ON_REQUEST = 50_000


class Retrieval(NamedTuple):
    name: str
    dataset: str | None
    splits: dict[str, Examples]
    metadata: dict[str, Any]  # As an augmented file's.

    @classmethod
    def of_files(cls, name: str, dataset: str, splits: dict[str, Examples]) -> "Retrieval":
        return cls(name, dataset, splits, next(iter(splits.values())).metadata)

    @property
    def kgs(self) -> list[str]:
        return [kg["name"] for kg in self.metadata.get("kgs", [])]

    def split(self, name: str) -> Examples:
        if name not in self.splits:
            raise not_found("split", name, self.splits)
        return self.splits[name]


class Run(NamedTuple):
    name: str
    retrieval: str
    dataset: str
    folder: Path
    record: dict[str, Any]
    version: Hashable  # It changes when the run must be loaded again.


class Recipe(NamedTuple):
    """What a `Retriever` is built from."""

    graphs: Sequence[Graph]
    options: RetrievalOptions
    saved_index: Path | None = None

    @property
    def key(self) -> Hashable:
        """A graph that was opened again is another graph, whatever it holds: the first may map damaged files."""
        return tuple(self.graphs), self.options.model_dump_json(), self.saved_index


class Update(NamedTuple):
    """What will be served once `commit` is called. `reject` says why it will not be."""

    recipe: Recipe
    commit: Callable[[], None]
    reject: Callable[[Exception], None]


class Served(ABC):
    can_retrieve = True

    @abstractmethod
    def retrievals(self) -> dict[str, Retrieval]: ...

    @abstractmethod
    def recipe_as_built(self, retrieval: Retrieval, kgs: Sequence[str]) -> Recipe: ...

    def kgs(self) -> dict[str, Graph]:
        return {}

    def runs(self) -> dict[str, Run]:
        return {}

    def trials(self) -> dict[str, "Trial"]:
        return {}

    def kg(self, name: str) -> Graph:
        return _named("KG", name, self.kgs())

    def retrieval(self, name: str | None) -> Retrieval:
        """With no name, the first."""
        found = self.retrievals()
        return _named("retrieval", next(iter(found), "") if name is None else name, found)

    def run(self, name: str) -> Run:
        return _named("run", name, self.runs())

    def trial(self, name: str) -> "Trial":
        return _named("trial", name, self.trials())

    def predictions(self, run: Run, retrieval: Retrieval, split: str) -> pa.Table | None:
        """The run's stored predictions for that file's rows, if it made any."""
        return None

    def vectors(self, retrieval: str, kind: str) -> dict[str, Any]:
        """The retrieval's `entities` or `relations`, by name."""
        return {}

    def update(self) -> Update | None:
        """Reads what has changed, if it must not be served before it is ready. That may take minutes."""
        return None

    def passed_over(self) -> list[InputError]:
        """Why some files are served as they were before they last changed."""
        return []

    def recipe(self, name: str | None = None, kgs: list[str] | None = None, method: str | None = None) -> Recipe:
        """That of a retrieval, with these changes."""
        retrieval = self.retrieval(name)
        names = list(dict.fromkeys(kgs or retrieval.kgs))
        graphs, built, index = self.recipe_as_built(retrieval, names)
        options = built if method is None else built.changed({"method": method})
        facts = sum(map(len, graphs))
        is_encoded = index or (built.method == "dense" and set(names) <= set(retrieval.kgs))
        if options.method == "dense" and facts > _ENCODED_ON_REQUEST and not is_encoded:
            remedy = "Serve with `--method dense`, or add a `dense` retrieval to the workspace and name it."
            raise InputError(f"`dense` would first encode all {facts:,} facts", remedy)
        return Recipe(graphs, options, index)


def _named(noun: str, name: str, known: dict[str, T]) -> T:
    if name not in known:
        raise not_found(noun, name, known)
    return known[name]
