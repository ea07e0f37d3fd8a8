"""Any model that sentence-transformers loads, run through its own modules."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from kgnli.embeddings.text.definition import MOST_TOKENS, Pooling, definition_of
from kgnli.embeddings.text.hub import Pinned, loading
from kgnli.embeddings.text.network import Network, means, usable_positions
from kgnli.io.errors import InputError

_PROBE = "A dog runs."


def library_networks(model: Pinned, pooling: Pooling, dtype: torch.dtype, device: str) -> tuple[Network, Network]:
    """For queries and for passages, which a model may route through different modules."""
    with loading(model):
        loaded = SentenceTransformer(
            model.name, revision=model.hub_revision, device=device, model_kwargs={"dtype": dtype}
        ).eval()
        query, passage = (LibraryModel(model, loaded, task, pooling) for task in ("query", "document"))
    return query, passage


class LibraryModel(Network):
    def __init__(self, model: Pinned, loaded: Any, task: str, pooling: Pooling) -> None:
        modules = list(_route(loaded, task))
        first = modules[0]
        kinds = [type(module).__name__ for module in modules]
        self._is_static = kinds[0] == "StaticEmbedding"
        self._device = loaded.device
        if self._is_static:
            tokenizer = first.tokenizer
            self._pad = 0
            self.adds_special_tokens = False
            limit = (tokenizer.truncation or {}).get("max_length")
            pooled_after = 1
        elif hasattr(first, "auto_model") and first.tokenizer.is_fast and (pooling == "mean" or "Pooling" in kinds):
            tokenizer = first.tokenizer.backend_tokenizer
            self._pad = first.tokenizer.pad_token_id or 0
            limit = getattr(first, f"{task}_length", None) or first.max_seq_length
            limit = min(limit or MOST_TOKENS, usable_positions(first.auto_model) or MOST_TOKENS)
            pooled_after = 1 if pooling == "mean" else kinds.index("Pooling") + 1
        else:
            raise TypeError("it gives no vector and offset for each word piece")
        super().__init__(Tokenizer.from_str(tokenizer.to_str()), min(limit or MOST_TOKENS, MOST_TOKENS))
        self._body = modules[:pooled_after]
        self._head = []
        self._dimensions = None
        if pooling == "auto":
            # Vectors are scaled to length 1 in the end, and tokens must keep their lengths until they are summed.
            self._head = modules[pooled_after : len(modules) - (kinds[-1] == "Normalize")]
            self._dimensions = loaded.truncate_dim
            self.is_mean = definition_of(model).pooling == "mean"
            self._check_input(model, first, task)

    @property
    def token_table(self) -> Tensor:
        first = self._body[0]
        table: Tensor = (first.embedding if self._is_static else first.auto_model.get_input_embeddings()).weight
        return table

    def __call__(self, texts: Sequence[list[int]], prefix_tokens: int) -> tuple[Tensor, Tensor]:
        lengths = list(map(len, texts))
        # A text may have no tokens at all, and a model takes no empty batch.
        tokens = pad_sequence([torch.tensor(text or [self._pad]) for text in texts], True, self._pad).to(self._device)
        real = (torch.arange(tokens.shape[1]) < torch.tensor(lengths)[:, None]).to(self._device)
        if self._is_static:
            features = {"token_embeddings": self._body[0].embedding.weight[tokens]}
        else:
            given = {"input_ids": tokens, "attention_mask": real.long(), "prompt_length": prefix_tokens}
            features = _through(self._body, given)
        states = features["token_embeddings"][real].float()
        if self.is_mean or "sentence_embedding" not in features:
            return states, means(states, lengths)
        return states, features["sentence_embedding"].float()

    def project(self, pooled: Tensor) -> Tensor:
        dtype = next((weight.dtype for module in self._head for weight in module.parameters()), pooled.dtype)
        projected: Tensor = _through(self._head, {"sentence_embedding": pooled.to(dtype)})["sentence_embedding"]
        return projected[:, : self._dimensions].float()

    def _check_input(self, model: Pinned, first: Any, task: str) -> None:
        """Texts are tokenised here, for their offsets, so the library must do no more to them than that."""
        if first.preprocess([_PROBE], task=task)["input_ids"].flatten().tolist() != self.tokenise([_PROBE], "")[0].ids:
            cause = f"the encoder '{model.name}' puts text into a template, such as a chat's, which kgnli cannot follow"
            raise InputError(cause, "Choose another encoder, or set `pooling: mean` to average its last layer.")


def _route(modules: Any, task: str) -> Iterator[Any]:
    for module in modules:
        if hasattr(module, "sub_modules"):
            yield from _route(module.sub_modules[module._resolve_route(task, "text")], task)
        else:
            yield module


def _through(modules: list[Any], features: dict[str, Any]) -> dict[str, Any]:
    for module in modules:
        features = module(features)
    return features
