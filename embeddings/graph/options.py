"""How KG embeddings are trained."""

from typing import Literal

from pydantic import Field

from kgio.settings import Settings


class EmbeddingOptions(Settings):
    model: Literal["hole"] = "hole"
    dim: int = Field(default=100, ge=2, le=4096)
    loss: Literal["sigmoid_margin", "margin", "softplus", "softmax"] = "sigmoid_margin"
    margin: float = Field(default=1.0, gt=0)
    negatives: int = Field(default=5, ge=1)
    lr: float = Field(default=0.1, gt=0)
    batch_size: int = Field(default=200, ge=1)
    epochs: int = Field(default=40, ge=1)
    eval_triples: int = Field(default=2000, ge=1)
    seed: int = Field(default=0, ge=0)
