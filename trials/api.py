"""Trials from Python."""

import os
from collections.abc import Iterable
from typing import Any, Protocol, runtime_checkable

import pyarrow as pa

from kgnli.io.errors import InputError, excerpt
from kgnli.io.progress import log
from kgnli.io.tables.layout import TableOptions
from kgnli.retrieval.augmented.choices import queries_of
from kgnli.retrieval.engine import Engine
from kgnli.retrieval.execution.executor import Executor
from kgnli.retrieval.execution.writer import BATCH_ROWS, augmented, augmented_names
from kgnli.retrieval.inputs import read_pairs
from kgnli.trials.models.function import Function
from kgnli.trials.options import TrialOptions
from kgnli.trials.plan import Examples, Plan
from kgnli.trials.result import Trial


@runtime_checkable
class Retrieves(Protocol):
    """A `Retriever`, which stands above this package."""

    @property
    def engine(self) -> Engine: ...


def trial(examples: Any, retriever: Retrieves, model: str | Function, **options: Any) -> Trial:
    """Asks a model each question with the retrieved facts, with none, and with other examples' facts.

    `examples` is a path, a DataFrame or a list of dicts. `model` is a function `model(question, choices, facts)` that
    returns its answer as text, a Hugging Face model's name or folder, or with `endpoint=URL` a served model's name.
    `options` are a trial's, such as `limit` or `prompt`, and those for reading the file, such as `columns`.
    """
    reading = {name: options.pop(name) for name in TableOptions.model_fields if name in options}
    parsed, function = options_for(model, options)
    result = Plan(retrieving(read_pairs(examples, **reading), retriever), parsed, function).run()
    for note in result.notes:
        log.warning("%s", note)
    return result


def options_for(model: str | Function, options: dict[str, Any]) -> tuple[TrialOptions, Function | None]:
    function = None if isinstance(model, str) else model
    paths = {name: os.fspath(value) for name, value in options.items() if isinstance(value, os.PathLike)}
    parsed = TrialOptions.parse(options | paths | {"model": model if function is None else _name_of(function)})
    if function is not None and parsed.endpoint:
        raise InputError("an endpoint was given beside a function", "Give the served model's name as `model`.")
    return parsed, function


def retrieving(pairs: Any, retriever: Retrieves) -> Examples:
    """Only the rows that the trial needs are retrieved for."""
    if not isinstance(retriever, Retrieves):
        raise InputError(f"{excerpt(retriever)} is no retriever", "Give `kgnli.Retriever(KG)` as the second argument.")
    rows = pa.Table.from_batches(pairs.batches(BATCH_ROWS))
    executor = Executor(retriever.engine)

    def retrieve(numbers: list[int]) -> Iterable[pa.RecordBatch]:
        batches = rows.take(numbers).to_batches(BATCH_ROWS)
        executor.prepare(map(queries_of, batches), len(numbers))
        return augmented(executor, batches, len(numbers))

    named = rows.rename_columns(augmented_names(rows.schema))
    return Examples(named, pairs.table.origin, retrieve, executor.engine.graphs, executor.metadata())


def _name_of(function: object) -> str:
    name = getattr(function, "__name__", type(function).__name__).strip("<>")
    return f"python:{name if name.isascii() and name.isidentifier() else 'function'}"
