"""ESIM (Chen et al. 2017; thesis 2.5.2)."""

from torch import Tensor, nn

from kgnli.nli.models.layers import BiLSTM, align, compared, mean_and_max
from kgnli.nli.models.words import WordModel


class ESIM(WordModel):
    def build(self, word_dim: int, hidden: int) -> None:
        dropout = self.blueprint.dropout
        self.encoder, self.composer = BiLSTM(word_dim, hidden), BiLSTM(hidden, hidden)
        self.recurrent_dropout, self.inter_dropout = dropout("recurrent"), dropout("inter_attention")
        self.projection = nn.Sequential(nn.Linear(8 * hidden, hidden), nn.ReLU(), dropout("projection"))
        self.side_size = 4 * hidden

    def compare(self, sides: list[Tensor], masks: list[Tensor]) -> list[Tensor]:
        states = [self.recurrent_dropout(encoded) for encoded in map(self.encoder, sides, masks)]
        return list(map(self._compose, states, map(self.inter_dropout, align(states, states, masks)), masks))

    def _compose(self, own: Tensor, aligned: Tensor, mask: Tensor) -> Tensor:
        return mean_and_max(self.composer(self.projection(compared(own, aligned)), mask), mask)
