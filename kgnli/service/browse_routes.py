"""The routes that read what has been built."""

import threading
from typing import Annotated, Any

import numpy as np
import pyarrow.compute as pc
from fastapi import APIRouter, Query

from kgnli.inspection.figure import drawn
from kgnli.inspection.pages import Filter, Mask
from kgnli.io.errors import InputError
from kgnli.kg.statistics import describe, neighbours
from kgnli.kg.store import Graph
from kgnli.kg.text import concept_name
from kgnli.retrieval.engine import pairs_of
from kgnli.retrieval.evaluation.coverage import Coverage
from kgnli.retrieval.facts import SIDES
from kgnli.service.bodies import Text
from kgnli.service.catalogue import Catalogue, Retrieval, Run
from kgnli.service.errors import Refusal

Place = Annotated[int, Query(ge=0, lt=2**53)]
Size = Annotated[int, Query(ge=1, le=200)]
Answer = dict[str, Any]

_LISTED = 30


def routes(catalogue: Catalogue) -> APIRouter:
    router = APIRouter(prefix="/v1")
    coverages: dict[tuple[str, str], tuple[object, Answer]] = {}
    measuring = threading.Lock()

    @router.get("/kgs")
    def kgs() -> Answer:
        keys = ("facts", "concepts", "format", "language", "licence")
        listed = catalogue.kgs().items()
        return {"kgs": [{"name": name} | {key: graph.manifest[key] for key in keys} for name, graph in listed]}

    @router.get("/kgs/{name}")
    def statistics(name: str) -> Answer:
        """As `kgnli kg stats`, without the coverage."""
        return describe(catalogue.kg(name), _LISTED)

    @router.get("/kgs/{name}/coverage")
    def coverage(name: str) -> Answer:
        """How much of each data set's language the KG knows. The first answer reads every pair."""
        graph, datasets = catalogue.kg(name), {each.dataset: each for each in catalogue.retrievals().values()}
        with measuring:
            for dataset, retrieval in datasets.items():
                if coverages.get((name, dataset), [None])[0] != (inputs := (graph, *retrieval.splits.values())):
                    coverages[name, dataset] = inputs, _coverage(graph, retrieval)
        return {"coverage": {dataset: coverages[name, dataset][1] for dataset in datasets}}

    @router.get("/kgs/{name}/neighbours")
    def around(name: str, concept: Text, start: Place = 0, limit: Size = 50) -> Answer:
        """The triples with this concept at either end, the heaviest first."""
        graph, concept = catalogue.kg(name), concept_name(concept)
        rows = neighbours(graph, concept)
        return {"concept": concept, "total": len(rows), "facts": graph.facts(rows[start : start + limit]).to_pylist()}

    @router.get("/retrievals")
    def retrievals() -> Answer:
        return {"retrievals": list(map(_about_retrieval, catalogue.retrievals().values()))}

    @router.get("/runs")
    def runs() -> Answer:
        return {"runs": list(map(_about_run, catalogue.runs().values()))}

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
    ) -> Answer:
        """A page of examples. For the next, give the last one's `row` plus 1 as `start`."""
        retrieval = catalogue.retrieval(name)
        file = retrieval.split(split)
        among = [judged(retrieval, split, run, is_right) for run, is_right in ((right, True), (wrong, False)) if run]
        page = file.page(Filter(q, label, relation, no_facts, among), start, limit, backwards)
        return page | {"rows": len(file), **file.commonest}

    @router.get("/retrievals/{name}/{split}/{row}")
    def example(name: str, split: str, row: int) -> Answer:
        """One row of the parquet, with its graph and each run's stored prediction."""
        retrieval = catalogue.retrieval(name)
        file = retrieval.split(split)
        if not 0 <= row < len(file):
            raise Refusal(404, InputError(f"there is no such row; this split has {len(file):,}, from 0"))
        found, predictions = file.row(row), {}
        for run in catalogue.runs().values():
            if (table := catalogue.predictions(run, retrieval, split)) is not None:
                stored = table.slice(row, 1).to_pylist()[0]
                if all(stored[side] == found[side] for side in SIDES):
                    predictions[run.name] = {key: _plain(stored, key) for key in ("prediction", "probabilities")}
        found = {key: _plain(found, key) for key in found}
        return {"example": found, "graph": drawn(found), "predictions": predictions}

    def judged(retrieval: Retrieval, split: str, run: str, is_right: bool) -> Mask:
        table = catalogue.predictions(catalogue.run(run), retrieval, split)
        if table is None:
            raise InputError(f"the run '{run}' has no predictions for this split", "Choose its dev or test split.")
        return np.asarray(
            (pc.equal if is_right else pc.not_equal)(table["label"], table["prediction"]).fill_null(False)
        )

    return router


def _plain(row: Answer, key: str) -> Any:
    """Arrow gives a map as a list of pairs."""
    return dict(row[key]) if key == "probabilities" else row[key]


def _coverage(graph: Graph, retrieval: Retrieval) -> Answer:
    groups = (file.group(at, list(SIDES)) for file in retrieval.splits.values() for at in range(file.groups))
    return Coverage(graph).measure((pair for rows in groups for pair in pairs_of(rows)), _LISTED)


def _about_retrieval(retrieval: Retrieval) -> Answer:
    params = retrieval.metadata.get("params", {})
    return {
        "name": retrieval.name,
        "dataset": retrieval.dataset,
        "kgs": retrieval.kgs,
        **{key: params.get(key) for key in ("method", "k", "hops")},
        "splits": {split: len(file) for split, file in retrieval.splits.items()},
    }


def _about_run(run: Run) -> Answer:
    return {
        **{key: getattr(run, key) for key in ("name", "retrieval", "dataset")},
        **{key: run.record["options"].get(key) for key in ("model", "knowledge")},
        **{key: run.record[key] for key in ("labels", "metrics")},
    }
