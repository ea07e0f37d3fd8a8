"""Prediction from Python."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from kgnli.embeddings.hardware import Device
from kgnli.io.atomic import atomic_file
from kgnli.io.errors import InputError
from kgnli.io.progress import progress
from kgnli.nli.predictions import PairClassifier, warn_of_truncation
from kgnli.nli.predictor import Predictor
from kgnli.retrieval.augmented.choices import queries_of
from kgnli.retrieval.augmented.schema import KNOWLEDGE, PAIR_COLUMNS
from kgnli.retrieval.engine import Engine
from kgnli.retrieval.execution.executor import Executor
from kgnli.retrieval.execution.writer import BATCH_ROWS, augmented, write_batches
from kgnli.retrieval.inputs import read_pairs
from kgnli.retrieval.pairs import Pairs
from kgnli.runs import find_run, open_run


class Classifier:
    """A trained run. It retrieves for new text with the KGs and params that it was trained with."""

    def __init__(self, model: PairClassifier, engine: Engine | None, *stored: Any) -> None:
        self._predictor = Predictor(model, engine, *stored)
        self.labels: list[str] = model.labels

    @classmethod
    def load(cls, run: str | os.PathLike[str], device: Device = "auto") -> "Classifier":
        """`run` is a name in the current workspace, or the path of a run's folder, `WORKSPACE/out/train/NAME`."""
        return cls(*open_run(find_run(run), device))

    def predict(self, pairs: Any, explain: bool = False, **options: Any) -> Any:
        """A DataFrame as `Retriever.augment` gives, with `prediction`, `probabilities` and `truncated`.

        Labels are not used. With `explain`, the column `effects` says how much each fact moved the prediction.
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
        condition = self._predictor.condition
        truncated = 0
        if explain and (condition.form == "concepts" or not condition.reads_facts):
            raise InputError("this run reads no single facts, so none can explain it", "Leave `explain` out.")
        for rows in self._with_facts(pairs):
            batch = self._predictor.columns(rows, explain)
            yield batch
            truncated += batch["truncated"].true_count
        warn_of_truncation(self._predictor.model, truncated, pairs.count)

    def _with_facts(self, pairs: Pairs) -> Iterator[pa.RecordBatch]:
        engine = self._predictor.engine
        if engine:
            executor = Executor(engine)
            executor.prepare(map(queries_of, pairs.batches(BATCH_ROWS)), pairs.count)
            yield from augmented(executor, pairs.batches(BATCH_ROWS), pairs.count)
            return
        with progress("Predicting", pairs.count, "pairs") as bar:
            for batch in pairs.batches(BATCH_ROWS):
                yield batch.add_column(len(PAIR_COLUMNS), KNOWLEDGE, pa.array([[]] * len(batch), KNOWLEDGE.type))
                bar.update(len(batch))
