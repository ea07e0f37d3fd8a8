"""KGs that are served straight from their sources, and read again when those change."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from kgnli.io.errors import InputError
from kgnli.io.progress import log
from kgnli.io.stamps import Stamp, stamp_of
from kgnli.kg.store import Graph
from kgnli.kg.tables import verify
from kgnli.service.files import is_overwritten
from kgnli.service.refusals import Refusal, not_found
from kgnli.service.served import Recipe, Retrieval, Served, Update
from kgnli.service.writers import Shape, longest_wait, shapes_of

if TYPE_CHECKING:
    from kgnli.retriever import Retriever

NAME = "default"
_POLL_SECONDS = 0.5


class _Opened:
    """Graphs in use. Their files are mapped, so one that is overwritten would give facts that no KG has."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self._whole = self.stores
        self._damage: InputError | None = None

    @property
    def stores(self) -> Stamp:
        return stamp_of(graph.folder for graph in self.recipe.graphs)

    def damage(self) -> InputError | None:
        """It lasts, since new files in the same place do not mend the mapped ones."""
        if not self._damage and is_overwritten(self._whole, now := self.stores):
            try:
                for graph in self.recipe.graphs:
                    verify(graph.folder, graph.manifest)
                self._whole = now
            except InputError as error:
                self._damage = error
        return self._damage

    def checked(self) -> Recipe:
        damage = self.damage()
        if damage:
            raise damage.with_traceback(None)
        return self.recipe


class Sources(Served):
    """One retrieval, with no examples. `read` opens the retriever, and `paths` says what that reads."""

    def __init__(self, read: Callable[[], "Retriever"], paths: Callable[[], list[Path]]) -> None:
        self._read = read
        self._find_paths = paths
        self._paths = paths()
        self._current: _Opened | None = None
        self._seen: Stamp | None = None
        self._tried: tuple[Stamp, Stamp] | None = None  # The sources, and the stores if those were damaged.
        self._fault: InputError | None = None
        self._served: Stamp = {}
        self._shapes: dict[str, Shape] = {}  # Of the files that are served.
        self._changed_at = time.monotonic()
        self._unfinished: InputError | None = None

    def open(self) -> None:
        """Read them now, and not as the first `update`."""
        while True:
            sources = stamp_of(self._paths)
            if self._is_being_written(sources):
                time.sleep(_POLL_SECONDS)
                continue
            shapes = shapes_of(sources)
            recipe = self._recipe()
            if stamp_of(self._paths) == sources:
                self._commit(recipe, sources, shapes)
                return

    def kgs(self) -> dict[str, Graph]:
        return {graph.name: graph for graph in self._opened().checked().graphs}

    def retrievals(self) -> dict[str, Retrieval]:
        graphs, options, _ = self._opened().recipe
        metadata = {"params": options.params(), "kgs": [{"name": graph.name} for graph in graphs]}
        return {NAME: Retrieval(NAME, None, {}, metadata)}

    def recipe_as_built(self, retrieval: Retrieval, kgs: Sequence[str]) -> Recipe:
        whole = self._opened().checked()
        known = {graph.name: graph for graph in whole.graphs}
        unknown = [name for name in kgs if name not in known]
        if unknown:
            raise not_found("KG", unknown[0], known)
        return whole if list(kgs) == list(known) else Recipe([known[name] for name in kgs], whole.options)

    def passed_over(self) -> list[InputError]:
        fault = self._unfinished or self._fault
        return [fault] if fault and self._current else []

    def update(self) -> Update | None:
        """A source is read once it has settled and its writer is done, and is used if it was the same throughout."""
        before = self._seen
        now = stamp_of(self._paths)
        self._seen = now
        if now != before:
            self._changed_at = time.monotonic()
        stores = self._current.stores if self._current and self._current.damage() else {}
        is_first = self._tried is None
        if not is_first and (now != before or (now, stores) == self._tried):
            return None
        if self._is_being_written(now):
            return None
        self._tried = now, stores
        shapes = shapes_of(now)
        if not is_first:
            log.info("Reading the KGs again, as they have changed")
        try:
            recipe = self._recipe()
            paths = self._find_paths()
        except Exception as error:  # Whatever an edit does to a reader, the graph in use is served on.
            self._reject(error)
            return None
        if stamp_of(self._paths) != now:
            return None
        self._paths = paths
        return Update(recipe, partial(self._commit, recipe, now, shapes), self._reject)

    def _is_being_written(self, sources: Stamp) -> bool:
        changed = {path: status for path, status in sources.items() if self._served.get(path) != status}
        wait = longest_wait(changed, self._shapes)
        if wait is None or time.monotonic() - self._changed_at >= wait.seconds:
            return False
        unfinished = InputError(f"this may be half written: {wait.reason}", file=wait.path)
        if str(unfinished) != str(self._unfinished):
            log.info("%s", unfinished)
        self._unfinished = unfinished
        return True

    def _recipe(self) -> Recipe:
        retriever = self._read()
        return Recipe(retriever.graphs, retriever.options, retriever.index)

    def _commit(self, recipe: Recipe, sources: Stamp, shapes: dict[str, Shape]) -> None:
        self._current = _Opened(recipe)
        self._tried = sources, {}
        self._served = sources
        self._shapes = shapes
        self._fault = self._unfinished = None

    def _reject(self, error: Exception) -> None:
        self._unfinished = None
        self._fault = error if isinstance(error, InputError) else InputError(f"a KG cannot be used ({error!r})")
        log.error("%s%s", self._fault, " The earlier graph is still served." * bool(self._current))

    def _opened(self) -> _Opened:
        if self._current is None:
            loading = self._unfinished or InputError("the KG is still being read", "Try again in a minute.")
            raise Refusal(409, self._fault) if self._fault else Refusal(503, loading, {"Retry-After": "5"})
        return self._current
