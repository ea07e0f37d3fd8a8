"""The base of the models that read a pair as word vectors."""

import zlib
from abc import abstractmethod
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor, nn

from kgnli.kg.text import words
from kgnli.nli.examples import Example
from kgnli.nli.models.base import Batch, Blueprint, Materials, Model
from kgnli.nli.models.layers import classifier, padded
from kgnli.nli.models.options import WordOptions
from kgnli.retrieval.facts import SIDES

# A word with no vector hashes to one of these random ones, so it still matches itself in the other sentence.
UNKNOWN_BUCKETS = 1000
_LONGEST = 256


class WordModel(Model):
    """A subclass turns the two sides' word vectors into one vector of `side_size` for each."""

    options: WordOptions
    side_size: int
    sides = 2
    classifier_layers = 1

    def __init__(self, blueprint: Blueprint, standalone: bool = True) -> None:
        """Within another model it is not `standalone`, and has no classifier."""
        super().__init__(blueprint)
        self._ids = {word: at for at, word in enumerate(blueprint.tables["words"])}
        self._encode = lru_cache(maxsize=32_768)(self._word_ids)
        self.embedding = nn.Embedding(len(self._ids) + UNKNOWN_BUCKETS, blueprint.tables["word_dim"])
        self.embedding.requires_grad_(not (blueprint.tables["pretrained"] and self.options.freeze_vectors))
        self.embedding_dropout = blueprint.dropout("embedding")
        self.build(self.embedding.embedding_dim, self.options.hidden)
        if standalone:
            self.classifier = classifier(
                blueprint, self.sides * self.side_size, self.options.hidden, self.classifier_layers
            )

    @abstractmethod
    def build(self, word_dim: int, hidden: int) -> None:
        """Make the layers, and set `side_size`."""

    @abstractmethod
    def compare(self, sides: list[Tensor], masks: list[Tensor]) -> list[Tensor]:
        """From each side's (batch, words, word_dim) to its (batch, side_size)."""

    @classmethod
    def tables(cls, options: WordOptions, materials: Materials) -> dict[str, Any]:
        if materials.words:
            return {"words": materials.words.names, "word_dim": materials.words.values.shape[1], "pretrained": True}
        seen = {word for example in materials.texts() for word in words(f"{example.premise} {example.hypothesis}")}
        return {"words": sorted(seen), "word_dim": options.word_dim, "pretrained": False}

    def start_from(self, materials: Materials) -> None:
        self.embedding.weight.mul_(float(materials.words.values.std()) if materials.words else 0.5)
        if materials.words:
            self.embedding.weight[: len(self._ids)] = torch.tensor(materials.words.values)

    def sort_key(self, example: Example) -> tuple[int, ...]:
        return len(self._encode(example.premise)) // 3, len(self._encode(example.hypothesis))

    @property
    def limit(self) -> str:
        return f"{_LONGEST} words of each side"

    def truncated(self, examples: Sequence[Example]) -> list[bool]:
        return [any(len(text) > _LONGEST and len(words(text)) > _LONGEST for text in each[:2]) for each in examples]

    def collate(self, examples: Sequence[Example]) -> Batch:
        batch = {}
        for side in SIDES:
            batch[side], batch[f"{side}_mask"] = padded([self._encode(getattr(each, side)) for each in examples], 0)
        return batch

    def embedded(self, batch: Batch) -> tuple[list[Tensor], list[Tensor]]:
        sides = [self.embedding_dropout(self.embedding(batch[side])) for side in SIDES]
        return sides, [batch[f"{side}_mask"] for side in SIDES]

    def side_vectors(self, batch: Batch) -> list[Tensor]:
        return self.compare(*self.embedded(batch))

    def forward(self, batch: Batch) -> Tensor:
        logits: Tensor = self.classifier(torch.cat(self.side_vectors(batch), dim=-1))
        return logits

    def _word_ids(self, text: str) -> list[int]:
        return [row_of(word, self._ids) for word in words_read(text)]


def words_read(text: str) -> list[str]:
    """An empty text is one unknown word, so that attention always has something to weigh."""
    return words(text)[:_LONGEST] or [""]


def row_of(name: str, rows: dict[str, int]) -> int:
    return rows[name] if name in rows else len(rows) + zlib.crc32(name.encode()) % UNKNOWN_BUCKETS


class CompositeModel(Model):
    """A word model with further parts. That model alone sorts and truncates the examples."""

    text: WordModel

    def sort_key(self, example: Example) -> tuple[int, ...]:
        return self.text.sort_key(example)

    @property
    def limit(self) -> str:
        return self.text.limit

    def truncated(self, examples: Sequence[Example]) -> list[bool]:
        return self.text.truncated(examples)
