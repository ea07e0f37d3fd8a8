"""match-LSTM (Wang and Jiang 2016; ConSeqNet 3.1), with WordNet's word-pair features as an option (4.4)."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from kgnli.nli.examples import Example
from kgnli.nli.models.base import Batch, Blueprint
from kgnli.nli.models.layers import BiLSTM, compared, masked_max, masked_softmax
from kgnli.nli.models.options import MatchLSTMOptions
from kgnli.nli.models.words import WordModel, words_read
from kgnli.retrieval.text.word_pairs import FEATURES


class Matcher(nn.Module):
    """Each position of the hypothesis attends to the premise, and a recurrent layer reads the comparisons."""

    def __init__(self, blueprint: Blueprint, inputs: int, features: int = 0) -> None:
        super().__init__()
        hidden = blueprint.options.hidden
        cell = blueprint.options.cell
        self._matches_features = bool(features) and blueprint.options.wordnet_in_matching
        self.encoder = BiLSTM(inputs, hidden, cell)
        self.matcher = BiLSTM(8 * hidden + features * self._matches_features, hidden, cell)
        self.recurrent_dropout, self.inter_dropout = map(blueprint.dropout, ("recurrent", "inter_attention"))
        self.feature_weights = nn.Parameter(torch.ones(features)) if features else None
        self.size = 2 * hidden

    def forward(self, sides: list[Tensor], masks: list[Tensor], features: Tensor | None = None) -> Tensor:
        """(batch, size). `features` is (batch, hypothesis, premise, features)."""
        premise, hypothesis = (self.recurrent_dropout(encoded) for encoded in map(self.encoder, sides, masks))
        scores = hypothesis @ premise.mT
        if features is not None and self.feature_weights is not None:
            scores = scores + features @ self.feature_weights
        weights = masked_softmax(scores, masks[0][:, None])
        comparisons = compared(hypothesis, self.inter_dropout(weights @ premise))
        if features is not None and self._matches_features:
            comparisons = torch.cat((comparisons, (weights[..., None] * features).sum(dim=2)), dim=-1)
        return masked_max(self.matcher(comparisons, masks[1]), masks[1])


class MatchLSTM(WordModel):
    options: MatchLSTMOptions
    sides = 1  # Only the hypothesis has a vector.

    def build(self, word_dim: int, hidden: int) -> None:
        self.matcher = Matcher(self.blueprint, word_dim, len(FEATURES) if self.options.wordnet else 0)
        self.side_size = self.matcher.size

    def collate(self, examples: Sequence[Example]) -> Batch:
        batch = super().collate(examples)
        if self.options.wordnet:
            assert self.word_pairs, "a model with `wordnet` needs its features attached"
            features = np.zeros((*batch["hypothesis"].shape, batch["premise"].shape[1], len(FEATURES)), np.float32)
            for at, each in enumerate(examples):
                own = self.word_pairs(words_read(each.premise), words_read(each.hypothesis))
                features[at, : own.shape[0], : own.shape[1]] = own
            batch["word_pairs"] = torch.from_numpy(features)
        return batch

    def compare(self, sides: list[Tensor], masks: list[Tensor], features: Tensor | None = None) -> list[Tensor]:
        return [self.matcher(sides, masks, features)]

    def side_vectors(self, batch: Batch) -> list[Tensor]:
        return self.compare(*self.embedded(batch), batch.get("word_pairs"))
