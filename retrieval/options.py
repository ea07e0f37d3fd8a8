"""How facts are retrieved. `docs/params.md` explains each option."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self, TypeVar

from pydantic import ConfigDict, Field, field_validator, model_validator

from kgnli.embeddings.hardware import Device
from kgnli.embeddings.text.hub import options_of, suited_to
from kgnli.io import limits
from kgnli.io.errors import InputError
from kgnli.io.settings import Settings, one_of, unknown_key
from kgnli.retrieval.augmented.schema import Output
from kgnli.retrieval.index.options import EncoderOptions
from kgnli.retrieval.methods.base import MethodOptions
from kgnli.retrieval.methods.registry import DEFAULT_METHOD, METHODS, method_class
from kgnli.retrieval.text.analyser import STOP_LISTS

FOLDER_PARAMS = ("encoder", "reranker", "ranker")  # Each may name a folder.
_TIED_TO = {
    "method": ("reranker", "abstain"),
    "encoder": ("revision", "query_prefix", "passage_prefix"),
    "reranker": ("reranker_revision",),
}
S = TypeVar("S", bound=Settings)


class RetrievalOptions(EncoderOptions):
    """Those of every method. A method's own stand beside them, as pydantic's extras, unless they are its defaults."""

    model_config = ConfigDict(extra="allow")

    method: str = DEFAULT_METHOD
    k: int = Field(default=10, ge=1)
    stop_words: str | list[str] | None = None
    lemmas: bool = False
    relations: list[str] = Field(default_factory=list)
    drop_relations: list[str] = Field(default_factory=list)
    abstain: bool = False
    min_relevance: float = Field(default=0.45, ge=0, le=1)
    reranker: str | None = Field(default=None, min_length=1)
    reranker_revision: str | None = None
    rerank_depth: int = Field(default=50, ge=1)

    @property
    def own(self) -> MethodOptions:
        """The method's own options, typed and with its defaults."""
        return self._as(method_class(self.method).Options)

    @property
    def needs_encoder(self) -> bool:
        return method_class(self.method).needs_encoder

    @property
    def output(self) -> Output:
        return method_class(self.method).output(self.own)

    def params(self) -> dict[str, Any]:
        """The common options and the method's own, with the defaults filled in."""
        return self.model_dump(include=set(RetrievalOptions.model_fields)) | self.own.model_dump(mode="json")

    def ignored(self) -> list[str]:
        """The params that were set to something other than their default, and that this method does not read."""
        idle = set() if self.needs_encoder else set(EncoderOptions.model_fields) - {"device"}
        idle |= set() if method_class(self.method).takes_int8 else {"int8_pairs"}
        idle |= {"k"} if self.output.graphs else set()
        idle |= set() if self.reranker else {"reranker_revision", "rerank_depth"}
        idle |= set() if self.output.relevance else {"min_relevance"}
        changed = self.model_dump(include=idle, exclude_defaults=True)
        return sorted({*changed, *self._extras} - (set(type(self.own).model_fields) - idle))

    def suited_to(self, languages: Iterable[str]) -> Self:
        """With the encoder that KGs in these languages take, if the method has one."""
        return suited_to(languages, self) if self.needs_encoder else self

    def part(self, kind: type[S]) -> S:
        extras = self._extras if issubclass(kind, RetrievalOptions) else {}
        return kind.model_validate({name: getattr(self, name) for name in kind.model_fields} | extras)

    def changed(self, given: Mapping[str, Any]) -> Self:
        """With these params, and without those that belonged to a method or model that they replace."""
        kept = self.model_dump(exclude_unset=True)
        replaced = {name for name in _TIED_TO if name in given and given[name] != getattr(self, name)}
        dropped = {tied for name in replaced for tied in _TIED_TO[name]}
        if "method" in replaced:
            dropped |= self._extras.keys() - method_class(given["method"]).Options.model_fields.keys()
        kept = {name: value for name, value in kept.items() if name not in dropped}
        return self.parse(kept | dict(given))

    def with_models(self, located: Callable[[str], str]) -> dict[str, Any]:
        """As params, for use outside the folder that the models' paths start at."""
        params = self.params()
        return params | {name: located(params[name]) for name in FOLDER_PARAMS if params.get(name)}

    @classmethod
    def as_built(cls, metadata: dict[str, Any], located: Callable[[str], str], device: Device) -> Self:
        """Those that give the facts of the augmented file with this metadata."""
        params = cls.parse(metadata["params"]).with_models(located) | {"device": device}
        encoder = metadata["encoder"]
        if encoder:
            params |= options_of(encoder)
        return cls.parse(params)

    @property
    def _extras(self) -> dict[str, Any]:
        assert self.model_extra is not None
        return self.model_extra

    def _as(self, kind: type[MethodOptions]) -> MethodOptions:
        given = {name: value for name, value in self._extras.items() if name in kind.model_fields}
        return kind.model_validate(given | {"k": self.k})

    @field_validator("method")
    @classmethod
    def _known_method(cls, method: str) -> str:
        method_class(method)
        return method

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

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: Any) -> Any:
        """Before the fields are checked, as a mistyped key also makes the right one missing."""
        for name in values if isinstance(values, dict) else ():
            method = str(values.get("method", DEFAULT_METHOD))
            if name not in cls.model_fields and not _owner(name, method):
                raise unknown_key(str(name), cls.model_fields | method_class(method).Options.model_fields)
        return values

    @model_validator(mode="after")
    def _check_extras(self) -> Self:
        """One that only another of our methods takes is checked too, and then ignored."""
        for name in list(self._extras):
            owner = _owner(name, self.method)
            kind = method_class(owner).Options
            given = self._as(kind).model_dump(mode="json", include={name}, exclude_defaults=True)
            if given:
                self._extras.update(given)
            else:
                del self._extras[name]
            if given and owner != self.method and name in kind.never_ignored:
                listed = " and ".join(f"`{each}`" for each in kind.never_ignored)
                raise InputError(f"{listed} do nothing for {self.method}", f"Choose the method {owner}.")
        return self

    @model_validator(mode="after")
    def _can_rerank(self) -> Self:
        if not self.output.scored and self.reranker:
            raise InputError(f"a reranker needs scored facts, and {self.method} gives none", "Choose another method.")
        if self.abstain and not self.output.relevance:
            raise InputError(
                f"`abstain` needs each fact's relevance, and {self.method} gives none", "Use hybrid or chains."
            )
        if self.reranker and self.k > self.rerank_depth:
            cause = f"k is {self.k}, but the reranker reads only {self.rerank_depth} facts"
            raise InputError(cause, "Lower k, or raise `rerank_depth`.")
        return self


def _owner(param: str, method: str) -> str:
    """This method if it takes the param, or else the first of ours that does."""
    return next((each for each in (method, *METHODS) if param in method_class(each).Options.model_fields), "")


def ignored_by(method: str, params: list[str]) -> str:
    return f"the method {method} does not read {', '.join(f'`{name}`' for name in params)}"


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
