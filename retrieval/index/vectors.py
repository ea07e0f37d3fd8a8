"""The vectors of a set of KGs' facts, encoded as they come to be needed."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import torch

from kgnli.embeddings.text.cache import Keys, VectorCache, keys_of
from kgnli.embeddings.text.encoder import Encoder, Vectors
from kgnli.embeddings.text.hub import options_of, pin
from kgnli.embeddings.text.index import FactIndex
from kgnli.embeddings.text.search import WholeSearch
from kgnli.io.cache_limit import trim
from kgnli.io.errors import InputError
from kgnli.io.progress import log, progress
from kgnli.kg.arrays import Ids
from kgnli.kg.union import GraphUnion
from kgnli.retrieval.index.estimate import Encoding, Estimate, estimate
from kgnli.retrieval.index.options import EncoderOptions

_READ_AT_ONCE = 65_536
_ENCODED_AT_ONCE = 2048  # The same for any number of workers, so that they round as one process does.
_WORTH_AN_ESTIMATE = 5000
_STAND_INS = 32_768  # More than a processor's cache holds.
_ENCODING = ("precision", "pooling", "query_prefix", "passage_prefix")


class FactVectors:
    """With a `saved` index, that index is all there is: neither the cache nor the encoder is asked for a fact."""

    def __init__(
        self,
        graphs: GraphUnion,
        options: EncoderOptions,
        saved: Path | None = None,
        encoders: dict[object, Encoder] | None = None,
        thesis_wording: bool = False,
    ) -> None:
        self._graphs = graphs
        self._saved = saved
        self._max_tokens = options.max_fact_tokens
        self.calibrates = options.calibrate
        self._worded = partial(graphs.sentences, thesis=thesis_wording)
        model = pin(options.encoder, options.revision)
        self.index = FactIndex(len(graphs))
        settings = options.model_dump(include=set(_ENCODING))
        if saved:
            self.index, manifest = FactIndex.open(saved)
            if manifest["kgs"] != self._hashes() or manifest["encoder"]["revision"] != model.revision:
                remedy = "Run `dvc repro --force --single-item plan`, then `dvc repro`."
                raise InputError(
                    "this index was built from other KGs, or another version of the encoder", remedy, file=saved
                )
            # `auto` may have meant something else on the machine that built the index.
            settings = {name: options_of(manifest["encoder"])[name] for name in _ENCODING}
        self.encoder = own = Encoder(model, device=options.device, **settings)
        if encoders is not None:
            self.encoder = encoders.setdefault((*own.describe().values(), own.device), own)
        wants_int8 = options.precision == "auto" if options.int8_pairs is None else options.int8_pairs
        self.int8_pairs = wants_int8 and self.encoder.has_int8
        self.encoded = 0  # How many sentences went through the model.
        self._has_warned = False
        self._searches: dict[bool, WholeSearch] = {}

    @cached_property
    def _cache(self) -> VectorCache:
        return VectorCache(self.encoder.fingerprint(self._max_tokens))

    def encode(self, facts: Ids) -> Vectors:
        return self.encoder.encode(self._worded(facts), self._max_tokens)

    def ensure(self, facts: Ids, encoding: Encoding | None = None) -> None:
        missing = self.index.missing(facts)
        if not len(missing):
            return
        if self._saved:
            raise InputError("this index was built for other text", "Run `dvc repro`.", file=self._saved)
        encoding = encoding or Encoding(partial(map, self.encode))
        keys, holders, places = self._sentences(missing)
        rows = np.full(len(keys), -1, np.int32)
        with self._cache.open() as cache:
            for found, vectors in cache.read(keys):
                rows[found] = self.index.add(vectors)
            uncached = np.flatnonzero(rows < 0)
            if len(uncached) >= _WORTH_AN_ESTIMATE:
                log.info("%s", estimate(len(facts), holders[uncached], encoding, _ENCODED_AT_ONCE))
            chunks = _chunks(uncached, _ENCODED_AT_ONCE)
            with progress("Encoding", len(uncached), "facts") as bar:
                for chunk, vectors in zip(chunks, encoding.run(holders[chunk] for chunk in chunks), strict=True):
                    cache.write(keys[chunk], vectors)
                    rows[chunk] = self.index.add(vectors)
                    self.encoded += len(chunk)
                    bar.update(len(chunk))
        self.index.assign(missing, rows[places])
        if len(uncached) >= _ENCODED_AT_ONCE:
            trim()

    def estimate(self, facts: Ids, encoding: Encoding, unseen: int, like: Ids) -> Estimate:
        """What `ensure` would cost for these facts and for `unseen` more, which are cached as often as `like` are."""
        keys, holders, _ = self._sentences(self.index.missing(facts))
        uncached = np.ones(len(keys), bool)
        reached = len(facts) + unseen
        with self._cache.open() as cache:
            for found, _ in cache.read(keys):
                uncached[found] = False
        if not uncached.any():
            return Estimate(reached, 0, 0, 0, reached and reached * self.encode(facts[:1]).nbytes)
        more = round(unseen * np.isin(like, holders[uncached]).mean()) if unseen else 0
        return estimate(reached, holders[uncached], encoding, _ENCODED_AT_ONCE, more)

    @contextmanager
    def standing_in(self) -> Iterator[None]:
        """Within it every fact has a random vector, so that retrieval can be timed before any is encoded."""
        own = (self.index, self._searches)
        every = np.arange(len(self._graphs))
        shape = min(len(every), _STAND_INS), self.encode(every[:1]).shape[1]
        self.index = FactIndex(len(every))
        self._searches = {}
        try:
            self.index.add(np.random.default_rng(0).standard_normal(shape, np.float32) / shape[1] ** 0.5)
            self.index.assign(every, every % shape[0])
            yield
        finally:
            self.index, self._searches = own

    def open(self, saved: Path) -> None:
        """From now on, use the index that another process has saved for the same graphs and options."""
        self.index = FactIndex.open(saved)[0]
        self._saved = saved
        self._searches = {}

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

    def _sentences(self, facts: Ids) -> tuple[Keys, Ids, Ids]:
        """The keys of their distinct sentences, the first fact that has each, and each fact's place among those."""
        parts = (keys_of(self._checked(self._worded(chunk))) for chunk in _chunks(facts, _READ_AT_ONCE))
        keys = np.concatenate([keys_of([]), *parts])
        _, first, places = np.unique(keys, return_index=True, return_inverse=True)
        order = np.argsort(first)  # Facts with one head then lie together, in the cache and in the index.
        return keys[first[order]], facts[first[order]], np.argsort(order)[places]

    def _checked(self, sentences: list[str]) -> list[str]:
        """Says once that some are too long for the encoder."""
        cut = 0 if self._has_warned else self.encoder.count_cut(sentences, self._max_tokens)
        if cut:
            self._has_warned = True
            log.warning(
                "Facts that are longer than the encoder's limit or `max_fact_tokens`: %s so far. Their vectors are "
                "of their start alone; their words are matched, and they are returned, whole",
                f"{cut:,}",
            )
        return sentences


def _chunks(ids: Ids, size: int) -> list[Ids]:
    return [ids[start : start + size] for start in range(0, len(ids), size)]
