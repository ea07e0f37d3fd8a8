"""ExBERT (thesis 6.1.2): each token of the pair attends to the facts, which the same encoder reads."""

from collections.abc import Sequence
from itertools import count
from typing import Any

import torch
from torch import Tensor, nn

from kgnli.kg.text import relation_key
from kgnli.nli.examples import MENTIONS, Example
from kgnli.nli.models.base import Batch
from kgnli.nli.models.bert import Bert
from kgnli.nli.models.layers import classifier, masked_max, masked_mean, mean_and_max, padded
from kgnli.nli.models.options import ExBERTOptions
from kgnli.nli.models.words import UNKNOWN_BUCKETS, row_of

_MARK_SIZE = 64
_FACTS_PER_GROUP = 64  # A batch's facts are encoded in groups of like length, to spare padding.


class FactMarks(nn.Module):
    """Logits from each fact's relation, and which of its ends each side names."""

    learning_rate = 0.02  # It starts from nothing, unlike the encoder.

    def __init__(self, labels: int) -> None:
        super().__init__()
        self.mentions = nn.Embedding(MENTIONS, _MARK_SIZE)
        self.relations = nn.Embedding(UNKNOWN_BUCKETS, _MARK_SIZE)
        self.logits = nn.Linear(_MARK_SIZE, labels, bias=False)
        nn.init.zeros_(self.logits.weight)

    def forward(self, marks: Tensor, mask: Tensor) -> Tensor:
        states = (self.mentions(marks[..., 0]) * self.relations(marks[..., 1])).relu()
        logits: Tensor = self.logits(masked_max(states, mask))
        return logits


class ExBERT(Bert):
    options: ExBERTOptions

    def build(self, size: int) -> None:
        heads = self.encoder.config.num_attention_heads
        self.to_facts, self.to_pair = (nn.MultiheadAttention(size, heads, batch_first=True) for _ in range(2))
        self.gate = nn.Linear(2 * size, 1)
        self.classifier = classifier(self.blueprint, 4 * size, size, layers=2)
        if self.options.is_revised:
            self.marks = FactMarks(len(self.labels))
            nn.init.zeros_(self.to_facts.out_proj.weight)  # Or the facts start as noise in every token.

    @property
    def limit(self) -> str:
        return f"{super().limit} and {self.options.max_fact_tokens} of a fact (`max_fact_tokens`)"

    def truncated(self, examples: Sequence[Example]) -> list[bool]:
        sentences = list({fact.sentence for each in examples for fact in each.facts})
        lengths = zip(sentences, self.lengths(sentences), strict=True)
        long = {sentence for sentence, length in lengths if length > self.options.max_fact_tokens}
        pairs = zip(examples, super().truncated(examples), strict=True)
        return [is_cut or any(fact.sentence in long for fact in each.facts) for each, is_cut in pairs]

    def collate(self, examples: Sequence[Example]) -> Batch:
        batch = super().collate(examples)
        sentences = list(dict.fromkeys(fact.sentence for each in examples for fact in each.facts))
        tokens = (
            self.tokenizer(sentences, truncation=True, max_length=self.options.max_fact_tokens)["input_ids"]
            if sentences
            else []
        )
        order = sorted(range(len(tokens)), key=lambda at: len(tokens[at]))
        for group, start in enumerate(range(0, len(order), _FACTS_PER_GROUP)):
            rows = [tokens[at] for at in order[start : start + _FACTS_PER_GROUP]]
            batch[f"fact_ids_{group}"], batch[f"fact_mask_{group}"] = padded(rows, self.tokenizer.pad_token_id)
        row_of = {sentences[at]: row for row, at in enumerate(order, 1)}  # Row 0 is padding.
        batch["facts"], batch["facts_mask"] = padded([[row_of[s] for s in _sentences(each)] for each in examples], 0)
        batch["marks"] = padded([list(_sentences(each).values()) for each in examples], (0, 0))[0]
        return batch

    def forward(self, batch: Batch) -> Tensor:
        return self._run(batch)[0]

    def attention(self, example: Example) -> dict[str, Any]:
        """For each token, its gate and its weights over the facts, averaged over the heads."""
        batch = self.eval().inputs([example])
        with torch.inference_mode():
            _, weights, gate = self._run(batch)
        return {
            "tokens": self.tokenizer.convert_ids_to_tokens(batch["ids"][0].tolist()),
            "facts": list(_sentences(example)),
            "weights": weights[0].T.cpu().double().round(decimals=3).tolist(),
            "gate": gate[0, :, 0].cpu().double().round(decimals=3).tolist(),
        }

    def _run(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """The logits, the weights (batch, tokens, facts), and the gate A (batch, tokens, 1)."""
        pair, facts = self._encode(batch)
        mask = batch["mask"]
        has_facts = batch["facts_mask"].any(dim=1, keepdim=True)
        # A pair with no facts attends to the padding row, and its gate is shut.
        from_facts, weights = self.to_facts(pair, facts, facts, key_padding_mask=~batch["facts_mask"] & has_facts)
        # Equation 6.8 repeats the [CLS] query for every token, so one query gives all its rows.
        from_pair = self.to_pair(pair[:, :1], pair, pair, key_padding_mask=~mask)[0].expand_as(from_facts)
        gate = self.gate(torch.cat((from_facts, from_pair), dim=-1)).sigmoid() * has_facts[..., None]
        informed = pair + gate * from_facts + (1 - gate) * from_pair
        logits = self.classifier(torch.cat((mean_and_max(pair, mask), mean_and_max(informed, mask)), dim=-1))
        if self.options.is_revised:
            logits = logits + self.marks(batch["marks"], batch["facts_mask"])
        return logits, weights, gate

    def _encode(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The pair's tokens (batch, tokens, size) and its facts (batch, facts, size)."""
        groups = range(next(group for group in count() if f"fact_ids_{group}" not in batch))
        ids = [batch["ids"], *(batch[f"fact_ids_{group}"] for group in groups)]
        # One lookup for all: each would otherwise make its own gradient the size of the vocabulary.
        looked_up = self.encoder.get_input_embeddings()(torch.cat([part.flatten() for part in ids]))
        parts = looked_up.split([part.numel() for part in ids])
        embedded = [part.view(*shape.shape, -1) for part, shape in zip(parts, ids, strict=True)]
        pair = self.pair_states(batch, embedded[0])
        rows = [pair.new_zeros(1, pair.shape[-1])]
        for group in groups:
            mask = batch[f"fact_mask_{group}"]
            rows.append(
                masked_mean(
                    self.encoder(inputs_embeds=embedded[group + 1], attention_mask=mask).last_hidden_state, mask
                )
            )
        return pair, nn.functional.embedding(batch["facts"], torch.cat(rows))


def _sentences(example: Example) -> dict[str, tuple[int, int]]:
    """With their mentions and hashed relations. A method that ranks each side on its own may list a fact twice."""
    found: dict[str, tuple[int, int]] = {}
    for fact in example.facts:
        mentions = found.get(fact.sentence, (0, 0))[0] | fact.mentions
        found[fact.sentence] = mentions, row_of(relation_key(fact.relation or ""), {})
    return found
