"""How well a path of steps accounts for a question's words. No feature knows any one relation or graph."""

from collections.abc import Sequence
from functools import cache
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from kgnli.kg.adjacency import Adjacency
from kgnli.kg.arrays import NO_ID, Ids
from kgnli.retrieval.methods.chains.question import MENTION_FEATURES, Named, Question
from kgnli.retrieval.methods.chains.steps import Steps

_OF_STEPS = (
    "step_near_word", "step_is_words_best", "step_has_words_stem", "step_leads_to_word", "step_direction",
    "step_very_near_word", "step_has_no_word", "step_has_question_word", "step_takes_a_kinds_word",
)  # fmt: skip
FEATURES = (
    *_OF_STEPS, "weakest_step", "out_of_order", "word_used_twice", "words_left_for_other_steps", "words_left_of_kinds",
    "words_without_a_step", "words_unexplained", "any_word_unexplained", "asked_kind", "asked_relation",
    "asked_word_is_last", "asked_word_unexplained", "clear_words_without_a_step", "words_by_steps", "links_by_steps",
    "steps_beyond_words", "one_step", "two_steps", "three_steps", "turns_back", "turns_back_as_asked",
    "fails_to_turn_back", "fan_out", "relation_share", "meets_name", "reaches_name", "reaches_hypothesis",
    "reaches_hypothesis_late", *MENTION_FEATURES, *(f"second_{name}" for name in MENTION_FEATURES[:-1]),
)  # fmt: skip
_ALIGNED_WORDS = 6
# These only choose each step's word. What that choice is worth is fitted.
_NO_WORD = 0.12
_OUT_OF_ORDER = 0.12
_DIRECTION = 0.04
_SHARING = 0.1
_FORBIDDEN = -9.0
_AS_NEAR, _LEAST_NEAR = 0.05, 0.3  # A reason cites a word only for the step that it is most like.
_SAME_STEM = 0.7  # The least that a shared stem counts for, as a cosine.


class Paths(NamedTuple):
    """Of one length. `start` and `stop` are places in the list of names; `stop` is NO_ID for an open end."""

    start: Ids
    stop: Ids
    steps: Ids  # (paths, length)

    def take(self, rows: np.ndarray) -> "Paths":
        return Paths(self.start[rows], self.stop[rows], self.steps[rows])


class PathFeatures:
    """Each step takes one word, or none. Steps read outwards from the name, as in `the age of the owner of X`."""

    def __init__(self, question: Question, names: Sequence[Named], steps: Steps, adjacency: Adjacency) -> None:
        self._question = question
        self._steps = steps
        self._adjacency = adjacency
        # One more word, with no affinity, stands for none; and one more name, with no words, for no name.
        relation, word, self._target, stem = (
            np.vstack((each, np.zeros((1, each.shape[1]), np.float32))) for each in question.affinity
        )
        self._near = near = np.maximum((relation + word) / 2, _SAME_STEM * stem)
        self._best = near.max(axis=1)
        self._best_target = self._target.max(axis=1)
        self._none = len(near) - 1
        places = np.append(question.words, -9)
        self._is_free = np.array(
            [[at not in name.tokens for at in places.tolist()] for name in names] + [[True] * len(places)]
        )
        self._asks_for_agent = np.array([np.append(question.asks_for_agent(name), 0) for name in names], np.float32)
        self._asked = np.array([self._none if (at := question.asked_word(name)) is None else at for name in names])
        self._distance = np.array(
            [
                np.where(places < name.tokens.start, places - name.tokens.start, places - name.tokens.stop + 1)
                for name in names
            ]
        )
        self._distance[:, -1] = 0
        self._links = np.array([min(question.links(name), 5) for name in names])
        self._names = np.array([*(name.features for name in names), np.zeros(len(MENTION_FEATURES))], np.float32)
        self._is_asking = np.append(question.is_question_word, False)
        self._is_beside = np.abs(places[:, None] - places) <= 1
        self._stem = stem
        self._match = np.maximum(near, 0.7 * self._target)
        self._match[-1] = _NO_WORD
        # For each name, the words most like some step, and then none.
        likeliest = np.argsort(-(self._match.max(axis=1) * self._is_free[:-1])[:, :-1], axis=1, kind="stable")[
            :, :_ALIGNED_WORDS
        ]
        self._choices = np.hstack((likeliest, np.full((len(names), 1), self._none)))

    def of(self, paths: Paths) -> tuple[np.ndarray, Ids]:
        """(paths, `FEATURES`), and each step's word: its place in the question's `words`, or their count for none."""
        start, stop, steps = paths
        length = paths.steps.shape[1]
        is_closed = stop != NO_ID
        turns = steps[:, 1:] == steps[:, :-1] ^ 1
        is_free = self._is_free[start] & self._is_free[stop]
        in_hypothesis = self._names[stop, -1] > 0
        # A condition's own step is worded from the other name, so neither order nor direction holds for it.
        is_outward = np.ones(steps.shape, bool)
        is_outward[:, -1] = ~is_closed | in_hypothesis
        word, disorder = self._aligned(paths, is_free, is_outward, turns)
        has_word = word != self._none
        near = self._near[word, steps]
        twice = ((word[:, 1:] == word[:, :-1]) & has_word[:, 1:]).sum(axis=1)
        direction = self._asks_for_agent[start[:, None], word] * self._steps.leads_to_agent[steps] * is_outward * near
        reached = self._near.T[steps].max(axis=1)
        kinds = np.maximum(self._target.T[steps].max(axis=1), self._target.T[steps[:, 0] ^ 1])
        of_steps = (
            near, near - self._best[word], self._stem[word, steps], self._target[word, steps] - self._best_target[word],
            direction, (near - 0.4).clip(min=0), ~has_word, self._is_asking[word],
            (np.take_along_axis(kinds, word, axis=1) - near).clip(min=0),
        )  # fmt: skip
        is_used = self._is_beside[word].any(axis=1)
        unexplained = (is_free * ~self._is_asking * (1 - np.maximum(reached, kinds) / 0.35).clip(0, 1))[:, :-1].sum(
            axis=1
        )
        # Where the last step only checks a condition, the answer is the entity before it.
        meets = ~is_outward[:, -1] & (length > 1)
        asked = self._asked[start]
        answering = np.where(meets, steps[:, max(length - 2, 0)], steps[:, -1])
        turned = turns.any(axis=1)
        others = self._question.is_about_others
        content = is_free[:, :-1].sum(axis=1)
        uses = self._adjacency.uses
        sources = self._adjacency.sources
        columns = [
            *(each.sum(axis=1) for each in of_steps), near.min(axis=1), disorder, twice,
            (is_free * self._best * (self._best - reached)).sum(axis=1),
            (is_free * self._best_target * (self._best_target - kinds)).sum(axis=1),
            (is_free * ~is_used * (self._best - 0.2).clip(min=0)).sum(axis=1),
            unexplained, np.minimum(unexplained, 2),
            self._target[asked, answering] - self._best_target[asked], self._near[asked, answering] - self._best[asked],
            (word[:, -1] == asked) & has_word[:, -1],
            (1 - np.maximum(self._target[asked, answering], self._near[asked, answering]) / 0.5).clip(0, 1),
            (is_free * ~is_used * (self._best > 0.6)).sum(axis=1),
            (length - 1) * content.clip(max=6), (length - 1) * self._links[start], (length - content).clip(min=0),
            *(np.full(len(steps), length == each) for each in (1, 2, 3)),
            turned, turned & others, ~turned & others,
            np.log(uses[steps] / sources[steps]).sum(axis=1), np.log(uses[steps] / uses.max()).sum(axis=1),
            meets, is_closed & ~meets & ~in_hypothesis, in_hypothesis, in_hypothesis * (length - 1),
        ]  # fmt: skip
        is_meant = (near >= self._best[word] - _AS_NEAR) & (near >= _LEAST_NEAR)
        values = np.hstack((np.array(columns, np.float32).T, self._names[start], self._names[stop, :-1]))
        return values, np.where(is_meant, word, self._none)

    def _aligned(self, paths: Paths, is_free: np.ndarray, is_outward: np.ndarray, turns: np.ndarray) -> tuple[Ids, Ids]:
        """The best word for each step, by trying every choice; and how many steps are then out of order."""
        count, length = paths.steps.shape
        choices = self._choices[paths.start]
        rows = np.arange(count)
        size = choices.shape[1]
        tried = _every_choice(size, length)
        distance = np.take_along_axis(self._distance, self._choices, axis=1)[:, tried]
        disorder = np.zeros((2, *distance.shape[:2]), np.float32)
        total = np.zeros((count, len(tried)), np.float32)
        for one, other in combinations(range(length), 2):
            inner = distance[..., one]
            outer = distance[..., other]
            disorder[: 1 + (other < length - 1)] += (inner * outer > 0) & (np.abs(outer) < np.abs(inner))
            # A step and its reverse share a word in `films with the same director`.
            is_same = (tried[:, one] == tried[:, other]) & (tried[:, one] < size - 1)
            may_share = turns[:, one] if other == one + 1 else np.zeros(count, bool)
            total[:, is_same] += np.where(may_share, -_SHARING, _FORBIDDEN)[:, None]
        disorder = disorder[(~is_outward[:, -1]).astype(int), paths.start]
        total -= _OUT_OF_ORDER * disorder
        barred = _FORBIDDEN * ~is_free[rows[:, None], choices]
        asks_for_agent = self._asks_for_agent[paths.start[:, None], choices]
        for at, step in enumerate(paths.steps.T):
            direction = _DIRECTION * (self._steps.leads_to_agent[step] * is_outward[:, at])[:, None] * asks_for_agent
            total += (self._match[choices, step[:, None]] + direction + barred).astype(np.float32)[:, tried[:, at]]
        best = total.argmax(axis=1)
        return choices[rows[:, None], tried[best]], disorder[rows, best]


@cache
def _every_choice(size: int, length: int) -> Ids:
    return np.array(list(product(range(size), repeat=length)))
