"""What every model provides, and how one is created, saved and loaded."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from kgnli.embeddings.vectors import NamedVectors
from kgnli.io.atomic import write_json
from kgnli.io.errors import InputError
from kgnli.nli.examples import Example
from kgnli.nli.models.registry import MODELS
from kgnli.nli.options import RunOptions

FORMAT_VERSION = 1

Batch = dict[str, Tensor]


class PairFeatures(Protocol):
    hash: str  # Of the KG behind them.

    def __call__(self, premise: Sequence[str], hypothesis: Sequence[str]) -> NDArray[np.float32]:
        """(hypothesis words, premise words, features)."""


@dataclass(frozen=True)
class Materials:
    """What a new model starts from. A loaded one needs none of it."""

    texts: Callable[[], Iterator[Example]]  # The training examples, without their facts.
    examples: Callable[[], Iterator[Example]]  # With them, which is slower.
    words: NamedVectors | None = None
    entities: NamedVectors | None = None
    relations: NamedVectors | None = None


@dataclass(frozen=True)
class Blueprint:
    """All that it takes to build a model's layers."""

    options: RunOptions
    labels: list[str]
    rates: dict[str, float]
    tables: dict[str, Any]  # The model's own: vocabularies and sizes.
    folder: Path | None = None  # Where it was saved; None for a new model.

    def dropout(self, site: str) -> nn.Dropout:
        return nn.Dropout(self.rates.get(site, 0.0))


class Model(nn.Module, ABC):
    """An example's logits depend on that example alone: not on padding, nor on its batch."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        self.blueprint, self.options, self.labels = blueprint, blueprint.options, blueprint.labels
        self.word_pairs: PairFeatures | None = None

    def attach(self, word_pairs: PairFeatures | None) -> None:
        """For a run with `wordnet`. The features come from the KG at any time, so the model stores none."""
        for part in self.modules():
            if isinstance(part, Model):
                part.word_pairs = word_pairs

    @classmethod
    def tables(cls, options: RunOptions, materials: Materials) -> dict[str, Any]:
        return {}

    def start_from(self, materials: Materials) -> None:
        """Copy pretrained vectors in."""

    def save_extras(self, folder: Path) -> None:
        """Write whatever loading needs besides the blueprint and the weights."""

    @abstractmethod
    def sort_key(self, example: Example) -> tuple[int, ...]:
        """Examples that are near by this key need little padding in one batch."""

    @abstractmethod
    def collate(self, examples: Sequence[Example]) -> Batch: ...

    @abstractmethod
    def forward(self, batch: Batch) -> Tensor:
        """Logits, (batch, labels)."""

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def inputs(self, examples: Sequence[Example]) -> Batch:
        return {name: tensor.to(self.device) for name, tensor in self.collate(examples).items()}


def model_class(name: str) -> Any:
    module, _, attribute = MODELS[name].path.partition(":")
    return getattr(import_module(f"kgnli.nli.models.{module}"), attribute)


def create_model(options: RunOptions, labels: list[str], training_pairs: int, materials: Materials) -> Model:
    kind = model_class(options.model)
    torch.manual_seed(options.seed)
    model: Model = kind(Blueprint(options, labels, options.rates(training_pairs), kind.tables(options, materials)))
    with torch.no_grad():
        model.start_from(materials)
    return model


def weights_of(model: Model) -> dict[str, Tensor]:
    return {name: tensor.to("cpu", copy=True).contiguous() for name, tensor in model.state_dict().items()}


def save_model(model: Model, folder: Path) -> None:
    blueprint = model.blueprint
    described = {"options": model.options.applicable(), "labels": model.labels, "rates": blueprint.rates}
    write_json(folder / "model.json", {"format_version": FORMAT_VERSION, **described, "tables": blueprint.tables})
    (folder / "model.safetensors").write_bytes(save(weights_of(model)))
    model.save_extras(folder)


def load_model(folder: Path) -> Model:
    try:
        saved = json.loads((folder / "model.json").read_text(encoding="utf-8"))
        weights = load_file(folder / "model.safetensors")
    except (OSError, ValueError, SafetensorError) as error:
        raise InputError(f"no trained model can be read here ({error})", "Run `dvc repro`.", file=folder) from None
    if saved["format_version"] > FORMAT_VERSION:
        raise InputError("a later kgnli saved this model", "Upgrade kgnli.", file=folder)
    options = RunOptions.parse(saved["options"])
    model: Model = model_class(options.model)(
        Blueprint(options, saved["labels"], saved["rates"], saved["tables"], folder)
    )
    model.load_state_dict(weights)
    return model.eval()
