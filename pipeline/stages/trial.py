"""A run that trains nothing: a frozen model on one split of a retrieval's parquet, with and without its facts."""

import math
from pathlib import Path
from typing import Any

import pyarrow as pa

from kgnli.io.atomic import atomic_folder, write_json
from kgnli.io.errors import InputError
from kgnli.io.progress import log
from kgnli.kg.union import GraphUnion
from kgnli.pipeline.stages import inputs
from kgnli.pipeline.workspace import Workspace
from kgnli.retrieval.augmented.reader import open_augmented
from kgnli.retrieval.augmented.schema import GOLD_ANSWERS
from kgnli.trials.conditions import RETRIEVED
from kgnli.trials.options import TrialRunOptions
from kgnli.trials.plan import Examples, Plan
from kgnli.trials.result import RECORD, ROWS, Trial


def run(workspace: Workspace, name: str) -> None:
    plan = workspace.plan("train", name)
    options = TrialRunOptions.parse(plan["options"])
    files = workspace.splits("retrieve", plan["retrieval"])
    answered = [each for each in files if _has_answers(files[each])] or list(files)
    split: str = options.split or answered[-1]
    file, metadata = open_augmented(files[split])
    rows = file.read()
    graphs = GraphUnion(inputs.graphs(workspace, metadata["kgs"]))
    examples = Examples(rows, files[split], lambda numbers: rows.take(numbers).to_batches(256), graphs, metadata)
    result = Plan(examples, options).run(split=split)
    summary: dict[str, Any] = result.summary()
    _check_finished(result, options)
    with atomic_folder(workspace.out("train", name)) as folder:
        result.write(folder / ROWS)
        write_json(folder / RECORD, summary)
    figures = {"gain": result.gain, "low": result.interval[0], "high": result.interval[1]}
    metrics: dict[str, Any] = {
        "scored": summary["scored"],
        "accuracy": {condition: round(share, 5) for condition, share in result.accuracy.items()},
        **{key: round(value, 5) for key, value in figures.items()},
        **{key: sum(summary[key].values()) for key in ("failed", "unreadable")},
    }
    live_folder = workspace.metrics("train", name).with_suffix("")
    write_json(live_folder / "metrics.json", {split: metrics})
    headline = {f"{split}_accuracy": metrics["accuracy"][RETRIEVED], "gain": metrics["gain"]}
    write_json(workspace.headline("train", name), headline)
    (live_folder / "plots/metrics").mkdir(parents=True, exist_ok=True)  # DVC wants it even of a run with no curves.
    log.info("%s/%s: %s", name, split, result)


def _check_finished(result: Trial, options: TrialRunOptions) -> None:
    """DVC would never run a finished stage again, and its failed calls would stay so."""
    failed = sum(result.failed.values())
    calls = len(result.table)
    if failed > options.max_failed * calls:
        raise InputError(
            f"{failed:,} of {calls:,} calls failed, the first with: {result.first_error}",
            "Run `dvc repro` again, which asks the failed ones. To finish without their examples, give the run "
            f"`max_failed: {math.ceil(100 * failed / calls) / 100}`.",
        )


def _has_answers(path: Path) -> bool:
    file = open_augmented(path)[0]
    table: pa.Table = file.read(sorted({"label", GOLD_ANSWERS} & set(file.schema_arrow.names)))
    return any(column.null_count < len(column) for column in table.columns)
