"""One run of a study: trained as any other, and scored on the study's further test sets too."""

from functools import partial
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from kgnli.io.atomic import atomic_file, atomic_folder
from kgnli.io.hashes import hash_value
from kgnli.nli.models.registry import run_options
from kgnli.nli.study.outcomes import with_links
from kgnli.pipeline.stages import inputs
from kgnli.pipeline.stages.train import train_planned
from kgnli.pipeline.workspace import Workspace
from kgnli.retrieval.augmented.choices import queries_of
from kgnli.retrieval.execution.writer import write_augmented


def run(workspace: Workspace, name: str) -> None:
    plan = workspace.plan("cell", name)
    condition = run_options(**plan["options"]).condition
    files = workspace.splits("retrieve", plan["retrieval"])
    files |= {f"test-{dataset}": _retrieved(workspace, plan, dataset) for dataset in plan["tests"]}
    hooks: dict[str, Any] = (
        {"annotate": partial(with_links, k=condition.k)} if condition.knowledge == "retrieved" else {}
    )
    with atomic_folder(workspace.out("cell", name)) as folder:
        train_planned(workspace, name, plan, files, folder, **hooks)


def _retrieved(workspace: Workspace, plan: dict[str, Any], dataset: str) -> Path:
    """A further test set with its facts. The first cell to need it writes it, under a name that only equal work has."""
    key = hash_value([plan["retrieving"], plan["tests"][dataset]])[:32]
    path = workspace.out("tests", plan["retrieval"]) / dataset / f"{key}.parquet"
    if not path.exists():
        for outdated in path.parent.glob("*.parquet"):
            outdated.unlink(missing_ok=True)
        source = workspace.splits("data", dataset)["test"]
        total = pq.read_metadata(source).num_rows
        with (
            inputs.executor(workspace, plan["retrieval"], plan["retrieving"]) as executor,
            atomic_file(path) as scratch,
        ):
            executor.prepare(map(queries_of, inputs.batches(source)), total)
            write_augmented(executor, inputs.batches(source), total, scratch)
    return path
