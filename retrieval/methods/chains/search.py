"""A beam search over paths of relations. Each path is followed along a bounded number of walks, whatever the hubs."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kgnli.io.interrupts import interruption_point
from kgnli.kg.arrays import NO_ID, Ids
from kgnli.retrieval.facts import Pair
from kgnli.retrieval.methods.chains.features import FEATURES, PathFeatures, Paths
from kgnli.retrieval.methods.chains.question import MENTION_FEATURES, Named, Question, is_question
from kgnli.retrieval.methods.chains.ranker import Ranker
from kgnli.retrieval.methods.chains.steps import Steps
from kgnli.retrieval.methods.chains.verbs import verbs_beside
from kgnli.retrieval.methods.chains.walks import Exits, Walks, sampled_edges
from kgnli.retrieval.text.analyser import Analyser

if TYPE_CHECKING:
    from kgnli.embeddings.text.encoder import Encoder

MOST_STEPS = 3
_NAMES = 4  # Of each side, the likeliest to be entities.
_NEARLY_AS_LIKELY = 6.0  # In log odds: a name that is further behind the best starts no path.
_OF_NAMES = slice(FEATURES.index(MENTION_FEATURES[0]), FEATURES.index(MENTION_FEATURES[-1]) + 1)


class Level(NamedTuple):
    """The paths of one length that were followed."""

    paths: Paths
    scores: np.ndarray
    features: np.ndarray
    words: Ids
    walks: Walks  # In order of path. Every path has one.


class Found(NamedTuple):
    question: Question
    names: Sequence[Named]
    levels: list[Level]

    def answers(self, level: Level, walks: Walks) -> Ids:
        """The node that each walk offers: its last, or the one at which it meets a second condition."""
        stops = level.paths.stop[walks.path]
        in_premise = np.array([name.span.side == "premise" for name in self.names] + [False])
        return np.where(in_premise[stops] & (walks.facts.shape[1] > 1), walks.nodes[:, -2], walks.nodes[:, -1])


class ChainSearch:
    def __init__(
        self, analyser: Analyser, encoder: "Encoder", ranker: Ranker, beam: int = 24, walks: int = 128
    ) -> None:
        self._analyser = analyser
        self.ranker = ranker
        self._beam = beam
        self._walks = walks
        self.adjacency = analyser.linker.graphs.adjacency
        self.steps = Steps(analyser, encoder)

    def search(self, pair: Pair, window: tuple[int, int] | None = None) -> Found:
        """From the names in this part of the premise, or in all of it."""
        question = Question(pair, window or (0, len(pair[0])), self._analyser, self.steps)
        names, starts = self._likeliest(question.names)
        if not starts:
            return Found(question, names, [])
        features = PathFeatures(question, names, self.steps, self.adjacency)
        learnt = self.ranker.step_scores([question.grams(name) for name in names]) if self.ranker.grams else None
        first = np.array([(at, node) for at, start in enumerate(starts) for node in self._nodes(names[start])])
        walks = Walks(first[:, 0], first[:, 1:], np.empty((len(first), 0), np.int32))
        paths = Paths(np.array(starts), np.full(len(starts), NO_ID), np.empty((len(starts), 0), np.int32))
        levels: list[Level] = []
        while len(levels) < MOST_STEPS and len(walks.path):
            interruption_point()
            exits = self._past_values(walks.exits(self.adjacency), walks, paths, question)
            exits, stop, edge = self._with_closing(exits, paths.start[walks.path], names)
            if not len(stop):
                break
            shape = len(paths.start), len(names) + 1, len(self.steps.names)
            keys, path = np.unique(
                np.ravel_multi_index((walks.path[exits.walk], stop + 1, exits.step), shape), return_inverse=True
            )
            parent, stops, step = np.unravel_index(keys, shape)
            paths = Paths(paths.start[parent], stops - 1, np.column_stack((paths.steps[parent], step)))
            values, words = features.of(paths)
            scores = self.ranker.scores(values, paths, learnt)
            kept = np.argsort(-scores, kind="stable")
            if not levels:
                kept = kept[self._follow_the_verbs(paths, question, names)[kept]]
            if not len(kept):
                break
            kept = kept[: self._beam]
            place = np.full(len(keys), NO_ID)
            place[kept] = np.arange(len(kept))
            walks = self._followed(walks, exits, place[path], edge)
            alive, renumbered = np.unique(walks.path, return_inverse=True)
            kept = kept[alive]
            walks = walks._replace(path=renumbered)
            paths = paths.take(kept)
            levels.append(Level(paths, scores[kept], values[kept], words[kept], walks))
            walks = walks.take(np.flatnonzero(paths.stop[walks.path] == NO_ID))
        return Found(question, names, levels)

    def _past_values(self, exits: Exits, walks: Walks, paths: Paths, question: Question) -> Exits:
        """A walk ends at a value, unless it turns back there for `the same year`."""
        if not paths.steps.shape[1]:
            return exits
        turns_back = (exits.step == paths.steps[walks.path[exits.walk], -1] ^ 1) & question.is_about_others
        return exits.take(turns_back | ~self.adjacency.is_value[walks.nodes[exits.walk, -1]])

    def _follow_the_verbs(self, paths: Paths, question: Question, names: Sequence[Named]) -> np.ndarray:
        """Which first steps give their name the role that a question gives it."""
        allowed = np.ones((len(names), len(self.steps.names)), bool)
        texts = [token.text for token in question.tokens]
        for at, name in enumerate(names if is_question(question.pair[0]) else ()):
            if name.tokens:
                allowed[at, self.steps.against(verbs_beside(texts, name.tokens, self._analyser.stop_words))] = False
        follows: np.ndarray = allowed[paths.start, paths.steps[:, 0]]
        return follows

    def _nodes(self, name: Named) -> list[int]:
        return [node for concept in name.concepts for node in self.adjacency.nodes_of(concept)]

    def _likeliest(self, names: Sequence[Named]) -> tuple[list[Named], list[int]]:
        """The names that a path may stop at, and the places of those that it may start at."""

        def odds(name: Named) -> float:
            return float(name.features @ self.ranker.weights[_OF_NAMES])

        ranked = sorted(names, key=odds, reverse=True)
        ours, theirs = (
            [name for name in ranked if name.span.side == side][:_NAMES] for side in ("premise", "hypothesis")
        )
        first = ours or theirs
        return ours + theirs, [at for at, name in enumerate(first) if odds(name) > odds(first[0]) - _NEARLY_AS_LIKELY]

    def _with_closing(self, exits: Exits, start: Ids, names: Sequence[Named]) -> tuple[Exits, Ids, Ids]:
        """The exits, and again those with an edge to another name: with that name and that edge, or NO_ID for both."""
        rows = [np.arange(len(exits.walk))]
        stops = [np.full(len(exits.walk), NO_ID)]
        edges = [np.full(len(exits.walk), NO_ID)]
        for at, name in enumerate(names):
            is_apart = np.array([_are_apart(name, other) for other in names])
            eligible = np.flatnonzero(is_apart[start[exits.walk]])
            if len(eligible):
                for node in self._nodes(name):
                    edge, place = self.adjacency.edges_to(exits.group[eligible], node)
                    rows.append(eligible[place])
                    edges.append(edge)
                    stops.append(np.full(len(rows[-1]), at))
        return exits.take(np.concatenate(rows)), np.concatenate(stops), np.concatenate(edges)

    def _followed(self, walks: Walks, exits: Exits, path: Ids, edge: Ids) -> Walks:
        """Along the exits that belong to a path."""
        closing, open_ended = (np.flatnonzero((path != NO_ID) & kind) for kind in (edge != NO_ID, edge == NO_ID))
        at, edges = sampled_edges(self.adjacency, path[open_ended], exits.group[open_ended], self._walks)
        chosen = np.concatenate((closing, open_ended[at]))
        longer = walks.extended(
            self.adjacency, exits.walk[chosen], path[chosen], np.concatenate((edge[closing], edges))
        )
        order = np.argsort(longer.path, kind="stable")
        rank = np.arange(len(order)) - longer.path[order].searchsorted(longer.path[order])
        return longer.take(order[rank < 2 * self._walks])


def _are_apart(one: Named, other: Named) -> bool:
    if one.span.side != other.span.side:
        return one.concepts != other.concepts
    return one.concepts != other.concepts and (one.span.end <= other.span.start or other.span.end <= one.span.start)
