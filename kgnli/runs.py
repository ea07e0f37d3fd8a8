"""Opening a finished run, with the KGs and the retrieval that it was trained with."""

import os
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from kgnli.embeddings.hardware import Device
from kgnli.io.errors import InputError
from kgnli.kg.store import Graph
from kgnli.nli.predictions import PairClassifier
from kgnli.nli.predictor import StoredSplit
from kgnli.nli.saved import RECORD, RETRAIN, load_model, read_json
from kgnli.pipeline.workspace import Workspace
from kgnli.retrieval.engine import Engine
from kgnli.retrieval.options import RetrievalOptions
from kgnli.retrieval.text.word_pairs import WordPairs


class OpenRun(NamedTuple):
    """What a `Predictor` takes."""

    model: PairClassifier
    engine: Engine | None
    stored: dict[str, StoredSplit]
    precision: str


def find_run(run: str | os.PathLike[str]) -> Path:
    """From a name in the current workspace, or a path."""
    if not isinstance(run, str) or os.sep in run or Path(run, "model.json").exists() or is_trial(Path(run)):
        return Path(run)
    workspace = Workspace.current()
    if not workspace.out("train", run).exists():
        workspace.params.entry("runs", run)
        raise InputError(f"the run '{run}' has not been trained", "Run `dvc repro`.")
    return workspace.out("train", run)


def is_trial(folder: Path) -> bool:
    return (folder / "trial.json").exists()


def workspace_of(folder: Path) -> Workspace:
    return Workspace(folder.resolve().parent.parent.parent)


def retrieval_of(metadata: dict[str, Any], folder: Path, device: Device) -> tuple[list[Graph], RetrievalOptions]:
    """As the run in this folder had it."""
    graphs = [_unchanged(kg["name"], kg["hash"], folder) for kg in metadata["kgs"]]
    return graphs, RetrievalOptions.as_built(metadata, workspace_of(folder).model, device)


def _unchanged(name: str, trained_hash: str, folder: Path) -> Graph:
    graph = Graph(workspace_of(folder).out("kg", name), name)
    if graph.manifest["hash"] != trained_hash:
        cause = f"the KG '{name}' has changed since this run was trained"
        raise InputError(cause, "Train it again with `dvc repro`, or restore the KG.", file=folder)
    return graph


def open_run(folder: Path, device: Device, encoders: dict[Any, Any] | None = None) -> OpenRun:
    if is_trial(folder):
        raise InputError("this run is a trial, and holds no model", "Open it with `kgnli.Reader.load`.", file=folder)
    model: Any = load_model(folder, device)
    record = read_json(folder / RECORD)
    condition = model.options.condition
    if record["wordnet"]:
        model.attach(WordPairs(_unchanged(model.options.wordnet, record["wordnet"], folder)))
    engine = None
    if condition.reads_facts:
        engine = Engine(*retrieval_of(record["retrieval"], folder, device), encoders=encoders)
    splits = record["metrics"] if condition.knowledge == "shuffled" or record["precision"] != "float32" else ()
    stored = {name: StoredSplit(_predictions(folder / f"{name}.parquet"), condition.seed) for name in splits}
    return OpenRun(model, engine, stored, record["precision"])


def _predictions(path: Path) -> pa.Table:
    try:
        return pq.read_table(path, columns=["premise", "hypothesis", "probabilities"])
    except (OSError, pa.ArrowException):
        raise InputError("this file is missing or damaged", RETRAIN, file=path) from None
