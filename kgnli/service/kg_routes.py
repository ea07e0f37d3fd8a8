"""The routes that describe KGs and their entities."""

import threading
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

import numpy as np
from fastapi import APIRouter, Query

from kgnli.inspection.type_graph import type_graph
from kgnli.inspection.type_table import NAME, UNTYPED, TypeTable
from kgnli.io.errors import InputError, excerpt
from kgnli.kg.arrays import Ids
from kgnli.kg.statistics import describe
from kgnli.kg.store import Graph
from kgnli.kg.text import relation_key
from kgnli.kg.union import GraphUnion
from kgnli.retrieval.engine import pairs_of
from kgnli.retrieval.entities import Entities
from kgnli.retrieval.evaluation.coverage import Coverage
from kgnli.retrieval.facts import SIDES
from kgnli.service.backend import Backend
from kgnli.service.bodies import Answer, Place, Size, Text
from kgnli.service.refusals import Refusal, not_found
from kgnli.service.served import Retrieval

KGs = Annotated[list[Text] | None, Query(description="The KGs to look in. The default is all.")]

T = TypeVar("T")

_LISTED = 30
_MOST_VIEWS = 16


def routes(backend: Backend) -> APIRouter:
    router = APIRouter(prefix="/v1")
    served = backend.served
    coverages: dict[tuple[str, str], tuple[object, Answer]] = {}
    views: dict[tuple[Graph, str | None], Any] = {}
    measuring = threading.Lock()

    @router.get("/kgs")
    def kgs() -> Answer:
        keys = ("facts", "concepts", "format", "language", "licence")
        listed = served.kgs().items()
        found = [{"name": name} | {key: graph.manifest[key] for key in keys} for name, graph in listed]
        return {"kgs": found, "tools": list(backend.tools)}

    @router.get("/kgs/{name}")
    def statistics(name: str) -> Answer:
        """As `kgnli kg stats`, without the coverage."""
        return describe(served.kg(name), _LISTED)

    @router.get("/kgs/{name}/schema")
    def schema(name: str) -> Answer:
        """The types, laid out for a picture, and how many facts of each relation join them."""
        return kept(served.kg(name), None, type_graph)

    @router.get("/kgs/{name}/entities")
    def of_type(
        name: str,
        kind: Annotated[Text, Query(alias="type", description=f"`{UNTYPED}` stands for no type.")] = UNTYPED,
        sort: Annotated[Text, Query(description="A column. The default is the name.")] = NAME,
        descending: bool = False,
        column: Annotated[Text, Query(description="The one to filter by. The default is the name.")] = NAME,
        value: Annotated[Text, Query(description="Text that it must hold, or a comparison such as `> 5`.")] = "",
        start: Place = 0,
        limit: Size = 25,
    ) -> Answer:
        """A page of a type's entities, with their commonest properties."""
        graph = served.kg(name)
        if kind not in (*graph.schema.types, UNTYPED):
            raise not_found("type", kind, graph.schema.types)
        table = kept(graph, kind, lambda graph: TypeTable(graph, kind))
        return table.page(start, limit, sort, descending, column, value)

    def kept(graph: Graph, key: str | None, make: Callable[[Graph], T]) -> T:
        """For as long as the graph is served."""
        for gone in [each for each in views if each[0] not in served.kgs().values()] + list(views)[:-_MOST_VIEWS]:
            views.pop(gone, None)
        found: T = views.get((graph, key)) or views.setdefault((graph, key), make(graph))
        return found

    @router.get("/kgs/{name}/coverage")
    def coverage(name: str) -> Answer:
        """How much of each data set's language the KG knows. The first answer reads every pair."""
        graph = served.kg(name)
        datasets = {each.dataset: each for each in served.retrievals().values() if each.dataset}
        with measuring:
            for dataset, retrieval in datasets.items():
                if coverages.get((name, dataset), [None])[0] != (inputs := (graph, *retrieval.splits.values())):
                    coverages[name, dataset] = inputs, _coverage(graph, retrieval)
        return {"coverage": {dataset: coverages[name, dataset][1] for dataset in datasets}}

    @router.get("/entities")
    async def search(q: Text, kg: KGs = None, limit: Size = 10) -> Answer:
        """Entities by a name, an alias or a part of a name; failing that, the nearest."""

        def find(entities: Entities) -> Answer:
            return {"entities": [entities.describe(each) for each in entities.search(q, limit)]}

        return await among(kg, find)

    @router.get("/entity")
    async def entity(
        name: Annotated[Text, Query(description="A name, an alias or an id.")],
        identifier: Annotated[Text, Query(alias="id", description="Which one, if several have the name.")] = "",
        kg: KGs = None,
        relation: Annotated[Text | None, Query(description="Only this one.")] = None,
        start: Annotated[Place, Query(description="Of each relation's facts, how many to pass over.")] = 0,
        limit: Annotated[Size, Query(description="Of each relation's facts.")] = 10,
    ) -> Answer:
        """What is known of it, and `by_relation`: the facts of its 30 commonest relations, the heaviest first."""

        def find(entities: Entities) -> Answer:
            found = entities.identified(name, identifier)
            if not found:
                near = ", ".join(f"'{entities.name_of(each)}'" for each in entities.search(name, 5))
                remedy = f"The nearest names are {near}." if near else ""
                raise Refusal(404, InputError(f"there is no entity {excerpt(name)}", remedy))
            by_relation = entities.by_relation(found[0])
            by_key = {relation_key(each): facts for each, facts in by_relation.items()}
            groups = []
            for each in [relation] if relation else list(by_relation)[:_LISTED]:
                facts = by_key.get(relation_key(each), np.empty(0, np.int64))
                groups.append(
                    {
                        "relation": each,
                        "total": len(facts),
                        "facts": _facts(entities.graphs, facts[start : start + limit]),
                    }
                )
            others = list(map(entities.name_of, found[1:_LISTED]))
            namesakes = list(map(entities.describe, entities.namesakes(found[0])))
            return entities.describe(found[0]) | {"by_relation": groups, "others": others, "namesakes": namesakes}

        return await among(kg, find)

    async def among(names: list[str] | None, find: Callable[[Entities], Answer]) -> Answer:
        graphs = list(map(served.kg, dict.fromkeys(names or served.kgs() or [""])))
        return await backend.scheduler.call(backend.models.entities(graphs), lambda each: find(each.entities))

    return router


def _facts(graphs: GraphUnion, ids: Ids) -> list[Answer]:
    """With whether each gives a value, and which of its attributes are qualifiers."""
    ordered = np.sort(ids)
    qualifiers = (each for graph, rows in graphs.by_graph(ordered) for each in graph.qualifiers(rows))
    of_fact = dict(zip(ordered.tolist(), qualifiers, strict=True))
    listed = zip(ids.tolist(), graphs.facts(ids).to_pylist(), strict=True)
    return [fact | {"is_value": bool(graphs.is_literal[at]), "qualifiers": of_fact[at]} for at, fact in listed]


def _coverage(graph: Graph, retrieval: Retrieval) -> Answer:
    groups = (file.group(at, list(SIDES)) for file in retrieval.splits.values() for at in range(file.groups))
    return Coverage(graph).measure((pair for rows in groups for pair in pairs_of(rows)), _LISTED)
