"""A fine-tuned BERT-like encoder on the pair alone: ExBERT's baseline, and its base."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor
from transformers import AutoConfig, AutoModel, AutoTokenizer

from kgnli.embeddings.text.hub import loading, pin
from kgnli.nli.examples import Example
from kgnli.nli.models.base import Batch, Blueprint, Model
from kgnli.nli.models.layers import classifier, padded
from kgnli.nli.models.options import BertOptions

# The names under which BERT, RoBERTa and DistilBERT keep their dropout rates.
_DROPOUT_SETTINGS = ("hidden_dropout_prob", "attention_probs_dropout_prob", "dropout", "attention_dropout")
_BERT_LAYERS = ("bert", "roberta", "xlm-roberta")  # Their attention adds its own residual.


class Bert(Model):
    options: BertOptions

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        self.tokenizer, self.encoder = _open_encoder(blueprint)
        self.build(self.encoder.config.hidden_size)

    def build(self, size: int) -> None:
        self.classifier = classifier(self.blueprint, size, size, layers=1)

    def save(self, folder: Path) -> dict[str, Any]:
        self.tokenizer.save_pretrained(folder / "encoder")
        self.encoder.config.save_pretrained(folder / "encoder")
        return super().save(folder)

    @property
    def limit(self) -> str:
        return f"{self.options.max_pair_tokens} tokens of a pair (`max_pair_tokens`)"

    def truncated(self, examples: Sequence[Example]) -> list[bool]:
        return [length > self.options.max_pair_tokens for length in self.lengths([each[:2] for each in examples])]

    def lengths(self, texts: Sequence[str | tuple[str, str]]) -> list[int]:
        return list(map(len, self._uncut_tokenizer.encode_batch_fast(texts)))

    @cached_property
    def _uncut_tokenizer(self) -> Any:
        """A copy, since a tokenizer keeps the limit of its last call."""
        tokenizer = Tokenizer.from_str(self.tokenizer.backend_tokenizer.to_str())
        tokenizer.no_truncation()
        return tokenizer

    def sort_key(self, example: Example) -> tuple[int, ...]:
        return (len(self.tokenizer.backend_tokenizer.encode(example.premise, example.hypothesis)),)

    def collate(self, examples: Sequence[Example]) -> Batch:
        return self.as_batch(self.tokenised(examples))

    def tokenised(self, examples: Sequence[Example]) -> Any:
        sides = [each.premise for each in examples], [each.hypothesis for each in examples]
        return self.tokenizer(*sides, truncation=True, max_length=self.options.max_pair_tokens)

    def as_batch(self, tokens: Any) -> Batch:
        ids, mask = padded(tokens["input_ids"], self.tokenizer.pad_token_id)
        types = {"token_type_ids": padded(tokens["token_type_ids"], 0)[0]} if "token_type_ids" in tokens else {}
        return {"ids": ids, "mask": mask, **types}

    def forward(self, batch: Batch) -> Tensor:
        logits: Tensor = self.classifier(self.first_state(batch, self.encoder.get_input_embeddings()(batch["ids"])))
        return logits

    def first_state(self, batch: Batch, embedded: Tensor) -> Tensor:
        """That of [CLS]. No other token's last feed-forward step bears on it, and they are a tenth of MiniLM's work."""
        if self.encoder.config.model_type not in _BERT_LAYERS:
            return self.pair_states(batch, embedded)[:, 0]
        last = self.encoder.encoder.layer[-1].attention
        with last.register_forward_hook(lambda _module, _inputs, outputs: (outputs[0][:, :1], *outputs[1:])):
            return self.pair_states(batch, embedded)[:, 0]

    def pair_states(self, batch: Batch, embedded: Tensor) -> Tensor:
        types = {name: batch[name] for name in ("token_type_ids",) if name in batch}
        states: Tensor = self.encoder(inputs_embeds=embedded, attention_mask=batch["mask"], **types).last_hidden_state
        return states


def _open_encoder(blueprint: Blueprint) -> tuple[Any, Any]:
    """A saved run holds its own tokenizer and configuration, and needs no hub."""
    options = blueprint.options
    name = str(blueprint.folder / "encoder") if blueprint.folder else options.encoder
    model = pin(name, None if blueprint.folder else options.revision)
    revision = model.hub_revision
    with loading(model):
        config = AutoConfig.from_pretrained(name, revision=revision)
        config.update({key: blueprint.rates.get("encoder", 0.0) for key in _DROPOUT_SETTINGS if hasattr(config, key)})
        tokenizer = AutoTokenizer.from_pretrained(name, revision=revision)
        if config.is_encoder_decoder or tokenizer.pad_token_id is None:
            raise TypeError("it is not an encoder like BERT")
        tokenizer.backend_tokenizer.no_padding()
        # On a CPU, the backward pass of torch's fused attention takes a third of a step; the plain one far less.
        settings = {"dtype": torch.float32, "attn_implementation": None if torch.cuda.is_available() else "eager"}
        if blueprint.folder:
            return tokenizer, AutoModel.from_config(config, **settings)
        return tokenizer, AutoModel.from_pretrained(name, revision=revision, config=config, **settings)
