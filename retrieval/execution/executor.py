"""Who does the work for many pairs: this process, or the workers of a cluster."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pyarrow as pa

from kgnli.io.progress import progress
from kgnli.kg.arrays import Ids
from kgnli.retrieval.engine import Engine
from kgnli.retrieval.facts import Pair

if TYPE_CHECKING:
    from kgnli.retrieval.index.estimate import Encoding

T = TypeVar("T")
R = TypeVar("R")


class Executor:
    """One process. `engine` gathers the facts' vectors, whoever encodes them."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    @property
    def size(self) -> int:
        return 1

    def map(self, task: Callable[[Engine, T], R], items: Iterable[T]) -> Iterator[R]:
        """The results, in order."""
        return (task(self.engine, item) for item in items)

    def metadata(self) -> dict[str, Any]:
        return self.engine.metadata()

    def share_vectors(self) -> None:
        """Make what `prepare` has gathered readable to those who retrieve."""

    def shard_rows(self, total: int) -> int:
        """How many of `total` pairs make a task."""
        return self.engine.method.batch_rows

    def prepare(self, batches: Iterable[Sequence[Pair]], total: int) -> None:
        """Encode all that these pairs can reach in one go, which fills the batches and gives a true time left."""
        if self.engine.options.needs_encoder:
            self.encode(self._reached(batches, total))

    def encode(self, facts: Ids) -> None:
        self.engine.method.vectors.ensure(facts, self.encoding())

    def encoding(self) -> "Encoding":
        from kgnli.retrieval.index.estimate import Encoding

        return Encoding(partial(self.map, _encode), self.size)

    def facts_to_encode(self, shards: Iterable[Sequence[Pair]]) -> Iterator[tuple[int, Ids]]:
        """For each shard, the number of its pairs and the facts that they reach."""
        return ((len(pairs), self.engine.method.facts_to_encode(pairs)) for pairs in shards)

    def columns(self, shards: Iterable[Sequence[Pair]]) -> Iterator[pa.RecordBatch]:
        return map(self.engine.columns, shards)

    def _reached(self, batches: Iterable[Sequence[Pair]], total: int) -> Ids:
        reached = np.zeros(len(self.engine.graphs), bool)
        size = self.shard_rows(total)
        shards = (pairs[start : start + size] for pairs in batches for start in range(0, len(pairs), size))
        with progress("Choosing facts to encode", total, "pairs") as bar:
            for count, facts in self.facts_to_encode(shards):
                reached[facts] = True
                bar.update(count)
        return np.flatnonzero(reached)


def _encode(engine: Engine, facts: Ids) -> Any:
    return engine.method.vectors.encode(facts)
