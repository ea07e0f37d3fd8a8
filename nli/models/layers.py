"""Layers that several models share. A mask is (batch, positions), True at real positions, with the padding last."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from kgnli.embeddings.hardware import resolve_precision
from kgnli.nli.models.base import Blueprint


def padded(rows: Sequence[Sequence[Any]], fill: Any) -> tuple[Tensor, Tensor]:
    """Rows of ids as one tensor, at least one position wide, and its mask."""
    lengths = [len(row) for row in rows]
    width = max(1, *lengths)
    return torch.tensor([[*row, *[fill] * (width - len(row))] for row in rows]), torch.arange(width) < torch.tensor(
        lengths
    )[:, None]


def masked_softmax(scores: Tensor, mask: Tensor) -> Tensor:
    return scores.masked_fill(~mask, torch.finfo(scores.dtype).min).softmax(dim=-1)


def masked_mean(states: Tensor, mask: Tensor) -> Tensor:
    return (states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True).clamp(min=1)


def masked_max(states: Tensor, mask: Tensor) -> Tensor:
    """Zeros for a row with no real position."""
    largest = states.masked_fill(~mask[..., None], torch.finfo(states.dtype).min).max(dim=1).values
    return largest.masked_fill(~mask.any(dim=1, keepdim=True), 0)


def mean_and_max(states: Tensor, mask: Tensor) -> Tensor:
    return torch.cat((masked_mean(states, mask), masked_max(states, mask)), dim=-1)


def align(keys: Sequence[Tensor], values: Sequence[Tensor], masks: Sequence[Tensor]) -> list[Tensor]:
    """For each position of each side, the other side's values, weighted by a softmax over its keys' dot products."""
    scores = keys[0] @ keys[1].mT
    return [
        masked_softmax(scores, masks[1][:, None]) @ values[1],
        masked_softmax(scores.mT, masks[0][:, None]) @ values[0],
    ]


def compared(own: Tensor, aligned: Tensor) -> Tensor:
    return torch.cat((own, aligned, own - aligned, own * aligned), dim=-1)


def recur(layer: nn.Module, states: Tensor) -> Tensor:
    """A recurrent layer's outputs. Only a CPU with bfloat16 hardware has such a layer in that type.

    CUDA's autocast would run it in float16, whose gradients underflow without loss scaling, so elsewhere it is float32.
    """
    device = states.device.type
    if torch.is_autocast_enabled(device) and not (device == "cpu" and resolve_precision("auto", "cpu") == "bfloat16"):
        with torch.autocast(device, enabled=False):
            return recur(layer, states.float())
    outputs: Tensor = layer(states)[0]
    return outputs


class BiLSTM(nn.Module):
    """Each row is reversed within its own length. Packed sequences would do too, but miss the CPU's fused kernels."""

    def __init__(self, inputs: int, hidden: int, cell: str = "lstm") -> None:
        super().__init__()
        self.ahead, self.back = (
            (nn.GRU if cell == "gru" else nn.LSTM)(inputs, hidden, batch_first=True) for _ in range(2)
        )

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        rows, width = mask.shape
        places = torch.arange(width, device=mask.device)
        flipped = torch.where(mask, mask.sum(dim=1, keepdim=True) - 1 - places, places)
        order = (flipped + width * torch.arange(rows, device=mask.device)[:, None]).flatten()

        def reverse(tensor: Tensor) -> Tensor:
            return tensor.flatten(0, 1).index_select(0, order).view(rows, width, -1)

        return torch.cat((recur(self.ahead, states), reverse(recur(self.back, reverse(states)))), dim=-1)


def classifier(blueprint: Blueprint, inputs: int, hidden: int, layers: int) -> nn.Sequential:
    """An MLP with tanh layers."""
    stack: list[nn.Module] = [blueprint.dropout("matching")]
    for size in [inputs, hidden][:layers]:
        stack += [nn.Linear(size, hidden), nn.Tanh(), blueprint.dropout("mlp")]
    return nn.Sequential(*stack, nn.Linear(hidden, len(blueprint.labels)))
