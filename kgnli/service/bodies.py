"""The bodies of requests and of their answers. A request names things in the workspace, never paths or models."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StrictInt

from kgnli.io import limits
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


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class TextPair(BaseModel):
    """Other keys, such as `id` or `label`, are refused, so that a mistyped `hypothesis` cannot pass as none."""

    model_config = Body.model_config
    premise: Text
    hypothesis: Text | None = ""


class WithPairs(Body):
    pairs: Annotated[list[TextPair], _within(limits.PAIRS)]

    @property
    def texts(self) -> list[Pair]:
        return [(each.premise, each.hypothesis or "") for each in self.pairs]


class Retrieve(WithPairs):
    retrieval: Text | None = Field(None, description="Its KGs and params are used. The default is the first.")
    kgs: Annotated[Texts, Field(min_length=1)] | None = None
    method: Text | None = None
    k: Annotated[StrictInt, Field(ge=1), _within(limits.SERVED_K, int)] | None = None
    graph: bool = Field(False, description="Add each pair's graph, laid out.")


class Predict(WithPairs):
    run: Text
    attention: bool = Field(False, description="Add ExBERT's attention over the facts.")
    explain: bool = Field(False, description="Add `effects`: how much each fact moved the prediction.")


class Embed(Body):
    sentences: Texts = []
    entities: Texts = []
    relations: Texts = []
    retrieval: Text | None = Field(None, description="Whose encoder and KG vectors to use.")
    kg: Text | None = Field(None, description="Or the first retrieval that has embedded this KG.")


class Span(BaseModel):
    side: str
    start: int
    end: int


class Fact(BaseModel):
    kg: str
    triple_id: int
    head: str | None
    relation: str | None
    tail: str | None
    head_id: str | None
    tail_id: str | None
    weight: float
    sentence: str
    side: str
    score: float | None
    reason: str
    spans: list[Span]


class Knowledge(BaseModel):
    knowledge: list[Fact]


class Prediction(Knowledge):
    prediction: str
    probabilities: dict[str, float]


class Retrieved(BaseModel):
    results: list[Knowledge]


class Predicted(BaseModel):
    results: list[Prediction]


class Embedded(BaseModel):
    sentences: list[list[float]]
    entities: list[list[float] | None]
    relations: list[list[float] | None]
