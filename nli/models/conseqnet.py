"""ConSeqNet (its section 3.3): a text model and a graph model, trained together under one classifier."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from kgnli.nli.examples import Example
from kgnli.nli.models.base import Batch, Blueprint, Materials
from kgnli.nli.models.graphs import GraphModel
from kgnli.nli.models.layers import classifier
from kgnli.nli.models.options import ConSeqNetOptions
from kgnli.nli.models.registry import model_class
from kgnli.nli.models.words import CompositeModel, WordModel


class ConSeqNet(CompositeModel):
    options: ConSeqNetOptions

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        self.text = model_class(self.options.text_model)(blueprint, standalone=False)
        self.graph: GraphModel = model_class(self.options.graph_model)(blueprint, standalone=False)
        size = self.text.sides * self.text.side_size + self.graph.size
        self.classifier = classifier(blueprint, size, self.options.hidden, self.text.classifier_layers)

    @classmethod
    def tables(cls, options: ConSeqNetOptions, materials: Materials) -> dict[str, Any]:
        return WordModel.tables(options, materials) | GraphModel.tables(options, materials)

    def start_from(self, materials: Materials) -> None:
        self.text.start_from(materials)
        self.graph.start_from(materials)

    def collate(self, examples: Sequence[Example]) -> Batch:
        return self.text.collate(examples) | self.graph.collate(examples)

    def forward(self, batch: Batch) -> Tensor:
        joined = torch.cat((*self.text.side_vectors(batch), self.graph.graph_vector(batch)), dim=-1)
        logits: Tensor = self.classifier(joined)
        return logits
