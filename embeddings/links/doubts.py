"""The stated facts that fit the rest of the graph least."""

import numpy as np
import pandas as pd
import torch

from kgnli.embeddings.links.candidates import Candidates, in_both_directions
from kgnli.embeddings.links.scorers import Scorer
from kgnli.io.interrupts import interruption_point
from kgnli.kg.arrays import Ids

_ALTERNATIVES = 256
_AT_ONCE = 512


def plausibility(scorer: Scorer, facts: Ids, candidates: Candidates) -> np.ndarray:
    """By how many standard deviations each fact fits better than its relation's median one.

    Relations differ far more in how well they are learnt than a true fact does from a false one.
    """
    fits = pd.Series(_fits(scorer, facts, candidates))
    by_relation = fits.groupby(facts[:, 1])
    scores = (fits - by_relation.transform("median")) / by_relation.transform("std")
    # A relation with one fact, or one end in all, leaves nothing to doubt.
    return np.asarray(scores.fillna(np.inf))


def _fits(scorer: Scorer, facts: Ids, candidates: Candidates) -> np.ndarray:
    """How far each fact scores above other ends of its relation, as a mean of both ends."""
    rng = np.random.default_rng(0)
    queries = in_both_directions(facts, scorer.relations)
    found = np.zeros(len(queries))
    order = np.argsort(queries[:, 1], kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(queries[order, 1])) + 1):
        others = rng.permutation(candidates.seen(queries[rows[0], 1]))[:_ALTERNATIVES]
        for part in np.array_split(rows, len(rows) // _AT_ONCE + 1):
            interruption_point()
            sources, arcs, targets = torch.from_numpy(queries[part]).T
            scores = scorer.scores(sources, arcs, torch.cat((targets, torch.from_numpy(others)))).numpy()
            rivals = scores[:, len(part) :]
            spread = rivals.std(axis=1)
            lead = scores.diagonal() - rivals.mean(axis=1)
            found[part] = np.divide(lead, spread, out=np.full(len(part), np.nan), where=spread > 0)
    both = np.ma.masked_invalid(found.reshape(2, -1))
    return np.asarray(both.mean(axis=0).filled(np.nan))
