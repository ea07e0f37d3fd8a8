"""The facts that a retrieval's data can reach, encoded into a FAISS index."""

import pyarrow.parquet as pq

from kgnli.io.atomic import atomic_folder, write_json
from kgnli.io.progress import log
from kgnli.pipeline.stages import inputs
from kgnli.pipeline.workspace import Workspace
from kgnli.retrieval.augmented.choices import queries_of


def run(workspace: Workspace, name: str) -> None:
    plan = workspace.plan("index", name)
    with atomic_folder(workspace.out("index", name)) as folder:
        if not plan:
            write_json(folder / "unused.json", {})
            return
        files = workspace.splits("data", plan["dataset"]).values()
        total = sum(pq.read_metadata(file).num_rows for file in files)
        with inputs.executor(workspace, name, plan) as executor:
            executor.prepare(map(queries_of, inputs.batches(*files)), total)
        vectors = executor.engine.method.vectors
        vectors.save(folder)
    counts = (f"{count:,}" for count in (len(vectors.index), len(executor.engine.graphs), vectors.encoded))
    log.info("%s: indexed the %s reachable facts of %s; encoded %s", name, *counts)
