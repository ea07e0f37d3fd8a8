"""A retrieved fact, as Python sees it. The fields are those of the augmented parquet."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

SIDES = ("premise", "hypothesis")

Pair = tuple[str, str]


def joined(pair: Pair) -> str:
    """Both sides as one query."""
    return " ".join(pair).rstrip()


class Span(NamedTuple):
    """Half-open code point offsets into the premise or the hypothesis."""

    side: str
    start: int
    end: int


@dataclass(frozen=True)
class Fact:
    kg: str
    triple_id: int
    head: str | None
    relation: str | None
    tail: str | None
    head_id: str | None
    tail_id: str | None
    weight: float
    sentence: str
    side: str
    score: float | None
    reason: str
    spans: tuple[Span, ...]

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> "Fact":
        return cls(**{**row, "spans": tuple(Span(**span) for span in row["spans"])})


class Hit(NamedTuple):
    """What a method says of a fact, which it names by its id in the `GraphUnion`."""

    fact: int
    side: str
    score: float | None
    reason: str
    spans: list[Span]
    continues: bool = False  # A later step of a path.
