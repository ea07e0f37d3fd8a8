"""What the encoder needs of a model: a tokenizer, and vectors for tokens and for texts."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any

import torch
from tokenizers import Encoding, Tokenizer
from torch import Tensor
from torch.nn.functional import embedding_bag


class Network(ABC):
    is_mean = True  # Whether a text's vector is the mean of its tokens' and no more.
    adds_special_tokens = True

    def __init__(self, tokenizer: Tokenizer, max_tokens: int) -> None:
        # Never changed again, so that threads can share it.
        tokenizer.no_padding()
        tokenizer.no_truncation()
        self._tokenizer = tokenizer
        self.max_tokens = max_tokens

    @abstractmethod
    def __call__(self, texts: Sequence[list[int]], prefix_tokens: int) -> tuple[Tensor, Tensor]:
        """The vectors of all the texts' tokens, and each text's pooled vector, in float32."""

    @property
    @abstractmethod
    def token_table(self) -> Tensor:
        """Each token's vector before any context."""

    def project(self, pooled: Tensor) -> Tensor:
        """The layers that follow the pooling."""
        return pooled

    def static_vectors(self, words: Sequence[str]) -> Tensor:
        """The mean of each word's rows in `token_table`, less what all rows share. On the CPU, in float32."""
        # After a space, as a word stands in a text.
        found = self._tokenizer.encode_batch_fast([f" {word}" for word in words], add_special_tokens=False)
        ids = [each.ids for each in found]
        tokens = torch.tensor([token for own in ids for token in own], dtype=torch.int64)
        rows = self.token_table.detach()[tokens].cpu().float()
        return means(rows, list(map(len, ids)))[: len(words)] - self._mean_token

    @cached_property
    def _mean_token(self) -> Tensor:
        return self.token_table.detach().mean(dim=0).cpu().float()

    def tokenise(self, texts: Sequence[str], prefix: str) -> list[Encoding]:
        prefixed = [prefix + text for text in texts]
        return list(self._tokenizer.encode_batch(prefixed, add_special_tokens=self.adds_special_tokens))

    def in_text_space(self, tokens: Tensor, pooled: Tensor) -> Tensor:
        """A text's token vectors, made comparable with other texts' vectors.

        Only mean pooling trains them to be. For other models they are moved so that their mean is the pooled vector,
        projected like one, and moved again so that their mean is the text's vector.
        """
        if self.is_mean:
            return tokens
        tokens = tokens.repeat(1, len(pooled) // tokens.shape[1])  # Several poolings lie side by side.
        projected = self.project(tokens - tokens.mean(dim=0) + pooled)
        return projected - projected.mean(dim=0) + self.project(pooled[None])


def means(states: Tensor, lengths: list[int]) -> Tensor:
    """Of each run of rows. `segment_reduce` has no kernel for Apple's GPU."""
    starts = torch.tensor([0, *accumulate(lengths[:-1])], device=states.device)
    return embedding_bag(torch.arange(len(states), device=states.device), states, starts, mode="mean")


def cut(tokens: Encoding, max_tokens: int) -> list[int]:
    """The ids, with the end of the text dropped and the special tokens after it kept."""
    ids: list[int] = tokens.ids
    if len(ids) <= max_tokens:
        return ids
    closing = tokens.special_tokens_mask[::-1].index(0)
    return ids[: max_tokens - closing] + ids[len(ids) - closing :]


def usable_positions(model: Any) -> int | None:
    """The most tokens that a transformers model reads. RoBERTa and its kin number them from after the padding's id."""
    for name, module in model.named_modules():
        if name.endswith("position_embeddings") and getattr(module, "padding_idx", None) is not None:
            return int(len(module.weight) - module.padding_idx - 1)
    limit: int | None = getattr(model.config, "max_position_embeddings", None)
    return limit if limit and limit > 0 else None
