"""Any encoder that sentence-transformers loads, behind the interface of `PackedBert`."""

from collections.abc import Sequence

import torch
from sentence_transformers import SentenceTransformer
from torch.nn.utils.rnn import pad_sequence

from kgnli.embeddings.text.hub import Pinned, loading


class LibraryModel:
    def __init__(self, model: Pinned, dtype: torch.dtype, device: str) -> None:
        with loading(model.name):
            first = SentenceTransformer(
                model.name, revision=model.hub_revision, device=device, model_kwargs={"dtype": dtype}
            ).eval()[0]
            if not (hasattr(first, "auto_model") and first.tokenizer.is_fast):
                raise TypeError("it gives no vector and offset for each word piece")
        self._model, self._pad = first.auto_model, first.tokenizer.pad_token_id or 0
        self.tokenizer = first.tokenizer.backend_tokenizer
        self.positions = getattr(self._model.config, "max_position_embeddings", 512)

    def __call__(self, texts: Sequence[list[int]]) -> torch.Tensor:
        tokens = pad_sequence([torch.tensor(text) for text in texts], True, self._pad).to(self._model.device)
        real = (torch.arange(tokens.shape[1]) < torch.tensor([[len(text)] for text in texts])).to(tokens.device)
        states: torch.Tensor = self._model(input_ids=tokens, attention_mask=real).last_hidden_state
        return states[real]
