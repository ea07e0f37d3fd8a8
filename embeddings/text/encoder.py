"""The sentence encoder. Facts are its passages, and the users' texts its queries."""

import threading
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, groupby
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Encoding
from torch import Tensor
from torch.nn.functional import normalize

from kgnli.embeddings.hardware import Device, Precision, resolve_device, resolve_precision
from kgnli.embeddings.text.bert import PackedBert, is_plain_bert
from kgnli.embeddings.text.definition import Pooling, definition_of
from kgnli.embeddings.text.hub import DEFAULT_ENCODER, Pinned, blaming
from kgnli.embeddings.text.linear import has_int8_products
from kgnli.embeddings.text.network import Network, cut
from kgnli.embeddings.text.pieces import EncodedWindow, Pass, Pieces, assemble, own_pieces
from kgnli.embeddings.text.threads import on_each_core
from kgnli.embeddings.text.windows import LONG_TEXT, Window, windows_of
from kgnli.io.errors import InputError
from kgnli.io.hashes import hash_value
from kgnli.io.interrupts import interruption_point
from kgnli.io.progress import log

Vectors = NDArray[np.float32]
T = TypeVar("T")
R = TypeVar("R")

_VERSION = 2  # Raising it retires the cached vectors.
_SPECIAL_TOKENS = 4  # At most, around one text.
# On a CPU, small batches keep the activations in cache.
_BATCH_TOKENS = {"cpu": 512, "cuda": 32_768, "mps": 8192}


class Encoder:
    """The weights load on first use. A prefix of None is the model's own."""

    def __init__(
        self,
        model: Pinned,
        precision: Precision = "auto",
        device: Device = "auto",
        pooling: Pooling = "auto",
        query_prefix: str | None = None,
        passage_prefix: str | None = None,
    ) -> None:
        self.model = model
        self.pooling = pooling
        self._definition = definition_of(model)
        self.device = resolve_device(device)
        self.precision = resolve_precision(precision, self.device)
        self.query_prefix = self._definition.query_prefix if query_prefix is None else query_prefix
        self.passage_prefix = self._definition.passage_prefix if passage_prefix is None else passage_prefix
        self._loading = threading.Lock()
        self._networks = list[Network]()
        self._int8_network: Network | None = None

    @property
    def has_int8(self) -> bool:
        """Only the default model's loss has been measured. Others' activations may be too uneven for it."""
        return self.device == "cpu" and self.model.name == DEFAULT_ENCODER and has_int8_products()

    def describe(self) -> dict[str, str]:
        """`options_of` turns this back into params."""
        return self._version() | {key: getattr(self, key) for key in ("pooling", "query_prefix", "passage_prefix")}

    def fingerprint(self, max_tokens: int) -> str:
        """Names the function `encode(..., max_tokens)`."""
        cut_at = min(max_tokens, self._definition.max_tokens)
        return hash_value([_VERSION, self._version(), self.pooling, self.passage_prefix, cut_at])

    def encode(self, sentences: Sequence[str], max_tokens: int) -> Vectors:
        """A row of length 1 for each passage, cut at `max_tokens` beside the prefix, or at the model's own limit."""
        network = self._load()[1]
        prefix = self.passage_prefix
        prefix_tokens = _prefix_tokens(network, prefix)
        limit = self._passage_limit(max_tokens)
        ids = [cut(tokens, limit) for tokens in network.tokenise(sentences, prefix)]

        def forward(batch: list[int]) -> Tensor:
            return network.project(network([ids[at] for at in batch], prefix_tokens)[1])

        batches = self._batches(range(len(ids)), lambda at: len(ids[at]))
        vectors = normalize(torch.cat(list(self._run(forward, batches))), dim=1)
        return vectors.cpu().numpy()[np.argsort(list(chain(*batches)))]

    def encode_queries(self, texts: Sequence[str]) -> Vectors:
        """A row of length 1 for each text, however long."""
        wholes = {at: pieces.whole for at, pieces in self.pieces(texts)}
        return torch.stack([wholes[at] for at in range(len(texts))]).cpu().numpy()

    def static_vectors(self, words: Sequence[str]) -> Tensor:
        """A row of length 1 for each word, out of context and without running the model."""
        return normalize(self._load()[1].static_vectors(words), dim=1)

    def count_cut(self, sentences: Sequence[str], max_tokens: int) -> int:
        """How many of these `encode` cuts."""
        # No token is shorter than a byte, so the model need not be loaded for short sentences.
        surely_fits = min(max_tokens, self._definition.max_tokens - len(self.passage_prefix.encode())) - _SPECIAL_TOKENS
        long = [sentence for sentence in sentences if len(sentence.encode()) > surely_fits]
        if not long:
            return 0
        limit = self._passage_limit(max_tokens)
        return sum(len(tokens) > limit for tokens in self._load()[1].tokenise(long, self.passage_prefix))

    def pieces(self, texts: Sequence[str], int8: bool = False) -> Iterator[tuple[int, Pieces]]:
        """Each query's position and all of its word pieces in context, in no particular order."""
        if not texts:
            return
        network = self._load_int8() if int8 else self._load()[0]
        prefix = self.query_prefix
        prefix_tokens = _prefix_tokens(network, prefix)
        short = []
        long = []
        for at, (text, tokens) in enumerate(zip(texts, network.tokenise(texts, prefix), strict=True)):
            if len(tokens) <= min(LONG_TEXT + prefix_tokens, network.max_tokens):
                short.append(Pass(at, tokens, Window((0, len(text)), (0, len(text) + 1))))
            else:
                long.append(self._passes(network, at, text, tokens))

        def forward(batch: list[Pass]) -> list[tuple[Pass, EncodedWindow]]:
            ids = [cut(each.tokens, network.max_tokens) for each in batch]
            states, pooled = network(ids, prefix_tokens)
            vectors = normalize(network.project(pooled), dim=1)
            parts = zip(batch, states.split(list(map(len, ids))), pooled, vectors, strict=True)
            return [(each, self._window(network, each, *rest)) for each, *rest in parts]

        # A long text's windows are run together, so that few texts' vectors are held at once.
        batches = [each for group in (short, *long) for each in self._batches(group, lambda one: len(one.tokens))]
        for at, group in groupby(chain.from_iterable(self._run(forward, batches)), lambda done: done[0].text):
            done = list(group)
            whole = next((window.vector for each, window in done if not each.window), None)
            yield at, assemble([window for each, window in done if each.window], whole)

    def _passes(self, network: Network, at: int, text: str, tokens: Encoding) -> list[Pass]:
        _, offsets = own_pieces(tokens, self.query_prefix)
        windows = windows_of(text, offsets, room=network.max_tokens - (len(tokens) - len(offsets)))
        parts = network.tokenise([text[slice(*window.span)] for window in windows], self.query_prefix)
        passes = [Pass(at, *each) for each in zip(parts, windows, strict=True)]
        return passes + [Pass(at, tokens, None)] * (len(tokens) <= network.max_tokens)

    def _window(self, network: Network, read: Pass, states: Tensor, pooled: Tensor, vector: Tensor) -> EncodedWindow:
        span, owned = read.window or ((0, 0), (0, 0))
        kept, offsets = own_pieces(read.tokens, self.query_prefix, span[0])
        tokens = network.in_text_space(states[kept], pooled)
        mine = slice(*(bisect_left(offsets, border, hi=len(tokens), key=lambda each: each[0]) for border in owned))
        return EncodedWindow(tokens[mine], offsets[mine], vector, span)

    def _version(self) -> dict[str, str]:
        return {"name": self.model.name, "revision": self.model.revision, "precision": self.precision}

    def _passage_limit(self, max_tokens: int) -> int:
        network = self._load()[1]
        bare, prefixed = network.tokenise(["", self.passage_prefix], "")
        return min(max_tokens + len(prefixed) - len(bare), network.max_tokens)

    def _load(self) -> list[Network]:
        """The networks for queries and for passages."""
        with self._loading:
            if not self._networks:
                log.info("Encoder: %s on %s in %s", self.model.name, self.device, self.precision)
                arguments = self.model, self.pooling, getattr(torch, self.precision), self.device
                with blaming(self.model):
                    if is_plain_bert(self.model):
                        self._networks += [PackedBert(*arguments)] * 2
                    else:
                        from kgnli.embeddings.text.library_model import library_networks

                        self._networks += library_networks(*arguments)
        return self._networks

    def _load_int8(self) -> Network:
        exact = self._load()[0]
        assert isinstance(exact, PackedBert), "only an encoder that `has_int8` is asked for it"
        with self._loading:
            self._int8_network = self._int8_network or exact.in_int8()
        return self._int8_network

    def _batches(self, items: Iterable[T], length: Callable[[T], int]) -> list[list[T]]:
        """From the shortest to the longest."""
        batches: list[list[T]] = []
        for item in sorted(items, key=length):
            if not batches or length(item) * (len(batches[-1]) + 1) > _BATCH_TOKENS[self.device]:
                batches.append([])
            batches[-1].append(item)
        return batches

    def _run(self, forward: Callable[[T], R], batches: list[T]) -> Iterator[R]:
        forward = torch.inference_mode()(forward)
        for result in on_each_core(forward, batches) if self.device == "cpu" else map(forward, batches):
            yield result
            interruption_point()


def _prefix_tokens(network: Network, prefix: str) -> int:
    """With the special tokens before it, as sentence-transformers counts it for a pooling that leaves it out."""
    if not prefix:
        return 0
    (tokens,) = network.tokenise([""], prefix)
    if len(tokens) > network.max_tokens * 3 // 4:
        cause = f"the prefix takes {len(tokens)} of the encoder's {network.max_tokens} tokens"
        raise InputError(cause, "Shorten `query_prefix` or `passage_prefix`.")
    return len(tokens) - sum(tokens.special_tokens_mask[-1:])
