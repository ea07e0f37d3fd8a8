"""Which moves a set allows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from kgnli.kg.arrays import NO_ID, Ids
from kgnli.kg.values import Kind
from kgnli.retrieval.answers import algebra as q
from kgnli.retrieval.answers.cues import first_negation
from kgnli.retrieval.answers.features import Elements
from kgnli.retrieval.answers.graph import QueryGraph
from kgnli.retrieval.answers.moves import Moves
from kgnli.retrieval.answers.question import Question
from kgnli.retrieval.answers.roles import Role

MOST_HOPS = 3
# Without one of these, no path goes on from a name's number or date.
_SAMENESS = ("same", "share", "shares", "shared", "equal", "as", "also", "else", "other", "like", "when")
BY_COUNT = (Role.MOST, Role.FEWEST, Role.COUNTED)
OF_VALUES: dict[int, q.Ending] = {
    Role.SUM: "sum",
    Role.AVERAGE: "average",
    Role.MAXIMUM: "greatest",
    Role.MINIMUM: "least",
}

Taken = tuple[tuple[int, int, int], ...]  # Moves, each after the topic and the hops of the set that it was made on.


@dataclass(slots=True)
class State:
    tree: q.Set
    sort: int  # NO_ID for a name with no type.
    moves: tuple[int, ...]
    score: float
    explained: np.ndarray
    tokens: int = 0  # A bit for each one that an anchor has taken.
    topic: int = NO_ID  # The mention that it starts from.
    step: int = NO_ID  # The last.
    hops: int = 0
    nodes: Ids | None = None
    taken: Taken = ()
    extreme: int = NO_ID  # The step by whose value it took the greatest or the least.


class Grammar:
    def __init__(
        self, question: Question, graph: QueryGraph, chosen: Elements, moves: Moves, barred: Mapping[int, list[int]]
    ) -> None:
        """`barred` has, for some mentions, the steps that may not start at them."""
        self._barred = barred
        self.question = question
        self.graph = graph
        self.chosen = chosen
        self.moves = moves
        self.rows = {role: np.flatnonzero(moves.role == role) for role in Role}
        self.bits = [*((1 << each.stop) - (1 << each.start) for each in question.anchors), 0]  # Of each one's tokens.
        # A negation bears only on the names and numbers that follow it.
        self._affirmed = (1 << first_negation(question)) - 1
        self._asks_for_the_same = any(token.text in _SAMENESS for token in question.tokens)
        self._allowed: dict[tuple[object, ...], Ids] = {}

    def whole(self, sort: int) -> q.OfType | q.Targets:
        return (
            q.OfType(sort)
            if sort < len(self.graph.types)
            else q.Targets(int(np.flatnonzero(self.graph.sort == sort)[0]))
        )

    def _leaving(self, state: State, roles: Sequence[Role]) -> Ids:
        """The moves of these roles whose step can be taken from it."""
        rows = np.concatenate([self.rows[role] for role in roles])
        steps = self.moves.step[rows]
        if state.sort != NO_ID:
            return np.compress(self.graph.exits[state.sort, steps], rows)
        return np.compress(np.isin(steps, self.question.mentions[state.topic].steps), rows)

    def _following(self, state: State, of_name: Role, onward: Role, back: Role) -> Ids:
        rows = self._steps_from(state, of_name, onward, back)
        name = getattr(state.tree, "other", state.tree) if isinstance(state.tree, q.Named | q.Both) else None
        barred = self._barred.get(name.mention, []) if isinstance(name, q.Named) else []
        return np.compress(~np.isin(self.moves.step[rows], barred), rows) if barred else rows

    def _steps_from(self, state: State, of_name: Role, onward: Role, back: Role) -> Ids:
        if isinstance(state.tree, q.Named):
            return np.compress(self.moves.parts[self.rows[of_name], 0, 2] == state.tree.mention, self.rows[of_name])
        rows = self._leaving(state, (onward, back))
        arcs = self.graph.arc
        is_back = (arcs[self.moves.step[rows]] == arcs[state.step] ^ 1) & (state.step != NO_ID)
        # After `the most common country`, its things are another set.
        is_of_value = self.graph.from_kind[self.moves.step[rows]] != Kind.ENTITY
        is_allowed = (is_back | is_of_value) == (self.moves.role[rows] == back)
        # A round trip that leads nowhere new would only serve to account for a word twice.
        tree = state.tree
        if isinstance(tree, q.Follow | q.Targets) and not isinstance(getattr(tree, "of", None), q.Named | q.Extreme):
            is_allowed &= ~is_of_value & ~(is_back & (not state.tokens))
        if isinstance(getattr(tree, "of", None), q.Named) and not self._asks_for_the_same:
            is_allowed &= ~np.isin(self.graph.from_kind[self.moves.step[rows]], (Kind.NUMBER, Kind.DATE))
        if isinstance(tree, q.Follow) or (isinstance(tree, q.Within) and back == Role.BACK):
            is_allowed &= ~(is_back & (self.graph.to_kind[self.moves.step[rows]] != Kind.ENTITY))
        return np.compress(is_allowed & (self.moves.step[rows] != state.extreme), rows)

    def _of_sort(self, state: State, role: Role) -> Ids:
        """The move of this role whose element is the set's own type, or else its step."""
        rows = self.rows[role]
        chosen = self.chosen
        if 0 <= state.sort < len(self.graph.types):
            fitting = self.moves.parts[rows, 0, 1] == chosen.first_type + chosen.types.searchsorted(state.sort)
            fitting &= state.sort in chosen.types
        else:
            fitting = (self.graph.sort[self.moves.step[rows]] == state.sort) & (self.moves.step[rows] != NO_ID)
        return rows[fitting] if fitting.any() else rows[:1]

    def _cached(self, state: State, kind: str, find: Callable[[State], list[Ids]]) -> Ids:
        shape = type(state.tree), *(type(getattr(state.tree, part, None)) for part in ("of", "other"))
        key = kind, state.sort, shape, state.topic, state.step, state.hops, state.tokens, state.extreme
        if key not in self._allowed:
            self._allowed[key] = np.concatenate(find(state))
        return self._allowed[key]

    def onward(self, state: State) -> Ids:
        return self._cached(state, "onward", self._find_onward)

    def endings(self, state: State) -> Ids:
        return self._cached(state, "endings", self._find_endings)

    def _find_onward(self, state: State) -> list[Ids]:
        found: list[Ids] = [np.empty(0, np.int64)]
        if self._is_test(state):
            return found
        if state.hops <= MOST_HOPS:
            found.append(self._following(state, Role.FROM_NAME, Role.ONWARD, Role.BACK))
        may_be_denied = state.sort != NO_ID and not state.tokens & self._affirmed
        if isinstance(state.tree, q.Named):
            return [*found, self._of_sort(state, Role.NOT)] if may_be_denied else found
        if not isinstance(state.tree, q.Extreme):
            counted = self._leaving(state, BY_COUNT)
            anchors = self.moves.parts[counted, :, 2]
            is_taken = np.array([bool(bits & state.tokens) for bits in self.bits])
            found += [counted[~is_taken[anchors].any(axis=1)], self._leaving(state, (Role.GREATEST, Role.LEAST))]
        # Without types, nothing tells which things might have had a relation and lack it.
        has_whole = state.tokens or state.sort < len(self.graph.types)
        if not isinstance(state.tree, q.OfType | q.Except) and has_whole and may_be_denied:
            found.append(self._of_sort(state, Role.NOT))
        return found

    def _find_endings(self, state: State) -> list[Ids]:
        if self._is_test(state):
            return [self.rows[Role.WHETHER]]
        found = [self._following(state, Role.ASK_OF_NAME, Role.ASK, Role.ASK_BACK)]
        if isinstance(state.tree, q.Named):
            return [*found, self._leaving(state, [Role.COUNT_OF])]
        found += [self._leaving(state, [Role.COUNT_OF, *map(Role, OF_VALUES)]), self.rows[Role.WHETHER]]
        is_of_values = state.step != NO_ID and self.graph.to_kind[state.step] != Kind.ENTITY
        only_repeats_a_name = isinstance(state.tree, q.Both) and isinstance(state.tree.other, q.Named)
        if not isinstance(state.tree, q.Follow) and not only_repeats_a_name:
            found.append(self._of_sort(state, Role.LIST))
        if not (isinstance(state.tree, q.Follow) and is_of_values):
            found.append(self._of_sort(state, Role.COUNT))
        return found

    def _is_bare(self, tree: q.Set) -> bool:
        """Whether it is only all that some steps lead to, in a graph with no types."""
        return not any(isinstance(each, q.Named | q.Within | q.OfType | q.Extreme) for each in q.parts_of(tree))

    def _is_test(self, state: State) -> bool:
        """As in `is Ann a director`. It is no set to go on from."""
        return isinstance(state.tree, q.Both) and isinstance(state.tree.other, q.Named) and self._is_bare(state.tree.of)

    def joining(self, one: State, other: State) -> list[Role]:
        names = [each for each in (one, other) if isinstance(each.tree, q.Named)]
        if self._is_test(one) or self._is_test(other):
            return []
        if len(names) == 2:
            return [Role.OR] if one.sort == other.sort != NO_ID else []
        if names:
            rest = other if names[0] is one else one
            mention = self.question.mentions[names[0].topic]
            is_value = self.graph.kind[mention.nodes[0]] != Kind.ENTITY
            fits = rest.sort != NO_ID and (mention.type != NO_ID or self.graph.exits[rest.sort, mention.steps].any())
            return [Role.IS] if fits and not (is_value and not isinstance(rest.tree, q.Follow)) else []
        if not (one.tokens and other.tokens):
            plain = [each for each in (one, other) if isinstance(each.tree, q.OfType | q.Targets)]
            is_idle = (one.tokens or other.tokens) and (self._is_bare(one.tree) or self._is_bare(other.tree))
            return [] if is_idle or (plain and one.sort == other.sort) else [Role.AND]
        return [Role.AND_ALIKE if one.step == other.step != NO_ID else Role.AND, Role.OR]
