"""The signals that come from the encoder, which reads the premise and the hypothesis once, as one text."""

import numpy as np
import torch
from torch.nn.functional import normalize

from kgnli.embeddings.text.pieces import Pieces
from kgnli.retrieval.facts import Pair, Span
from kgnli.retrieval.methods.hybrid.lexicon import Floats

_WINDOW = 3  # Word pieces.


class DenseSignals:
    def __init__(self, pair: Pair, pieces: Pieces) -> None:
        self._pair, self._offsets = pair, pieces.offsets
        vectors = pieces.vectors.cpu()
        self._cut = sum(start < len(pair[0]) for start, _ in pieces.offsets)
        # An empty side takes the other's vector, so that a single text is weighed as a whole pair is.
        sides = [(side if len(side) else vectors).sum(dim=0) for side in (vectors[: self._cut], vectors[self._cut :])]
        self._size = min(_WINDOW, len(vectors))
        self._queries = normalize(torch.cat((torch.stack(sides), vectors.unfold(0, self._size, 1).sum(dim=2))), dim=1)
        self.pieces = pieces

    def signals(self, facts: torch.Tensor) -> Floats:
        """(facts, `DENSE`). `phrase` is 0 for a fact that is some window's nearest, and below that for others."""
        cosines = (self._queries @ facts.T).numpy()
        windows = cosines[2:]
        return np.stack((*cosines[:2], (windows - windows.max(axis=1, keepdims=True)).max(axis=0)), axis=1)

    def nearest_phrase(self, fact: torch.Tensor) -> Span:
        first = int((self._queries[2:] @ fact).argmax())
        last = first + self._size - 1
        if first + self._size // 2 < self._cut:
            return Span("premise", self._offsets[first][0], self._offsets[min(last, self._cut - 1)][1])
        shift = len(self._pair[0]) + 1
        return Span(
            "hypothesis", max(self._offsets[max(first, self._cut)][0] - shift, 0), self._offsets[last][1] - shift
        )
