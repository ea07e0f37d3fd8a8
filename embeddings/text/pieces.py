"""A text as the encoder has read it: a vector for each word piece, for each window, and for the whole."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from tokenizers import Encoding
from torch import Tensor
from torch.nn.functional import normalize

from kgnli.embeddings.text.windows import Offsets, Window


@dataclass(frozen=True)
class Pieces:
    """All in float32, and in the space of the facts' vectors. Offsets count code points of the text as it was given."""

    vectors: Tensor  # (pieces, dimension), without the special tokens and the prefix.
    offsets: list[Offsets]
    whole: Tensor  # Of length 1: the model's vector for the text or, if that is too long for it, its windows' mean.
    windows: Tensor  # (windows, dimension), each of length 1. A short text is its own only window.
    spans: list[Offsets]  # The windows' offsets.


class Pass(NamedTuple):
    """One input of the model: a window of a text, after the prefix."""

    text: int
    tokens: Encoding
    window: Window | None  # None for a long text in one piece, which gives only `whole`.


class EncodedWindow(NamedTuple):
    vectors: Tensor
    offsets: list[Offsets]
    vector: Tensor
    span: Offsets


def own_pieces(tokens: Encoding, prefix: str, start: int = 0) -> tuple[slice, list[Offsets]]:
    """The tokens that come from the text itself, and their offsets in the text where it lies at `start`."""
    special = tokens.special_tokens_mask
    offsets = tokens.offsets
    skipped = len(prefix)
    plain = [at for at, (_, end) in enumerate(offsets) if not special[at] and (end > skipped or not prefix)]
    kept = slice(plain[0], plain[-1] + 1) if plain else slice(0, 0)
    return kept, [(max(begin - skipped, 0) + start, end - skipped + start) for begin, end in offsets[kept]]


def assemble(windows: list[EncodedWindow], whole: Tensor | None) -> Pieces:
    if len(windows) == 1 and whole is None:
        (only,) = windows
        return Pieces(only.vectors, only.offsets, only.vector, only.vector[None], [only.span])
    windows = sorted(windows, key=lambda window: window.span)
    vectors = torch.stack([window.vector for window in windows])
    if whole is None:
        whole = normalize(vectors.new_tensor([len(window.offsets) for window in windows]) @ vectors, dim=0)
    offsets = [offset for window in windows for offset in window.offsets]
    return Pieces(
        torch.cat([each.vectors for each in windows]), offsets, whole, vectors, [each.span for each in windows]
    )
