"""Retrieval from Python."""

import os
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa

from kgnli.embeddings.hardware import resolve_device
from kgnli.embeddings.text.hub import pin, suited_to
from kgnli.graphs import locate
from kgnli.inputs import read_pairs
from kgnli.inspection.graph import to_networkx
from kgnli.io.atomic import atomic_file
from kgnli.nli.pairs import Pairs
from kgnli.retrieval.engine import Engine, pairs_of
from kgnli.retrieval.evaluation.scorer import Scorer, questions_of
from kgnli.retrieval.execution.executor import Executor
from kgnli.retrieval.execution.factory import open_executor
from kgnli.retrieval.execution.writer import BATCH_ROWS, augmented, write_augmented
from kgnli.retrieval.facts import Fact
from kgnli.retrieval.methods.registry import DEFAULT_METHOD
from kgnli.retrieval.options import RetrievalOptions, ScaleOptions


class Retriever:
    """Finds the facts that bear on a premise and a hypothesis.

    `kgs` is one KG or a list; each is a path, a DataFrame, a networkx graph, the name of a KG in the current
    workspace, or a `KG`. `options` are a retrieval's other params, such as `encoder`, `lemmas` or `workers`.
    """

    def __init__(self, kgs: Any, method: str = DEFAULT_METHOD, k: int = 10, **options: Any) -> None:
        given = {name: options.pop(name) for name in ScaleOptions.model_fields if name in options}
        self._scale = ScaleOptions.parse(given)
        parsed = RetrievalOptions.parse({"method": method, "k": k, **options})
        self.sources = locate(kgs)
        parsed = suited_to([source.options.language for source in self.sources], parsed)
        # A large KG takes minutes to read; a wrong name should not wait for it.
        if parsed.needs_encoder:
            pin(parsed.encoder, parsed.revision)
        if parsed.reranker:
            pin(parsed.reranker, parsed.reranker_revision)
        if not self._scale.scheduler and parsed.device == "cuda":
            resolve_device(parsed.device)
        self.graphs, self.options = [source.open() for source in self.sources], parsed

    def query(self, premise: str, hypothesis: str = "") -> list[Fact]:
        """The facts for one pair, best first."""
        return list(map(Fact.from_row, self.row(premise, hypothesis)["knowledge"]))

    def row(self, premise: str, hypothesis: str = "") -> dict[str, Any]:
        """One pair as the augmented parquet would hold it, in plain lists and dicts."""
        return self.engine.rows([(premise, hypothesis or "")])[0]

    def graph(self, premise: str, hypothesis: str = "") -> Any:
        """One pair's triples as a networkx `MultiDiGraph`."""
        return to_networkx(self.row(premise, hypothesis))

    def augment(self, pairs: Any, **options: Any) -> Any:
        """A DataFrame with the augmented parquet's columns.

        `pairs` is a path, a DataFrame, or a list of dicts or of (premise, hypothesis) tuples. `options` say how to read
        it, such as `columns` or `encoding`.
        """
        read = read_pairs(pairs, **options)
        with self._executor() as executor:
            return pa.Table.from_batches(augmented(executor, _prepared(executor, read), read.count)).to_pandas()

    def write(self, pairs: Any, path: str | os.PathLike[str], **options: Any) -> dict[str, Any]:
        """As `augment`, but streamed into a parquet file. Returns the retrieval's metrics."""
        read = read_pairs(pairs, **options)
        with atomic_file(Path(path)) as scratch, self._executor() as executor:
            return write_augmented(executor, _prepared(executor, read), read.count, scratch).metrics()

    def estimate(self, pairs: Any, **options: Any) -> dict[str, Any]:
        """What `augment` would first have to encode: `facts`, `to_encode`, `seconds`, `cache_bytes`, `index_bytes`."""
        read = read_pairs(pairs, **options)
        with self._executor() as executor:
            return executor.estimate(map(pairs_of, read.batches(BATCH_ROWS)), read.count)._asdict()

    def evaluate(self, pairs: Any, misses: int = 3, **options: Any) -> dict[str, Any]:
        """Recall, MRR and nDCG against the pairs' `gold` column, with the worst `misses`."""
        read = read_pairs(pairs, **options)
        read.check_gold(required=True)
        scorer = Scorer(self.engine.graphs, questions_of(read.batches(BATCH_ROWS)), read.table.origin)
        about = {"method": self.engine.options.method, "k": self.engine.options.k, "gold": scorer.describe()}
        return about | scorer.run(self.engine, misses)

    @property
    def engine(self) -> Engine:
        """Built on first use."""
        return self._engine

    @cached_property
    def _engine(self) -> Engine:
        return Engine(self.graphs, self.options)

    def _executor(self) -> AbstractContextManager[Executor]:
        if self._scale.is_spread:
            return open_executor(self.graphs, self.options, self._scale)
        return nullcontext(Executor(self.engine))


def _prepared(executor: Executor, pairs: Pairs) -> Iterable[pa.RecordBatch]:
    executor.prepare(map(pairs_of, pairs.batches(BATCH_ROWS)), pairs.count)
    return pairs.batches(BATCH_ROWS)
