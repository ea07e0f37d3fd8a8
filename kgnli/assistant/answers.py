"""What the tools give. A model pays for each token of it, so texts and lists are bounded, and empty fields dropped."""

import json
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BaseModel, Field

# All in characters of JSON. Claude Code refuses a result of over 25,000 tokens, and a character may be a token.
LONGEST_ANSWER = 20_000
_LONGEST_TEXT = 500
_LONGEST_LIST = 1500

A = TypeVar("A", bound="Answer")
V = TypeVar("V")


def as_text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _brief(text: str) -> str:
    if len(as_text(text[: _LONGEST_TEXT + 1])) - 2 <= _LONGEST_TEXT:
        return text
    kept = text[: _LONGEST_TEXT - 1]
    while len(as_text(kept)) - 2 >= _LONGEST_TEXT:  # Some characters are written as escapes.
        kept = kept[:-1]
    return f"{kept}…"


def first_of(items: Mapping[str, V], longest: int = _LONGEST_LIST) -> dict[str, V]:
    """As many as fit in one list."""
    kept: dict[str, V] = {}
    for key, value in items.items():
        if len(as_text(kept | {_brief(key): value})) > longest:
            break
        kept[key] = value
    return kept


def _first_texts(texts: list[str]) -> list[str]:
    kept = list(first_of(dict.fromkeys(texts, 0)))
    return kept if len(kept) == len(set(texts)) else [*kept, "…"]


def longest_page(count: int, page_of: Callable[[int], A]) -> A:
    """The answer with as many of `count` items as fit. It has at least one, so that paging goes on."""
    pages = map(page_of, range(count, 1, -1))
    fitting = (page for page in pages if len(as_text(page.as_json())) <= LONGEST_ANSWER - 2 * _LONGEST_TEXT)
    return next(fitting, None) or page_of(min(count, 1))


Brief = Annotated[str, AfterValidator(_brief)]
Briefs = Annotated[list[Brief], AfterValidator(_first_texts)]
Counts = dict[Brief, int]


class Answer(BaseModel):
    note: str | None = Field(default=None, description="Why there is nothing, or what was left out.")

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_defaults=True)


class Fact(BaseModel):
    fact_id: str = Field(description="Cite the fact by this.")
    sentence: Brief
    head: Brief | None = None
    relation: Brief | None = None
    tail: Brief | None = None
    kg: Brief | None = Field(default=None, description="Given where there are several.")
    relevance: float | None = Field(default=None, description="From 0 to 1.")
    attributes: dict[Brief, Brief] = Field(default={}, description="The source's other columns, such as a citation.")
    attributes_left_out: int = Field(default=0, description="`kgnli query --json` gives them all.")

    @classmethod
    def of(cls, row: Mapping[str, Any], with_kg: bool) -> Self:
        relevance = row.get("relevance")
        attributes = first_of({each["name"]: _brief(each["value"]) for each in row["attributes"]})
        return cls(
            **{name: row[name] for name in ("fact_id", "sentence", "relation")},
            head=row["head_name"],
            tail=row["tail_name"],
            kg=row["kg"] if with_kg else None,
            relevance=None if relevance is None else round(relevance, 2),
            attributes=attributes,
            attributes_left_out=len(row["attributes"]) - len(attributes),
        )


class Chain(BaseModel):
    fact_ids: list[str] = Field(description="Facts that lead, one after another, to `end`.")
    end: Brief


class Rows(Answer):
    columns: list[Brief]
    rows: list[list[Brief | int | float | bool | None]]


class Facts(Answer):
    answers: list[Brief | int | float | bool] | None = Field(default=None, description="Absent if we cannot tell.")
    answers_in_all: int | None = Field(default=None, description="Given where `answers` is cut. Run `sparql` for all.")
    confidence: float | None = None
    reading: Brief | None = Field(default=None, description="The question as it was understood. Check it.")
    sparql: str | None = None
    facts: list[Fact]
    chains: list[Chain] = []


class Neighbours(Answer):
    entity: Brief
    total: int
    relations: Counts = Field(default={}, description="How many of those facts each has.")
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


class Type(BaseModel):
    count: int
    name_column: Brief | None = None


class Relation(BaseModel):
    domain: Briefs
    range: Briefs
    sentence: Brief


class Graph(BaseModel):
    name: Brief
    facts: int
    entities: int
    relations: Counts
    types: dict[Brief, Type] = {}
    relation_schema: dict[Brief, Relation] = Field(default={}, serialization_alias="schema")
    left_out: Counts = Field(default={}, description="Of the source, by cause.")
    best_connected: Briefs
    examples: list[Fact]
    licence: Brief | None = None


class Sparql(BaseModel):
    types: Briefs
    predicates: Briefs
    example: str


class Described(Answer):
    kgs: list[Graph]
    sparql: Sparql | None = None
