"""The models that read each side's concepts (ConSeqNet 3.2). As in the paper, they do not see the edges."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from kgnli.io.errors import InputError
from kgnli.nli.examples import Example
from kgnli.nli.models.base import Batch, Blueprint, Materials, Model
from kgnli.nli.models.layers import classifier, compared, mean_and_max, padded
from kgnli.nli.models.match import Matcher
from kgnli.nli.models.options import VectorOptions
from kgnli.nli.models.words import UNKNOWN_BUCKETS, row_of
from kgnli.retrieval.facts import SIDES

_SCALE = 0.5  # The root mean square of a vector's entries, near that of GloVe's.
_MOST_PADDED = 100_000  # Concept pairs.


class GraphModel(Model):
    """A subclass turns the two sides' concept vectors into one vector of `size`."""

    options: VectorOptions
    size: int

    def __init__(self, blueprint: Blueprint, standalone: bool = True) -> None:
        super().__init__(blueprint)
        self._rows = {name: at for at, name in enumerate(blueprint.tables["concepts"])}
        # The concepts, the buckets for those with no vector, and a row of zeros that stands for an empty graph.
        self._empty = len(self._rows) + UNKNOWN_BUCKETS
        self.embedding = nn.Embedding(self._empty + 1, blueprint.tables["concept_dim"], padding_idx=self._empty)
        self.embedding.requires_grad_(not self.options.freeze_vectors)
        self.embedding_dropout = blueprint.dropout("embedding")
        self.build(self.embedding.embedding_dim, self.options.hidden)
        if standalone:
            self.classifier = classifier(blueprint, self.size, self.options.hidden, layers=1)

    @abstractmethod
    def build(self, concept_dim: int, hidden: int) -> None:
        """Make the layers, and set `size`."""

    @abstractmethod
    def compare(self, sides: list[Tensor], masks: list[Tensor]) -> Tensor:
        """From each side's (batch, concepts, concept_dim) to (batch, size)."""

    @classmethod
    def tables(cls, options: VectorOptions, materials: Materials) -> dict[str, Any]:
        if not materials.entities:
            cause = f"the model {options.model} needs vectors of concepts, and no triple bears on this data"
            raise InputError(cause, "Give it a KG of triples; `kgnli kg stats` shows what one covers.")
        return {"concepts": materials.entities.names, "concept_dim": materials.entities.values.shape[1]}

    def start_from(self, materials: Materials) -> None:
        assert materials.entities
        known = torch.tensor(materials.entities.values[: len(self._rows)])
        self.embedding.weight.mul_(_SCALE)
        self.embedding.weight[: len(known)] = known * _SCALE / known.square().mean().sqrt()

    def sort_key(self, example: Example) -> tuple[int, ...]:
        premise, hypothesis = map(len, example.concepts)
        return round(3 * math.log2(1 + premise)), hypothesis

    def collate(self, examples: Sequence[Example]) -> Batch:
        batch = {}
        for at, side in enumerate(SIDES):
            rows = [[row_of(name, self._rows) for name in each.concepts[at]] or [self._empty] for each in examples]
            batch[f"{side}_concepts"], batch[f"{side}_concepts_mask"] = padded(rows, self._empty)
        return batch

    def graph_vector(self, batch: Batch) -> Tensor:
        sides = [self.embedding_dropout(self.embedding(batch[f"{side}_concepts"])) for side in SIDES]
        return self.compare(sides, [batch[f"{side}_concepts_mask"] for side in SIDES])

    def forward(self, batch: Batch) -> Tensor:
        logits: Tensor = self.classifier(self.graph_vector(batch))
        return logits


class GmatchLSTM(GraphModel):
    def build(self, concept_dim: int, hidden: int) -> None:
        self.matcher = Matcher(self.blueprint, concept_dim)
        self.size = self.matcher.size

    def compare(self, sides: list[Tensor], masks: list[Tensor]) -> Tensor:
        matched: Tensor = self.matcher(sides, masks)
        return matched


class GDecomp(GraphModel):
    def build(self, concept_dim: int, hidden: int) -> None:
        self.inter_dropout = self.blueprint.dropout("inter_attention")
        self.match = nn.Sequential(nn.Linear(4 * concept_dim, hidden), nn.ReLU())
        self.projection_dropout = self.blueprint.dropout("projection")
        self.size = 4 * hidden

    def compare(self, sides: list[Tensor], masks: list[Tensor]) -> Tensor:
        """One pair at a time where graphs are large: their sizes vary too much to pad, and would fill the memory."""
        if sides[0].shape[1] * sides[1].shape[1] <= _MOST_PADDED:
            return self._compare(sides, masks)
        rows = []
        for at, lengths in enumerate(zip(*(mask.sum(dim=1).tolist() for mask in masks), strict=True)):
            cut = ([part[at : at + 1, :n] for part, n in zip(parts, lengths, strict=True)] for parts in (sides, masks))
            rows.append(self._compare(*cut))
        return torch.cat(rows)

    def _compare(self, sides: list[Tensor], masks: list[Tensor]) -> Tensor:
        pooled = []
        for own, other in ((0, 1), (1, 0)):
            queries = sides[own][:, None]
            keys = sides[other][:, None]
            allowed = masks[other][:, None, None]
            aligned = nn.functional.scaled_dot_product_attention(queries, keys, keys, allowed, scale=1.0)[:, 0]
            matched = self.match(compared(sides[own], self.inter_dropout(aligned)))
            pooled.append(mean_and_max(self.projection_dropout(matched), masks[own]))
        return torch.cat(pooled, dim=-1)
