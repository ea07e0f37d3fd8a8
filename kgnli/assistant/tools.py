"""The tools. Each one's arguments are a class, whose docstring is what a model reads of it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from inspect import cleandoc
from itertools import islice
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from kgnli.assistant import answers
from kgnli.inspection.entities import LONGEST_CHAIN, Entities, Named
from kgnli.io import limits
from kgnli.io.errors import InputError, excerpt, suggest
from kgnli.kg.statistics import describe
from kgnli.retrieval.engine import Engine

_MOST_FACTS, _NEIGHBOURS, _ENTITIES, _CHAINS, _RELATIONS, _EXAMPLES = 50, 30, 10, 5, 30, 3


def _usable(text: str) -> str:
    if len(text) > limits.TEXT.value:
        raise InputError(f"it is longer than {limits.TEXT.value:,} characters", "Shorten it.")
    if not text.strip():
        raise InputError("it is empty")
    return text


Text = Annotated[str, Field(min_length=1), AfterValidator(_usable)]
Name = Annotated[Text, Field(description="An entity's name, alias or id.")]


class Tool(BaseModel, ABC):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)  # A year is a name too.
    tool_name: ClassVar[str]
    gives: ClassVar[type[answers.Answer]]

    @abstractmethod
    def answer(self, engine: Engine) -> answers.Answer: ...

    @classmethod
    def description(cls) -> str:
        return " ".join(cleandoc(cls.__doc__ or "").split())

    @classmethod
    def parse(cls, arguments: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(arguments)
        except ValidationError as failure:
            faults = [
                f"{excerpt(each['loc'][0])}: {each['msg'].removeprefix('Value error, ')}" for each in failure.errors()
            ]
            taken = (name + ("" if field.is_required() else " (optional)") for name, field in cls.model_fields.items())
            remedy = f"{cls.tool_name} takes {', '.join(taken) or 'no arguments'}."
            raise InputError("; ".join(fault.rstrip(".") for fault in faults[:5]), remedy) from None


class SearchFacts(Tool):
    """Find the facts of the knowledge graph that bear on a question, best first. Start with this tool.

    Where an answer lies several facts away from what the question names, `chains` says which facts lead to it.
    """

    tool_name = "search_facts"
    gives = answers.Facts

    question: Text = Field(description="A whole question or statement, with names spelled in full.")
    k: int | None = Field(default=None, ge=1, le=_MOST_FACTS, description="The most facts to give.")

    def answer(self, engine: Engine) -> answers.Facts:
        if self.k:
            engine.set_k(self.k)
        columns = engine.columns([(self.question, "")])
        found, most = columns["knowledge"][0].values, self.k or _MOST_FACTS
        facts = _facts(engine, found.slice(0, most).to_pylist())
        chains = [
            answers.Chain(fact_ids=[facts[at].fact_id for at in chain["facts"]], end=chain["end"])
            for chain in columns["chains"][0].as_py()
            if max(chain["facts"]) < most
        ]
        cut = len(found) > most and f"These are the first {most} of {len(found):,} facts."
        return answers.Facts(facts=facts, chains=chains[:most], note=_said(columns["retrieval_note"][0].as_py(), cut))


class FindEntity(Tool):
    """Look an entity up by its name, an alias or a part of its name. Gives its spelling, type and relations."""

    tool_name = "find_entity"
    gives = answers.Found

    name: Name

    def answer(self, engine: Engine) -> answers.Found:
        entities = _entities(engine)
        each_one = (
            one
            for named in entities.search(self.name, _ENTITIES + 1)
            for one in [named._replace(id=each["id"]) for each in entities.describe(named)["entities"]] or [named]
        )
        found = list(map(entities.describe, islice(each_one, _ENTITIES + 1)))
        listed = [
            answers.Entity(
                **next(iter(about["entities"]), {"name": about["name"]}),
                facts=about["facts"],
                relations=_commonest(about["relations"]),
            )
            for about in found[:_ENTITIES]
        ]
        if entities.named(self.name):
            return answers.Found(entities=listed, note=_said(len(found) > _ENTITIES and "More names match."))
        other = "These are the nearest." if listed else "Try another spelling, or search_facts."
        return answers.Found(entities=listed, note=f"No entity has this very name. {other}")


class Neighbours(Tool):
    """List the facts that have an entity as their head or tail, of one relation or of all."""

    tool_name = "neighbours"
    gives = answers.Neighbours

    entity: Name
    relation: Annotated[str, Field(max_length=500)] | None = Field(default=None, description="Only this relation.")
    start: int = Field(default=0, ge=0, lt=2**31, description="How many facts to pass over, for a later page.")

    def answer(self, engine: Engine) -> answers.Neighbours:
        entities = _entities(engine)
        named, namesakes = _one(entities, self.entity)
        name, facts = entities.name_of(named), entities.facts_of(named, self.relation or None)
        if self.relation and not len(facts):
            known = entities.relations_of(entities.facts_of(named))
            cause = f"{excerpt(name)} has no fact of the relation {excerpt(self.relation)}"
            raise InputError(cause, f"Its relations are: {', '.join(map(excerpt, _commonest(known)))}.")
        page = entities.one_of_each_in_turn(facts)[self.start : (end := self.start + _NEIGHBOURS)]
        more = end < len(facts) and f"{len(facts) - end:,} more facts follow. Call again with start={end}."
        listed = _facts(engine, entities.graphs.facts(page).to_pylist())
        return answers.Neighbours(entity=name, total=len(facts), facts=listed, note=_said(namesakes, more))


class Connect(Tool):
    """Find how two entities are related: the shortest chains of facts that lead from one to the other."""

    tool_name = "connect"
    gives = answers.Facts

    a: Name
    b: Name

    def answer(self, engine: Engine) -> answers.Facts:
        entities = _entities(engine)
        (start, start_note), (end, end_note) = _one(entities, self.a), _one(entities, self.b)
        if start.concept == end.concept:
            raise InputError(f"a and b are both {excerpt(entities.name_of(end))}", "For its facts, call neighbours.")
        chains = entities.chains(start, end, _CHAINS + 1)
        ids = list(dict.fromkeys(fact for chain in chains[:_CHAINS] for fact in chain))
        facts = dict(zip(ids, _facts(engine, entities.graphs.facts(np.array(ids, np.int64)).to_pylist()), strict=True))
        none = not chains and f"No chain of up to {LONGEST_CHAIN} facts was found between them."
        return answers.Facts(
            facts=list(facts.values()),
            chains=[
                answers.Chain(fact_ids=[facts[fact].fact_id for fact in chain], end=entities.name_of(end))
                for chain in chains[:_CHAINS]
            ],
            note=_said(start_note, end_note, none, len(chains) > _CHAINS and "There are more chains of this length."),
        )


class DescribeGraph(Tool):
    """Say what the knowledge graph holds: its size, relations, best connected entities and a few facts."""

    tool_name = "describe_graph"
    gives = answers.Described

    def answer(self, engine: Engine) -> answers.Described:
        kgs, graphs = [], engine.graphs.graphs
        for graph in graphs:
            about = describe(graph, _ENTITIES)
            spread = np.unique(np.linspace(0, len(graph), _EXAMPLES + 2)[1:-1].astype(np.int64))
            kgs.append(
                answers.Graph(
                    **{key: about[key] for key in ("name", "facts", "licence")},
                    best_connected=list(about["best_connected"]),
                    entities=about["concepts"],
                    relations=_commonest(about["relations"]),
                    examples=_facts(engine, graph.facts(spread).to_pylist()),
                )
            )
        is_cut = any(len(graph.relations) > _RELATIONS for graph in graphs)
        return answers.Described(
            kgs=kgs, note=_said(is_cut and f"Only the {_RELATIONS} commonest relations are listed.")
        )


TOOLS: dict[str, type[Tool]] = {
    tool.tool_name: tool for tool in (SearchFacts, FindEntity, Neighbours, Connect, DescribeGraph)
}


def tool_call(name: str, arguments: Mapping[str, Any]) -> Tool:
    if name not in TOOLS:
        raise InputError(f"there is no tool {excerpt(name)}", suggest(name, TOOLS))
    return TOOLS[name].parse(arguments)


def _entities(engine: Engine) -> Entities:
    return Entities(engine.method.analyser.linker)


def _one(entities: Entities, name: str) -> tuple[Named, str | None]:
    """The best of what has this name, and a note if there is more."""
    if not (found := entities.named(name)):
        near = ", ".join(excerpt(entities.name_of(each)) for each in entities.search(name, 5))
        remedy = f"The nearest names are: {near}." if near else "Try another spelling, or search_facts."
        raise InputError(f"no entity is named {excerpt(name)}", remedy)
    is_shared = len(found) > 1 or len(entities.describe(found[0])["entities"]) > 1
    return found[0], f"Several entities are named {excerpt(name)}; find_entity tells them apart." if is_shared else None


def _facts(engine: Engine, rows: Iterable[Mapping[str, Any]]) -> list[answers.Fact]:
    return [answers.Fact.of(row, with_kg=len(engine.graphs.graphs) > 1) for row in rows]


def _commonest(relations: Mapping[str, int]) -> dict[str, int]:
    return dict(islice(relations.items(), _RELATIONS))


def _said(*notes: str | bool | None) -> str | None:
    return " ".join(note for note in notes if isinstance(note, str)) or None
