"""The queries that we can answer: sets of nodes, and what is finally asked of one."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import inf
from typing import Literal, NamedTuple

import numpy as np

from kgnli.kg.arrays import Ids


class Interval(NamedTuple):
    low: float = -inf
    high: float = inf
    has_low: bool = True
    has_high: bool = True

    def holds(self, numbers: np.ndarray) -> np.ndarray:
        above = numbers >= self.low if self.has_low else numbers > self.low
        return np.asarray(above & (numbers <= self.high if self.has_high else numbers < self.high))


@dataclass(frozen=True, eq=False)
class OfType:
    type: int


@dataclass(frozen=True, eq=False)
class Targets:
    """All that a step leads to. It stands in for a type where the graph has none."""

    step: int


@dataclass(frozen=True, eq=False)
class Named:
    nodes: Ids
    mention: int  # Its place among the question's.


@dataclass(frozen=True, eq=False)
class Within:
    """Those whose value is in an interval, or on one side of the average. The step leads from the value."""

    step: int
    interval: Interval | Literal["above", "below"]
    quantity: int | None = None


@dataclass(frozen=True, eq=False)
class Follow:
    of: "Set"
    step: int
    apart_from: Named | None = None  # In `the films with the same director as X`, X is not among them.


@dataclass(frozen=True, eq=False)
class Except:
    of: "Set"
    among: "Set"


@dataclass(frozen=True, eq=False)
class Both:
    of: "Set"
    other: "Set"


@dataclass(frozen=True, eq=False)
class Either:
    of: "Set"
    other: "Set"


@dataclass(frozen=True, eq=False)
class Extreme:
    """Those with the greatest or the least value."""

    of: "Set"
    step: int
    is_greatest: bool


@dataclass(frozen=True, eq=False)
class ByCount:
    """What a step leads to, by how many of the set lead there. Those to which none leads count if they are `among`."""

    of: "Set"
    step: int
    count: Interval | Literal["most", "fewest"]
    among: OfType | Targets | None = None


Set = OfType | Targets | Named | Within | Follow | Except | Both | Either | Extreme | ByCount
Ending = Literal["list", "count", "whether", "sum", "average", "greatest", "least"]


@dataclass(frozen=True, eq=False)
class Query:
    of: Set
    ending: Ending
    step: int | None = None  # To the values, for a sum and the like.


def parts_of(tree: Set | Query) -> Iterator[Set]:
    """It and all within it."""
    if not isinstance(tree, Query):
        yield tree
    for name in ("of", "other", "among"):
        if getattr(tree, name, None):
            yield from parts_of(getattr(tree, name))
