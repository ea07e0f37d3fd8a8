"""Prediction from Python."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from kgnli.embeddings.hardware import Device
from kgnli.inputs import read_pairs
from kgnli.io.atomic import atomic_file
from kgnli.io.errors import InputError
from kgnli.io.progress import progress
from kgnli.nli.effects import EFFECTS, effects
from kgnli.nli.examples import examples_of, shuffler
from kgnli.nli.models.base import Model
from kgnli.nli.pairs import Pairs
from kgnli.nli.predictions import probabilities, with_predictions
from kgnli.pipeline.workspace import Workspace
from kgnli.retrieval.augmented.schema import KNOWLEDGE, PAIR_COLUMNS
from kgnli.retrieval.engine import Engine, pairs_of
from kgnli.retrieval.execution.executor import Executor
from kgnli.retrieval.execution.writer import BATCH_ROWS, augmented, write_batches
from kgnli.runs import open_run


class Classifier:
    """A trained run. It retrieves for new text with the KGs and params that it was trained with."""

    def __init__(self, model: Model, engine: Engine | None) -> None:
        self._model, self._engine = model, engine
        self.labels: list[str] = model.labels

    @classmethod
    def load(cls, run: str | os.PathLike[str], device: Device = "auto") -> "Classifier":
        """`run` is a name in the current workspace, or the path of a run's folder, `WORKSPACE/out/train/NAME`."""
        return cls(*open_run(_find(run), device))

    def predict(self, pairs: Any, explain: bool = False, **options: Any) -> Any:
        """A DataFrame as `Retriever.augment` gives, with `prediction` and `probabilities`. Labels are not used.

        With `explain`, the column `effects` says how much each fact moved the prediction.
        """
        return pa.Table.from_batches(self._predictions(read_pairs(pairs, **options), explain)).to_pandas(
            maps_as_pydicts="strict"
        )

    def write(self, pairs: Any, path: str | os.PathLike[str], explain: bool = False, **options: Any) -> dict[str, int]:
        """As `predict`, but streamed into a parquet file. Returns how often each label was predicted."""
        counts = dict.fromkeys(self.labels, 0)
        with atomic_file(Path(path)) as scratch:
            for batch in write_batches(self._predictions(read_pairs(pairs, **options), explain), scratch):
                for label in batch["prediction"].to_pylist():
                    counts[label] += 1
        return counts

    def _predictions(self, pairs: Pairs, explain: bool) -> Iterator[pa.RecordBatch]:
        options = self._model.options
        if explain and not (options.has("facts") and options.reads_facts):
            raise InputError("this run reads no single facts, so none can explain it", "Leave `explain` out.")
        per_side = bool(self._engine and self._engine.options.method == "heuristic")
        for batch in self._with_facts(pairs):
            examples = examples_of(batch, options, per_side)
            if options.knowledge == "shuffled":
                examples = list(map(shuffler(examples, options.seed), examples))
            batch = with_predictions(batch, self.labels, probabilities(self._model, examples))
            if explain:
                batch = batch.append_column(
                    EFFECTS, pa.array([effects(self._model, each) for each in examples], EFFECTS.type)
                )
            yield batch

    def _with_facts(self, pairs: Pairs) -> Iterator[pa.RecordBatch]:
        if self._engine:
            executor = Executor(self._engine)
            executor.prepare(map(pairs_of, pairs.batches(BATCH_ROWS)), pairs.count)
            yield from augmented(executor, pairs.batches(BATCH_ROWS), pairs.count)
            return
        with progress("Predicting", pairs.count, "pairs") as bar:
            for batch in pairs.batches(BATCH_ROWS):
                yield batch.add_column(len(PAIR_COLUMNS), KNOWLEDGE, pa.array([[]] * len(batch), KNOWLEDGE.type))
                bar.update(len(batch))


def _find(run: str | os.PathLike[str]) -> Path:
    if not isinstance(run, str) or os.sep in run or Path(run, "model.json").exists():
        return Path(run)
    workspace = Workspace.current()
    if not workspace.out("train", run).exists():
        workspace.params.entry("runs", run)
        raise InputError(f"the run '{run}' has not been trained", "Run `dvc repro`.")
    return workspace.out("train", run)
