"""Joining a side's text vector with its facts' vector: factorised bilinear pooling, and the others of Table 4.6."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from kgnli.nli.models.base import Blueprint

_EPSILON = 1e-6

# How each joins its two inputs, and how many of their size the result has.
_JOINS: dict[str, tuple[Callable[[Tensor, Tensor], Tensor], int]] = {
    "concat": (lambda text, facts: torch.cat((text, facts), dim=-1), 2),
    "sum": (torch.add, 1),
    "product": (torch.mul, 1),
    "difference_product": (lambda text, facts: torch.cat((text - facts, text * facts), dim=-1), 2),
}


class Bilinear(nn.Module):
    """Equations 4.6 and 4.7, then power and length normalisation. With no biases, no facts give zeros."""

    def __init__(self, blueprint: Blueprint, text: int, facts: int) -> None:
        super().__init__()
        self.size = blueprint.options.fusion_dim
        self._factors = blueprint.options.factors
        self.text, self.facts = (nn.Linear(size, self.size * self._factors, bias=False) for size in (text, facts))
        self.dropout = blueprint.dropout("fusion")

    def forward(self, text: Tensor, facts: Tensor) -> Tensor:
        pooled = self.dropout(self.text(text) * self.facts(facts)).unflatten(-1, (self.size, self._factors)).sum(dim=-1)
        rooted = pooled.sign() * (pooled.float().abs() + _EPSILON).sqrt()
        fused: Tensor = self.dropout(nn.functional.normalize(rooted, dim=-1, eps=_EPSILON))
        return fused


class Dense(nn.Module):
    """Each input through its own ReLU layers, then a plain join."""

    def __init__(self, blueprint: Blueprint, text: int, facts: int) -> None:
        super().__init__()
        layers = blueprint.options.fusion_layers
        units = blueprint.options.fusion_units

        def stack(size: int) -> nn.Sequential:
            blocks = [
                (nn.Linear(inputs, units), nn.ReLU(), blueprint.dropout("fusion")) for inputs in [size, units][:layers]
            ]
            return nn.Sequential(*(module for block in blocks for module in block))

        self.text = stack(text)
        self.facts = stack(facts)
        self._join, widths = _JOINS[blueprint.options.fusion]
        self.size = widths * units if layers else text + facts

    def forward(self, text: Tensor, facts: Tensor) -> Tensor:
        return self._join(self.text(text), self.facts(facts))
