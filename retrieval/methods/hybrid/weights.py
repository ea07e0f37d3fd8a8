"""What each signal is worth. `docs/retrieval.md` defines them, and `python -m benchmarks hybrid_fit` fits them."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

LEXICAL = ("words", "named", "neighbours", "circular")
DENSE = ("premise", "hypothesis", "phrase", "whole")
SIGNALS = (*LEXICAL, *DENSE)
KINDS = ("triple", "sentence")

# For a triple, and for a fact that is only a sentence. The offset puts both kinds on one scale, that of log odds.
WEIGHTS = {
    "words": (1.0, 2.0),
    "named": (1.5, 0.0),
    "neighbours": (2.9, 0.0),
    "circular": (-5.0, 0.0),
    "premise": (0.0, 11.9),
    "hypothesis": (0.0, 5.5),
    "phrase": (14.7, 3.8),
    "whole": (0.0, 0.0),
    "offset": (-5.5, -12.2),
}
# Set by reading ConceptNet's results, as is `circular`: the gold sets hardly have such facts.
REPEAT = -1.0  # For each better fact between the same two concepts.


def as_matrix(weights: Mapping[str, Sequence[float]] = WEIGHTS) -> NDArray[np.float32]:
    """(kinds, signals and then the offset)."""
    return np.array([weights[name] for name in (*SIGNALS, "offset")], np.float32).T


# From what is known of a listed fact to its log odds of being a gold fact, as a triple and as a sentence.
# `python -m benchmarks relevance` fits them, with gold facts and others in equal weight.
RELEVANCE = {
    "cosine": (3.26, 7.58),
    "cosine_of_best": (1.99, 0.68),
    "share_of_text": (0.45, -1.17),
    "lacks_name": (-1.8, -2.44),
    "named": (1.33, 0.95),
    "neighbours": (1.72, 0.0),
    "behind_best": (-0.92, -0.61),
    "unnamed_entity": (-1.48, 0.0),
    "offset": (-3.65, -2.28),
}
