"""One run of a study: trained as any other, and scored on the study's further test sets too."""

import tempfile
from pathlib import Path

import pyarrow.parquet as pq

from kgio.atomic import atomic_folder
from nli.options import RunOptions
from nli.study.outcomes import add_links
from pipeline.stages import inputs
from pipeline.stages.train import train_planned
from pipeline.workspace import Workspace
from retrieval.augmenting import write_augmented
from retrieval.engine import pairs_of


def run(workspace: Workspace, name: str) -> None:
    plan = workspace.plan("cell", name)
    options, files = RunOptions(**plan["options"]), workspace.splits("retrieve", plan["retrieval"])
    with atomic_folder(workspace.out("cell", name)) as folder, tempfile.TemporaryDirectory(dir=folder) as scratch:
        for dataset in plan["tests"]:
            source, augmented = workspace.splits("data", dataset)["test"], Path(scratch, f"{dataset}.parquet")
            total = pq.read_metadata(source).num_rows
            with inputs.crew(workspace, plan["retrieval"], plan["retrieving"]) as crew:
                crew.prepare(map(pairs_of, inputs.batches(source)), total)
                write_augmented(crew, inputs.batches(source), total, augmented)
            files[f"test-{dataset}"] = augmented
        train_planned(workspace, name, plan, files, folder)
        for split in files.keys() - {"train"} if options.reads_facts and options.knowledge == "retrieved" else ():
            add_links(folder / f"{split}.parquet", files[split], options.k)
