"""The facts that a retrieval's data can reach, encoded into a FAISS index."""

from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from kgnli.io.atomic import atomic_folder
from kgnli.io.progress import log
from kgnli.pipeline.stages import inputs
from kgnli.pipeline.workspace import Workspace
from kgnli.retrieval.augmented.choices import queries_of
from kgnli.retrieval.fitted import FIT
from kgnli.retrieval.options import RetrievalOptions


def run(workspace: Workspace, name: str) -> None:
    plan = workspace.plan("index", name)
    with atomic_folder(workspace.out("index", name)) as folder:
        if plan.get("ranker") == FIT:
            plan["options"]["ranker"] = str(_fit(workspace, name, plan, folder / "ranker"))
        files = workspace.splits("data", plan["dataset"]).values()
        total = sum(pq.read_metadata(file).num_rows for file in files)
        with inputs.executor(workspace, name, plan) as executor, executor.engine.method.saving_cache(folder):
            executor.prepare(map(queries_of, inputs.batches(*files)), total)
        vectors = executor.engine.method.vectors
        vectors.save(folder)
    counts = (f"{count:,}" for count in (len(vectors.index), len(executor.engine.graphs), vectors.encoded))
    log.info("%s: indexed the %s reachable facts of %s; encoded %s", name, *counts)


def _fit(workspace: Workspace, name: str, plan: dict[str, Any], folder: Path) -> Path:
    from kgnli.retrieval.fit.run import fit

    folder.mkdir()
    train = workspace.splits("data", plan["dataset"])["train"]
    graphs = inputs.graphs(workspace, plan["kgs"])
    report = fit(graphs, RetrievalOptions(**plan["options"]), list(inputs.batches(train)), train, folder)
    for method, part in report.items():
        log.info(
            "%s: fitted %s on %d of %d examples; ranker.json has the report",
            name,
            method,
            part["used"],
            part["examples"],
        )
    return folder
