"""The vectors of a set of KGs' facts, encoded as they come to be needed."""

from pathlib import Path

import numpy as np
import torch

from embeddings.text.cache import VectorCache
from embeddings.text.encoder import Encoder, Vectors
from embeddings.text.hub import pin
from embeddings.text.index import FactIndex
from embeddings.text.search import WholeSearch
from kg.store import Ids
from kg.union import GraphUnion
from kgio.errors import InputError
from retrieval.options import RetrievalOptions


class FactVectors:
    """With a `saved` index, that index is all there is: neither the cache nor the encoder is asked for a fact."""

    def __init__(
        self,
        graphs: GraphUnion,
        options: RetrievalOptions,
        saved: Path | None = None,
        encoders: dict[object, Encoder] | None = None,
    ) -> None:
        self._graphs, self._saved = graphs, saved
        model = pin(options.encoder, options.revision)
        self.index, precision = FactIndex(len(graphs)), options.precision
        if saved:
            self.index, manifest = FactIndex.open(saved)
            if manifest["kgs"] != self._hashes() or manifest["encoder"]["revision"] != model.revision:
                remedy = "Run `dvc repro --force --single-item plan`, then `dvc repro`."
                raise InputError(
                    "this index was built from other KGs, or another version of the encoder", remedy, file=saved
                )
            # `auto` may have meant something else on the machine that built the index.
            precision = manifest["encoder"]["precision"]
        self.encoder = own = Encoder(model, precision, options.device)
        if encoders is not None:
            self.encoder = encoders.setdefault((model, own.precision, own.device), own)
        self.cache = VectorCache(self.encoder, options.max_fact_tokens)
        self._searches: dict[bool, WholeSearch] = {}

    def ensure(self, facts: Ids) -> None:
        missing = self.index.missing(facts)
        if not len(missing):
            return
        if self._saved:
            raise InputError("this index was built for other text", "Run `dvc repro`.", file=self._saved)
        places: dict[str, int] = {}
        place_of_fact = [places.setdefault(sentence, len(places)) for sentence in self._graphs.sentences(missing)]
        rows = np.empty(len(places), np.int32)
        for batch, vectors in self.cache.vectors(list(places)):
            rows[batch] = self.index.add(vectors)
        self.index.assign(missing, rows[place_of_fact])

    def search(self, queries: torch.Tensor, count: int, exact: bool) -> tuple[Ids, Vectors]:
        """The nearest of all facts, which must have been encoded."""
        if exact not in self._searches:
            facts = np.flatnonzero(self._graphs.first)
            self._searches[exact] = WholeSearch(self.index, facts, exact, on_gpu=self.encoder.device == "cuda")
        return self._searches[exact].nearest(queries.numpy(), count)

    def save(self, folder: Path) -> None:
        self.index.save(folder, {"kgs": self._hashes(), "encoder": self.encoder.describe()})

    def _hashes(self) -> list[str]:
        return [graph.manifest["hash"] for graph in self._graphs.graphs]
