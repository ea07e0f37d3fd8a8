"""Intervals that count both sources of chance: the training seed, and which pairs the test set happens to hold."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from kgnli.kg.store import Ids

HELPS, HURTS, CANNOT_TELL = "helps", "hurts", "cannot tell"
_RESAMPLES = 1000


class Gain(NamedTuple):
    """With a 95% interval. For one seed, that covers only the choice of pairs, and gives no verdict."""

    gain: float
    low: float
    high: float
    seeds: int

    @property
    def verdict(self) -> str:
        if self.seeds < 2 or self.low <= 0 <= self.high:
            return CANNOT_TELL
        return HELPS if self.gain > 0 else HURTS


def margin_over_seeds(values: Sequence[float]) -> float | None:
    """Half the width of Student's 95% interval of the mean."""
    return _margin([(np.var(values, ddof=1) / len(values), len(values) - 1)]) if len(values) > 1 else None


def compare(ours: NDArray[np.bool_], control: NDArray[np.bool_], groupings: Sequence[Ids]) -> Gain:
    """Each is (seeds, pairs), true where right. A grouping numbers the pairs by a sentence that they share.

    Groups are resampled whole, and the grouping that gives the wider spread counts. Three seeds are too few to
    resample, so their variance is added to the bootstrap's as in Welch's test.
    """
    differences = ours.mean(axis=0) - control.mean(axis=0)
    parts = [max(_bootstrap_variance(differences, groups) for groups in groupings)]
    parts += [(runs.mean(axis=1).var(ddof=1) / len(runs), len(runs) - 1) for runs in (ours, control) if len(runs) > 1]
    gain, margin = float(differences.mean()), _margin(parts)
    return Gain(gain, max(gain - margin, -1), min(gain + margin, 1), min(len(ours), len(control)))


def overall(verdicts: Sequence[str]) -> str:
    """Facts help, or hurt, only if they do so against both controls."""
    return verdicts[0] if len(verdicts) == 2 and len(set(verdicts)) == 1 else CANNOT_TELL


def _bootstrap_variance(differences: NDArray[np.float64], groups: Ids) -> tuple[float, int]:
    _, groups = np.unique(groups, return_inverse=True)
    sums, sizes = np.bincount(groups, differences), np.bincount(groups)
    if len(sums) < 2:
        return math.inf, 1
    draws = np.random.default_rng(0).integers(len(sums), size=(_RESAMPLES, len(sums)))
    means = sums[draws].sum(axis=1) / sizes[draws].sum(axis=1)
    return float(means.var()) * len(sums) / (len(sums) - 1), len(sums) - 1


def _margin(parts: Sequence[tuple[float, int]]) -> float:
    """From variances and their degrees of freedom, joined by Satterthwaite's rule."""
    variance = sum(part for part, _ in parts)
    if not 0 < variance < math.inf:
        return variance
    freedom = variance**2 / sum(part**2 / degrees for part, degrees in parts)
    return float(stats.t.ppf(0.975, freedom)) * math.sqrt(variance)
