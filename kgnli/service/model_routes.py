"""The routes that run a model."""

from typing import Any

from fastapi import APIRouter, Response
from pydantic_core import to_json
from starlette.concurrency import run_in_threadpool

from kgnli.inspection.figure import drawn
from kgnli.io.errors import InputError
from kgnli.kg.text import concept_name, relation_key
from kgnli.retrieval.facts import SIDES, Pair
from kgnli.retriever import Retriever
from kgnli.service import bodies
from kgnli.service.backend import Backend
from kgnli.service.bounds import bounded, bounded_rows, share_of
from kgnli.service.scheduler import is_long
from kgnli.service.served import Retrieval

_SUGGESTED = 4


def routes(backend: Backend) -> APIRouter:
    router = APIRouter(prefix="/v1")
    served = backend.served
    models = backend.models
    scheduler = backend.scheduler

    @router.post("/retrieve", response_model=bodies.Retrieved)
    async def retrieve(body: bodies.Retrieve) -> Response:
        """Each pair's facts, in order, with the parquet's field names."""
        recipe = served.recipe(body.retrieval, body.kgs, body.method)
        texts = body.texts
        share = share_of(len(texts))

        def work(retriever: Retriever, pairs: list[Pair]) -> list[bytes]:
            rows = list(bounded_rows(retriever.columns(pairs, body.k), share))
            for pair, row in zip(pairs, rows, strict=True):
                if body.graph:
                    row["graph"] = drawn(dict(zip(SIDES, pair, strict=True)) | row)
                if body.mentions:
                    row["mentions"] = retriever.entities.mentions(pair)
                if body.explanation and row["confidence"] is not None:
                    row["explanation"] = retriever.engine.method.explanation(pair[0])
            return list(map(_encoded, rows))

        key = "retrieve", body.k, body.graph, body.mentions, body.explanation, share
        return _json(results=await scheduler.run(models.retriever(recipe), key, texts, work, is_long(texts)))

    @router.get("/questions")
    async def questions(retrieval: bodies.Text | None = None) -> bodies.Answer:
        """A few that were made from the KG's schema, and that the retrieval answers."""
        model = models.retriever(served.recipe(retrieval))
        return {"questions": await scheduler.call(model, lambda each: each.engine.method.suggestions(_SUGGESTED), True)}

    @router.post("/predict", response_model=bodies.Predicted)
    async def predict(body: bodies.Predict) -> Response:
        """A run's label and probabilities for each pair, with the facts that it saw."""
        run = served.run(body.run)
        texts = body.texts
        share = share_of(len(texts))
        asked = (body.attention, body.explain, body.split)

        def work(predictor: Any, pairs: list[Pair]) -> list[bytes]:
            return [_encoded(bounded(each, share)) for each in predictor.predict(pairs, *asked)]

        return _json(results=await scheduler.run(models.predictor(run), (asked, share), texts, work, is_long(texts)))

    @router.post("/embed", response_model=bodies.Embedded)
    async def embed(body: bodies.Embed) -> Response:
        """Unit vectors of sentences, and a KG's vectors by name, which are null for a name that has none."""
        if not body.model_fields_set & {"sentences", "entities", "relations"}:
            raise InputError("there is nothing to embed", "Give `sentences`, `entities` or `relations`.")
        if body.kg is not None:
            served.kg(body.kg)
        found = await run_in_threadpool(by_name, body)
        model = models.retriever(served.recipe(body.retrieval, method="contextual"))

        def work(retriever: Retriever, sentences: list[str]) -> list[bytes]:
            return list(map(_encoded, retriever.engine.method.vectors.encoder.encode(sentences, 512).tolist()))

        long = is_long([[each] for each in body.sentences])
        return _json(sentences=await scheduler.run(model, "embed", body.sentences, work, long), **found)

    def by_name(body: bodies.Embed) -> dict[str, list[bytes]]:
        found: dict[str, list[Any]] = {"entities": [], "relations": []}
        if body.entities or body.relations:
            retrieval = embedded(body)
            entities, relations = (served.vectors(retrieval.name, kind) for kind in found)
            by_key = {relation_key(name): vector for name, vector in relations.items()}
            found["entities"] = [entities.get(concept_name(name)) for name in body.entities]
            found["relations"] = [relations.get(name, by_key.get(relation_key(name))) for name in body.relations]
        return {
            kind: [_encoded(None if each is None else each.tolist()) for each in vectors]
            for kind, vectors in found.items()
        }

    def embedded(body: bodies.Embed) -> Retrieval:
        choices = served.retrievals().values() if body.retrieval is None else [served.retrieval(body.retrieval)]
        for retrieval in choices:
            if body.kg in (None, *retrieval.kgs) and served.vectors(retrieval.name, "entities"):
                return retrieval
        raise InputError("no such vectors have been built", "Set `embed: true` for a retrieval, and run `dvc repro`.")

    return router


def _encoded(item: object) -> bytes:
    return to_json(item, inf_nan_mode="null")


def _json(**lists: list[bytes]) -> Response:
    """The items come encoded, slice by slice: a large answer encoded here would hold up every other request."""
    members = (b'"%b":[%b]' % (name.encode(), b",".join(items)) for name, items in lists.items())
    return Response(b"{%b}" % b",".join(members), media_type="application/json")
