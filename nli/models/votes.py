"""Links as votes beside the text's.

A text model is sure that a near copy of the premise follows from it, and one linked word among twenty cannot move its
pooled states. So the text has one vote, split by its probabilities, and each two linked words add votes of their own.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from math import log1p

import torch
from torch import Tensor, nn

from kgnli.kg.text import WORD, normal
from kgnli.nli.examples import Example
from kgnli.nli.models.base import Batch
from kgnli.nli.models.link_kinds import Kinds, Units, within

_NEIGHBOURS = 2  # On either hand.
_SETTING = 2 * _NEIGHBOURS + 2
_WIDTH = 64
_GAIN = 3.0  # Makes the kinds and the cosine as loud as the setting.
_FIRST_SCORE = -3.0  # So the text decides until the votes have learned something.
_TOP_SCORE, _LEAST_SHARE = 15.0, 1e-8  # They keep the sum and its logarithm finite.

Place = tuple[int, int]


class Votes(nn.Module):
    learning_rate = 0.015  # Few pairs have a telling link, and a pretrained encoder's rate would hardly move these.

    def __init__(self, kinds: Kinds, labels: int, weight: float) -> None:
        super().__init__()
        self._kinds = kinds
        self._weight = weight
        self.kind = nn.Parameter(torch.zeros(len(kinds), _WIDTH))
        self.setting = nn.Linear(_SETTING, _WIDTH)
        self.likeness = nn.Linear(1, _WIDTH)
        self.score = nn.Sequential(nn.ReLU(), nn.Linear(_WIDTH, labels))

    def forward(self, batch: Batch, logits: Tensor, vectors: Sequence[Tensor]) -> Tensor:
        """From the text's logits to the whole model's. `vectors` has each side's, by position, out of context."""
        example, ours, theirs = batch["voters"].T
        voter, kind = batch["voter_kinds"].T
        with torch.autocast(logits.device.type, enabled=False):
            cosine = torch.cosine_similarity(vectors[0][example, ours], vectors[1][example, theirs]).detach()
            hidden = self.setting(batch["voter_settings"]) + self.likeness(_GAIN * (cosine[:, None] - 0.5))
            scores = self.score(hidden.index_add(0, voter, _GAIN * self.kind[kind])) + _FIRST_SCORE
            votes = scores.clamp(max=_TOP_SCORE).exp() * (1.0 if self.training else self._weight)
            total: Tensor = logits.float().softmax(dim=-1).index_add(0, example, votes)
        return (total + _LEAST_SHARE).log()

    def collate(self, examples: Sequence[Example], units: Sequence[Sequence[Units]]) -> Batch:
        """`voters` has rows of (example, position, position), and `voter_kinds` of (voter, kind)."""
        voters: list[tuple[int, int, int]] = []
        settings = []
        kinds = []
        for at, (example, sides) in enumerate(zip(examples, units, strict=True)):
            for places, names, setting in _linked_words(example):
                ours, theirs = (within(side, (place,)) for side, place in zip(sides, places, strict=True))
                if ours and theirs:
                    kinds += [(len(voters), self._kinds.row(name)) for name in names]
                    voters.append((at, ours[0], theirs[0]))
                    settings.append(setting)
        return {
            "voters": torch.tensor(voters, dtype=torch.int64).view(-1, 3),
            "voter_kinds": torch.tensor(kinds, dtype=torch.int64).view(-1, 2),
            "voter_settings": torch.tensor(settings).view(-1, _SETTING),
        }


def _linked_words(example: Example) -> Iterator[tuple[tuple[Place, Place], list[str], list[float]]]:
    """Each two places that links join, with their kinds and their setting.

    That is whether each neighbour is the same on both sides, and how many words each side has that the other lacks.
    """
    kinds: dict[tuple[Place, Place], set[str]] = defaultdict(set)
    for link in example.links:
        for places in product(*link.places) if link.joins else ():
            kinds[places].add(link.kind)
    sides = [[(word.span(), normal(word[0])) for word in WORD.finditer(text)] for text in example[:2] if kinds]
    words = [{word for _, word in side} for side in sides]
    own = [log1p(len(ours - theirs)) for ours, theirs in zip(words, reversed(words), strict=True)]
    for places, names in kinds.items():
        same = [float(ours == theirs) for ours, theirs in zip(*map(_neighbours, sides, places), strict=True)]
        yield places, sorted(names), same + own


def _neighbours(words: Sequence[tuple[Place, str]], place: Place) -> list[str]:
    edge = [""] * _NEIGHBOURS
    before = edge + [word for (_, end), word in words if end <= place[0]]
    after = [word for (start, _), word in words if start >= place[1]] + edge
    return before[-_NEIGHBOURS:] + after[:_NEIGHBOURS]
