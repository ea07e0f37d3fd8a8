"""The bodies of requests and of their answers. A request names things in the workspace, never paths or models."""

from collections.abc import Callable
from types import GenericAlias
from typing import Annotated, Any, Self, TypeVar

import pyarrow as pa
from fastapi import Query
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StrictInt, create_model, model_validator

from kgnli.io import limits
from kgnli.io.errors import InputError
from kgnli.retrieval.augmented.schema import CHAINS, KNOWLEDGE
from kgnli.retrieval.facts import Pair

T = TypeVar("T")


def _within(limit: limits.Limit, size: Callable[[Any], int] = len) -> AfterValidator:
    def check(value: T) -> T:
        if size(value) > limit.value:
            raise limit.exceeded()
        return value

    return AfterValidator(check)


# With a constraint, pydantic also refuses half a surrogate pair, which JSON allows and no encoder takes.
Text = Annotated[str, Field(min_length=0), _within(limits.TEXT)]
Texts = Annotated[list[Text], _within(limits.PAIRS)]
Place = Annotated[int, Query(ge=0, lt=2**53)]
Size = Annotated[int, Query(ge=1, le=200)]
Answer = dict[str, Any]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class TextPair(BaseModel):
    """Other keys, such as `id` or `label`, are refused, so that a mistyped `hypothesis` cannot pass as none."""

    model_config = Body.model_config
    premise: Text | None = None
    question: Text | None = Field(None, description="Another name for `premise`. Give one of the two.")
    hypothesis: Text | None = ""

    @model_validator(mode="after")
    def _one_text(self) -> Self:
        if (self.premise is None) == (self.question is None):
            raise InputError("either `premise` or `question` is required, and not both")
        return self


class WithPairs(Body):
    pairs: Annotated[list[TextPair], _within(limits.PAIRS)] = []
    question: Text | None = Field(None, description="Short for `pairs` with this one question.")

    @property
    def texts(self) -> list[Pair]:
        pairs = self.pairs if self.question is None else [TextPair(premise=None, question=self.question)]
        return [(each.premise or each.question or "", each.hypothesis or "") for each in pairs]

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if ("pairs" in self.model_fields_set) == (self.question is not None):
            raise InputError("either `pairs` or `question` is required, and not both")
        return self


class Retrieve(WithPairs):
    retrieval: Text | None = Field(None, description="Its KGs and params are used. The default is the first.")
    kgs: Annotated[Texts, Field(min_length=1)] | None = None
    method: Text | None = None
    k: Annotated[StrictInt, Field(ge=1), _within(limits.SERVED_K, int)] | None = None
    graph: bool = Field(False, description="Add each pair's graph, laid out.")
    mentions: bool = Field(False, description="Add the names of the KG that each pair holds.")
    explanation: bool = Field(False, description="Add a question's other readings, unknown names and namesakes.")


class Predict(WithPairs):
    run: Text
    split: Text | None = Field(None, description="The split that the pairs are from, for the facts that it saw there.")
    attention: bool = Field(False, description="Add ExBERT's attention over the facts.")
    explain: bool = Field(False, description="Add `effects`: how much each fact moved the prediction.")


class Embed(Body):
    sentences: Texts = []
    entities: Texts = []
    relations: Texts = []
    retrieval: Text | None = Field(None, description="Whose encoder and KG vectors to use.")
    kg: Text | None = Field(None, description="Or the first retrieval that has embedded this KG.")


def _type_of(column: pa.DataType, name: str) -> Any:
    """The parquet's schema is the one definition of a result."""
    if pa.types.is_struct(column):
        fields: dict[str, Any] = {each.name: _type_of(each.type, each.name) for each in column}
        return create_model(name.title().removesuffix("s"), **fields)
    if pa.types.is_list(column):
        return GenericAlias(list, _type_of(column.value_type, name))
    return type(pa.scalar(0).cast(column).as_py()) | None


Facts = _type_of(KNOWLEDGE.type, "facts")
Chains = _type_of(CHAINS.type, CHAINS.name)


class Knowledge(BaseModel):
    knowledge: Facts  # type: ignore[valid-type]
    retrieval_note: str | None = Field(None, description="Why there is nothing, or what was left out.")
    left_out: dict[str, int] = Field({}, description="Where the answer was cut, how much of each list is missing.")


class Chained(Knowledge):
    chains: Chains  # type: ignore[valid-type]
    answers: list[str | int | float | bool] | None = Field(
        description="Every answer, or null if we cannot tell or it is no question."
    )
    answer_type: str | None
    confidence: float | None
    reading: str | None = Field(description="The question as it was understood.")
    sparql: str | None


class Prediction(Knowledge):
    prediction: str
    probabilities: dict[str, float]
    truncated: bool = Field(description="The model read only the start of the pair.")


class Retrieved(BaseModel):
    results: list[Chained]


class Predicted(BaseModel):
    results: list[Prediction]


class Embedded(BaseModel):
    sentences: list[list[float]]
    entities: list[list[float] | None]
    relations: list[list[float] | None]
