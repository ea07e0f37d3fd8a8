"""The tools. Each one's arguments are a class, whose docstring is what a model reads of it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from inspect import cleandoc
from itertools import islice
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from kgnli.assistant import answers
from kgnli.io import limits
from kgnli.io.errors import InputError, excerpt, suggest
from kgnli.kg.statistics import describe
from kgnli.retrieval.augmented.verdicts import with_typed_answers
from kgnli.retrieval.entities import LONGEST_CHAIN, Entities, Named
from kgnli.retriever import Retriever

_MOST_FACTS = 50
_NEIGHBOURS = 30
_ENTITIES = 10
_CHAINS = 5
_RELATIONS = 30
_EXAMPLES = 3
_ROWS, _COLUMNS = 200, 20
_LONGEST_ANSWERS = 6000  # Characters, and as many for their query.
_LONGEST_SCHEMA = 6000  # Characters.


def _usable(text: str) -> str:
    if len(text) > limits.TEXT.value:
        raise InputError(f"it is longer than {limits.TEXT.value:,} characters", "Shorten it.")
    if not text.strip():
        raise InputError("it is empty")
    return text


Text = Annotated[str, Field(min_length=1), AfterValidator(_usable)]
Name = Annotated[Text, Field(description="An entity's name, alias or id.")]
Start = Annotated[int, Field(ge=0, lt=2**31, description="How many to pass over, for a later page.")]


class Tool(BaseModel, ABC):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)  # A year is a name too.
    tool_name: ClassVar[str]
    gives: ClassVar[type[answers.Answer]]

    @abstractmethod
    def answer(self, retriever: Retriever) -> answers.Answer: ...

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
    """Answer a question from the knowledge graph, with the facts that bear on it, best first. Start with this tool.

    It can count, compare, negate and take the most or least. `answers` is absent if it cannot tell.

    Where an answer lies several facts away from what the question names, `chains` says which facts lead to it.
    """

    tool_name = "search_facts"
    gives = answers.Facts

    question: Text = Field(description="A whole question or statement, with names spelled in full.")
    k: int | None = Field(default=None, ge=1, le=_MOST_FACTS, description="The most facts to give.")
    start: Start = 0

    def answer(self, retriever: Retriever) -> answers.Facts:
        columns = retriever.columns([(self.question, "")], self.k)
        found = columns["knowledge"][0].values
        most = self.k or _MOST_FACTS
        facts = _facts(retriever, found.slice(0, most).to_pylist())
        chains = [chain for chain in columns["chains"][0].as_py() if max(chain["facts"]) < most][:most]
        verdict = _verdict(with_typed_answers(columns.drop_columns("knowledge").to_pylist()[0]))
        cut = len(found) > most and f"These are the first {most} of {len(found):,} facts."

        def page_of(count: int) -> answers.Facts:
            end = self.start + count
            # A chain comes with its last fact.
            own = [
                answers.Chain(fact_ids=[facts[at].fact_id for at in chain["facts"]], end=chain["end"])
                for chain in chains
                if self.start <= max(chain["facts"]) < end
            ]
            note = _said(columns["retrieval_note"][0].as_py(), cut, _more(len(facts), end, "facts"))
            return answers.Facts(
                facts=facts[self.start : end], chains=own, note=note, **({} if self.start else verdict)
            )

        return answers.longest_page(len(facts[self.start :]), page_of)


class FindEntity(Tool):
    """Look an entity up by its name, an alias or a part of its name. Gives its spelling, type and relations."""

    tool_name = "find_entity"
    gives = answers.Found

    name: Name
    start: Start = 0

    def answer(self, retriever: Retriever) -> answers.Found:
        entities = retriever.entities
        each_one = (one for named in entities.search(self.name, _ENTITIES + 1) for one in entities.namesakes(named))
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
            note = _said(len(found) > _ENTITIES and "More names match.")
        else:
            other = "These are the nearest." if listed else "Try another spelling, or search_facts."
            note = f"No entity has this very name. {other}"

        def page_of(count: int) -> answers.Found:
            end = self.start + count
            return answers.Found(
                entities=listed[self.start : end], note=_said(note, _more(len(listed), end, "entities"))
            )

        return answers.longest_page(len(listed[self.start :]), page_of)


class Neighbours(Tool):
    """List the facts that have an entity as their head or tail, of one relation or of all."""

    tool_name = "neighbours"
    gives = answers.Neighbours

    entity: Name
    relation: Annotated[str, Field(max_length=500)] | None = Field(default=None, description="Only this relation.")
    direction: Literal["out", "in", "both"] = Field(default="both", description="`out`: the entity is the head.")
    start: Start = 0

    def answer(self, retriever: Retriever) -> answers.Neighbours:
        entities = retriever.entities
        named, namesakes = _one(entities, self.entity)
        name = entities.name_of(named)
        facts = entities.facts_of(named, self.relation or None)
        if self.relation and not len(facts):
            known = entities.relations_of(entities.facts_of(named))
            cause = f"{excerpt(name)} has no fact of the relation {excerpt(self.relation)}"
            raise InputError(cause, f"Its relations are: {', '.join(map(excerpt, _commonest(known)))}.")
        if self.direction != "both":
            graphs = entities.graphs
            ends = graphs.head if self.direction == "out" else graphs.tail
            facts = facts[(ends[facts] == named.concept) | ~graphs.is_directed[facts]]
        totals = _commonest(entities.relations_of(facts))
        rows = entities.one_of_each_in_turn(facts)[self.start : self.start + _NEIGHBOURS]
        listed = _facts(retriever, entities.graphs.facts(rows).to_pylist())

        def page_of(count: int) -> answers.Neighbours:
            note = _said(namesakes, _more(len(facts), self.start + count, "facts"))
            return answers.Neighbours(entity=name, total=len(facts), relations=totals, facts=listed[:count], note=note)

        return answers.longest_page(len(listed), page_of)


class Connect(Tool):
    """Find how two entities are related: the shortest chains of facts that lead from one to the other."""

    tool_name = "connect"
    gives = answers.Facts

    a: Name
    b: Name
    start: Start = 0

    def answer(self, retriever: Retriever) -> answers.Facts:
        entities = retriever.entities
        start, start_note = _one(entities, self.a)
        end, end_note = _one(entities, self.b)
        if start.concept == end.concept:
            raise InputError(f"a and b are both {excerpt(entities.name_of(end))}", "For its facts, call neighbours.")
        chains = entities.chains(start, end, _CHAINS + 1)
        ids = list(dict.fromkeys(fact for chain in chains[:_CHAINS] for fact in chain))
        facts = dict(
            zip(ids, _facts(retriever, entities.graphs.facts(np.array(ids, np.int64)).to_pylist()), strict=True)
        )
        none = not chains and f"No chain of up to {LONGEST_CHAIN} facts was found between them."
        note = _said(start_note, end_note, none, len(chains) > _CHAINS and "There are more chains of this length.")
        listed = chains[:_CHAINS]

        def page_of(count: int) -> answers.Facts:
            own = listed[self.start : self.start + count]
            return answers.Facts(
                facts=[facts[fact] for fact in dict.fromkeys(fact for chain in own for fact in chain)],
                chains=[
                    answers.Chain(fact_ids=[facts[fact].fact_id for fact in chain], end=entities.name_of(end))
                    for chain in own
                ],
                note=_said(note, _more(len(listed), self.start + count, "chains")),
            )

        return answers.longest_page(len(listed[self.start :]), page_of)


class DescribeGraph(Tool):
    """Say what the knowledge graph holds: its size, types, relations, a few facts, and its terms in SPARQL."""

    tool_name = "describe_graph"
    gives = answers.Described

    start: Start = 0

    def answer(self, retriever: Retriever) -> answers.Described:
        kgs = []
        graphs = retriever.graphs
        for graph in graphs:
            about = describe(graph, _ENTITIES)
            spread = np.unique(np.linspace(0, len(graph), _EXAMPLES + 2)[1:-1].astype(np.int64))
            kgs.append(
                answers.Graph(
                    **{key: about[key] for key in ("name", "facts", "licence")},
                    best_connected=list(about["best_connected"]),
                    entities=about["entities"],
                    relations=_commonest(about["relations"]),
                    types=answers.first_of(about["types"]),
                    relation_schema=answers.first_of(_in_brief(about["schema"]), _LONGEST_SCHEMA),
                    left_out=answers.first_of(about["dropped"] | about["unread"]),
                    examples=_facts(retriever, graph.facts(spread).to_pylist()),
                )
            )
        sparql = None
        if len(retriever.engine.graphs.triples) and not self.start:
            rdf = retriever.engine.rdf
            sparql = answers.Sparql(
                types=rdf.terms.types[:200], predicates=rdf.terms.predicates[:200], example=rdf.example()
            )
        is_cut = any(
            len(graph.relations) > min(len(kg.relations), len(kg.relation_schema))
            for graph, kg in zip(graphs, kgs, strict=True)
        )

        def page_of(count: int) -> answers.Described:
            end = self.start + count
            note = _said(is_cut and "Only the commonest relations are listed.", _more(len(kgs), end, "KGs"))
            return answers.Described(kgs=kgs[self.start : end], note=note, sparql=sparql)

        return answers.longest_page(len(kgs[self.start :]), page_of)


class RunQuery(Tool):
    """Run a read-only SPARQL query on the knowledge graph. describe_graph gives its terms and a working query.

    An entity's name is its rdfs:label. The prefixes e:, r:, t:, rdfs: and xsd: are declared already.
    """

    tool_name = "run_query"
    gives = answers.Rows

    query: Text
    start: Start = 0

    def answer(self, retriever: Retriever) -> answers.Rows:
        found = retriever.sparql(self.query)
        if len(found.columns) > _COLUMNS:
            raise InputError(f"the query has more than {_COLUMNS} columns", "Select fewer.")

        def page_of(count: int) -> answers.Rows:
            end = self.start + count
            note = _said(found.note, _more(len(found.rows), end, "rows"))
            return answers.Rows(columns=found.columns, rows=found.rows[self.start : end], note=note)

        return answers.longest_page(len(found.rows[self.start : self.start + _ROWS]), page_of)


TOOLS: dict[str, type[Tool]] = {
    tool.tool_name: tool for tool in (SearchFacts, FindEntity, Neighbours, Connect, DescribeGraph, RunQuery)
}


def tool_call(name: str, arguments: Mapping[str, Any], offered: Mapping[str, type[Tool]] = TOOLS) -> Tool:
    if name not in offered:
        raise InputError(f"there is no tool {excerpt(name)}", suggest(name, offered))
    return offered[name].parse(arguments)


def _one(entities: Entities, name: str) -> tuple[Named, str | None]:
    """The best of what has this name, and a note if there is more."""
    found = entities.required(name)
    is_shared = len(found) > 1 or len(entities.describe(found[0])["entities"]) > 1
    return found[0], f"Several entities are named {excerpt(name)}; find_entity tells them apart." if is_shared else None


def _verdict(row: Mapping[str, Any]) -> dict[str, Any]:
    if row["answers"] is None:
        return {}
    shown = row["answers"][: len(answers.first_of(dict.fromkeys(map(str, row["answers"]), 0), _LONGEST_ANSWERS))]
    return {
        "answers": shown,
        "answers_in_all": len(row["answers"]) if len(shown) < len(row["answers"]) else None,
        "confidence": row["confidence"],
        "reading": row["reading"],
        "sparql": row["sparql"] if len(row["sparql"]) <= _LONGEST_ANSWERS else None,
    }


def _facts(retriever: Retriever, rows: Iterable[Mapping[str, Any]]) -> list[answers.Fact]:
    return [answers.Fact.of(row, with_kg=len(retriever.graphs) > 1) for row in rows]


def _in_brief(schema: Mapping[str, Any]) -> dict[str, Any]:
    return {name: answers.Relation(**each).model_dump() for name, each in islice(schema.items(), 2 * _RELATIONS)}


def _commonest(relations: Mapping[str, int]) -> dict[str, int]:
    return answers.first_of(dict(islice(relations.items(), _RELATIONS)))


def _more(total: int, end: int, things: str) -> str | None:
    return f"{total - end:,} more {things} follow. Call again with start={end}." if end < total else None


def _said(*notes: str | bool | None) -> str | None:
    return " ".join(note for note in notes if isinstance(note, str)) or None
