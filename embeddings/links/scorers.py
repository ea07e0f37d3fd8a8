"""A trained model's scores. An arc is a relation in one direction: `r` from its head, and `r + relations` back."""

from abc import ABC, abstractmethod
from typing import Any

import torch
from torch import Tensor

from kgnli.embeddings.graph.interactions import INTERACTIONS

OWN_MODELS = ("hole", "complex")


class Scorer(ABC):
    relations: int

    @abstractmethod
    def scores(self, sources: Tensor, arcs: Tensor, targets: Tensor | None = None) -> Tensor:
        """(queries, targets), of all entities by default."""

    @abstractmethod
    def vectors(self) -> tuple[Tensor, Tensor | None]:
        """The entities', and the arcs' if they are all that the model has besides."""


class Reciprocal(Scorer):
    """HolE or ComplEx, with a vector for each direction of a relation."""

    def __init__(self, model: str, entities: Tensor, arcs: Tensor) -> None:
        self._interaction = INTERACTIONS[model](entities.shape[1], entities.device.type)
        self._vectors = entities, arcs
        self._entities, self._arcs = map(self._interaction.from_vectors, self._vectors)
        self.relations = len(arcs) // 2

    def scores(self, sources: Tensor, arcs: Tensor, targets: Tensor | None = None) -> Tensor:
        among = self._entities if targets is None else self._entities[targets]
        return self._interaction.all_tails(self._entities[sources], self._arcs[arcs], among)

    def vectors(self) -> tuple[Tensor, Tensor]:
        return self._vectors


class Stock(Scorer):
    """Any of PyKEEN's models."""

    def __init__(self, model: Any) -> None:
        self.model = model
        self.relations = model.num_relations

    @torch.no_grad()
    def scores(self, sources: Tensor, arcs: Tensor, targets: Tensor | None = None) -> Tensor:
        model = self.model.eval()
        rows = []
        # One at a time, as PyKEEN makes a vector for each query and target.
        for source, arc in zip(sources.tolist(), arcs.tolist(), strict=True):
            if arc < self.relations:
                rows.append(model.score_t(torch.tensor([[source, arc]], device=model.device), tails=targets))
            else:
                query = torch.tensor([[arc - self.relations, source]], device=model.device)
                rows.append(model.score_h(query, heads=targets))
        return torch.cat(rows)

    @torch.no_grad()
    def vectors(self) -> tuple[Tensor, None]:
        found = self.model.eval().entity_representations[0](indices=None)
        return (torch.view_as_real(found) if found.is_complex() else found).flatten(1).clone(), None
