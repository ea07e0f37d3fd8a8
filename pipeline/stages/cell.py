"""One run of a study: trained as any other, and scored on the study's further test sets too."""

import tempfile
from pathlib import Path

import pyarrow.parquet as pq

from kgnli.io.atomic import atomic_folder
from kgnli.nli.options import RunOptions
from kgnli.nli.study.outcomes import add_links
from kgnli.pipeline.stages import inputs
from kgnli.pipeline.stages.train import train_planned
from kgnli.pipeline.workspace import Workspace
from kgnli.retrieval.engine import pairs_of
from kgnli.retrieval.execution.writer import write_augmented


def run(workspace: Workspace, name: str) -> None:
    plan = workspace.plan("cell", name)
    options, files = RunOptions(**plan["options"]), workspace.splits("retrieve", plan["retrieval"])
    with atomic_folder(workspace.out("cell", name)) as folder, tempfile.TemporaryDirectory(dir=folder) as scratch:
        for dataset in plan["tests"]:
            source, augmented = workspace.splits("data", dataset)["test"], Path(scratch, f"{dataset}.parquet")
            total = pq.read_metadata(source).num_rows
            with inputs.executor(workspace, plan["retrieval"], plan["retrieving"]) as executor:
                executor.prepare(map(pairs_of, inputs.batches(source)), total)
                write_augmented(executor, inputs.batches(source), total, augmented)
            files[f"test-{dataset}"] = augmented
        train_planned(workspace, name, plan, files, folder)
        for split in files.keys() - {"train"} if options.reads_facts and options.knowledge == "retrieved" else ():
            add_links(folder / f"{split}.parquet", files[split], options.k)
