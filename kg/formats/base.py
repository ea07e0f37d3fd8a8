"""What a format provides."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import TypeVar

from kgnli.io.sources import Source
from kgnli.kg.edges import Edge, Entity
from kgnli.kg.options import GraphOptions

T = TypeVar("T")

_PREVIEW_LOOKS_AHEAD = 200_000


@dataclass
class Reading:
    """The options of one ingest, and what its readers report."""

    options: GraphOptions
    preview: bool = False
    dropped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    templates: dict[str, str] = field(default_factory=dict)  # By relation. The user's own come first.
    entities: dict[str, Entity] = field(default_factory=dict)  # By id. Whole once the edges have been read.

    def looking_ahead(self, rows: Iterable[T]) -> Iterator[T]:
        """For a first pass that collects labels, which a preview of a large dump cannot wait for."""
        return islice(rows, _PREVIEW_LOOKS_AHEAD if self.preview else None)


@dataclass(frozen=True)
class Format:
    """`recognises` is asked of one file at a time; `read` gets all the files of a source that are in this format.

    A format that is a folder, with other files beside its data, is `exclusive`: where it recognises a file, the files
    that it does not recognise are left alone.
    """

    name: str
    recognises: Callable[[Source], bool]
    read: Callable[[Sequence[Source], Reading], Iterator[Edge]]
    licence: str | None = None
    exclusive: bool = False
