"""How long cells will take, from a few timed steps of each kind of model. Faults of the data show here too."""

import time
from collections.abc import Sequence
from itertools import cycle

import pyarrow.parquet as pq

from kgnli.io.errors import InputError
from kgnli.io.hashes import hash_value
from kgnli.nli.options import TrainingOptions
from kgnli.nli.run import start
from kgnli.pipeline.grid import Cell
from kgnli.pipeline.stages.train import materials
from kgnli.pipeline.workspace import Workspace

_SAME_SPEED = {"seed", "knowledge", "dropout", "dropout_rate", "lr", "epochs", "patience", "train_share"}
_SAMPLED_PAIRS = 2000
_TIMED_SECONDS = 2
_SCORING_OVER_TRAINING = 1 / 3  # A forward pass without the backward one.
_START_SECONDS = 15  # Of DVC and the imports.


def seconds_for(workspace: Workspace, cells: Sequence[Cell]) -> float:
    """If no run stops early."""
    paces: dict[str, float] = {}
    total = 0.0
    for cell in cells:
        run = cell.run.options
        files = workspace.splits("retrieve", cell.run.retrieval)
        _check_labels(workspace, cell)
        total += _START_SECONDS
        if not isinstance(run, TrainingOptions):
            continue
        rows = {name: pq.read_metadata(file).num_rows for name, file in files.items()}
        shape = hash_value([run.model_dump(exclude=_SAME_SPEED), run.condition.reads_facts, cell.run.retrieval])
        if shape not in paces:
            paces[shape] = _seconds_per_pair(workspace, cell, type(run), min(1, _SAMPLED_PAIRS / rows["train"]))
        scored = run.epochs * rows.get("dev", 0) + rows.get("test", 0)
        scored += sum(pq.read_metadata(workspace.splits("data", name)["test"]).num_rows for name in cell.tests)
        trained = run.epochs * rows["train"] * run.train_share
        total += paces[shape] * (trained + scored * _SCORING_OVER_TRAINING)
    return total


def _seconds_per_pair(workspace: Workspace, cell: Cell, kind: type[TrainingOptions], share: float) -> float:
    planned = workspace.plan("cell", cell.name)["options"]
    located = {"encoder": workspace.model(planned["encoder"])} if "encoder" in planned else {}
    located |= {"word_vectors": str(workspace.root / planned["word_vectors"])} if planned.get("word_vectors") else {}
    options = kind(**planned | located | {"train_share": share, "epochs": 1000})
    train = workspace.splits("retrieve", cell.run.retrieval)["train"]
    trainer, splits = start(options, {"train": train}, *materials(workspace, cell.run.retrieval, options))
    batches = cycle(list(splits["train"].batches(0, trainer.model.sort_key)))
    trainer.step(next(batches))  # The first allocates.
    began = time.perf_counter()
    pairs = 0
    while time.perf_counter() - began < _TIMED_SECONDS or pairs < 4 * options.batch_size:
        batch = next(batches)
        trainer.step(batch)
        pairs += len(batch)
    return (time.perf_counter() - began) / pairs


def _check_labels(workspace: Workspace, cell: Cell) -> None:
    def labels(dataset: str, split: str) -> set[str]:
        column = pq.read_table(workspace.splits("data", dataset)[split], columns=["label"])["label"]
        return set(column.drop_null().unique().to_pylist())

    own = workspace.params.retrievals[cell.run.retrieval].dataset
    known = labels(own, "train")
    for dataset in cell.tests:
        asked = labels(dataset, "test")
        if not asked or asked - known:
            found = f"the label '{min(asked - known)}', which '{own}' never trains on" if asked else "no labels"
            raise InputError(f"the test set '{dataset}' has {found}", "Take it out of that grid's `tests`.")
