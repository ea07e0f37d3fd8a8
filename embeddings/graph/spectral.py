"""HolE in the Fourier domain, where circular correlation is a product and a training step needs no FFT.

A vector of length d is kept as its d // 2 + 1 complex coefficients, scaled so that norms and inner products are those
of the vector itself. The score r · (h ⋆ t) is then the inner product of t with the scaled product of h and r.
"""

import torch
from torch import Tensor


class Spectral:
    def __init__(self, dim: int, device: str = "cpu") -> None:
        self._dim = dim
        # Every frequency but zero and (for even d) the highest stands for itself and its mirror image.
        self._scale = torch.full((dim // 2 + 1,), 2**0.5, device=device)
        self._scale[0] = 1
        if dim % 2 == 0:
            self._scale[-1] = 1
        self._gain = dim**0.5 / self._scale

    def from_vectors(self, vectors: Tensor) -> Tensor:
        """(n, d) to (n, 2 * (d // 2 + 1)), real and imaginary parts interleaved."""
        return _real(torch.fft.rfft(vectors, norm="ortho") * self._scale)

    def to_vectors(self, spectra: Tensor) -> Tensor:
        vectors: Tensor = torch.fft.irfft(_complex(spectra) / self._scale, self._dim, norm="ortho")
        return vectors

    def tail_query(self, heads: Tensor, relations: Tensor) -> Tensor:
        """The q for which q · t is the score of (h, r, t)."""
        return _real(_complex(heads) * _complex(relations) * self._gain)

    def head_query(self, relations: Tensor, tails: Tensor) -> Tensor:
        """The q for which q · h is the score of (h, r, t)."""
        return _real(_complex(relations).conj() * _complex(tails) * self._gain)


def _complex(spectra: Tensor) -> Tensor:
    return torch.view_as_complex(spectra.unflatten(-1, (-1, 2)))


def _real(spectra: Tensor) -> Tensor:
    return torch.view_as_real(spectra).flatten(-2)
