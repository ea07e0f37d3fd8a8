"""A gain over a control, with an interval that counts both the training seed and the choice of test pairs."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from kgnli.kg.arrays import Ids

HELPS = "helps"
HURTS = "hurts"
CANNOT_TELL = "cannot tell"
CONTROLS = {"none": "no facts", "shuffled": "shuffled facts"}
_RESAMPLES = 1000


class Gain(NamedTuple):
    """A difference in accuracy, from -1 to 1, with its 95% interval. For one seed, that covers only the pairs."""

    gain: float
    low: float
    high: float
    seeds: int

    @property
    def direction(self) -> str:
        """What the interval says of these very models: all there is to say of one that is not trained."""
        return CANNOT_TELL if self.low <= 0 <= self.high else HELPS if self.gain > 0 else HURTS

    @property
    def verdict(self) -> str:
        """What it says of training such a model, which one seed cannot tell."""
        return self.direction if self.seeds > 1 else CANNOT_TELL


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
    gain = float(differences.mean())
    margin = _margin(parts)
    return Gain(gain, max(gain - margin, -1), min(gain + margin, 1), min(len(ours), len(control)))


def by_sentence(*sides: Sequence[str]) -> list[Ids]:
    """The groupings for `compare`. Single texts all have one empty hypothesis, which makes them no group."""
    numbers = [{text: at for at, text in enumerate(dict.fromkeys(side))} for side in sides]
    groupings = [np.array([own[text] for text in side]) for own, side in zip(numbers, sides, strict=True) if any(side)]
    return groupings or [np.arange(len(sides[0]))]


def overall(verdicts: Sequence[str]) -> str:
    """Facts help, or hurt, only if they do so against both controls."""
    return verdicts[0] if len(verdicts) == 2 and len(set(verdicts)) == 1 else CANNOT_TELL


def _bootstrap_variance(differences: NDArray[np.float64], groups: Ids) -> tuple[float, int]:
    _, groups = np.unique(groups, return_inverse=True)
    sums = np.bincount(groups, differences)
    sizes = np.bincount(groups)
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
