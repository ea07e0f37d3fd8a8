"""A retrieved fact, as Python sees it. The fields are those of the augmented parquet."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from kgnli.kg.text import UNDIRECTED

SIDES = ("premise", "hypothesis")
ENDS = ("head", "tail")

Pair = tuple[str, str]
Answer = str | int | float | bool


def joined(pair: Pair) -> str:
    """Both sides as one query."""
    return " ".join(pair).rstrip()


def in_words(answers: Sequence[Answer], most: int) -> str:
    if not answers:
        return "none in the graph"
    if isinstance(answers[0], bool):
        return "yes" if answers[0] else "no"
    shown = (f"{each:.12g}" if isinstance(each, float) else " ".join(str(each).split()) for each in answers[:most])
    return "; ".join(shown) + f" ({most} of {len(answers):,} shown)" * (len(answers) > most)


def is_undirected(fact: Mapping[str, Any]) -> bool:
    """Of a fact as the parquet holds it."""
    return any((each["name"], each["value"]) in UNDIRECTED.items() for each in fact.get("attributes", ()))


class Span(NamedTuple):
    """Half-open code point offsets into the premise or the hypothesis.

    `role` is the end of the fact that it answers to: `head`, `tail`, `both` or None. With `whole`, the text names that
    end there, and does not only share a word with it.
    """

    side: str
    start: int
    end: int
    role: str | None = None
    whole: bool = False

    def naming(self, role: str) -> "Span":
        return Span(self.side, self.start, self.end, role, whole=True)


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
    relevance: float | None = None
    fact_id: str = ""
    head_name: str | None = None
    tail_name: str | None = None
    attributes: Mapping[str, str] = field(default_factory=dict, hash=False)

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> "Fact":
        attributes = {each["name"]: each["value"] for each in row.get("attributes", ())}
        return cls(**{**row, "spans": tuple(Span(**span) for span in row["spans"]), "attributes": attributes})


class Chain(NamedTuple):
    """Facts that lead, one after another, from something that the text names to `end`."""

    facts: tuple[int, ...]  # Positions among the pair's facts.
    end: str
    score: float


def is_relevant(relevance: float | None, least: float) -> bool:
    """Where a method gives no relevance, all its facts count."""
    return relevance is None or relevance >= least
