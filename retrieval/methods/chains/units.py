"""From the paths that a search found to chains of facts, best first."""

import heapq
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kgnli.kg.arrays import NO_ID
from kgnli.kg.union import GraphUnion
from kgnli.retrieval.facts import Pair, Span
from kgnli.retrieval.methods.chains.features import FEATURES
from kgnli.retrieval.methods.chains.search import Found, Level
from kgnli.retrieval.ranking import Hit, Unit
from kgnli.retrieval.text.reasons import side_of, text_at

# A path's later chains give way to the first chains of less likely paths, as the likeliest may be the wrong one.
_OF_PATH = 0.5
_OF_PLACE = 1.3
_JOINS = FEATURES.index("reaches_hypothesis")
_FOR_JOINING = 8.0  # In log odds: whoever gives two texts wants them joined.


class RankedPath(NamedTuple):
    found: Found
    level: Level
    row: int
    share: float  # Its probability, if the text asks for any of the paths.


class Chains:
    def __init__(self, searches: Sequence[Found], graphs: GraphUnion) -> None:
        """A long text has a search for each of its windows."""
        self._graphs = graphs
        levels = [(found, level) for found in searches for level in found.levels]
        scores, joins = (
            np.concatenate([[], *columns])
            for columns in ([level.scores for _, level in levels], [level.features[:, _JOINS] for _, level in levels])
        )
        # The alternative to every path, that the KG does not answer the text, has log odds of 0.
        self.confidence = float(np.exp(-np.logaddexp(-np.logaddexp.reduce(scores), 0)))
        scores += _FOR_JOINING * joins
        shares = np.exp(scores - np.logaddexp.reduce(scores)).tolist()
        places = [(found, level, row) for found, level in levels for row in range(len(level.scores))]
        self.paths = [RankedPath(*place, share) for place, share in zip(places, shares, strict=True)]
        self.paths.sort(key=lambda path: -path.share)

    def units(self, least_share: float) -> Iterator[Unit]:
        """No two pass through the same entities, as they would where a KG states a fact in both directions."""
        waiting = [
            (-(path.share**_OF_PATH), at, 0)
            for at, path in enumerate(self.paths)
            if path.share >= least_share or not at
        ]
        walks: dict[int, Iterator[tuple[list[int], list[int], int]]] = {}
        seen: set[tuple[int, ...]] = set()
        while waiting:
            score, at, place = heapq.heappop(waiting)
            path = self.paths[at]
            own = walks.get(at) or walks.setdefault(at, self._walks(path))
            walk = next((each for each in own if self._key(*each[:2]) not in seen), None)
            if walk:
                seen.add(self._key(*walk[:2]))
                yield self._unit(path, *walk, -score)
                heapq.heappush(waiting, (-(path.share**_OF_PATH) / (place + 2) ** _OF_PLACE, at, place + 1))

    def _key(self, nodes: list[int], facts: list[int]) -> tuple[int, ...]:
        """A mirror image has the same relation; another relation or qualifier makes another chain."""
        return (*nodes, *self._graphs.relation[facts].tolist(), *self._graphs.qualifiers[facts].tolist())

    def _walks(self, path: RankedPath) -> Iterator[tuple[list[int], list[int], int]]:
        """One walk for each answer before a second for any. Those that meet no entity twice, and heavy ones, lead."""
        level = path.level
        walks = level.walks.take(np.arange(*level.walks.path.searchsorted((path.row, path.row + 1))))
        answers = path.found.answers(level, walks)
        revisits = (np.diff(np.sort(walks.nodes, axis=1), axis=1) == 0).sum(axis=1)
        order = np.lexsort((-self._graphs.weight[walks.facts].min(axis=1), revisits))
        is_repeat = np.ones(len(order), bool)
        is_repeat[np.unique(answers[order], return_index=True)[1]] = False
        for at in order[np.argsort(is_repeat, kind="stable")].tolist():
            yield walks.nodes[at].tolist(), walks.facts[at].tolist(), int(answers[at])

    def _unit(self, path: RankedPath, nodes: list[int], facts: list[int], answer: int, score: float) -> Unit:
        question, names, _ = path.found
        level = path.level
        start, stop, steps = (column[path.row] for column in level.paths)
        origin = names[start].span
        hits = []
        for at, (fact, step, word) in enumerate(
            zip(facts, steps.tolist(), level.words[path.row].tolist(), strict=True)
        ):
            near, far = ("tail", "head") if step % 2 else ("head", "tail")
            spans = [origin.naming(near)] if at == 0 else []
            reason = f"step {at + 1} from {_quoted(question.pair, origin)}"
            if word < len(question.words):
                spans.append(Span("premise", *question.tokens[question.words[word]][:2]))
                reason += f', for "{text_at(question.pair, spans[-1])}"'
            if stop != NO_ID and at == len(facts) - 1:
                goal = names[stop].span.naming(far)
                spans.append(goal)
                reason += f", to {_quoted(question.pair, goal)}"
            side = side_of(spans) if spans else origin.side
            hits.append(Hit(fact, side, score, reason, spans, self.confidence * path.share**_OF_PATH))
        arrival = len(facts) - (1 if answer == nodes[-1] else 2)
        return Unit(hits, score, self._graphs.name_in(facts[arrival], int(self._graphs.adjacency.concept[answer])))


def _quoted(pair: Pair, span: Span) -> str:
    return f'"{text_at(pair, span)}"' + f" in the {span.side}" * bool(pair[1])
