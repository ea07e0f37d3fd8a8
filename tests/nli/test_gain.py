"""The verdicts, on simulated runs whose true effect is known."""

import numpy as np
import pytest
from scipy import stats

from kgnli.nli.gain import CANNOT_TELL, HELPS, HURTS, compare, margin_over_seeds, overall

GROUPS, SIZE, SEEDS, TRIALS = 60, 10, 3, 400
BY_SENTENCE = [np.arange(GROUPS * SIZE), np.repeat(np.arange(GROUPS), SIZE)]


def simulated(rng, effect, seed_noise, group_noise):
    """Two conditions. Seeds shift a whole run, and each condition happens to suit some sentences and not others."""
    hardness = rng.normal(size=GROUPS * SIZE)

    def runs(shift):
        luck = np.repeat(rng.normal(0, group_noise, GROUPS), SIZE) + rng.normal(0, seed_noise, (SEEDS, 1))
        return 0.8 + shift + luck + rng.normal(0, 0.5, luck.shape) > hardness

    return compare(runs(effect), runs(0), BY_SENTENCE)


@pytest.mark.parametrize(("seed_noise", "group_noise"), [(0, 0), (0.3, 0), (0, 0.7), (0.15, 0.5)])
def test_no_true_effect_rarely_helps(seed_noise, group_noise):
    rng = np.random.default_rng(0)
    verdicts = [simulated(rng, 0, seed_noise, group_noise).verdict for _ in range(TRIALS)]
    assert verdicts.count(HELPS) / TRIALS <= 0.05
    assert verdicts.count(HURTS) / TRIALS <= 0.05


@pytest.mark.parametrize(("effect", "verdict"), [(0.4, HELPS), (-0.4, HURTS)])
def test_a_planted_effect_is_found(effect, verdict):
    rng = np.random.default_rng(0)
    assert [simulated(rng, effect, 0.05, 0.2).verdict for _ in range(100)].count(verdict) >= 90


def test_one_seed_one_sentence_or_no_difference_gives_no_verdict():
    right, wrong = np.ones((3, 50), bool), np.zeros((3, 50), bool)
    assert compare(right, wrong, [np.arange(50)]) == (1, 1, 1, 3)
    assert compare(right, wrong[:1], [np.arange(50)]).verdict == CANNOT_TELL
    assert compare(right, wrong, [np.zeros(50, int)]) == (1, -1, 1, 3)
    assert compare(right, right, [np.arange(50)]).verdict == CANNOT_TELL


def test_both_controls_must_agree():
    cases = ([HELPS, HELPS], [HURTS, HURTS], [HELPS, CANNOT_TELL], [HELPS, HURTS], [HELPS])
    assert list(map(overall, cases)) == [HELPS, HURTS, CANNOT_TELL, CANNOT_TELL, CANNOT_TELL]


def test_the_interval_over_seeds_is_students():
    values = [0.7, 0.72, 0.77]
    assert 0.73 + margin_over_seeds(values) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval().high)
    assert margin_over_seeds([0.7]) is None
