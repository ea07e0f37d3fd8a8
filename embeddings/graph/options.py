"""Where a KG's vectors come from. `docs/params.md` explains each option."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from kgnli.embeddings.hardware import Device
from kgnli.io.errors import InputError
from kgnli.io.settings import Settings

TITLES = {"hole": "HolE", "transh": "TransH", "complex": "ComplEx", "ppmi": "PPMI", "pretrained": "pretrained vectors"}
_TRAINING = ("dim", "seed", "loss", "margin", "negatives", "lr", "batch_size", "epochs", "eval_triples", "held_out")
_APPLICABLE = {"ppmi": ("dim", "seed"), "pretrained": ("source", "member")}
# Chosen on WN18RR's validation split.
_MODEL_DEFAULTS: dict[str, dict[str, Any]] = {"transh": {"loss": "margin"}, "complex": {"loss": "softmax"}}


class EmbeddingOptions(Settings):
    model: Literal["hole", "transh", "complex", "ppmi", "pretrained"] = "hole"
    dim: int = Field(default=100, ge=2, le=4096)
    loss: Literal["sigmoid_margin", "margin", "softplus", "softmax"] = "sigmoid_margin"
    margin: float = Field(default=1.0, gt=0)
    negatives: int = Field(default=5, ge=1)
    lr: float = Field(default=0.1, gt=0)
    batch_size: int = Field(default=200, ge=1)
    epochs: int = Field(default=40, ge=1)
    eval_triples: int = Field(default=2000, ge=1)
    seed: int = Field(default=0, ge=0)
    source: str | None = None
    member: str | None = None

    @property
    def is_trained(self) -> bool:
        """Only these have relation vectors, and scores for triples."""
        return self.model not in _APPLICABLE

    def applicable(self) -> dict[str, Any]:
        return self.model_dump(include={"model", *_APPLICABLE.get(self.model, _TRAINING)})

    @model_validator(mode="before")
    @classmethod
    def _model_defaults(cls, values: Any) -> Any:
        return _MODEL_DEFAULTS.get(str(values.get("model")), {}) | values if isinstance(values, dict) else values

    @model_validator(mode="after")
    def _fit_the_model(self) -> Self:
        foreign = sorted(self.model_fields_set - set(self.applicable()))
        if foreign:
            raise InputError(
                f"`{foreign[0]}` does not apply to the model {self.model}", "Remove it, or change `model`."
            )
        if self.model == "pretrained" and not self.source:
            raise InputError("pretrained vectors need a `source`", "Name their text or HDF5 file.")
        if self.model == "complex" and self.dim % 2:
            raise InputError(f"`dim` is {self.dim}, but counts real and imaginary parts", "Make it even.")
        return self


class WholeGraphOptions(Settings):
    """Those of `kgnli embed`. The defaults were chosen on WN18RR's validation split."""

    model: str = Field(default="hole", min_length=1)
    dim: int = Field(default=200, ge=2, le=4096, multiple_of=2)
    negatives: int = Field(default=2000, ge=1)
    regularisation: float = Field(default=0.1, ge=0)
    lr: float | None = Field(default=None, gt=0)
    batch_size: int = Field(default=1000, ge=1)
    epochs: int = Field(default=100, ge=1)
    patience: int = Field(default=5, ge=1)
    seed: int = Field(default=0, ge=0)
    device: Device = "auto"
    projector: bool = False

    @field_validator("model")
    @classmethod
    def _lower_case(cls, name: str) -> str:
        return name.lower()
