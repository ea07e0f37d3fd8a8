"""BiCAM (thesis 4.1.2): a text model, a CNN over each side's triples, and a fusion of the two."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from kgnli.io.errors import InputError
from kgnli.nli.examples import MENTIONS, Example, FactView
from kgnli.nli.models.base import Batch, Blueprint, Materials
from kgnli.nli.models.decomposable import Decomposable
from kgnli.nli.models.esim import ESIM
from kgnli.nli.models.fusion import Bilinear, Dense
from kgnli.nli.models.layers import classifier, masked_max, padded, recur
from kgnli.nli.models.options import FusionOptions
from kgnli.nli.models.registry import model_class
from kgnli.nli.models.words import CompositeModel, WordModel
from kgnli.retrieval.facts import SIDES

NEEDS_TRIPLES = "Give it a KG of triples, or use `exbert`, which reads sentences."


class BiCAM(CompositeModel):
    options: FusionOptions
    text_class: type[WordModel] | None = None  # Where the option `text_model` does not choose it.

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        options = self.options
        tables = blueprint.tables
        kind = self.text_class or model_class(blueprint.options.text_model)
        self.text = kind(blueprint, standalone=False)
        # One table: the entities, the unknown entity, the relations, the unknown relation.
        self._entities = {name: at for at, name in enumerate(tables["entities"])}
        self._relations = {name: at for at, name in enumerate(tables["relations"], len(self._entities) + 1)}
        self.concepts = nn.Embedding(len(self._entities) + len(self._relations) + 2, tables["concept_dim"])
        self.concepts.requires_grad_(not options.freeze_vectors)
        self.fact_encoder: nn.Module
        if options.fact_encoder == "cnn":
            # With window and stride 3, the convolution is one linear map of each triple's joined vectors.
            self.fact_encoder = nn.Sequential(
                nn.Flatten(2), nn.Linear(3 * tables["concept_dim"], options.filters), nn.ReLU()
            )
        else:
            self.fact_encoder = nn.LSTM(tables["concept_dim"], options.filters, batch_first=True)
        self.fact_dropout = blueprint.dropout("fact_pooling")
        self.fusion = (Bilinear if options.fusion == "bilinear" else Dense)(
            blueprint, self.text.side_size, options.filters
        )
        size = self.text.side_size + self.fusion.size
        if options.is_revised:
            self.mentions = nn.Embedding(MENTIONS, tables["concept_dim"])
            size += options.filters
        self.classifier = classifier(blueprint, 2 * size, options.hidden, layers=2)

    @classmethod
    def tables(cls, options: FusionOptions, materials: Materials) -> dict[str, Any]:
        if not (materials.entities and materials.relations):
            raise InputError(f"the model {options.model} needs triples, and none bears on this data", NEEDS_TRIPLES)
        names = {"entities": materials.entities.names, "relations": materials.relations.names}
        return WordModel.tables(options, materials) | names | {"concept_dim": materials.entities.values.shape[1]}

    def start_from(self, materials: Materials) -> None:
        self.text.start_from(materials)
        parts = [torch.tensor(part.values) for part in (materials.entities, materials.relations) if part]
        # HolE's entities lie in the unit ball and its relations do not. One scale for each gives both a like voice.
        self.concepts.weight.copy_(torch.cat([part * 0.5 / part.square().mean().sqrt() for part in parts]))

    def collate(self, examples: Sequence[Example]) -> Batch:
        batch = self.text.collate(examples)
        for side in SIDES:
            facts = [[fact for fact in each.facts if fact.side in (side, "both")] for each in examples]
            triples = [list(map(self._ids, own)) for own in facts]
            batch[f"{side}_facts"], batch[f"{side}_facts_mask"] = padded(triples, (0, 0, 0))
            batch[f"{side}_mentions"] = padded([[fact.mentions for fact in own] for own in facts], 0)[0]
        return batch

    def forward(self, batch: Batch) -> Tensor:
        joined = []
        for side, text in zip(SIDES, self.text.side_vectors(batch), strict=True):
            facts = self.fact_vector(*(batch[f"{side}_{name}"] for name in ("facts", "facts_mask", "mentions")))
            joined += [text, self.fusion(text, facts)]
            if self.options.is_revised:
                joined.append(facts)
        logits: Tensor = self.classifier(torch.cat(joined, dim=-1))
        return logits

    def fact_vector(self, triples: Tensor, mask: Tensor, mentions: Tensor) -> Tensor:
        """(batch, facts, 3) ids to (batch, filters); zeros for a side with no facts."""
        vectors = self.concepts(triples)
        if self.options.is_revised:
            vectors = vectors + self.mentions(mentions)[:, :, None]
        if self.options.fact_encoder == "cnn":
            features = self.fact_encoder(vectors)
        else:
            features = recur(self.fact_encoder, vectors.flatten(1, 2))
            mask = mask.repeat_interleave(3, dim=1)
        pooled: Tensor = self.fact_dropout(masked_max(features, mask))
        return pooled

    def _ids(self, fact: FactView) -> tuple[int, int, int]:
        if fact.relation is None:
            raise InputError(
                f"the model {self.options.model} needs triples, but got the sentence {fact.sentence!r}", NEEDS_TRIPLES
            )
        head, tail = (self._entities.get(end, len(self._entities)) for end in (fact.head, fact.tail))
        return head, self._relations.get(fact.relation, self.concepts.num_embeddings - 1), tail


class BiECAM(BiCAM):
    text_class = ESIM


class BiDCAM(BiCAM):
    text_class = Decomposable
