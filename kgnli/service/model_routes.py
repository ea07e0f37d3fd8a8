"""The routes that run a model."""

from functools import partial
from typing import Any

from fastapi import APIRouter
from fastapi.responses import JSONResponse
from starlette.concurrency import run_in_threadpool

from kgnli.inspection.figure import drawn
from kgnli.io.errors import InputError
from kgnli.kg.text import concept_name, relation_key
from kgnli.retrieval.facts import SIDES, Pair
from kgnli.service import bodies
from kgnli.service.batcher import Batcher
from kgnli.service.catalogue import Catalogue, Retrieval
from kgnli.service.models import Models


def routes(catalogue: Catalogue, models: Models, batcher: Batcher) -> APIRouter:
    router = APIRouter(prefix="/v1")

    @router.post("/retrieve", response_model=bodies.Retrieved)
    async def retrieve(body: bodies.Retrieve) -> JSONResponse:
        """Each pair's facts, in order, with the parquet's field names."""
        recipe = models.recipe(catalogue.retrieval(body.retrieval), body.kgs, body.method, body.k)

        def work(pairs: list[Pair]) -> list[dict[str, Any]]:
            rows = models.retrieve(recipe, pairs)
            for pair, row in zip(pairs, rows, strict=True) if body.graph else ():
                row["graph"] = drawn(dict(zip(SIDES, pair, strict=True)) | row)
            return rows

        key = "retrieve", recipe.key, recipe.options.k, body.graph
        return JSONResponse({"results": await batcher.run(key, body.texts, work)})

    @router.post("/predict", response_model=bodies.Predicted)
    async def predict(body: bodies.Predict) -> JSONResponse:
        """A run's label and probabilities for each pair, with the facts that it saw."""
        run = catalogue.run(body.run)
        key, work = (
            ("predict", run.name, run.stamp, body.attention, body.explain),
            partial(models.predict, run, attention=body.attention, explain=body.explain),
        )
        return JSONResponse({"results": await batcher.run(key, body.texts, work)})

    @router.post("/embed", response_model=bodies.Embedded)
    async def embed(body: bodies.Embed) -> JSONResponse:
        """Unit vectors of sentences, and a KG's vectors by name, which are null for a name that has none."""
        if not body.model_fields_set & {"sentences", "entities", "relations"}:
            raise InputError("there is nothing to embed", "Give `sentences`, `entities` or `relations`.")
        if body.kg is not None:
            catalogue.kg(body.kg)
        found = await run_in_threadpool(by_name, body)
        recipe = models.recipe(catalogue.retrieval(body.retrieval), method="contextual")
        sentences = await batcher.run(("embed", recipe.key), body.sentences, partial(models.embed, recipe))
        return JSONResponse({"sentences": sentences, **found})

    def by_name(body: bodies.Embed) -> dict[str, list[Any]]:
        found: dict[str, list[Any]] = {"entities": [], "relations": []}
        if body.entities or body.relations:
            retrieval = embedded(body)
            entities, relations = (catalogue.vectors(retrieval.name, kind) for kind in found)
            by_key = {relation_key(name): vector for name, vector in relations.items()}
            found["entities"] = [entities.get(concept_name(name)) for name in body.entities]
            found["relations"] = [relations.get(name, by_key.get(relation_key(name))) for name in body.relations]
        return {kind: [None if each is None else each.tolist() for each in vectors] for kind, vectors in found.items()}

    def embedded(body: bodies.Embed) -> Retrieval:
        choices = catalogue.retrievals().values() if body.retrieval is None else [catalogue.retrieval(body.retrieval)]
        for retrieval in choices:
            if body.kg in (None, *retrieval.kgs) and catalogue.vectors(retrieval.name, "entities"):
                return retrieval
        raise InputError("no such vectors have been built", "Set `embed: true` for a retrieval, and run `dvc repro`.")

    return router
