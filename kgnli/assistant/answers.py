"""What the tools give. A model pays for each token of it, so texts and lists are bounded, and empty fields dropped."""

from collections.abc import Mapping
from itertools import islice
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, Field

_LONGEST_TEXT, _LONGEST_LIST = 500, 20

Brief = Annotated[str, AfterValidator(lambda text: text[: _LONGEST_TEXT - 1] + "…" if text[_LONGEST_TEXT:] else text)]
Briefs = Annotated[list[Brief], AfterValidator(lambda texts: texts[:_LONGEST_LIST])]
Counts = dict[Brief, int]


class Answer(BaseModel):
    note: str | None = Field(default=None, description="Why there is nothing, or what was left out.")

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)


class Fact(BaseModel):
    fact_id: str = Field(description="Cite the fact by this.")
    sentence: Brief
    head: Brief | None = None
    relation: Brief | None = None
    tail: Brief | None = None
    kg: Brief | None = Field(default=None, description="Given where there are several.")
    relevance: float | None = Field(default=None, description="From 0 to 1.")
    attributes: dict[Brief, Brief] = Field(default={}, description="The source's other columns, such as a citation.")

    @classmethod
    def of(cls, row: Mapping[str, Any], with_kg: bool) -> Self:
        relevance = row.get("relevance")
        return cls(
            **{name: row[name] for name in ("fact_id", "sentence", "relation")},
            head=row["head_name"],
            tail=row["tail_name"],
            kg=row["kg"] if with_kg else None,
            relevance=None if relevance is None else round(relevance, 2),
            attributes={each["name"]: each["value"] for each in islice(row["attributes"], _LONGEST_LIST)},
        )


class Chain(BaseModel):
    fact_ids: list[str] = Field(description="Facts that lead, one after another, to `end`.")
    end: Brief


class Facts(Answer):
    facts: list[Fact]
    chains: list[Chain] = []


class Neighbours(Answer):
    entity: Brief
    total: int
    facts: list[Fact]


class Entity(BaseModel):
    name: Brief
    id: Brief | None = Field(default=None, description="Give this for the name, where several share one.")
    type: Brief | None = None
    aliases: Briefs = []
    description: Brief | None = None
    facts: int
    relations: Counts = Field(description="How many of its facts each has.")


class Found(Answer):
    entities: list[Entity]


class Graph(BaseModel):
    name: Brief
    facts: int
    entities: int
    relations: Counts
    best_connected: Briefs
    examples: list[Fact]
    licence: Brief | None = None


class Described(Answer):
    kgs: list[Graph]
