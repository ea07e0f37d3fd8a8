"""The facts that a retrieval's data can reach, encoded into a FAISS index."""

import pyarrow.parquet as pq

from kgio.atomic import atomic_folder, write_json
from kgio.progress import log
from pipeline.stages import inputs
from pipeline.workspace import Workspace
from retrieval.engine import pairs_of


def run(workspace: Workspace, name: str) -> None:
    plan = workspace.plan("index", name)
    with atomic_folder(workspace.out("index", name)) as folder:
        if not plan:
            write_json(folder / "unused.json", {})
            return
        files = workspace.splits("data", plan["dataset"]).values()
        total = sum(pq.read_metadata(file).num_rows for file in files)
        with inputs.crew(workspace, name, plan) as crew:
            crew.prepare(map(pairs_of, inputs.batches(*files, columns=["premise", "hypothesis"])), total)
        vectors = crew.engine.method.vectors
        vectors.save(folder)
    counts = (f"{count:,}" for count in (len(vectors.index), len(crew.engine.graphs), vectors.encoded))
    log.info("%s: indexed the %s reachable facts of %s; encoded %s", name, *counts)
