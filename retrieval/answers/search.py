"""A beam search that builds queries from the bottom up, and runs each set that it keeps."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kgnli.io.interrupts import interruption_point
from kgnli.kg.arrays import NO_ID, Ids
from kgnli.kg.values import Kind
from kgnli.retrieval.answers import algebra as q
from kgnli.retrieval.answers.execution import Execution, Result, TooLargeError
from kgnli.retrieval.answers.grammar import BY_COUNT, OF_VALUES, Grammar, State, Taken
from kgnli.retrieval.answers.moves import interval_for
from kgnli.retrieval.answers.roles import Role

_ROUNDS = 5
_FEW = 5
_OF_THE_SAME_NAMES = 2
_STARTS = (Role.TYPE, Role.TARGETS, Role.NAMED, Role.COMPARED, Role.ABOVE_AVERAGE, Role.BELOW_AVERAGE)
_FOLLOWING = (Role.FROM_NAME, Role.ONWARD, Role.BACK, Role.ASK, Role.ASK_OF_NAME, Role.ASK_BACK, Role.COUNT_OF)


Option = tuple[float, State, State | None, int]  # A score, one set or two, and the move that extends or joins.


class Scores(NamedTuple):
    """Of each move."""

    own: np.ndarray
    explained: np.ndarray  # (moves, tokens)
    need: np.ndarray  # (tokens)
    bonus: Callable[[int, int], np.ndarray] | None = None  # By a set's first name and its hops: what a fit adds.
    without_topic: bool = False  # The name that a path starts at is never among its answers.


class Beam(NamedTuple):
    sets: int = 16
    queries: int = 40
    edges: int = 5000  # A set that takes more is not run, unless its query is the best.


class Candidate(NamedTuple):
    query: q.Query
    moves: tuple[int, ...]
    score: float
    explained: np.ndarray
    result: Result | None  # None if it was too large to run.
    topic: int
    taken: Taken
    bonus: float  # Of its score, what a fit added.


class Search:
    def __init__(self, grammar: Grammar, scores: Scores, beam: Beam) -> None:
        self._question = grammar.question
        self._graph = grammar.graph
        self._chosen = grammar.chosen
        self._moves = grammar.moves
        self._scores = scores
        self._beam = beam
        self._execution = Execution(grammar.graph, beam.edges)
        self._grammar = grammar
        self._rows = self._grammar.rows
        self._seen: set[object] = set()

    def candidates(self) -> list[Candidate]:
        """The best first."""
        latest = self._starts()
        states = list(latest)
        for _ in range(_ROUNDS):
            interruption_point()
            latest = self._kept(self._extensions(latest, states), self._beam.sets)
            states += latest
        found = []
        endings = self._ranked(states, self._grammar.endings, 2 * self._beam.queries)
        for _, state, move in sorted(endings, key=lambda each: -each[0])[: 2 * self._beam.queries]:
            found.append(self._ended(state, move))
        return sorted(found, key=lambda each: -each.score)[: self._beam.queries]

    def _starts(self) -> list[State]:
        scores = self._scores
        found = []
        for roles, count in (
            (_STARTS[:2], self._beam.sets // 2),
            (_STARTS[2:3], self._beam.sets),
            (_STARTS[3:], self._beam.sets // 2),
        ):
            rows = np.concatenate([self._rows[role] for role in roles])
            order = np.argsort(-(scores.own[rows] + scores.explained[rows] @ scores.need), kind="stable")
            found += self._kept(map(self._started, rows[order[: 2 * count]].tolist()), count)
        return found

    def _extensions(self, latest: list[State], states: list[State]) -> Iterator[State]:
        count = 3 * self._beam.sets
        options: list[Option] = list(self._joins(latest, states, count))
        options += [
            (score, state, None, move) for score, state, move in self._ranked(latest, self._grammar.onward, count)
        ]
        options.sort(key=lambda each: -each[0])
        # A set that has only one of the question's names scores low, and yet a later join needs it.
        taken = Counter[int]()
        leading: list[Option] = []
        rest: list[Option] = []
        for option in options:
            _, state, other, _ = option
            tokens = state.tokens | (other.tokens if other else 0)
            taken[tokens] += 1
            is_leading = taken[tokens] <= _OF_THE_SAME_NAMES and len(leading) < self._beam.sets // 2
            (leading if is_leading else rest).append(option)
        for _, state, other, move in (leading + rest)[:count]:
            yield self._extended(state, move) if other is None else self._joined(state, other, move)

    def _ranked(
        self, states: Sequence[State], allowed: Callable[[State], Ids], count: int
    ) -> list[tuple[float, State, int]]:
        """The best moves that these states allow, and each state's own best."""
        scores = self._scores
        rows = list(map(allowed, states))
        if not any(map(len, rows)):
            return []
        owner = np.repeat(np.arange(len(states)), list(map(len, rows)))
        moves = np.concatenate(rows)
        explained = np.maximum(np.stack([each.explained for each in states])[owner], scores.explained[moves])
        totals = np.array([each.score for each in states])[owner] + scores.own[moves] + explained @ scores.need
        if scores.bonus:
            totals += np.concatenate(
                [scores.bonus(each.topic, each.hops)[own] for each, own in zip(states, rows, strict=True)]
            )
        best = np.argpartition(-totals, count)[:count] if count < len(totals) else np.arange(len(totals))
        stops = np.cumsum(list(map(len, rows))).tolist()
        own_best = [start + totals[start:stop].argmax() for start, stop in pairwise([0, *stops]) if start < stop]
        return [(float(totals[at]), states[owner[at]], int(moves[at])) for at in np.union1d(best, own_best).tolist()]

    def _kept(self, states: Iterator[State], count: int) -> list[State]:
        """Of those that use the same words to reach the same nodes, the first."""
        kept: list[State] = []
        for state in states:
            try:
                state.nodes = self._execution.nodes(state.tree)
            except TooLargeError:
                state.nodes = None
            content = id(state) if state.nodes is None else (len(state.nodes), state.nodes[:64].tobytes())
            key = content, state.sort, state.tokens, state.step, type(state.tree), (state.explained > 0.5).tobytes()
            if key not in self._seen:
                self._seen.add(key)
                kept.append(self._with_outcome(state))
            if len(kept) == count:
                break
        return kept

    def _with_outcome(self, state: State) -> State:
        if state.nodes is None:
            return state
        before = [
            self._execution.nodes(each)
            for each in (getattr(state.tree, name, None) for name in ("of", "other"))
            if each
        ]
        is_filter = isinstance(state.tree, q.Both | q.Either | q.Extreme)
        if not len(state.nodes) and all(map(len, before)):
            return self._with(state, int(self._rows[Role.EMPTY_SET][0]))
        if is_filter and any(len(each) == len(state.nodes) for each in before):
            return self._with(state, int(self._rows[Role.NO_CHANGE][0]))
        return state

    def _with(self, state: State, move: int) -> State:
        scores = self._scores
        score = state.score + float(scores.own[move])
        if scores.bonus:
            score += float(scores.bonus(state.topic, state.hops)[move])
        explained = np.maximum(state.explained, scores.explained[move])
        tokens = state.tokens | self._anchor_bits(move)
        return State(
            state.tree,
            state.sort,
            (*state.moves, move),
            score,
            explained,
            tokens,
            state.topic,
            state.step,
            state.hops,
            state.nodes,
            (*state.taken, (state.topic, state.hops, move)),
            state.extreme,
        )

    def _anchor_bits(self, move: int) -> int:
        first, second = self._moves.parts[move, :, 2].tolist()
        return int(self._grammar.bits[first] | self._grammar.bits[second])

    def _started(self, move: int) -> State:
        graph = self._graph
        (role, element, anchor), (comparison, *_) = self._moves.parts[move].tolist()
        step = int(self._moves.step[move])
        tree: q.Set
        if role == Role.NAMED:
            mention = self._question.mentions[anchor]
            tree = q.Named(mention.nodes, anchor)
            sort = mention.type
        elif role == Role.TYPE:
            sort = int(self._chosen.types[element - self._chosen.first_type])
            tree = q.OfType(sort)
        else:
            sort = int(graph.sort[step])
            tree = (
                q.Targets(step)
                if role == Role.TARGETS
                else q.Within(step, "above" if role == Role.ABOVE_AVERAGE else "below")
            )
        if role == Role.COMPARED:
            at = anchor - len(self._question.mentions)
            is_of_dates = bool(graph.from_kind[step] == Kind.DATE)
            tree = q.Within(
                step, interval_for(comparison, self._question, self._question.quantities[at], is_of_dates), at
            )
        explained = self._scores.explained[move]
        topic = anchor if role == Role.NAMED else NO_ID
        return State(
            tree, sort, (move,), float(self._scores.own[move]), explained, self._anchor_bits(move), topic, step
        )

    def _extended(self, before: State, move: int) -> State:
        graph = self._graph
        (role, _, anchor), (comparison, *_) = self._moves.parts[move].tolist()
        step = int(self._moves.step[move])
        state = self._with(before, move)
        if role == Role.NOT:
            state.tree = q.Except(before.tree, self._grammar.whole(before.sort))
            return state
        if role in (Role.GREATEST, Role.LEAST):
            state.tree = q.Extreme(before.tree, step, role == Role.GREATEST)
            state.step = NO_ID
            state.extreme = step
            return state
        state.extreme = NO_ID
        state.sort = int(graph.sort[step])
        state.step = step
        state.hops += graph.from_kind[step] == Kind.ENTITY or before.hops > 0 or before.topic != NO_ID
        if role == Role.COUNTED:
            quantity = self._question.quantities[anchor - len(self._question.mentions)]
            interval = interval_for(comparison, self._question, quantity, is_of_dates=False)
            among = self._grammar.whole(state.sort) if interval.holds(np.zeros(1))[0] else None
            state.tree = q.ByCount(before.tree, step, interval, among)
        elif role in BY_COUNT:
            state.tree = q.ByCount(before.tree, step, "most" if role == Role.MOST else "fewest")
        else:
            origin = getattr(before.tree, "of", None) if isinstance(before.tree, q.Follow) else None
            is_of_others = (
                role in (Role.BACK, Role.ASK_BACK)
                and isinstance(origin, q.Named)
                and graph.kind[origin.nodes[0]] == Kind.ENTITY
            )
            apart_from = origin if is_of_others else None
            if role == Role.ASK and self._scores.without_topic and before.topic != NO_ID:
                apart_from = q.Named(self._question.mentions[before.topic].nodes, before.topic)
            state.tree = q.Follow(before.tree, step, apart_from)
        return state

    def _joined(self, one: State, other: State, move: int) -> State:
        kind = q.Either if self._moves.role[move] == Role.OR else q.Both
        if isinstance(one.tree, q.Named) and not isinstance(other.tree, q.Named):
            one, other = other, one
        if isinstance(one.tree, q.Except):
            one, other = other, one
        is_difference = kind is q.Both and isinstance(other.tree, q.Except) and isinstance(other.tree.among, q.Targets)
        joined = State(
            q.Except(other.tree.of, one.tree)
            if is_difference and isinstance(other.tree, q.Except)
            else kind(one.tree, other.tree),
            one.sort if 0 <= one.sort < len(self._graph.types) or other.sort == NO_ID else other.sort,
            one.moves + other.moves,
            one.score + other.score,
            np.maximum(one.explained, other.explained),
            one.tokens | other.tokens,
            max(one.topic, other.topic, key=lambda topic: topic != NO_ID),
            one.step if one.step == other.step else NO_ID,
            max(one.hops, other.hops),
            taken=one.taken + other.taken,
            extreme=max(one.extreme, other.extreme),
        )
        return self._with(joined, move)

    def _ended(self, before: State, move: int) -> Candidate:
        role = int(self._moves.role[move])
        state = self._extended(before, move) if role in _FOLLOWING else self._with(before, move)
        if role in OF_VALUES:
            query = q.Query(state.tree, OF_VALUES[role], int(self._moves.step[move]))
        else:
            query = q.Query(
                state.tree,
                "whether" if role == Role.WHETHER else "count" if role in (Role.COUNT, Role.COUNT_OF) else "list",
            )
        try:
            result: Result | None = self._execution.result(query)
            size = len(self._execution.nodes(query.of))
        except TooLargeError:
            result = None
            size = _FEW + 1
        if query.ending != "whether":
            outcome = Role.NOTHING if not size else Role.ONE if size == 1 else Role.FEW if size <= _FEW else Role.MANY
            state = self._with(state, int(self._rows[outcome][0]))
        score = state.score + float((state.explained - 1) @ self._scores.need)
        learnt = self._scores.bonus
        bonus = sum(float(learnt(topic, hops)[move]) for topic, hops, move in state.taken) if learnt else 0
        return Candidate(query, state.moves, score, state.explained, result, state.topic, state.taken, bonus)

    def _joins(self, latest: list[State], states: list[State], count: int) -> Iterator[tuple[float, State, State, int]]:
        """The best pairs of sets that can share nodes, and that take no word twice."""
        scores = self._scores
        if not latest:
            return
        explained = np.maximum(
            np.stack([each.explained for each in latest])[:, None], np.stack([each.explained for each in states])
        )
        gains = (
            explained @ scores.need
            + np.array([each.score for each in latest])[:, None]
            + [each.score for each in states]
        )
        sorts = np.array([each.sort for each in states])
        own = sorts[len(states) - len(latest) :, None]
        may_meet = self._graph.overlaps[own, sorts] | (own == NO_ID) | (sorts == NO_ID)
        may_meet &= np.arange(len(states) - len(latest), len(states))[:, None] > np.arange(len(states))
        pairs = np.argwhere(may_meet)
        taken = 0
        for first, second in pairs[np.argsort(-gains[may_meet], kind="stable")].tolist():
            one = latest[first]
            other = states[second]
            roles = [] if one.tokens & other.tokens else self._grammar.joining(one, other)
            for role in roles:
                move = int(self._rows[role][0])
                more = np.maximum(scores.explained[move] - explained[first, second], 0) @ scores.need
                yield float(gains[first, second] + scores.own[move] + more), one, other, move
            taken += bool(roles)
            if taken == count // 2:
                return
