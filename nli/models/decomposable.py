"""Decomposable attention (Parikh et al. 2016; thesis 2.5.2)."""

import torch
from torch import Tensor, nn

from kgnli.nli.models.layers import align, compared, mean_and_max
from kgnli.nli.models.options import AttentionOptions
from kgnli.nli.models.words import WordModel


class Decomposable(WordModel):
    options: AttentionOptions
    classifier_layers = 2

    def build(self, word_dim: int, hidden: int) -> None:
        dropout = self.blueprint.dropout
        is_revised = self.options.is_revised

        def feed_forward(inputs: int) -> nn.Sequential:
            first = nn.Linear(inputs, hidden)
            second = nn.Linear(hidden, hidden)
            return nn.Sequential(first, nn.ReLU(), dropout("projection"), second, nn.ReLU())

        # The projection stands where the other models have their recurrent layer.
        self.projection = nn.Sequential(nn.Linear(word_dim, hidden, bias=False), dropout("recurrent"))
        if is_revised:
            self.window = nn.Linear(3 * word_dim, hidden)
        else:
            self.attend = feed_forward(hidden)
        self.match = feed_forward((4 if is_revised else 2) * hidden)
        self.inter_dropout = dropout("inter_attention")
        self.side_size = 2 * hidden if is_revised else hidden

    def compare(self, sides: list[Tensor], masks: list[Tensor]) -> list[Tensor]:
        if self.options.is_revised:
            states = list(map(self._in_context, sides, masks))
            aligned = map(self.inter_dropout, align(states, states, masks))
            return list(map(mean_and_max, map(self.match, map(compared, states, aligned)), masks))
        states = list(map(self.projection, sides))
        aligned = map(self.inter_dropout, align(list(map(self.attend, states)), states, masks))
        return [
            (self.match(torch.cat((own, other), dim=-1)) * mask[..., None]).sum(dim=1)
            for own, other, mask in zip(states, aligned, masks, strict=True)
        ]

    def _in_context(self, side: Tensor, mask: Tensor) -> Tensor:
        """Each word with its two neighbours, so that "not red" differs from "red"."""
        words = nn.functional.pad(side * mask[..., None], (0, 0, 1, 1))
        windows = torch.cat((words[:, :-2], words[:, 1:-1], words[:, 2:]), dim=-1)
        states: Tensor = self.projection(side) + self.window(windows).relu()
        return states
