"""Putting any encoder's cosines on the scale of MiniLM's, which the weights were fitted on. e5's all lie near 0.8."""

from functools import reduce
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kgnli.embeddings.text.hub import DEFAULT_ENCODER
from kgnli.retrieval.methods.hybrid.lexicon import Floats

if TYPE_CHECKING:
    from kgnli.embeddings.text.encoder import Encoder

WINDOW = 3  # Word pieces.
# Model-written. Each text goes with its own fact, and with none of the others.
_PAIRS = {
    "Why does bread go mouldy in a damp cupboard?": "fungi grow in moist places",
    "The goalkeeper dived and caught the ball.": "a goalkeeper is a football player",
    "Which metal is used for the wires in a house?": "copper conducts electricity",
    "Higher interest rates make loans dearer.": "banks charge interest on debt",
    "A woman is tuning her violin before the concert.": "violin is a musical instrument",
    "What do bees gather when they visit flowers?": "nectar is food for insects",
    "The jury found him guilty of theft.": "stealing is a crime",
    "Where would you keep milk so that it stays fresh?": "refrigerator is used for cooling food",
    "Snow on the peaks melts in spring and fills the rivers.": "ice turns into water when it warms",
    "The doctor gave her a shot against measles.": "vaccine prevents disease",
    "Two children are building a castle on the beach.": "sand is found at the seaside",
    "How does a ship find north on the open sea?": "a compass is used for navigation",
    "Voters will choose a new president in November.": "election is part of democracy",
    "My laptop will not start after the update.": "a computer runs software",
    "The lion crept up on a grazing zebra.": "predators hunt their prey",
    "She stayed up late to finish the novel.": "book is used for reading",
}
# MiniLM's mean cosines, in float32, between a text and the other facts and between a text and its own.
_OF_TEXTS = (0.042, 0.414)
_OF_PHRASES = (0.074, 0.463)


class Calibration(NamedTuple):
    scale: float = 1.0
    shift: float = 0.0
    phrase_scale: float = 1.0

    def of(self, cosines: np.ndarray) -> np.ndarray:
        return np.asarray(cosines * self.scale + self.shift)


def calibrate(encoder: "Encoder") -> Calibration:
    if encoder.model.name == DEFAULT_ENCODER:
        return Calibration()
    (low, high), (phrase_low, phrase_high) = measure(encoder)
    # An encoder that cannot tell a text's own fact from the others has nothing to stretch.
    if min(high - low, phrase_high - phrase_low) < 0.01:
        return Calibration(1, _OF_TEXTS[0] - low)
    scale = (_OF_TEXTS[1] - _OF_TEXTS[0]) / (high - low)
    return Calibration(
        scale, _OF_TEXTS[0] - scale * low, (_OF_PHRASES[1] - _OF_PHRASES[0]) / (phrase_high - phrase_low)
    )


def measure(encoder: "Encoder") -> list[tuple[float, float]]:
    """For whole texts and for their nearest phrases, the mean cosine to the other facts and to their own."""
    facts = encoder.encode(list(_PAIRS.values()), 64)
    cosines = np.zeros((2, len(facts), len(facts)))
    for at, pieces in encoder.pieces(list(_PAIRS)):
        cosines[0, at] = facts @ pieces.whole.cpu().numpy()
        cosines[1, at] = (facts @ phrases_of(pieces.vectors.cpu().numpy()).T).max(axis=1)
    is_own = np.eye(len(facts), dtype=bool)
    return [(float(each[~is_own].mean()), float(each[is_own].mean())) for each in cosines]


def phrases_of(pieces: Floats) -> Floats:
    count = max(len(pieces) - WINDOW + 1, 1)
    return normalised(reduce(np.add, (pieces[at : at + count] for at in range(min(WINDOW, len(pieces))))))


def normalised(vectors: Floats) -> Floats:
    units: Floats = vectors / np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1e-12)[:, None]
    return units
