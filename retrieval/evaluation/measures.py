"""Recall, MRR and nDCG, as trec_eval defines them, with bootstrap intervals over pairs."""

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]

_RESAMPLES = 2000


def recall_by_rank(found: NDArray[np.int32], gold: NDArray[np.int32]) -> Values:
    """(pairs, k), from how many new gold facts stand at each rank, (pairs, k), and each pair's count of them."""
    recall: Values = found.cumsum(axis=1) / gold[:, None]
    return recall


def per_pair(found: NDArray[np.int32], gold: NDArray[np.int32]) -> dict[str, Values]:
    k = found.shape[1]
    relevant = found > 0
    recall = recall_by_rank(found, gold)
    discounts = 1 / np.log2(np.arange(k) + 2)
    return {
        **{f"recall@{cut}": recall[:, cut - 1] for cut in (1, 5, 10, k) if cut <= k},
        "mrr": relevant.any(axis=1) / (relevant.argmax(axis=1) + 1),
        "ndcg": relevant @ discounts / discounts.cumsum()[np.minimum(gold, k) - 1],
    }


def interval(values: Values) -> list[float]:
    """The 95% percentile interval of the mean. The resamples are the same for every method."""
    rng = np.random.default_rng(0)
    means = [values[rng.integers(len(values), size=len(values))].mean() for _ in range(_RESAMPLES)]
    return [round(float(end), 4) for end in np.percentile(means, (2.5, 97.5))]
