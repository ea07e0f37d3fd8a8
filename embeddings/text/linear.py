"""A network's linear layers, in floats and in int8."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

_LARGEST = 127
_ZERO = 128  # Inputs are unsigned, as oneDNN has no fast kernel for signed ones.
_SMOOTHING = 0.7  # How far an input channel's range moves into the weights, as in SmoothQuant (Xiao et al. 2023).
_HEADROOM = 1.3  # Over the largest input that was observed.


@dataclass(frozen=True, eq=False)
class Linear:
    weight: Tensor
    bias: Tensor
    gelu: bool = False

    def __call__(self, states: Tensor) -> Tensor:
        product = functional.linear(states, self.weight, self.bias)
        return functional.gelu(product) if self.gelu else product


def has_int8_products() -> bool:
    """Without VNNI, oneDNN's sums of bytes overflow."""
    capabilities = torch.cpu.get_capabilities()
    has_vnni = capabilities.get("avx512_vnni") or capabilities.get("avx_vnni")
    return bool(has_vnni and torch.backends.mkldnn.is_available())


class Int8Linear:
    """Its scales are fixed by a `sample` of inputs, so that a text's result does not depend on its batch."""

    def __init__(self, exact: Linear, sample: Tensor) -> None:
        weight = exact.weight.float()
        peaks = sample.abs().amax(dim=0).float()
        peaks = peaks.clamp(min=peaks.median())  # A channel that is quiet in the sample may not stay so.
        smoothing = peaks**_SMOOTHING / weight.abs().amax(dim=0) ** (1 - _SMOOTHING)
        ranges = smoothing * (peaks / smoothing).max() * _HEADROOM
        self._to_steps = (_LARGEST / ranges).to(sample.dtype)
        weight = weight / self._to_steps
        self._scales = weight.abs().amax(dim=1) / _LARGEST
        steps = (weight / self._scales[:, None]).round_().to(torch.int8)
        self._weight = torch.ops.onednn.qlinear_prepack(steps, None)
        self._zeros = torch.zeros(len(weight), dtype=torch.int64)
        self._bias = exact.bias.float()
        self._activation: tuple[object, ...] = ("gelu", [], "none") if exact.gelu else ("none", [], "")

    def __call__(self, states: Tensor) -> Tensor:
        signed = (states * self._to_steps).round_().clamp_(-_LARGEST, _LARGEST).to(torch.int8)
        # The sum wraps around. torch converts floats to unsigned bytes far more slowly.
        steps = signed.view(torch.uint8).add_(_ZERO)
        # Each is a tensor or a type, with its scale and its zero.
        inputs = steps, 1.0, _ZERO
        weights = self._weight, self._scales, self._zeros
        outputs = 1.0, 0, states.dtype
        product: Tensor = torch.ops.onednn.qlinear_pointwise(*inputs, *weights, self._bias, *outputs, *self._activation)
        return product
