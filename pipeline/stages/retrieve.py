"""A data set's pairs to the augmented parquet."""

import pyarrow.parquet as pq

from kgio.atomic import atomic_folder, write_json
from kgio.progress import log
from pipeline.stages import inputs
from pipeline.workspace import Workspace
from retrieval.augmenting import summary, write_augmented
from retrieval.engine import Engine
from retrieval.options import RetrievalOptions


def run(workspace: Workspace, name: str) -> None:
    plan = workspace.plan("retrieve", name)
    graphs = inputs.graphs(workspace, plan["kgs"])
    engine = Engine(graphs, RetrievalOptions(**plan["options"]), workspace.out("index", name))
    metrics = {}
    with atomic_folder(workspace.out("retrieve", name)) as folder:
        for split, file in workspace.splits("data", plan["dataset"]).items():
            tally = write_augmented(engine, inputs.batches(file), pq.read_metadata(file).num_rows, folder / file.name)
            metrics[split] = tally.metrics()
            log.info("%s/%s: %s", name, split, summary(metrics[split]))
    write_json(workspace.metrics("retrieve", name), metrics)
