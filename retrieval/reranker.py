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
from kgnli.retrieval.facts import Pair, joined
from kgnli.retrieval.options import RetrievalOptions
from kgnli.retrieval.ranking import Ranking, Unit

_WINDOW, _OVERLAP = 200, 50  # Words. A cross-encoder reads about 500 word pieces.


class Reranker:
    def __init__(self, name: str, graphs: GraphUnion, options: RetrievalOptions) -> None:
        self.model = pin(name, options.reranker_revision)
        self._graphs = graphs
        self._device = resolve_device(options.device)

    def rerank(self, pairs: Sequence[Pair], found: Sequence[Ranking], k: int) -> list[Ranking]:
        return [self._for_pair(*each).cut(k) if each[1].hits else each[1] for each in zip(pairs, found, strict=True)]

    def _for_pair(self, pair: Pair, ranking: Ranking) -> Ranking:
        """A chain is read, and moved, as one. Against a long text it scores as in its best window."""
        units = ranking.units()
        tokens = joined(pair).split()
        sentences = iter(self._graphs.sentences(np.array([hit.fact for unit in units for hit in unit.hits])))
        passages = [". ".join(islice(sentences, len(unit.hits))) for unit in units]
        starts = range(0, max(len(tokens) - _OVERLAP, 1), _WINDOW - _OVERLAP)
        inputs = [(" ".join(tokens[at : at + _WINDOW]), passage) for passage in passages for at in starts]
        scores = self._cross_encoder.predict(inputs, batch_size=16, show_progress_bar=False)
        scores = scores.reshape(len(units), -1).max(axis=1)

        def moved(at: int) -> Unit:
            score = float(scores[at])
            whence = f"; reranked from place {at + 1}"
            hits = [hit._replace(score=score, reason=hit.reason + whence) for hit in units[at].hits]
            return Unit(hits, score, units[at].end)

        order = map(moved, np.argsort(-scores, kind="stable").tolist())
        count = len(ranking.hits)
        repeats = len({hit.fact for hit in ranking.hits}) < count
        return (Ranking.of(order) if repeats else Ranking.of_distinct(order, count))._replace(note=ranking.note)

    @cached_property
    def _cross_encoder(self) -> Any:
        from sentence_transformers import CrossEncoder
        from torch.nn import Identity
        from transformers import AutoConfig

        from kgnli.embeddings.text.network import usable_positions

        name = self.model.name
        revision = self.model.hub_revision
        with loading(self.model):
            config = AutoConfig.from_pretrained(name, revision=revision)
        # The library would give a plain encoder a head of random weights.
        trained = any(kind.endswith("ForSequenceClassification") for kind in config.architectures or ())
        if not trained or config.num_labels != 1:
            remedy = "Name one that does, such as cross-encoder/ms-marco-MiniLM-L6-v2."
            raise InputError(f"the reranker '{name}' does not give one score for two texts", remedy)
        log.info("Reranker: %s on %s", name, self._device)
        with loading(self.model):
            loaded = CrossEncoder(name, revision=revision, device=self._device, activation_fn=Identity())
        loaded.max_seq_length = min(loaded.max_seq_length, usable_positions(loaded.model) or loaded.max_seq_length)
        return loaded
