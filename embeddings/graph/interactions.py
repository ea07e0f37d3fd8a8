"""How each model scores triples in training and ranking. Tests hold every one equal to PyKEEN's own scores.

Heads, relations and tails are (batch, width) rows of the tables that are trained.
"""

from abc import ABC, abstractmethod

import torch
from torch import Tensor
from torch.nn import functional


class Interaction(ABC):
    vectors_per_relation = 1

    def __init__(self, dim: int, device: str = "cpu") -> None:
        self._dim = dim

    def from_vectors(self, vectors: Tensor) -> Tensor:
        """The model's vectors as the rows that are trained."""
        return vectors

    def to_vectors(self, rows: Tensor) -> Tensor:
        return rows

    def to_relation_vectors(self, rows: Tensor) -> Tensor:
        return self.to_vectors(rows)

    @abstractmethod
    def scores(self, heads: Tensor, relations: Tensor, tails: Tensor) -> Tensor:
        """(batch, n), for tails of shape (batch, n, width)."""

    @abstractmethod
    def all_tails(self, heads: Tensor, relations: Tensor, entities: Tensor) -> Tensor:
        """(batch, entities)."""

    @abstractmethod
    def all_heads(self, relations: Tensor, tails: Tensor, entities: Tensor) -> Tensor: ...


class ComplEx(Interaction):
    """Re(h r conj(t)), with real and imaginary parts interleaved."""

    gain: Tensor | float = 1.0  # Of each frequency of a relation.

    def scores(self, heads: Tensor, relations: Tensor, tails: Tensor) -> Tensor:
        return (self.tail_query(heads, relations)[:, None] * tails).sum(dim=2)

    def all_tails(self, heads: Tensor, relations: Tensor, entities: Tensor) -> Tensor:
        return self.tail_query(heads, relations) @ entities.T

    def all_heads(self, relations: Tensor, tails: Tensor, entities: Tensor) -> Tensor:
        return _real(_complex(relations).conj() * _complex(tails) * self.gain) @ entities.T

    def tail_query(self, heads: Tensor, relations: Tensor) -> Tensor:
        return _real(_complex(heads) * _complex(relations) * self.gain)


def without_gain(interaction: ComplEx, relations: Tensor) -> Tensor:
    """The rows that score in this interaction as `relations` do in plain ComplEx."""
    return _real(_complex(relations) / interaction.gain)


class HolE(ComplEx):
    """r · (h ⋆ t) in the Fourier domain, where circular correlation is a product and a step needs no FFT.

    A vector of length d is kept as its d // 2 + 1 complex coefficients, scaled so that norms and inner products are
    those of the vector itself.
    """

    def __init__(self, dim: int, device: str = "cpu") -> None:
        super().__init__(dim, device)
        # Every frequency but zero and (for even d) the highest stands for itself and its mirror image.
        self._scale = torch.full((dim // 2 + 1,), 2**0.5, device=device)
        self._scale[0] = 1
        if dim % 2 == 0:
            self._scale[-1] = 1
        self.gain = dim**0.5 / self._scale

    def from_vectors(self, vectors: Tensor) -> Tensor:
        return _real(torch.fft.rfft(vectors, norm="ortho") * self._scale)

    def to_vectors(self, rows: Tensor) -> Tensor:
        vectors: Tensor = torch.fft.irfft(_complex(rows) / self._scale, self._dim, norm="ortho")
        return vectors


class TransH(Interaction):
    """Minus the distance from h + d to t within a hyperplane. A relation is its d and then the plane's normal."""

    vectors_per_relation = 2

    def to_relation_vectors(self, rows: Tensor) -> Tensor:
        return torch.cat(_parts(rows), dim=1)

    def scores(self, heads: Tensor, relations: Tensor, tails: Tensor) -> Tensor:
        step, normal = (part[:, None] for part in _parts(relations))
        distances: Tensor = torch.linalg.vector_norm(_projected(heads[:, None] - tails, normal) + step, dim=2)
        return -distances

    def all_tails(self, heads: Tensor, relations: Tensor, entities: Tensor) -> Tensor:
        step, normal = _parts(relations)
        return -_distances(_projected(heads, normal) + step, normal, entities)

    def all_heads(self, relations: Tensor, tails: Tensor, entities: Tensor) -> Tensor:
        step, normal = _parts(relations)
        return -_distances(_projected(tails, normal) - step, normal, entities)


INTERACTIONS: dict[str, type[Interaction]] = {"hole": HolE, "complex": ComplEx, "transh": TransH}


def _complex(rows: Tensor) -> Tensor:
    return torch.view_as_complex(rows.unflatten(-1, (-1, 2)))


def _real(numbers: Tensor) -> Tensor:
    return torch.view_as_real(numbers).flatten(-2)


def _parts(relations: Tensor) -> tuple[Tensor, Tensor]:
    step, normal = relations.chunk(2, dim=1)
    return step, functional.normalize(normal)


def _projected(vectors: Tensor, normal: Tensor) -> Tensor:
    return vectors - (vectors * normal).sum(dim=-1, keepdim=True) * normal


def _distances(points: Tensor, normal: Tensor, entities: Tensor) -> Tensor:
    """From each point to every entity's projection, without making the projections."""
    lengths = points.square().sum(dim=1, keepdim=True) + entities.square().sum(dim=1)
    squares = lengths - 2 * _projected(points, normal) @ entities.T - (normal @ entities.T).square()
    return squares.clamp(min=0).sqrt()
