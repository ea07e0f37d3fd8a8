"""Which answer the candidate queries favour, and how likely it is to be right."""

from collections.abc import Hashable, Sequence

import numpy as np

from kgnli.retrieval.answers.search import Candidate, Scores

_MOST_MOVES = 10


def evidence_for(candidates: Sequence[Candidate], scores: Scores, none: float) -> tuple[Candidate, list[float]]:
    """The best query for the likeliest answer, and what the calibration weighs. Queries that agree add up."""
    scores_of = np.array([each.score for each in candidates])
    total = float(np.logaddexp.reduce(scores_of))
    shares: dict[Hashable, float] = {}
    for candidate, share in zip(candidates, np.exp(scores_of - total).tolist(), strict=True):
        shares[_key(candidate)] = shares.get(_key(candidate), 0) + share
    best = max(candidates, key=lambda each: shares[_key(each)])
    learnt = max(best.bonus, 0)  # A fit accounts for words and steps that the general model cannot.
    return best, [
        -float(np.log(1.001 - shares[_key(best)])) + float(np.log(shares[_key(best)])),
        -float(np.logaddexp(0, none - total)),
        max(float(((1 - best.explained) * scores.need).max()) - learnt, 0),
        min(float(scores.own[list(best.moves)].min()) + learnt, 0),
        min(len(best.moves), _MOST_MOVES),
        isinstance(best.result, np.ndarray) and not len(best.result),
        1,
    ]


def confidence_of(evidence: Sequence[float], calibration: Sequence[float]) -> float:
    return float(1 / (1 + np.exp(-np.dot(evidence, calibration))))


def _key(candidate: Candidate) -> Hashable:
    result = candidate.result
    if isinstance(result, np.ndarray):
        return result.astype(np.int32, copy=False).tobytes()
    return id(candidate) if result is None else repr(result)
