"""The signals that `hybrid` sums. `docs/retrieval.md` defines them."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

LEXICAL = ("words", "named", "neighbours", "circular")
DENSE = ("premise", "hypothesis", "phrase", "whole")
SIGNALS = (*LEXICAL, *DENSE)
WEIGHTED = (*SIGNALS, "offset")  # The offset puts both kinds of fact on one scale, that of log odds.
KINDS = ("triple", "sentence")


def as_matrix(weights: Mapping[str, Sequence[float]]) -> NDArray[np.float32]:
    """(`KINDS`, `WEIGHTED`). A signal that has not been fitted yet counts for nothing."""
    return np.array([weights.get(name, (0, 0)) for name in WEIGHTED], np.float32).T
