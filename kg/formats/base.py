"""What a format provides."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from kg.options import GraphOptions
from kgio.sources import Source


class Edge(NamedTuple):
    """A fact as its source has it; ingest normalises the names. For a plain sentence, `head` alone holds it."""

    head: str
    relation: str | None = None
    tail: str | None = None
    weight: float = 1.0
    head_id: str | None = None  # The source's IRI or id, where that is not just `head`.
    tail_id: str | None = None


@dataclass
class Reading:
    """The options of one ingest, and what its readers report."""

    options: GraphOptions
    dropped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Format:
    """`recognises` is asked of one file at a time; `read` gets all the files of a source that are in this format."""

    name: str
    recognises: Callable[[Source], bool]
    read: Callable[[Sequence[Source], Reading], Iterator[Edge]]
    licence: str | None = None
