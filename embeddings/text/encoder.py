"""The sentence encoder, which runs its texts in order of length."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Encoding
from torch.nn.functional import normalize

from kgnli.embeddings.hardware import Device, Precision, resolve_device, resolve_precision
from kgnli.embeddings.text.bert import PackedBert, is_plain_bert
from kgnli.embeddings.text.hub import Pinned, blaming
from kgnli.embeddings.text.threads import on_each_core
from kgnli.io.progress import log

if TYPE_CHECKING:
    from kgnli.embeddings.text.library_model import LibraryModel

Vectors = NDArray[np.float32]

# On a CPU, small batches keep the activations in cache.
_BATCH_TOKENS = {"cpu": 512, "cuda": 32_768}
_LONGEST = 512  # RoBERTa lists 514 positions, of which 512 are usable.


@dataclass(frozen=True)
class Pieces:
    """A text's word pieces, without the special tokens."""

    vectors: torch.Tensor  # (pieces, dimension), float32
    offsets: list[tuple[int, int]]  # Code points into the text.
    with_special: torch.Tensor

    @property
    def whole(self) -> torch.Tensor:
        """The text's vector, as `encode` gives it."""
        return normalize(self.with_special.sum(dim=0), dim=0)


class Encoder:
    """The weights load on first use."""

    def __init__(self, model: Pinned, precision: Precision = "auto", device: Device = "auto") -> None:
        self.model = model
        self.device = resolve_device(device)
        self.precision = resolve_precision(precision, self.device)

    def describe(self) -> dict[str, str]:
        return {"name": self.model.name, "revision": self.model.revision, "precision": self.precision}

    def encode(self, sentences: Sequence[str], max_tokens: int) -> Vectors:
        """A row for each sentence: the mean over all its tokens, scaled to length 1."""
        places, sums = [], []
        for batch, lengths, states in self._run(self._tokenise(sentences, max_tokens)):
            places += batch
            sums.append(torch.segment_reduce(states, "sum", lengths=torch.tensor(lengths, device=self.device)))
        return normalize(torch.cat(sums), dim=1).cpu().numpy()[np.argsort(places)]

    def pieces(self, texts: Sequence[str]) -> Iterator[tuple[int, Pieces]]:
        """Each text's position and its word pieces in context, in no particular order."""
        if not texts:
            return
        tokens = self._tokenise(texts, _LONGEST)
        if cut := [each for each in tokens if each.overflowing]:
            log.warning("%d texts exceed the encoder's %d word pieces; the rest is not encoded", len(cut), len(cut[0]))
        for batch, lengths, states in self._run(tokens):
            for at, own in zip(batch, states.split(lengths), strict=True):
                special = tokens[at].special_tokens_mask
                first = special.index(0) if 0 in special else 0
                plain = slice(first, first + special.count(0))
                yield at, Pieces(own[plain], tokens[at].offsets[plain], own)

    @cached_property
    def _network(self) -> "PackedBert | LibraryModel":
        log.info("Encoder: %s on %s in %s", self.model.name, self.device, self.precision)
        arguments = self.model, getattr(torch, self.precision), self.device
        with blaming(self.model.name):
            if is_plain_bert(self.model):
                return PackedBert(*arguments)
        from kgnli.embeddings.text.library_model import LibraryModel

        return LibraryModel(*arguments)

    def _tokenise(self, texts: Sequence[str], max_tokens: int) -> list[Encoding]:
        tokenizer = self._network.tokenizer
        tokenizer.no_padding()
        tokenizer.enable_truncation(min(max_tokens, self._network.positions))
        return list(tokenizer.encode_batch(list(texts)))

    def _run(self, tokens: list[Encoding]) -> Iterator[tuple[list[int], list[int], torch.Tensor]]:
        """Batches of positions, their lengths, and their last layer, (all their tokens, dimension) in float32."""

        @torch.inference_mode()
        def forward(batch: list[int]) -> tuple[list[int], list[int], torch.Tensor]:
            texts = [tokens[at].ids for at in batch]
            return batch, list(map(len, texts)), self._network(texts).float()

        batches = list(_batches(list(map(len, tokens)), _BATCH_TOKENS[self.device]))
        return map(forward, batches) if self.device == "cuda" else on_each_core(forward, batches)


def _batches(lengths: list[int], most_tokens: int) -> Iterator[list[int]]:
    """Positions, from the shortest text to the longest."""
    batch: list[int] = []
    for at in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and lengths[at] * (len(batch) + 1) > most_tokens:
            yield batch
            batch = []
        batch.append(at)
    if batch:
        yield batch
