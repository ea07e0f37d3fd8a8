"""Each model's own options, and what it needs. They stand apart from the models so that params are read without torch.

`docs/training.md` explains each option.
"""

from typing import Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from kgnli.embeddings.text.hub import DEFAULT_ENCODER
from kgnli.io.errors import InputError
from kgnli.io.settings import one_of
from kgnli.nli.options import (
    ConceptOptions,
    Count,
    NonNegative,
    Positive,
    RankedListOptions,
    Rate,
    RunOptions,
    TrainingOptions,
    not_applicable,
)
from kgnli.retrieval.augmented.schema import Output

_WORD_SITES = ("embedding", "recurrent", "projection", "matching", "mlp")
_FUSION_SITES = ("fact_pooling", "fusion")


class ArchitectureOptions(RunOptions):
    """For the papers' models that learn better with the changes that `docs/methods.md` lists."""

    architecture: Literal["revised", "original"] = "revised"

    @property
    def is_revised(self) -> bool:
        return self.architecture == "revised"


class VectorOptions(TrainingOptions):
    """For the models that start from a table of vectors, of words or of concepts."""

    epochs: Count = 6
    lr: Positive = 0.002
    weight_decay: NonNegative = 0.0
    dropout_rate: Rate = 0.2
    hidden: Count = 100
    freeze_vectors: bool = True


class WordOptions(VectorOptions):
    sites: ClassVar[tuple[str, ...]] = (*_WORD_SITES, "inter_attention")

    word_vectors: str | None = None
    word_vectors_member: str | None = None
    word_dim: Count = 100


class AttentionOptions(ArchitectureOptions, WordOptions):
    pass


class CAMOptions(AttentionOptions):
    sites: ClassVar[tuple[str, ...]] = (*_WORD_SITES, "intra_attention", "inter_attention")


class IntraOnlyOptions(WordOptions):
    sites: ClassVar[tuple[str, ...]] = (*_WORD_SITES, "intra_attention")


TEXT_MODELS: dict[str, type[WordOptions]] = {
    "cam": CAMOptions,
    "cam_intra": IntraOnlyOptions,
    "cam_inter": AttentionOptions,
    "esim": WordOptions,
    "decomposable": AttentionOptions,
}


class FusionOptions(RankedListOptions, AttentionOptions):
    sites: ClassVar[tuple[str, ...]] = WordOptions.sites + _FUSION_SITES
    needs_vectors = needs_relation_vectors = True

    fact_encoder: Literal["cnn", "lstm"] = "cnn"
    filters: Count = 120
    fusion: Literal["bilinear", "concat", "sum", "product", "difference_product"] = "bilinear"
    fusion_layers: int = Field(default=1, ge=0, le=2)
    fusion_units: Count = 1200
    factors: Count = 6
    fusion_dim: Count = 600

    @model_validator(mode="after")
    def _sizes_agree(self) -> Self:
        if self.fusion_layers == 0 and self.fusion not in ("bilinear", "concat"):
            raise InputError(f"the fusion `{self.fusion}` needs vectors of one size", "Set `fusion_layers` to 1 or 2.")
        return self


class BiCAMOptions(FusionOptions):
    text_model: str = "cam"

    @property
    def dropout_sites(self) -> tuple[str, ...]:
        return TEXT_MODELS[self.text_model].sites + _FUSION_SITES

    @field_validator("text_model")
    @classmethod
    def _known_text_model(cls, name: str) -> str:
        return one_of(name, TEXT_MODELS, "text model for bicam:")


class BertOptions(TrainingOptions):
    sites: ClassVar[tuple[str, ...]] = ("encoder", "matching", "mlp")

    epochs: Count = 3
    lr: Positive = 5e-5
    weight_decay: NonNegative = 0.01
    dropout_rate: Rate = 0.1
    encoder: str = Field(default=DEFAULT_ENCODER, min_length=1)
    revision: str | None = None
    max_pair_tokens: int = Field(default=128, ge=8, le=512)
    max_fact_tokens: int = Field(default=32, ge=3, le=512)


class ExBERTOptions(RankedListOptions, ArchitectureOptions, BertOptions):
    pass


class LinkOptions(RankedListOptions):
    form = "links"


class AlignedOptions(LinkOptions):
    vote_weight: NonNegative = 1.0
    link_kinds: bool = True
    monotonicity: float | None = Field(default=None, ge=0, le=1)


class AlignedESIMOptions(AlignedOptions, WordOptions):
    pass


class AlignedBertOptions(AlignedOptions, BertOptions):
    pass


class MatcherOptions(VectorOptions):
    sites: ClassVar[tuple[str, ...]] = ("embedding", "recurrent", "inter_attention", "matching", "mlp")

    lr: Positive = 0.001
    batch_size: Count = 40
    cell: Literal["gru", "lstm"] = "gru"


class MatchLSTMOptions(MatcherOptions, WordOptions):
    wordnet: str | None = None
    wordnet_in_matching: bool = False

    @model_validator(mode="after")
    def _has_features(self) -> Self:
        if self.wordnet_in_matching and not self.wordnet:
            raise InputError("`wordnet_in_matching` has no features to feed", "Name a KG as `wordnet`.")
        return self


class GDecompOptions(ConceptOptions, VectorOptions):
    sites: ClassVar[tuple[str, ...]] = ("embedding", "projection", "inter_attention", "matching", "mlp")

    lr: Positive = 0.001
    batch_size: Count = 40


class GmatchLSTMOptions(ConceptOptions, MatcherOptions):
    def check_facts(self, method: str, output: Output, k: int) -> None:
        super().check_facts(method, output, k)
        _check_text_order(output)


class ConSeqNetOptions(ConceptOptions, ArchitectureOptions, MatchLSTMOptions):
    text_model: Literal["match_lstm", "decomposable"] = "match_lstm"
    graph_model: Literal["gmatch_lstm", "gdecomp"] = "gmatch_lstm"

    @property
    def dropout_sites(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(site for part in self._parts for site in part.sites))

    def applicable(self) -> dict[str, Any]:
        """Those that one of its two parts takes."""
        idle = set(MatchLSTMOptions.model_fields).difference(*(part.model_fields for part in self._parts))
        return self.model_dump(exclude=idle)

    def check_facts(self, method: str, output: Output, k: int) -> None:
        super().check_facts(method, output, k)
        if self.graph_model == "gmatch_lstm":
            _check_text_order(output)

    @property
    def _parts(self) -> tuple[type[VectorOptions], type[VectorOptions]]:
        text = MatchLSTMOptions if self.text_model == "match_lstm" else WordOptions
        return text, GmatchLSTMOptions if self.graph_model == "gmatch_lstm" else GDecompOptions

    @model_validator(mode="after")
    def _fit_the_parts(self) -> Self:
        foreign = self.model_fields_set - set(self.applicable())
        if foreign:
            raise not_applicable(min(foreign), self.model)
        return self


def _check_text_order(output: Output) -> None:
    if output.added_concepts:
        cause = "Gmatch-LSTM reads concepts in text order, and those that hops add to a graph have none"
        raise InputError(cause, "Use `gdecomp` as the graph model, or a retrieval with `hops: concepts`.")
