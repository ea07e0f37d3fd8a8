"""What a retrieval method declares, is given, and provides."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from pydantic import Field

from kgnli.io.errors import suggest
from kgnli.io.settings import Settings
from kgnli.kg.arrays import Ids
from kgnli.kg.text import relation_key
from kgnli.kg.union import GraphUnion
from kgnli.retrieval.augmented.hit_table import HitTable
from kgnli.retrieval.augmented.schema import Output
from kgnli.retrieval.facts import Pair
from kgnli.retrieval.ranking import Ranking
from kgnli.retrieval.text.analyser import Analyser

if TYPE_CHECKING:
    from kgnli.retrieval.index.vectors import FactVectors


class MethodOptions(Settings):
    """A method's own options, as pydantic fields. Users write them beside a retrieval's other params."""

    # Those that change the output's shape. Another method refuses them, where it would only warn of the rest.
    never_ignored: ClassVar[tuple[str, ...]] = ()

    k: int = Field(default=10, ge=1)


class RetrievalMethod(ABC):
    """A pair's facts depend on that pair alone, and a smaller k gives a prefix of them.

    Reading params imports a method's module, so it must import torch and the like only where it uses them.
    """

    __slots__ = ("__dict__", "options")

    Options: ClassVar[type[MethodOptions]] = MethodOptions
    needs_encoder: ClassVar[bool] = False
    takes_int8: ClassVar[bool] = False  # It reads pairs in int8, where `vectors.int8_pairs` says so.
    thesis_wording: ClassVar[bool] = False  # Facts are matched as the thesis words them, however they are shown.
    vectors: "FactVectors"  # Set if it needs the encoder.

    def __init__(self, graphs: GraphUnion, analyser: Analyser, options: MethodOptions) -> None:
        self.graphs = graphs
        self.analyser = analyser
        self.options = options

    @classmethod
    def output(cls, options: Any) -> Output:
        """What it gives with these options."""
        return Output()

    def with_k(self, k: int) -> Self:
        """A view for this many facts. Nothing that a method builds depends on k, so only `options` is its own."""
        if k == self.options.k:
            return self
        view = object.__new__(type(self))
        view.__dict__ = self.__dict__
        view.options = self.options.model_copy(update={"k": k})
        return view

    @abstractmethod
    def retrieve(self, pairs: Sequence[Pair]) -> list[Ranking]: ...

    def hit_table(self, pairs: Sequence[Pair]) -> HitTable:
        """For a method that can fill the columns faster than through `retrieve`."""
        return HitTable.of(self.retrieve(pairs))

    @property
    def batch_rows(self) -> int:
        """How many pairs' facts are held at once. It is also the parquet's row group, which `show` reads whole."""
        return 2048

    def facts_to_encode(self, pairs: Sequence[Pair]) -> Ids:
        """The facts whose vectors `retrieve` will ask for, whatever k is."""
        return np.empty(0, np.int64)

    @property
    def chooses_slowly(self) -> bool:
        """Whether `facts_to_encode` is worth more processes in a large job."""
        return False

    def job(self, pairs: int) -> AbstractContextManager[None]:
        """Within it, this many pairs go to `facts_to_encode` and then to `retrieve`, which may share a cache."""
        return nullcontext()

    def saving_cache(self, index: Path) -> AbstractContextManager[None]:
        """What `facts_to_encode` caches within it is written into this index's folder."""
        return nullcontext()

    def reading_cache(self, index: Path) -> AbstractContextManager[None]:
        """Within it, `retrieve` may use what `saving_cache` wrote."""
        return nullcontext()

    def export_cache(self, pairs: Sequence[Pair]) -> Mapping[Pair, Any]:
        """What `facts_to_encode` has cached for these pairs, for `retrieve` in another process."""
        return {}

    def import_cache(self, work: Mapping[Pair, Any]) -> None:  # noqa: B027
        """Takes what `export_cache` gave in another process."""

    def clear_cache(self) -> None:  # noqa: B027
        """So that earlier pairs can be timed."""

    def warnings(self) -> Iterator[str]:
        """What, in these KGs or options, will keep it from finding facts for any text."""
        yield from ()

    def explanation(self, question: str) -> dict[str, Any]:
        """For the inspector, of a question that got a verdict."""
        return {}

    def suggestions(self, count: int) -> list[str]:
        """Questions that it answers on this KG."""
        return []

    def why_empty(self, pair: Pair) -> str:
        """For a pair that has words, and got no fact and no note."""
        return "No fact of the KG shares a word with the text."

    @cached_property
    def relations(self) -> dict[str, str]:
        """The KGs' relations, by key."""
        return dict(zip(self.graphs.relation_keys, self.graphs.relations, strict=True))

    def unknown_relations(self, *params: str) -> Iterator[str]:
        """A warning for each relation that the user listed in one of these params, and that no KG has."""
        known = self.relations
        for param in params:
            usual = type(self.options).model_fields[param].default
            for name in getattr(self.options, param):
                if name not in usual and relation_key(name) not in known:
                    yield f"`{param}` lists '{name}', which is no relation of the KG. {suggest(name, known.values())}"


NO_TRIPLES = "The KG has only sentences, and this method needs triples. Use `hybrid`, `dense` or `bm25`."


def best_of(facts: Ids, scores: np.ndarray, count: int) -> Ids:
    """Without sorting them. Among equals, the earlier are taken, and stay in order."""
    if len(facts) <= count:
        return facts
    least = np.partition(scores, -count)[-count]
    return np.concatenate((facts[scores > least], facts[scores == least]))[:count]
