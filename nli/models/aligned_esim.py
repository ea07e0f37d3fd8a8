"""ESIM with each fact at its words, in the attention and in the matching, after KIM (Chen et al. 2018).

KIM has five fixed WordNet features. Here each kind of link has learned vectors, whatever the KG's relations are.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from kgnli.kg.text import WORD
from kgnli.nli.examples import Example
from kgnli.nli.models.base import Batch, Materials
from kgnli.nli.models.esim import ESIM
from kgnli.nli.models.layers import compared, masked_softmax, mean_and_max, padded
from kgnli.nli.models.link_kinds import Kinds, as_read, common_kinds, summed
from kgnli.nli.models.options import AlignedESIMOptions
from kgnli.nli.models.votes import Votes
from kgnli.nli.polarity import polarised
from kgnli.retrieval.facts import SIDES

# Adam moves every weight by about the learning rate. A link is rare, and is one weight against a layer of them.
_PULL_GAIN = 10.0
_MATCH_GAIN = 3.0


class AlignedESIM(ESIM):
    options: AlignedESIMOptions

    def build(self, word_dim: int, hidden: int) -> None:
        super().build(word_dim, hidden)
        self._kinds = Kinds(self.blueprint.tables["kinds"])
        self.pull = nn.Parameter(torch.zeros(len(self._kinds), 1))
        self.attended, self.marked = (nn.Parameter(torch.zeros(2, len(self._kinds), hidden)) for _ in range(2))
        self.votes = Votes(self._kinds, len(self.labels), self.options.vote_weight)
        if self.options.monotonicity:
            self.polarity = nn.Parameter(torch.zeros(2, 4, hidden))

    @classmethod
    def tables(cls, options: Any, materials: Materials) -> dict[str, Any]:
        return super().tables(options, materials) | {"kinds": common_kinds(options, materials)}

    def collate(self, examples: Sequence[Example]) -> Batch:
        examples = list(as_read(self.options, examples))
        batch = super().collate(examples)
        widths = [batch[side].shape[1] for side in SIDES]
        for side, name in enumerate(SIDES) if self.options.monotonicity else ():
            batch[f"{name}_polarity"] = padded([_polarities(each, side)[: widths[side]] for each in examples], 0)[0]

        def units(example: Example) -> list[list[tuple[int, tuple[int, int]]]]:
            spans = ((word.span() for word in WORD.finditer(text)) for text in example[:2] if example.links)
            return [list(zip(range(width), own, strict=False)) for width, own in zip(widths, spans, strict=False)]

        places = list(map(units, examples))
        return batch | self._kinds.collate(examples, places) | self.votes.collate(examples, places)

    def forward(self, batch: Batch) -> Tensor:
        logits: Tensor = self.votes(batch, super().forward(batch), [self.embedding(batch[side]) for side in SIDES])
        return logits

    def side_vectors(self, batch: Batch) -> list[Tensor]:
        sides, masks = self.embedded(batch)
        states = [self.recurrent_dropout(encoded) for encoded in map(self.encoder, sides, masks)]
        example, ours, theirs, kind = batch["joins"].T
        scores = (states[0] @ states[1].mT).float()
        scores = scores + _PULL_GAIN * summed(scores, (example, ours, theirs), self.pull[kind])[..., 0]
        vectors = []
        for side, own_scores, own, other in ((0, scores, ours, theirs), (1, scores.mT, theirs, ours)):
            weights = masked_softmax(own_scores, masks[1 - side][:, None])
            mask = masks[side]
            holder, _, position, mark = batch["marks"][batch["marks"][:, 1] == side].T
            known = summed(mask, (example, own), weights[example, own, other, None] * self.attended[side, kind])
            known = known + summed(mask, (holder, position), self.marked[side, mark])
            if self.options.monotonicity:
                known = known + self.polarity[side, batch[f"{SIDES[side]}_polarity"]]
            matched = self.projection[0](compared(states[side], self.inter_dropout(weights @ states[1 - side])))
            projected = self.projection[1:](matched + _MATCH_GAIN * known)
            vectors.append(mean_and_max(self.composer(projected, mask), mask))
        return vectors


def _polarities(example: Example, side: int) -> list[int]:
    """For each word, one of four: whether its context is downward, and whether the other side lacks it."""
    ours, theirs = (polarised(text) for text in (example[:2] if side == 0 else example[1::-1]))
    shared = {word.text for word in theirs}
    return [2 * word.downward + (word.text not in shared) for word in ours]
