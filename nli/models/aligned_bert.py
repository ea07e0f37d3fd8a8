"""A BERT-like encoder with each fact at its words: added to their embeddings, and drawing their attention together."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from kgnli.nli.examples import Example
from kgnli.nli.models.base import Batch, Materials
from kgnli.nli.models.bert import Bert
from kgnli.nli.models.link_kinds import Kinds, Units, as_read, common_kinds, summed
from kgnli.nli.models.options import AlignedBertOptions
from kgnli.nli.models.votes import Votes

# Adam moves every weight by about the learning rate, which is set for embeddings, and attention scores are far larger.
# With more gain here, or any on the marks, the many idle links become noise that costs a point on SNLI dev.
_PULL_GAIN = 40.0


class AlignedBert(Bert):
    options: AlignedBertOptions

    def build(self, size: int) -> None:
        super().build(size)
        self._kinds = Kinds(self.blueprint.tables["kinds"])
        width = self.encoder.get_input_embeddings().embedding_dim
        heads = self.encoder.config.num_attention_heads
        self.marked = nn.Parameter(torch.zeros(2, len(self._kinds), width))
        self.pull = nn.Parameter(torch.zeros(2, len(self._kinds), heads))
        self.votes = Votes(self._kinds, len(self.labels), self.options.vote_weight)

    @classmethod
    def tables(cls, options: AlignedBertOptions, materials: Materials) -> dict[str, Any]:
        return {"kinds": common_kinds(options, materials)}

    def collate(self, examples: Sequence[Example]) -> Batch:
        examples = list(as_read(self.options, examples))
        tokens = self.tokenised(examples)
        units = list(map(_units, tokens.encodings))
        return self.as_batch(tokens) | self._kinds.collate(examples, units) | self.votes.collate(examples, units)

    def forward(self, batch: Batch) -> Tensor:
        pieces = self.encoder.get_input_embeddings()(batch["ids"])
        mask = batch["mask"]
        holder, side, position, mark = batch["marks"].T
        embedded = pieces + summed(mask, (holder, position), self.marked[side, mark])
        example, ours, theirs, kind = batch["joins"].T
        seen = mask[:, None].expand(-1, mask.shape[1], -1)
        places = example.repeat(2), torch.cat((ours, theirs)), torch.cat((theirs, ours))
        pulls = _PULL_GAIN * summed(seen, places, self.pull[:, kind].flatten(0, 1))
        bias = pulls.permute(0, 3, 1, 2).masked_fill(~seen[:, None], -1e4)
        by_text = self.classifier(self.first_state(batch | {"mask": bias}, embedded))
        logits: Tensor = self.votes(batch, by_text, (pieces, pieces))
        return logits


def _units(encoding: Any) -> list[Units]:
    pieces = list(zip(enumerate(encoding.offsets), encoding.sequence_ids, strict=True))
    return [[unit for unit, owner in pieces if owner == side] for side in (0, 1)]
