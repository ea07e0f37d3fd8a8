"""Putting a method's best facts in the order of a cross-encoder, which reads each together with the pair."""

from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from kgnli.embeddings.hardware import resolve_device
from kgnli.embeddings.text.hub import loading, pin
from kgnli.io.errors import InputError
from kgnli.io.progress import log
from kgnli.kg.union import GraphUnion
from kgnli.retrieval.facts import Hit, Pair, joined
from kgnli.retrieval.options import RetrievalOptions


class Reranker:
    def __init__(self, name: str, graphs: GraphUnion, options: RetrievalOptions) -> None:
        self.model, self._graphs = pin(name, options.reranker_revision), graphs
        self._device = resolve_device(options.device)

    def rerank(self, pairs: Sequence[Pair], found: Sequence[list[Hit]], k: int) -> list[list[Hit]]:
        return [self._for_pair(pair, hits)[:k] if hits else [] for pair, hits in zip(pairs, found, strict=True)]

    def _for_pair(self, pair: Pair, hits: list[Hit]) -> list[Hit]:
        """A path is read, and moved, as one."""
        units: list[list[Hit]] = []
        for hit in hits:
            if not hit.continues:
                units.append([])
            units[-1].append(hit)
        sentences = iter(self._graphs.sentences(np.array([hit.fact for hit in hits])))
        inputs = [(joined(pair), ". ".join(islice(sentences, len(unit)))) for unit in units]
        scores = self._cross_encoder.predict(inputs, batch_size=16, show_progress_bar=False)
        return [
            hit._replace(score=float(scores[at]), reason=f"{hit.reason}; reranked from place {at + 1}")
            for at in np.argsort(-scores, kind="stable")
            for hit in units[at]
        ]

    @cached_property
    def _cross_encoder(self) -> Any:
        from sentence_transformers import CrossEncoder
        from torch.nn import Identity
        from transformers import AutoConfig

        name, revision = self.model.name, self.model.hub_revision
        with loading(name):
            config = AutoConfig.from_pretrained(name, revision=revision)
        # The library would give a plain encoder a head of random weights.
        trained = any(kind.endswith("ForSequenceClassification") for kind in config.architectures or ())
        if not trained or config.num_labels != 1:
            remedy = "Name one that does, such as cross-encoder/ms-marco-MiniLM-L6-v2."
            raise InputError(f"the reranker '{name}' does not give one score for two texts", remedy)
        log.info("Reranker: %s on %s", name, self._device)
        with loading(name):
            return CrossEncoder(name, revision=revision, device=self._device, activation_fn=Identity())
