"""The signals that come from the encoder, which reads the premise and the hypothesis once, as one text."""

from bisect import bisect_left
from itertools import accumulate

import numpy as np
import torch
from torch.nn.functional import linear

from kgnli.embeddings.text.pieces import Pieces
from kgnli.retrieval.facts import Pair, Span
from kgnli.retrieval.methods.hybrid.calibration import WINDOW, Calibration, normalised, phrases_of
from kgnli.retrieval.methods.hybrid.lexicon import Floats


class DenseSignals:
    """A long text was read in windows, and a fact is as near to a side as to the nearest of that side's windows."""

    def __init__(self, pair: Pair, pieces: Pieces, calibration: Calibration) -> None:
        self._pair = pair
        self._offsets = pieces.offsets
        self._calibration = calibration
        # Over arrays as small as these, NumPy's calls cost less than torch's.
        vectors = pieces.vectors.cpu().numpy()
        self.windows = pieces.windows.cpu()
        self._cut = bisect_left(pieces.offsets, (len(pair[0]), 0))
        # An empty side takes the other's vector, so that a single text is weighed as a whole pair is.
        sums = [(side if len(side) else vectors).sum(axis=0) for side in (vectors[: self._cut], vectors[self._cut :])]
        sides = list(normalised(np.array(sums))[:, None])
        windows = self.windows.numpy()
        if len(windows) > 1:
            is_first = np.array([start < len(pair[0]) for start, _ in pieces.spans])
            sides = [
                windows[own] if own.any() else side for own, side in zip((is_first, ~is_first), sides, strict=True)
            ]
            sides[1] = sides[1] if pair[1].strip() else sides[0]
        *self._parts, self._first_phrase = accumulate(map(len, (*sides, windows)), initial=0)
        self._queries = torch.from_numpy(np.concatenate((*sides, windows, phrases_of(vectors))))

    def signals(self, facts: torch.Tensor) -> Floats:
        """(facts, `DENSE`). `phrase` is 0 for a fact that is some phrase's nearest, and below that for others."""
        # In torch, because NumPy's BLAS threads would go on spinning on the cores that the encoder needs.
        cosines = linear(self._queries, facts).numpy()
        texts = np.maximum.reduceat(cosines[: self._first_phrase], self._parts)
        phrases = cosines[self._first_phrase :]
        phrase = (phrases - phrases.max(axis=1, keepdims=True)).max(axis=0) * self._calibration.phrase_scale
        premise, hypothesis, whole = self._calibration.of(texts)
        return np.array((premise, hypothesis, phrase, whole)).T

    def nearest_phrase(self, fact: torch.Tensor) -> Span:
        first = int((self._queries[self._first_phrase :] @ fact).argmax())
        size = min(WINDOW, len(self._offsets))
        last = first + size - 1
        if first + size // 2 < self._cut:
            return Span("premise", self._offsets[first][0], self._offsets[min(last, self._cut - 1)][1])
        shift = len(self._pair[0]) + 1
        return Span(
            "hypothesis", max(self._offsets[max(first, self._cut)][0] - shift, 0), self._offsets[last][1] - shift
        )
