"""Which answer the candidate queries favour, and how likely it is to be right."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from kgnli.kg.arrays import NO_ID
from kgnli.retrieval.answers.parser import Parsed
from kgnli.retrieval.answers.roles import Role
from kgnli.retrieval.answers.search import Candidate

_OF_RIVALS = 2  # The first fields of `Evidence`.
_MOST_MOVES = 10
_NEAR = 0.6  # From here up, a word is as good as a relation's or a type's own.


class Evidence(NamedTuple):
    """What the calibration weighs."""

    odds: float  # In logs, of the answer among the queries' answers.
    offset_of_odds: float
    asked: float  # The log probability that any of them is asked for.
    unexplained: float  # The greatest need that is left.
    weakest_move: float
    moves: float
    is_empty: float
    far_word: float  # How far from all the query's relations and types its farthest content word is.
    far_step: float  # And the reverse, for the steps that do more than join.
    stand_in: float  # Both at once: a relation may stand in for one that the graph lacks.
    passed_over: float  # Words that name a relation or a type which the query does not have.
    offset: float = 1


def evidence_for(parsed: Parsed) -> tuple[Candidate, Evidence]:
    """With the best query for the likeliest answer. Queries that agree add up."""
    candidates = parsed.candidates
    scores = np.array([each.score for each in candidates])
    total = float(np.logaddexp.reduce(scores))
    shares: dict[Hashable, float] = {}
    for candidate, share in zip(candidates, np.exp(scores - total).tolist(), strict=True):
        shares[_key(candidate)] = shares.get(_key(candidate), 0) + share
    best = max(candidates, key=lambda each: shares[_key(each)])
    share = shares[_key(best)]
    learnt = max(best.bonus, 0)  # A fit accounts for words and steps that the general model cannot.
    far_word, far_step, passed_over = (each * np.exp(-learnt) for each in _distances(parsed, best))
    return best, Evidence(
        odds=float(np.log(share / (1.001 - share))),
        offset_of_odds=1,
        asked=-float(np.logaddexp(0, parsed.none - total)),
        unexplained=max(float(((1 - best.explained) * parsed.scores.need).max()) - learnt, 0),
        weakest_move=min(float(parsed.scores.own[list(best.moves)].min()) + learnt, 0),
        moves=min(len(best.moves), _MOST_MOVES),
        is_empty=isinstance(best.result, np.ndarray) and not len(best.result),
        far_word=far_word,
        far_step=far_step,
        stand_in=far_word * far_step,
        passed_over=passed_over,
    )


def confidence_of(evidence: Evidence | np.ndarray, calibration: Sequence[float] | np.ndarray) -> np.ndarray:
    """The chance that it beats its rivals, times the chance that it fits at all. Neither makes up for the other."""
    terms = np.multiply(evidence, calibration)
    logits = terms[..., :_OF_RIVALS].sum(axis=-1), terms[..., _OF_RIVALS:].sum(axis=-1)
    return np.asarray(np.exp(-np.logaddexp(0, np.negative(logits)).sum(axis=0)))


def _distances(parsed: Parsed, best: Candidate) -> tuple[float, float, float]:
    """By the encoder and the stems alone, as the model is too sure of what it has seen in other graphs."""
    question, features, _, moves = parsed.prepared
    rows = list(best.moves)
    parts = moves.parts[rows].reshape(-1, 3)
    is_open = parsed.is_content.copy()
    is_free = np.ones(len(is_open), bool)
    for anchor in parts[parts[:, 2] != NO_ID, 2].tolist():
        is_free[question.anchors[anchor]] = False
    is_open &= is_free
    of_words = np.max([features.aboutness(element) for element in parts[:, 1].tolist()], axis=0)
    joins = (Role.ONWARD, Role.BACK, Role.FROM_NAME, Role.LIST, Role.COUNT, Role.NOT, Role.TARGETS)
    asked = [row for row in rows if moves.step[row] != NO_ID and moves.role[row] not in joins]
    of_steps = [(features.nearness(moves.parts[row, 0, 1]) * is_free).max() for row in asked]
    far_word, far_step = (1 - min(np.min(each, initial=1), _NEAR) / _NEAR for each in (of_words[is_open], of_steps))
    return far_word, far_step, min(np.sum(is_open & features.is_in_schema & (of_words < _NEAR)), 2)


def _key(candidate: Candidate) -> Hashable:
    result = candidate.result
    if isinstance(result, np.ndarray):
        return result.astype(np.int32, copy=False).tobytes()
    return id(candidate) if result is None else repr(result)
