"""How facts are retrieved. `docs/params.md` explains each option."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from kgnli.embeddings.hardware import Device, Precision
from kgnli.embeddings.text.hub import DEFAULT_ENCODER
from kgnli.io import limits
from kgnli.io.errors import InputError
from kgnli.io.settings import Settings, one_of
from kgnli.retrieval.methods.registry import DEFAULT_METHOD, METHODS
from kgnli.retrieval.text.analyser import STOP_LISTS


class RetrievalOptions(Settings):
    method: str = DEFAULT_METHOD
    k: int = Field(default=10, ge=1)
    seed: int = 0
    stop_words: str | list[str] | None = None
    lemmas: bool = False

    limited_relations: list[str] = Field(default=["RelatedTo"])
    fallback_relations: list[str] = Field(default=["Entails", "Synonym", "Antonym"])
    path_relations: list[str] = Field(default=["IsA", "InstanceOf", "PartOf", "Synonym", "SimilarTo", "Antonym"])
    broader_relations: list[str] = Field(default=["IsA", "InstanceOf"])

    encoder: str = Field(default=DEFAULT_ENCODER, min_length=1)
    revision: str | None = None
    precision: Precision = "auto"
    device: Device = "auto"
    windows: list[Annotated[int, Field(ge=1)]] = Field(default=[2, 3, 4])
    max_fact_tokens: int = Field(default=64, ge=3, le=512)

    hops: Literal["concepts", "one_hop", "two_hop"] = "concepts"
    max_edges: int | None = Field(default=None, ge=1)

    shortlist: int = Field(default=100, ge=1)
    encode_all_up_to: int = Field(default=50_000, ge=0)
    exact_up_to: int = Field(default=200_000, ge=0)

    reranker: str | None = Field(default=None, min_length=1)
    reranker_revision: str | None = None
    rerank_depth: int = Field(default=50, ge=1)

    @property
    def needs_encoder(self) -> bool:
        return METHODS[self.method].needs_encoder

    def with_method(self, method: str | None) -> Self:
        """Without the options that only its own method can take."""
        if method in (None, self.method):
            return self
        return self.model_copy(update={"hops": "concepts", "max_edges": None, "reranker": None})

    def with_models(self, located: Callable[[str], str]) -> dict[str, Any]:
        """As params, for use outside the folder that the models' paths start at."""
        models = {"encoder": located(self.encoder), "reranker": self.reranker and located(self.reranker)}
        return self.part(RetrievalOptions).model_dump() | models

    @classmethod
    def as_built(cls, metadata: dict[str, Any], located: Callable[[str], str], device: Device) -> Self:
        """Those that give the facts of the augmented file with this metadata."""
        params = cls.parse(metadata["params"]).with_models(located) | {"device": device}
        if encoder := metadata["encoder"]:
            params |= {"revision": encoder["revision"], "precision": encoder["precision"]}
        return cls.parse(params)

    @field_validator("method")
    @classmethod
    def _known_method(cls, method: str) -> str:
        return one_of(method, METHODS, "method")

    @field_validator("k")
    @classmethod
    def _within_limit(cls, k: int) -> int:
        if k > limits.K.value:
            raise limits.K.exceeded()
        return k

    @field_validator("stop_words")
    @classmethod
    def _known_list(cls, stop_words: str | list[str] | None) -> str | list[str] | None:
        return one_of(stop_words, [*STOP_LISTS, "none"], "stop list") if isinstance(stop_words, str) else stop_words

    @model_validator(mode="after")
    def _has_a_graph(self) -> Self:
        if self.method != "subgraph" and (self.hops != "concepts" or self.max_edges):
            raise InputError(f"`hops` and `max_edges` do nothing for {self.method}", "Choose the method subgraph.")
        return self

    @model_validator(mode="after")
    def _can_rerank(self) -> Self:
        if self.reranker and not METHODS[self.method].scores:
            raise InputError(f"a reranker needs scored facts, and {self.method} gives none", "Choose another method.")
        if self.reranker and self.k > self.rerank_depth:
            cause = f"k is {self.k}, but the reranker reads only {self.rerank_depth} facts"
            raise InputError(cause, "Lower k, or raise `rerank_depth`.")
        return self


class ScaleOptions(Settings):
    """Where the work runs, which changes no result."""

    workers: int = Field(default=1, ge=1, le=1024)
    scheduler: str | None = Field(default=None, min_length=1)

    @property
    def is_spread(self) -> bool:
        return self.workers > 1 or self.scheduler is not None

    @model_validator(mode="after")
    def _one_cluster(self) -> Self:
        if self.workers > 1 and self.scheduler:
            raise InputError("`workers` starts a cluster here, and `scheduler` uses another", "Give only one of them.")
        return self
