"""What every trained model provides, and how one is created."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from kgnli.embeddings.hardware import Device, resolve_device
from kgnli.embeddings.vectors import NamedVectors
from kgnli.io.errors import InputError
from kgnli.io.interrupts import interruption_point
from kgnli.nli.examples import Example
from kgnli.nli.models.registry import model_class
from kgnli.nli.options import TrainingOptions

_WEIGHTS = "model.safetensors"
_PREDICTED_AT_ONCE = 64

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

    options: Any  # Of the class that the model is registered with.
    labels: list[str]
    rates: dict[str, float]
    tables: dict[str, Any]  # The model's own: vocabularies and sizes.
    folder: Path | None = None  # Where it was saved; None for a new model.

    def dropout(self, site: str) -> nn.Dropout:
        return nn.Dropout(self.rates.get(site, 0.0))


class Model(nn.Module, ABC):
    """An example's logits depend on that example alone: not on padding, nor on its batch."""

    options: TrainingOptions

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        self.blueprint = blueprint
        self.options = blueprint.options
        self.labels = blueprint.labels
        self.word_pairs: PairFeatures | None = None

    def attach(self, word_pairs: PairFeatures | None) -> None:
        """For a run with `wordnet`. The features come from the KG at any time, so the model stores none."""
        for part in self.modules():
            if isinstance(part, Model):
                part.word_pairs = word_pairs

    @classmethod
    def tables(cls, options: Any, materials: Materials) -> dict[str, Any]:
        return {}

    def start_from(self, materials: Materials) -> None:
        """Copy pretrained vectors in."""

    @classmethod
    def load(cls, options: TrainingOptions, saved: dict[str, Any], folder: Path, device: Device) -> Self:
        model = cls(Blueprint(options, saved["labels"], saved["rates"], saved["tables"], folder))
        try:
            model.load_state_dict(load_file(folder / _WEIGHTS))
        except (OSError, SafetensorError, RuntimeError):
            remedy = "Delete the run's folder, and train it again with `dvc repro`."
            raise InputError("this file is missing or damaged", remedy, file=folder / _WEIGHTS) from None
        return model.eval().to(resolve_device(device))

    def save(self, folder: Path) -> dict[str, Any]:
        (folder / _WEIGHTS).write_bytes(save(self.weights()))
        return {"rates": self.blueprint.rates, "tables": self.blueprint.tables}

    def weights(self) -> dict[str, Tensor]:
        return {name: tensor.to("cpu", copy=True).contiguous() for name, tensor in self.state_dict().items()}

    def probabilities(self, examples: Sequence[Example], precision: str = "float32") -> NDArray[np.float32]:
        self.eval()
        order = sorted(range(len(examples)), key=lambda at: self.sort_key(examples[at]))
        result = np.empty((len(examples), len(self.labels)), np.float32)
        with torch.inference_mode(), self.autocast(precision):
            for start in range(0, len(order), _PREDICTED_AT_ONCE):
                interruption_point()
                rows = order[start : start + _PREDICTED_AT_ONCE]
                result[rows] = self(self.inputs([examples[at] for at in rows])).float().softmax(dim=-1).cpu().numpy()
        return result

    def autocast(self, precision: str) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=precision == "bfloat16")

    @property
    def limit(self) -> str:
        return ""

    def truncated(self, examples: Sequence[Example]) -> list[bool]:
        return [False] * len(examples)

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


def create_model(options: TrainingOptions, labels: list[str], training_pairs: int, materials: Materials) -> Model:
    kind = model_class(options.model)
    torch.manual_seed(options.seed)
    model: Model = kind(Blueprint(options, labels, options.rates(training_pairs), kind.tables(options, materials)))
    with torch.no_grad():
        model.start_from(materials)
    return model
