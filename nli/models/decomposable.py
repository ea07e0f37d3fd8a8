"""Decomposable attention (Parikh et al. 2016; thesis 2.5.2)."""

import torch
from torch import Tensor, nn

from kgnli.nli.models.layers import align
from kgnli.nli.models.words import WordModel


class Decomposable(WordModel):
    classifier_layers = 2

    def build(self, word_dim: int, hidden: int) -> None:
        dropout = self.blueprint.dropout

        def feed_forward(inputs: int) -> nn.Sequential:
            first = nn.Linear(inputs, hidden)
            second = nn.Linear(hidden, hidden)
            return nn.Sequential(first, nn.ReLU(), dropout("projection"), second, nn.ReLU())

        # The projection stands where the other models have their recurrent layer.
        self.projection = nn.Sequential(nn.Linear(word_dim, hidden, bias=False), dropout("recurrent"))
        self.attend, self.match = feed_forward(hidden), feed_forward(2 * hidden)
        self.inter_dropout = dropout("inter_attention")
        self.side_size = hidden

    def compare(self, sides: list[Tensor], masks: list[Tensor]) -> list[Tensor]:
        states = list(map(self.projection, sides))
        aligned = align(list(map(self.attend, states)), states, masks)
        return [
            (self.match(torch.cat((own, self.inter_dropout(other)), dim=-1)) * mask[..., None]).sum(dim=1)
            for own, other, mask in zip(states, aligned, masks, strict=True)
        ]
