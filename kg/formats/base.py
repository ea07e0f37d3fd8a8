"""What a format provides."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple, TypeVar

import pyarrow as pa

from kg.options import GraphOptions
from kgio.sources import Source

T = TypeVar("T")

_PREVIEW_LOOKS_AHEAD = 200_000


class Edge(NamedTuple):
    """A fact as its source has it; ingest normalises the names. For a plain sentence, `head` alone holds it."""

    head: str
    relation: str | None = None
    tail: str | None = None
    weight: float = 1.0
    head_id: str | None = None  # The source's IRI or id, where that is not just `head`.
    tail_id: str | None = None


# Edges as columns, which a built-in reader of large dumps may give in their place, except in a preview.
EDGES = pa.schema((name, pa.float32() if name == "weight" else pa.string()) for name in Edge._fields)


@dataclass
class Reading:
    """The options of one ingest, and what its readers report."""

    options: GraphOptions
    preview: bool = False
    dropped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    templates: dict[str, str] = field(default_factory=dict)  # By relation. The user's own come first.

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
