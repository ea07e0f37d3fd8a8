"""The routes that read stored examples and runs."""

from typing import Annotated, Any

import numpy as np
import pyarrow.compute as pc
from fastapi import APIRouter, Query

from kgnli.inspection.figure import drawn
from kgnli.inspection.pages import Filter, Mask
from kgnli.io.errors import InputError, excerpt
from kgnli.retrieval.facts import SIDES
from kgnli.service.backend import Backend
from kgnli.service.bodies import Answer, Place, Size, Text
from kgnli.service.bounds import bounded, share_of
from kgnli.service.refusals import Refusal
from kgnli.service.served import Retrieval, Run


def routes(backend: Backend) -> APIRouter:
    router = APIRouter(prefix="/v1")
    served = backend.served

    @router.get("/retrievals")
    def retrievals() -> Answer:
        return {"retrievals": list(map(_about_retrieval, served.retrievals().values()))}

    @router.get("/runs")
    def runs() -> Answer:
        return {"runs": list(map(_about_run, served.runs().values()))}

    @router.get("/retrievals/{name}/{split}")
    def examples(
        name: str,
        split: str,
        q: Annotated[Text, Query(description="An id, or pieces of text that the pair must all hold.")] = "",
        label: Text = "",
        relation: Text = "",
        no_facts: bool = False,
        right: Annotated[Text, Query(description="A run that got the pair right.")] = "",
        wrong: Annotated[Text, Query(description="A run that got the pair wrong.")] = "",
        start: Annotated[Place, Query(description="The first row to consider.")] = 0,
        backwards: Annotated[bool, Query(description="Give the last matches before `start`.")] = False,
        limit: Size = 25,
        count: Annotated[bool, Query(description="Add `matches`, for which the whole split is read.")] = False,
    ) -> Answer:
        """A page of examples. For the next, give the last one's `row` plus 1 as `start`."""
        retrieval = served.retrieval(name)
        file = retrieval.split(split)
        among = [judged(retrieval, split, run, is_right) for run, is_right in ((right, True), (wrong, False)) if run]
        wanted = Filter(q, label, relation, no_facts, among)
        page = file.page(wanted, start, limit, backwards) | {"rows": len(file), **file.commonest}
        return page | ({"matches": file.count(wanted)} if count else {})

    @router.get("/retrievals/{name}/{split}/example")
    def example_by_id(
        name: str,
        split: str,
        wanted: Annotated[Text, Query(alias="id")],
        row: Annotated[Place | None, Query(description="Which one, if several rows have this id.")] = None,
    ) -> Answer:
        """As by its row, but the same pair when the data changes."""
        file = served.retrieval(name).split(split)
        rows = file.rows_with_id(wanted)
        if not rows:
            near = ", ".join(map(excerpt, file.nearest_ids(wanted)))
            cause = f"the split '{split}' has no example {excerpt(wanted)}"
            raise Refusal(404, InputError(cause, near and f"The nearest ids are {near}."))
        return example(name, split, row if row is not None and row in rows else rows[0])

    @router.get("/retrievals/{name}/{split}/{row}")
    def example(name: str, split: str, row: int) -> Answer:
        """One row of the parquet, with its graph and each run's stored prediction."""
        retrieval = served.retrieval(name)
        file = retrieval.split(split)
        if not 0 <= row < len(file):
            raise Refusal(404, InputError(f"there is no such row; this split has {len(file):,}, from 0"))
        found = file.row(row)
        predictions = {}
        for run in served.runs().values():
            table = served.predictions(run, retrieval, split)
            if table is not None:
                stored = table.slice(row, 1).to_pylist()[0]
                if all(stored[side] == found[side] for side in SIDES):
                    predictions[run.name] = {key: _plain(stored, key) for key in ("prediction", "probabilities")}
        found = bounded({key: _plain(found, key) for key in found}, share_of(1))
        return {"row": row, "example": found, "graph": drawn(found), "predictions": predictions}

    def judged(retrieval: Retrieval, split: str, run: str, is_right: bool) -> Mask:
        table = served.predictions(served.run(run), retrieval, split)
        if table is None:
            raise InputError(f"the run '{run}' has no predictions for this split", "Choose its dev or test split.")
        return np.asarray(
            (pc.equal if is_right else pc.not_equal)(table["label"], table["prediction"]).fill_null(False)
        )

    return router


def _plain(row: Answer, key: str) -> Any:
    """Arrow gives a map as a list of pairs."""
    return dict(row[key]) if key == "probabilities" else row[key]


def _about_retrieval(retrieval: Retrieval) -> Answer:
    params = retrieval.metadata.get("params", {})
    return {
        "name": retrieval.name,
        "dataset": retrieval.dataset,
        "kgs": retrieval.kgs,
        **{key: params.get(key) for key in ("method", "k", "hops", "reranker", "min_relevance")},
        "splits": {split: len(file) for split, file in retrieval.splits.items()},
    }


def _about_run(run: Run) -> Answer:
    return {
        **{key: getattr(run, key) for key in ("name", "retrieval", "dataset")},
        **{key: run.record["options"].get(key) for key in ("model", "knowledge")},
        **{key: run.record[key] for key in ("labels", "metrics")},
    }
