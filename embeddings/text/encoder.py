"""The sentence encoder, run on batches of equal or like token length so that little work goes to padding."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from embeddings.hardware import Device, Precision, resolve_device, resolve_precision
from embeddings.text.hub import Pinned, loading
from kgio.progress import log

Vectors = NDArray[np.float32]

# On a CPU, small batches keep the activations in cache.
_BATCH_TOKENS = {"cpu": 1024, "cuda": 32_768}
_TOKENISED_AT_ONCE = 16_384
# Among a few texts, equal lengths are rare, and some padding costs less than a pass for each.
_MOST_PADDING = 1.3


@dataclass(frozen=True)
class Pieces:
    """A text's word pieces, without the special tokens."""

    vectors: torch.Tensor  # (pieces, dimension), float32
    offsets: list[tuple[int, int]]  # Code points into the text.
    whole: torch.Tensor  # (dimension,): the text's vector, as `encode` gives it.


class Encoder:
    """The weights load on first use."""

    def __init__(self, model: Pinned, precision: Precision = "auto", device: Device = "auto") -> None:
        self.model = model
        self.device = resolve_device(device)
        self.precision = resolve_precision(precision, self.device)

    def describe(self) -> dict[str, str]:
        return {"name": self.model.name, "revision": self.model.revision, "precision": self.precision}

    def load(self) -> None:
        _ = self._transformer

    def encode(self, sentences: Sequence[str], max_tokens: int) -> Iterator[tuple[list[int], Vectors]]:
        """Batches of positions in `sentences` and their vectors: the mean over all tokens, scaled to length 1."""
        for start in range(0, len(sentences), _TOKENISED_AT_ONCE):
            tokens = self._tokenise(sentences[start : start + _TOKENISED_AT_ONCE], max_tokens)
            for batch, states in self._run(tokens["input_ids"]):
                vectors = torch.nn.functional.normalize(states.sum(dim=1), dim=1)
                yield [start + at for at in batch], vectors.cpu().numpy()

    def pieces(self, texts: Sequence[str]) -> Iterator[tuple[int, Pieces]]:
        """Each text's position and its word pieces in context, in no particular order."""
        if not texts:
            return
        tokens = self._tokenise(texts, self._longest, return_offsets_mapping=True, return_special_tokens_mask=True)
        if cut := sum(len(ids) == self._longest for ids in tokens["input_ids"]):
            log.warning(
                "%d texts fill the encoder's %d word pieces; anything after that is not encoded", cut, self._longest
            )
        for batch, states in self._run(tokens["input_ids"]):
            for at, text_states in zip(batch, states, strict=True):
                plain = [place for place, special in enumerate(tokens["special_tokens_mask"][at]) if not special]
                offsets = [tokens["offset_mapping"][at][place] for place in plain]
                whole = torch.nn.functional.normalize(text_states.sum(dim=0), dim=0)
                yield at, Pieces(text_states[plain], offsets, whole)

    @cached_property
    def _transformer(self) -> Any:
        from sentence_transformers import SentenceTransformer

        log.info("Encoder: %s on %s in %s", self.model.name, self.device, self.precision)
        with loading(self.model.name):
            options = {"dtype": getattr(torch, self.precision)}
            model = SentenceTransformer(
                self.model.name, revision=self.model.hub_revision, device=self.device, model_kwargs=options
            )
            if not (hasattr(model[0], "auto_model") and model[0].tokenizer.is_fast):
                raise TypeError("it gives no vector and offset for each word piece")
        return model.eval()[0]

    @property
    def _longest(self) -> int:
        # RoBERTa lists 514 positions, of which 512 are usable.
        return min(getattr(self._transformer.auto_model.config, "max_position_embeddings", 512), 512)

    def _tokenise(self, texts: Sequence[str], max_tokens: int, **extras: bool) -> Any:
        return self._transformer.tokenizer(
            list(texts),
            truncation=True,
            max_length=min(max_tokens, self._longest),
            return_attention_mask=False,
            return_token_type_ids=False,
            **extras,
        )

    def _run(self, token_ids: list[list[int]]) -> Iterator[tuple[list[int], torch.Tensor]]:
        """Batches of positions and their last layer, (batch, tokens, dimension) in float32, with zeros for padding."""
        for batch in _batches(list(map(len, token_ids)), _BATCH_TOKENS[self.device]):
            rows, pad = [token_ids[at] for at in batch], self._transformer.tokenizer.pad_token_id or 0
            longest = len(rows[-1])
            with torch.inference_mode():
                inputs = torch.tensor([row + [pad] * (longest - len(row)) for row in rows], device=self.device)
                mask = None
                if len(rows[0]) < longest:
                    mask = (torch.arange(longest) < torch.tensor([[len(row)] for row in rows])).to(self.device)
                states = self._transformer.auto_model(input_ids=inputs, attention_mask=mask).last_hidden_state.float()
                if mask is not None:
                    states *= mask[..., None]
            yield batch, states


def _batches(lengths: list[int], most_tokens: int) -> Iterator[list[int]]:
    """Positions, from the shortest text to the longest."""
    batch: list[int] = []
    for at in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (lengths[at] * (len(batch) + 1) > most_tokens or lengths[at] > _MOST_PADDING * lengths[batch[0]]):
            yield batch
            batch = []
        batch.append(at)
    if batch:
        yield batch
