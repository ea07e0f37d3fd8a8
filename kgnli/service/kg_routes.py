"""The routes that describe KGs and their entities."""

import threading
from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Query

from kgnli.io.errors import InputError, excerpt
from kgnli.kg.statistics import describe
from kgnli.kg.store import Graph
from kgnli.retrieval.engine import pairs_of
from kgnli.retrieval.entities import Entities
from kgnli.retrieval.evaluation.coverage import Coverage
from kgnli.retrieval.facts import SIDES
from kgnli.service.backend import Backend
from kgnli.service.bodies import Answer, Place, Size, Text
from kgnli.service.refusals import Refusal
from kgnli.service.served import Retrieval

KGs = Annotated[list[Text] | None, Query(description="The KGs to look in. The default is all.")]

_LISTED = 30


def routes(backend: Backend) -> APIRouter:
    router = APIRouter(prefix="/v1")
    served = backend.served
    coverages: dict[tuple[str, str], tuple[object, Answer]] = {}
    measuring = threading.Lock()

    @router.get("/kgs")
    def kgs() -> Answer:
        keys = ("facts", "concepts", "format", "language", "licence")
        listed = served.kgs().items()
        return {"kgs": [{"name": name} | {key: graph.manifest[key] for key in keys} for name, graph in listed]}

    @router.get("/kgs/{name}")
    def statistics(name: str) -> Answer:
        """As `kgnli kg stats`, without the coverage."""
        return describe(served.kg(name), _LISTED)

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
        kg: KGs = None,
        relation: Annotated[Text | None, Query(description="Only this one.")] = None,
        start: Annotated[Place, Query(description="Of each relation's facts, how many to pass over.")] = 0,
        limit: Annotated[Size, Query(description="Of each relation's facts.")] = 10,
    ) -> Answer:
        """What is known of it, and `by_relation`: the facts of its 30 commonest relations, the heaviest first."""

        def find(entities: Entities) -> Answer:
            found = entities.named(name)
            if not found:
                near = ", ".join(f"'{entities.name_of(each)}'" for each in entities.search(name, 5))
                remedy = f"The nearest names are {near}." if near else ""
                raise Refusal(404, InputError(f"there is no entity {excerpt(name)}", remedy))
            about = entities.describe(found[0])
            groups = []
            for each in [relation] if relation else list(about["relations"])[:_LISTED]:
                facts = entities.facts_of(found[0], each)
                page = entities.graphs.facts(facts[start : start + limit]).to_pylist()
                groups.append({"relation": each, "total": len(facts), "facts": page})
            return about | {"by_relation": groups, "others": list(map(entities.name_of, found[1:_LISTED]))}

        return await among(kg, find)

    async def among(names: list[str] | None, find: Callable[[Entities], Answer]) -> Answer:
        graphs = list(map(served.kg, dict.fromkeys(names or served.kgs() or [""])))
        return await backend.scheduler.call(backend.models.entities(graphs), lambda each: find(each.entities))

    return router


def _coverage(graph: Graph, retrieval: Retrieval) -> Answer:
    groups = (file.group(at, list(SIDES)) for file in retrieval.splits.values() for at in range(file.groups))
    return Coverage(graph).measure((pair for rows in groups for pair in pairs_of(rows)), _LISTED)
