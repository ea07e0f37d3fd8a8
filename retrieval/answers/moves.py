"""Every way to start, extend or end a query for one question, as a table."""

from typing import NamedTuple

import numpy as np

from kgnli.kg.arrays import NO_ID, Ids
from kgnli.kg.values import Kind
from kgnli.retrieval.answers.algebra import Interval
from kgnli.retrieval.answers.comparisons import comparisons_for, second_of_range
from kgnli.retrieval.answers.features import Elements
from kgnli.retrieval.answers.graph import QueryGraph
from kgnli.retrieval.answers.question import Quantity, Question
from kgnli.retrieval.answers.roles import Role

_LARGEST_COUNT = 1000


class Moves(NamedTuple):
    """A move has one part or two."""

    role: Ids
    step: Ids  # Or NO_ID.
    parts: Ids  # (moves, 2, 3)


class _Table:
    def __init__(self, graph: QueryGraph, chosen: Elements) -> None:
        self._chosen = chosen
        self._blocks: list[Ids] = []
        self.of_type = np.zeros(len(graph.types) + 1, np.int32)
        self.of_type[chosen.types] = chosen.first_type + np.arange(len(chosen.types))

    def add(
        self, role: Role, elements: Ids, anchor: Ids | int = NO_ID, second: tuple[Ids | int, ...] = (0, 0, NO_ID)
    ) -> None:
        block = np.empty((len(elements), 6), np.int32)
        for at, column in enumerate((role, elements, anchor, *second)):
            block[:, at] = column
        self._blocks.append(block)

    def moves(self) -> Moves:
        parts = np.concatenate(self._blocks).reshape(-1, 2, 3)
        step_of = np.full(parts[:, 0, 1].max() + self._chosen.first_type + 1, NO_ID)
        step_of[1 : self._chosen.first_type] = self._chosen.steps
        return Moves(parts[:, 0, 0], step_of[parts[:, 0, 1]], parts)


def moves_for(question: Question, graph: QueryGraph, chosen: Elements) -> Moves:
    table = _Table(graph, chosen)
    steps = chosen.steps
    every = 1 + np.arange(len(steps))
    from_kind = graph.from_kind[steps]
    to_kind = graph.to_kind[steps]
    is_ordered = graph.is_ordered[steps].astype(bool)
    is_key = np.array([graph.predicate(step).origin == "key" for step in steps.tolist()], bool)
    types = table.of_type[chosen.types]
    untyped = every[graph.step_type[steps] == NO_ID]
    from_entity = every[(from_kind == Kind.ENTITY) & ~is_key]

    def listing(elements: Ids) -> tuple[Ids, Ids, int]:
        """The type that these steps lead to is asked for too."""
        reached = table.of_type[graph.step_type[steps[elements - 1]]]
        return np.where(reached > 0, Role.LIST, Role.NONE), reached, NO_ID

    table.add(Role.TYPE, types)
    has_types = graph.overlaps[graph.sort[steps[untyped - 1]], : len(graph.types)].any(axis=1)
    table.add(Role.TARGETS, untyped[(to_kind[untyped - 1] == Kind.ENTITY) & ~has_types])
    for at, mention in enumerate(question.mentions):
        table.add(Role.NAMED, np.array([chosen.first_mention + at]), at)
        own = every[np.isin(steps, mention.steps) | (mention.type != NO_ID and graph.exits[mention.type, steps])]
        table.add(Role.FROM_NAME, own, at)
        table.add(Role.ASK_OF_NAME, own, at, listing(own))
    for at, quantity in enumerate(question.quantities, len(question.mentions)):
        kinds = [Kind.NUMBER] * (quantity.number is not None) + [Kind.DATE] * (quantity.period is not None)
        compared = every[np.isin(from_kind, kinds) & is_ordered]
        for role in comparisons_for(question, quantity):
            table.add(Role.COMPARED, compared, at, (role, 0, at + (role == Role.BETWEEN)))
            if quantity.number is not None and quantity.number % 1 == 0 and 0 <= quantity.number <= _LARGEST_COUNT:
                table.add(Role.COUNTED, from_entity, at, (role, 0, at + (role == Role.BETWEEN)))
    for role in (Role.ABOVE_AVERAGE, Role.BELOW_AVERAGE):
        table.add(role, every[(from_kind == Kind.NUMBER) & is_ordered & ~is_key])
    for role in (Role.ONWARD, Role.MOST, Role.FEWEST):
        table.add(role, from_entity)
    table.add(Role.BACK, every[~is_key])
    for role in (Role.GREATEST, Role.LEAST, Role.MAXIMUM, Role.MINIMUM):
        table.add(role, every[(to_kind != Kind.ENTITY) & is_ordered])
    for role in (Role.SUM, Role.AVERAGE):
        table.add(role, every[(to_kind == Kind.NUMBER) & is_ordered & ~is_key])
    table.add(Role.ASK, every[from_kind == Kind.ENTITY], second=listing(every[from_kind == Kind.ENTITY]))
    table.add(Role.ASK_BACK, every, second=listing(every))
    table.add(Role.COUNT_OF, every[to_kind != Kind.ENTITY])
    for role in (Role.NOT, Role.LIST, Role.COUNT):
        table.add(role, np.concatenate(([0], types, untyped)))
    for role in (Role.AND, Role.AND_ALIKE, Role.IS, Role.OR, Role.WHETHER, *range(Role.NOTHING, len(Role))):
        table.add(Role(role), np.zeros(1, np.int32))
    return table.moves()


def interval_for(comparison: int, question: Question, quantity: Quantity, is_of_dates: bool) -> Interval:
    """A date is a period, which ends where the next one starts."""

    def ends(each: Quantity) -> tuple[float, float]:
        return each.period if is_of_dates and each.period else (each.number or 0, each.number or 0)

    low, high = ends(quantity)
    match comparison:
        case Role.MORE:
            return Interval(low=high, has_low=is_of_dates)
        case Role.LESS:
            return Interval(high=low, has_high=False)
        case Role.AT_LEAST:
            return Interval(low=low)
        case Role.AT_MOST:
            return Interval(high=high, has_high=not is_of_dates)
        case Role.BETWEEN:
            other_low, other_high = ends(second_of_range(question, quantity)[0])
            return Interval(min(low, other_low), max(high, other_high), has_high=not is_of_dates)
    return Interval(low, high, has_high=not is_of_dates)
