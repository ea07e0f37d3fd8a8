"""PyKEEN's models with our weights. PyKEEN sees only integer ids."""

import logging
from typing import Any

from pykeen.models import ComplEx, HolE, TransH
from pykeen.triples import KGInfo
from torch import Tensor

from kgnli.embeddings.graph.interactions import INTERACTIONS

_STOCK = {"hole": HolE, "complex": ComplEx, "transh": TransH}


def stock_model(name: str, entities: Tensor, relations: Tensor) -> Any:
    for chatty in ("pykeen", "torch_max_mem"):
        logging.getLogger(chatty).setLevel(logging.ERROR)
    sizes = KGInfo(num_entities=len(entities), num_relations=len(relations), create_inverse_triples=False)
    dim = entities.shape[1]
    model = _STOCK[name](triples_factory=sizes, embedding_dim=dim // 2 if name == "complex" else dim, random_seed=0)
    # TransH's interaction reads the normal first.
    tables = (entities, *reversed(relations.split(dim, dim=1)))
    for representation, table in zip(
        (*model.entity_representations, *model.relation_representations), tables, strict=True
    ):
        next(representation.parameters()).data = table.contiguous()
    return model.to(entities.device).eval()


def ranking_model(name: str, entities: Tensor, relations: Tensor) -> Any:
    """The same, but scoring all entities with matrix products, where PyKEEN makes a vector for each candidate."""
    model = stock_model(name, entities, relations)
    interaction = INTERACTIONS[name](entities.shape[1], entities.device.type)
    entities = interaction.from_vectors(entities)
    relations = interaction.from_vectors(relations)

    def score_t(hr_batch: Tensor, **_: Any) -> Tensor:
        return interaction.all_tails(entities[hr_batch[:, 0]], relations[hr_batch[:, 1]], entities)

    def score_h(rt_batch: Tensor, **_: Any) -> Tensor:
        return interaction.all_heads(relations[rt_batch[:, 0]], entities[rt_batch[:, 1]], entities)

    model.score_t = score_t
    model.score_h = score_h
    return model
