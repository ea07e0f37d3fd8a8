"""How a model is built and trained. `docs/training.md` explains each option."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from kgnli.embeddings.hardware import Device, Precision
from kgnli.embeddings.text.hub import DEFAULT_ENCODER
from kgnli.io.errors import InputError
from kgnli.io.settings import Settings, one_of
from kgnli.nli.dropout import PRESETS, default_sites
from kgnli.nli.models.registry import GRAPH_MODELS, MODELS, Entry

Rate = Annotated[float, Field(ge=0, lt=1)]

GROUPS = {
    "words": ("word_vectors", "word_vectors_member", "word_dim", "hidden", "freeze_vectors"),
    "facts": ("knowledge", "k"),
    "links": ("vote_weight", "link_kinds"),
    "triples": ("fact_encoder", "filters", "fusion", "fusion_layers", "fusion_units", "factors", "fusion_dim"),
    "concepts": ("knowledge", "hidden", "freeze_vectors"),
    "wrapper": ("text_model",),
    "joint": ("graph_model",),
    "cell": ("cell",),
    "wordnet": ("wordnet", "wordnet_in_matching"),
    "encoder": ("encoder", "revision", "max_pair_tokens", "max_fact_tokens"),
}
_FAMILY_DEFAULTS: dict[str, dict[str, float]] = {
    "words": {"epochs": 6, "lr": 0.002, "weight_decay": 0.0, "dropout_rate": 0.2},
    "encoder": {"epochs": 3, "lr": 5e-5, "weight_decay": 0.01, "dropout_rate": 0.1},
}


class RunOptions(Settings):
    model: str
    seed: int = Field(default=0, ge=0)
    train_share: float = Field(default=1.0, gt=0, le=1)
    epochs: int = Field(ge=1)
    patience: int = Field(default=3, ge=1)
    batch_size: int = Field(default=32, ge=1)
    lr: float = Field(gt=0)
    warmup: float = Field(default=0.1, ge=0, le=1)
    weight_decay: float = Field(ge=0)
    dropout: Any = None
    dropout_rate: Rate
    precision: Precision = "auto"
    device: Device = "auto"

    word_vectors: str | None = None
    word_vectors_member: str | None = None
    word_dim: int = Field(default=100, ge=1)
    hidden: int = Field(default=100, ge=1)
    freeze_vectors: bool = True

    knowledge: Literal["retrieved", "none", "shuffled"] = "retrieved"
    k: int | None = Field(default=None, ge=1)

    vote_weight: float = Field(default=1.0, ge=0, allow_inf_nan=False)
    link_kinds: bool = True

    text_model: str = "cam"
    fact_encoder: Literal["cnn", "lstm"] = "cnn"
    filters: int = Field(default=120, ge=1)
    fusion: Literal["bilinear", "concat", "sum", "product", "difference_product"] = "bilinear"
    fusion_layers: int = Field(default=1, ge=0, le=2)
    fusion_units: int = Field(default=1200, ge=1)
    factors: int = Field(default=6, ge=1)
    fusion_dim: int = Field(default=600, ge=1)

    graph_model: str = "gmatch_lstm"
    cell: Literal["gru", "lstm"] = "gru"
    wordnet: str | None = None
    wordnet_in_matching: bool = False

    encoder: str = Field(default=DEFAULT_ENCODER, min_length=1)
    revision: str | None = None
    max_pair_tokens: int = Field(default=128, ge=8, le=512)
    max_fact_tokens: int = Field(default=32, ge=3, le=512)

    @property
    def parts(self) -> list[Entry]:
        """The models within this one, and then itself."""
        own = MODELS[self.model]
        text = [own.text_models[self.text_model]] if own.text_models else []
        return [*text, *([GRAPH_MODELS[self.graph_model]] if "joint" in own.groups else []), own]

    def has(self, group: str) -> bool:
        return any(group in part.groups for part in self.parts)

    @property
    def needs_vectors(self) -> bool:
        return self.has("triples") or self.has("concepts")

    @property
    def needs_encoder(self) -> bool:
        return self.has("encoder")

    @property
    def sites(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(site for part in self.parts for site in part.sites))

    @property
    def reads_facts(self) -> bool:
        return (self.has("facts") or self.has("concepts")) and self.knowledge != "none"

    def applicable(self) -> dict[str, Any]:
        """The options that bear on this model, with their defaults filled in."""
        common = set(RunOptions.model_fields).difference(*GROUPS.values())
        return self.model_dump(include=common.union(*(GROUPS[group] for group in GROUPS if self.has(group))))

    def rates(self, training_pairs: int) -> dict[str, float]:
        if isinstance(self.dropout, dict):
            return {site: float(rate) for site, rate in self.dropout.items()}
        sites = PRESETS[self.dropout] if isinstance(self.dropout, str) else self.dropout
        if sites is None:
            sites = default_sites(self.sites, training_pairs)
        return dict.fromkeys(sites, self.dropout_rate)

    @model_validator(mode="before")
    @classmethod
    def _family_defaults(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        entry = MODELS.get(str(values.get("model")), MODELS["cam"])
        return {**_FAMILY_DEFAULTS["encoder" if "encoder" in entry.groups else "words"], **entry.defaults, **values}

    @field_validator("model")
    @classmethod
    def _known_model(cls, model: str) -> str:
        return one_of(model, MODELS, "model")

    @field_validator("graph_model")
    @classmethod
    def _known_graph_model(cls, model: str) -> str:
        return one_of(model, GRAPH_MODELS, "graph model")

    @field_validator("dropout")
    @classmethod
    def _dropout_form(cls, dropout: Any) -> Any:
        if isinstance(dropout, str):
            return one_of(dropout, PRESETS, "dropout preset")
        rates = dropout.values() if isinstance(dropout, dict) else ()
        if isinstance(dropout, dict | list | None) and all(isinstance(r, int | float) and 0 <= r < 1 for r in rates):
            return dropout
        remedy = "Give a preset, a list of sites, or a rate below 1 for each site. One rate for all is `dropout_rate`."
        raise InputError(f"{dropout!r} is not understood", remedy)

    @model_validator(mode="after")
    def _fit_the_model(self) -> Self:
        if wrapped := MODELS[self.model].text_models:
            one_of(self.text_model, wrapped, f"text model for {self.model}:")
        if foreign := sorted(self.model_fields_set & set(RunOptions.model_fields) - set(self.applicable())):
            raise InputError(
                f"`{foreign[0]}` does not apply to the model {self.model}", "Remove it, or change the model."
            )
        for site in self.dropout if isinstance(self.dropout, list) else self.rates(0):
            one_of(str(site), self.sites, f"dropout site of {self.model}:")
        if self.wordnet_in_matching and not self.wordnet:
            raise InputError("`wordnet_in_matching` has no features to feed", "Name a KG as `wordnet`.")
        if self.fusion_layers == 0 and self.fusion not in ("bilinear", "concat"):
            raise InputError(f"the fusion `{self.fusion}` needs vectors of one size", "Set `fusion_layers` to 1 or 2.")
        return self

    def check_retrieval(self, method: str, k: int, hops: str) -> None:
        """An error if this run cannot take the facts of such a retrieval."""
        usable = MODELS[self.model].methods
        if usable and method not in usable:
            cause = f"the model {self.model} cannot use facts from the method `{method}`"
            raise InputError(cause, f"Give it a retrieval by {' or '.join(usable)}.")
        if GRAPH_MODELS["gmatch_lstm"] in self.parts and hops != "concepts":
            cause = f"Gmatch-LSTM reads concepts in text order, and the added ones of a `{hops}` graph have none"
            raise InputError(cause, "Use `gdecomp` as the graph model, or a retrieval with `hops: concepts`.")
        if self.k and self.k > k:
            raise InputError(f"the run takes {self.k} facts, but only {k} are retrieved", "Raise the retrieval's k.")
