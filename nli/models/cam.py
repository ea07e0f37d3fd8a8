"""The combined attention model (thesis 3.2) and its two ablations."""

from torch import Tensor, nn

from kgnli.nli.models.layers import BiLSTM, align, compared, masked_mean, masked_softmax, mean_and_max
from kgnli.nli.models.options import CAMOptions
from kgnli.nli.models.words import WordModel


class IntraAttention(nn.Module):
    """Equations 3.3 to 3.5. Each position is weighted by its share times the length and kept, as 3.6 needs a matrix."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.state, self.average = (nn.Linear(size, size, bias=False) for _ in range(2))
        self.score = nn.Linear(size, 1, bias=False)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        mixed = (self.state(states) + self.average(masked_mean(states, mask))[:, None]).tanh()
        weights = masked_softmax(self.score(mixed)[..., 0], mask) * mask.sum(dim=1, keepdim=True)
        return states * weights[..., None]


class CAM(WordModel):
    options: CAMOptions
    intra = inter = True

    def build(self, word_dim: int, hidden: int) -> None:
        dropout = self.blueprint.dropout
        self.encoder, self.recurrent_dropout = BiLSTM(word_dim, hidden), dropout("recurrent")
        if self.intra:
            self.attention, self.intra_dropout = IntraAttention(2 * hidden), dropout("intra_attention")
        self._compares = self.inter and self.options.is_revised
        inputs = 8 * hidden if self._compares else 2 * hidden
        self.projection = nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), dropout("projection"))
        self.inter_dropout = dropout("inter_attention")
        self.side_size = 2 * hidden

    def compare(self, sides: list[Tensor], masks: list[Tensor]) -> list[Tensor]:
        states = list(map(self._encode_side, sides, masks))
        if self._compares:
            aligned = map(self.inter_dropout, align(states, states, masks))
            return list(map(mean_and_max, map(self.projection, map(compared, states, aligned)), masks))
        states = list(map(self.projection, states))
        if self.inter:
            aligned = map(self.inter_dropout, align(states, states, masks))
            states = [own * other for own, other in zip(states, aligned, strict=True)]
        return list(map(mean_and_max, states, masks))

    def _encode_side(self, side: Tensor, mask: Tensor) -> Tensor:
        states: Tensor = self.recurrent_dropout(self.encoder(side, mask))
        if self.intra:
            states = self.intra_dropout(self.attention(states, mask))
        return states


class IntraOnly(CAM):
    inter = False


class InterOnly(CAM):
    intra = False
